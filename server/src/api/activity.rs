use axum::Json;
use ebbgate_model::{AuditEntry, Budget, Denial, Name, Page, PageRequest, UsagePoint};

use super::{
    extract::{Asked, At, Caller},
    reply::Reply,
};

/// See what is left of a tenant's and its keys' budgets
///
/// It spends nothing. `limit` counts keys. For one address, user or route, peek with `/v1/check`.
#[utoipa::path(get, path = "/v1/tenants/{slug}/budgets", tag = "Activity", params(("slug" = Name, Path), PageRequest),
    responses((status = OK, body = Page<Budget>)))]
pub async fn budgets(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Budget>>> {
    Ok(Json(service.budgets(&actor, &slug, &page).await?))
}

/// List a tenant's denials, the newest first
#[utoipa::path(get, path = "/v1/tenants/{slug}/denials", tag = "Activity", params(("slug" = Name, Path), PageRequest),
    responses((status = OK, body = Page<Denial>)))]
pub async fn denials(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Denial>>> {
    Ok(Json(service.denials(&actor, &slug, &page).await?))
}

/// Count a tenant's decisions in each of the last 24 hours
#[utoipa::path(get, path = "/v1/tenants/{slug}/usage", tag = "Activity", params(("slug" = Name, Path)),
    responses((status = OK, body = Page<UsagePoint>)))]
pub async fn usage(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
) -> Reply<Json<Page<UsagePoint>>> {
    Ok(Json(Page { items: service.usage(&actor, &slug).await?, next: None }))
}

/// Read the audit log, the newest first
#[utoipa::path(get, path = "/v1/audit", tag = "Activity", params(PageRequest), responses((status = OK, body = Page<AuditEntry>)))]
pub async fn audit_log(
    Caller { service, actor }: Caller,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<AuditEntry>>> {
    Ok(Json(service.audit_log(&actor, &page).await?))
}
