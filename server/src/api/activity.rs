use axum::Json;
use ebbgate_model::{
    AuditEntry, AuditFilter, Budget, Denial, DenialFilter, KeyId, LimitUse, LoginActivity, Name,
    Page, PageRequest, Range, Timestamp, UsagePoint,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Asked, At, Caller},
    reply::Reply,
};

/// See what is left of a tenant's and its keys' budgets
///
/// It spends nothing. `limit` counts keys. For one address, user or route, peek with `/v1/check`.
#[utoipa::path(get, path = "/v1/tenants/{slug}/budgets", tag = "Activity", params(("slug" = Name, Path), PageRequest), responses((status = OK, body = Page<Budget>)))]
pub async fn budgets(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Budget>>> {
    Ok(Json(service.budgets(&actor, &slug, &page).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OfKey {
    key: Option<KeyId>,
}

/// See each limit in force, with its busiest counters and its forecast
#[utoipa::path(get, path = "/v1/tenants/{slug}/limits", tag = "Activity", params(("slug" = Name, Path), OfKey), responses((status = OK, body = Page<LimitUse>)))]
pub async fn limits(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(of): Asked<OfKey>,
) -> Reply<Json<Page<LimitUse>>> {
    Ok(Json(service.limits_in_use(&actor, &slug, of.key).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Denials {
    key: Option<KeyId>,
    limit_name: Option<Name>,
    /// A part of the route pattern.
    route: Option<String>,
    shadow: Option<bool>,
    logins: Option<bool>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    cursor: Option<String>,
    limit: Option<usize>,
}

/// List a tenant's denials, the newest first
///
/// With a filter, a page may be short or empty and still have a `next`.
#[utoipa::path(get, path = "/v1/tenants/{slug}/denials", tag = "Activity", params(("slug" = Name, Path), Denials), responses((status = OK, body = Page<Denial>)))]
pub async fn denials(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(query): Asked<Denials>,
) -> Reply<Json<Page<Denial>>> {
    let Denials { key, limit_name, route, shadow, logins, from, to, cursor, limit } = query;
    let filter = DenialFilter { key, limit: limit_name, route, shadow, logins, from, to };
    Ok(Json(service.denials(&actor, &slug, &filter, &PageRequest { cursor, limit }).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Over {
    #[param(inline)]
    range: Option<Range>,
}

/// Count a tenant's decisions over the last 24 hours, 7 days or 30 days
#[utoipa::path(get, path = "/v1/tenants/{slug}/usage", tag = "Activity", params(("slug" = Name, Path), Over), responses((status = OK, body = Page<UsagePoint>)))]
pub async fn usage(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(over): Asked<Over>,
) -> Reply<Json<Page<UsagePoint>>> {
    Ok(Json(service.usage(&actor, &slug, over.range.unwrap_or_default()).await?.into()))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Logins {
    tenant: Option<Name>,
    #[param(inline)]
    range: Option<Range>,
}

/// Count failed logins over time, and list who is locked out
#[utoipa::path(get, path = "/v1/lockouts", tag = "Activity", params(Logins), responses((status = OK, body = LoginActivity)))]
pub async fn logins(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Logins>,
) -> Reply<Json<LoginActivity>> {
    Ok(Json(
        service
            .login_activity(&actor, query.tenant.as_ref(), query.range.unwrap_or_default())
            .await?,
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Audit {
    tenant: Option<Name>,
    /// The beginning of the action, such as `key.`.
    action: Option<String>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
    cursor: Option<String>,
    limit: Option<usize>,
}

/// Read the audit log, the newest first
#[utoipa::path(get, path = "/v1/audit", tag = "Activity", params(Audit), responses((status = OK, body = Page<AuditEntry>)))]
pub async fn audit_log(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Audit>,
) -> Reply<Json<Page<AuditEntry>>> {
    let Audit { tenant, action, from, to, cursor, limit } = query;
    Ok(Json(
        service
            .audit_log(
                &actor,
                &AuditFilter { tenant, action, from, to },
                &PageRequest { cursor, limit },
            )
            .await?,
    ))
}
