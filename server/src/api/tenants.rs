use axum::{Json, http::StatusCode};
use ebbgate_model::{
    Name, Page, PageRequest, Tenant, TenantOrder, TenantPrivacy, TenantQuery, TenantSettings,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{Asked, At, Body, Caller, Precondition},
    reply::Reply,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Search {
    /// A part of the name or slug, in any letter case.
    search: Option<String>,
    plan: Option<Name>,
    #[param(inline)]
    sort: Option<TenantOrder>,
    cursor: Option<String>,
    limit: Option<usize>,
}

/// List the tenants
#[utoipa::path(get, path = "/v1/tenants", tag = "Tenants", params(Search),
    responses((status = OK, body = Page<Tenant>)),
)]
pub async fn list(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Search>,
) -> Reply<Json<Page<Tenant>>> {
    let Search { search, plan, sort, cursor, limit } = query;
    let query =
        TenantQuery { search: search.unwrap_or_default(), plan, sort: sort.unwrap_or_default() };
    Ok(Json(service.tenants(&actor, &query, &PageRequest { cursor, limit }).await?))
}

/// Read a tenant
#[utoipa::path(get, path = "/v1/tenants/{slug}", tag = "Tenants", params(("slug" = Name, Path)),
    responses((status = OK, body = Tenant)),
)]
pub async fn get(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Tenant>> {
    Ok(Json(service.tenant(&actor, &slug).await?))
}

/// Create a tenant or replace its settings
#[utoipa::path(put, path = "/v1/tenants/{slug}", tag = "Tenants", params(("slug" = Name, Path)),
    request_body = TenantSettings, responses((status = OK, body = Tenant)))]
pub async fn put(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Precondition(expect): Precondition,
    Body(settings): Body<TenantSettings>,
) -> Reply<Json<Tenant>> {
    Ok(Json(service.put_tenant(&actor, &slug, settings, expect).await?))
}

/// Delete a tenant with its keys, members, counters and denials
#[utoipa::path(delete, path = "/v1/tenants/{slug}", tag = "Tenants", params(("slug" = Name, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn delete(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<StatusCode> {
    service.delete_tenant(&actor, &slug).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Answer a tenant's checks and logins with 403
#[utoipa::path(post, path = "/v1/tenants/{slug}/suspend", tag = "Tenants",
    params(("slug" = Name, Path)),
    responses((status = OK, body = Tenant)),
)]
pub async fn suspend(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Tenant>> {
    Ok(Json(service.set_suspended(&actor, &slug, true).await?))
}

/// End a suspension
#[utoipa::path(post, path = "/v1/tenants/{slug}/resume", tag = "Tenants",
    params(("slug" = Name, Path)),
    responses((status = OK, body = Tenant)),
)]
pub async fn resume(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Tenant>> {
    Ok(Json(service.set_suspended(&actor, &slug, false).await?))
}

/// Change a tenant's store, residency rule, retention or controller
///
/// A move answers after 10 seconds at the latest, and is over once the tenant has no `moving_from`.
#[utoipa::path(patch, path = "/v1/tenants/{slug}/privacy", tag = "Privacy",
    params(("slug" = Name, Path)), request_body = TenantPrivacy,
    responses((status = OK, body = Tenant)),
)]
pub async fn change_privacy(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Precondition(expect): Precondition,
    Body(privacy): Body<TenantPrivacy>,
) -> Reply<Json<Tenant>> {
    Ok(Json(service.change_tenant_privacy(&actor, &slug, privacy, expect).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SecretRotation {
    /// Without it the answer is a 409 that says what would be lost.
    #[serde(default)]
    restart_counters: bool,
}

/// Give a tenant a new pseudonym secret, which restarts every per-person counter
#[utoipa::path(post, path = "/v1/tenants/{slug}/rotate-secret", tag = "Tenants",
    params(("slug" = Name, Path)), request_body = SecretRotation,
    responses((status = NO_CONTENT)),
)]
pub async fn rotate_secret(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(rotation): Body<SecretRotation>,
) -> Reply<StatusCode> {
    service.rotate_secret(&actor, &slug, rotation.restart_counters).await?;
    Ok(StatusCode::NO_CONTENT)
}
