use axum::{Json, http::StatusCode};
use ebbgate_model::{IssuedKey, Key, KeyChange, KeyId, Name, NewKey, Page, PageRequest};

use super::{
    extract::{Asked, At, Body, Caller, Precondition},
    reply::Reply,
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

/// Change a key's name, limits or exemption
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
