use axum::{Json, http::StatusCode};
use ebbgate_model::{Name, Page, PageRequest, Tenant, TenantSettings};
use serde::Deserialize;
use utoipa::IntoParams;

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
    cursor: Option<String>,
    limit: Option<usize>,
}

/// List the tenants
#[utoipa::path(get, path = "/v1/tenants", tag = "Tenants", params(Search), responses((status = OK, body = Page<Tenant>)))]
pub async fn list(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Search>,
) -> Reply<Json<Page<Tenant>>> {
    let Search { search, cursor, limit } = query;
    Ok(Json(
        service
            .tenants(&actor, &search.unwrap_or_default(), &PageRequest { cursor, limit })
            .await?,
    ))
}

/// Read a tenant
#[utoipa::path(get, path = "/v1/tenants/{slug}", tag = "Tenants", params(("slug" = Name, Path)), responses((status = OK, body = Tenant)))]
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

/// Delete a tenant with its keys
#[utoipa::path(delete, path = "/v1/tenants/{slug}", tag = "Tenants", params(("slug" = Name, Path)), responses((status = NO_CONTENT)))]
pub async fn delete(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<StatusCode> {
    service.delete_tenant(&actor, &slug).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Answer a tenant's checks and logins with 403
#[utoipa::path(post, path = "/v1/tenants/{slug}/suspend", tag = "Tenants", params(("slug" = Name, Path)), responses((status = OK, body = Tenant)))]
pub async fn suspend(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Tenant>> {
    Ok(Json(service.set_suspended(&actor, &slug, true).await?))
}

/// End a suspension
#[utoipa::path(post, path = "/v1/tenants/{slug}/resume", tag = "Tenants", params(("slug" = Name, Path)), responses((status = OK, body = Tenant)))]
pub async fn resume(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Tenant>> {
    Ok(Json(service.set_suspended(&actor, &slug, false).await?))
}
