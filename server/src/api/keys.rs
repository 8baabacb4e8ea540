use axum::{
    Json,
    extract::{Request, State},
    http::{HeaderMap, StatusCode},
    response::IntoResponse,
};
use ebbgate_model::{
    ErrorCode, FindRequest, Found, Import, IssuedKey, Key, KeyChange, KeyId, Me, Name, NewKey,
    Page, PageRequest, Problem, Right, Rotation, RowError, api_key, words,
};
use ebbgate_service::{Batch, Error, MAX_IMPORT, Service};
use serde::{Deserialize, Serialize};
use utoipa::IntoParams;

use super::{
    extract::{Asked, At, Body, Caller, Precondition, read_body},
    reply::{Reply, json},
};

type AtKey = At<(Name, KeyId)>;

/// List a tenant's keys, the newest first
#[utoipa::path(get, path = "/v1/tenants/{slug}/keys", tag = "Keys", params(("slug" = Name, Path), PageRequest),
    responses((status = OK, body = Page<Key>)))]
pub async fn list(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Key>>> {
    Ok(Json(service.keys(&actor, &slug, &page).await?))
}

/// Issue a key, which is shown only now
#[utoipa::path(post, path = "/v1/tenants/{slug}/keys", tag = "Keys", params(("slug" = Name, Path)),
    request_body = NewKey, responses((status = CREATED, body = IssuedKey)))]
pub async fn create(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(new): Body<NewKey>,
) -> Reply<(StatusCode, Json<IssuedKey>)> {
    Ok((StatusCode::CREATED, Json(service.create_key(&actor, &slug, new).await?)))
}

/// Read a key's settings
#[utoipa::path(get, path = "/v1/tenants/{slug}/keys/{id}", tag = "Keys", params(("slug" = Name, Path), ("id" = KeyId, Path)),
    responses((status = OK, body = Key)))]
pub async fn get(Caller { service, actor }: Caller, At((slug, id)): AtKey) -> Reply<Json<Key>> {
    Ok(Json(service.key(&actor, &slug, id).await?))
}

/// Change a key's name, expiry, scopes, limits or exemption, or disable it
#[utoipa::path(patch, path = "/v1/tenants/{slug}/keys/{id}", tag = "Keys", params(("slug" = Name, Path), ("id" = KeyId, Path)),
    request_body = KeyChange, responses((status = OK, body = Key)))]
pub async fn change(
    Caller { service, actor }: Caller,
    At((slug, id)): AtKey,
    Precondition(expect): Precondition,
    Body(change): Body<KeyChange>,
) -> Reply<Json<Key>> {
    Ok(Json(service.change_key(&actor, &slug, id, change, expect).await?))
}

/// Revoke a key
#[utoipa::path(delete, path = "/v1/tenants/{slug}/keys/{id}", tag = "Keys", params(("slug" = Name, Path), ("id" = KeyId, Path)),
    responses((status = NO_CONTENT)))]
pub async fn revoke(Caller { service, actor }: Caller, At((slug, id)): AtKey) -> Reply<StatusCode> {
    service.revoke_key(&actor, &slug, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replace a key with a new one, which is shown only now
///
/// The old one works for `grace`, and both spend one budget.
#[utoipa::path(post, path = "/v1/tenants/{slug}/keys/{id}/rotate", tag = "Keys",
    params(("slug" = Name, Path), ("id" = KeyId, Path)), request_body = Rotation,
    responses((status = CREATED, body = IssuedKey)),
)]
pub async fn rotate(
    Caller { service, actor }: Caller,
    At((slug, id)): AtKey,
    Body(rotation): Body<Rotation>,
) -> Reply<(StatusCode, Json<IssuedKey>)> {
    Ok((StatusCode::CREATED, Json(service.rotate_key(&actor, &slug, id, rotation).await?)))
}

/// Find out whose a leaked key or token is
#[utoipa::path(post, path = "/v1/keys/find", tag = "Keys", request_body = FindRequest,
    responses((status = OK, body = Found)),
)]
pub async fn find(
    Caller { service, actor }: Caller,
    Body(request): Body<FindRequest>,
) -> Reply<Json<Found>> {
    Ok(Json(service.find_credential(&actor, &request).await?))
}

/// Read a key's own budgets, with that key as the credential
#[utoipa::path(get, path = "/v1/me", tag = "Keys", security(("key" = [])),
    responses((status = OK, body = Me)),
)]
pub async fn me(State(service): State<Service>, headers: HeaderMap) -> Reply<Json<Me>> {
    Ok(Json(service.me(api_key(&headers).ok_or(Error::InvalidKey)?).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Preview {
    /// Say what would happen, and change nothing.
    dry_run: Option<bool>,
}

/// Import tenants and their existing keys from CSV, all or nothing
#[utoipa::path(post, path = "/v1/import", tag = "Keys", params(Preview),
    request_body(content = String, content_type = "text/csv"),
    responses((status = OK, body = Import)),
)]
pub async fn import(
    Caller { service, actor }: Caller,
    Asked(preview): Asked<Preview>,
    request: Request,
) -> Reply {
    if !actor.may(Right::Administer) {
        return Err(Error::Forbidden.into());
    }
    let batch = Batch::read(&read_body(request, MAX_IMPORT).await?)?;
    let import = service.import(&actor, batch, preview.dry_run != Some(true)).await?;
    let Some(RowError { row, error }) = import.errors.first() else {
        return Ok(Json(import).into_response());
    };

    let rows = words::count(import.errors.len() as u64, "row");
    let problem = Problem::new(
        ErrorCode::InvalidRequest,
        format!("nothing was imported because of {rows}; in row {row}, {error}"),
    );
    Ok(json(StatusCode::BAD_REQUEST, &Faulty { problem, errors: import.errors }))
}

#[derive(Serialize)]
struct Faulty {
    #[serde(flatten)]
    problem: Problem,
    errors: Vec<RowError>,
}
