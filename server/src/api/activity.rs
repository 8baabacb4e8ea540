use axum::{Json, http::header::CONTENT_TYPE, response::IntoResponse};
use ebbgate_model::{
    AuditEntry, AuditFilter, Budget, Denial, DenialFilter, DenialId, DenialList, KeyId, LimitUse,
    LoginActivity, Name, NamedDenial, Overview, Page, PageRequest, Range, Timestamp, UsagePoint,
};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{
    extract::{Asked, At, Caller},
    reply::Reply,
};

/// See what is left of a tenant's and its keys' budgets
///
/// It spends nothing. `limit` counts keys. For one address, user or route, peek with `/v1/check`.
#[utoipa::path(get, path = "/v1/tenants/{slug}/budgets", tag = "Activity",
    params(("slug" = Name, Path), PageRequest),
    responses((status = OK, body = Page<Budget>)),
)]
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
#[utoipa::path(get, path = "/v1/tenants/{slug}/limits", tag = "Activity",
    params(("slug" = Name, Path), OfKey),
    responses((status = OK, body = Page<LimitUse>)),
)]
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

impl Denials {
    fn into_parts(self) -> (DenialFilter, PageRequest) {
        let Self { key, limit_name, route, shadow, logins, from, to, cursor, limit } = self;
        (
            DenialFilter { key, limit: limit_name, route, shadow, logins, from, to },
            PageRequest { cursor, limit },
        )
    }
}

/// List a tenant's denials, the newest first
///
/// With a filter, a page may be short or empty and still have a `next`.
#[utoipa::path(get, path = "/v1/tenants/{slug}/denials", tag = "Activity",
    params(("slug" = Name, Path), Denials),
    responses((status = OK, body = Page<Denial>)),
)]
pub async fn denials(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(query): Asked<Denials>,
) -> Reply<Json<Page<Denial>>> {
    let (filter, page) = query.into_parts();
    Ok(Json(service.denials(&actor, &slug, &filter, &page).await?))
}

/// List the newest denials of the 24 tenants that were last refused
#[utoipa::path(get, path = "/v1/denials", tag = "Activity", params(Denials),
    responses((status = OK, body = DenialList)),
)]
pub async fn latest_denials(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Denials>,
) -> Reply<Json<DenialList>> {
    let (filter, page) = query.into_parts();
    Ok(Json(service.denial_page(&actor, None, &filter, &page).await?))
}

#[derive(Serialize, ToSchema)]
pub struct StandingDenial {
    #[serde(flatten)]
    denial: NamedDenial,
    /// Null if its counter or block no longer refuses.
    refuses_until: Option<Timestamp>,
}

/// Read one denial, and whether it still applies
#[utoipa::path(get, path = "/v1/tenants/{slug}/denials/{denial}", tag = "Activity",
    params(("slug" = Name, Path), ("denial" = DenialId, Path)), responses((status = OK, body = StandingDenial)))]
pub async fn denial(
    Caller { service, actor }: Caller,
    At((slug, id)): At<(Name, DenialId)>,
) -> Reply<Json<StandingDenial>> {
    let (denial, refuses_until) = service.denial(&actor, &slug, id).await?;
    Ok(Json(StandingDenial { denial, refuses_until }))
}

/// See the whole installation at a glance
#[utoipa::path(get, path = "/v1/overview", tag = "Activity", params(Over),
    responses((status = OK, body = Overview)),
)]
pub async fn overview(
    Caller { service, actor }: Caller,
    Asked(over): Asked<Over>,
) -> Reply<Json<Overview>> {
    Ok(Json(service.overview(&actor, over.range.unwrap_or_default()).await?))
}

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

/// Read this node's metrics, for Prometheus
#[utoipa::path(get, path = "/metrics", tag = "Activity",
    responses((status = OK, body = String, content_type = "application/openmetrics-text")))]
pub async fn metrics(Caller { service, actor }: Caller) -> Reply {
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], service.metrics(&actor)?).into_response())
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Over {
    #[param(inline)]
    range: Option<Range>,
}

/// Count a tenant's decisions over the last 24 hours, 7 days or 30 days
#[utoipa::path(get, path = "/v1/tenants/{slug}/usage", tag = "Activity",
    params(("slug" = Name, Path), Over),
    responses((status = OK, body = Page<UsagePoint>)),
)]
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
#[utoipa::path(get, path = "/v1/lockouts", tag = "Activity", params(Logins),
    responses((status = OK, body = LoginActivity)),
)]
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
#[utoipa::path(get, path = "/v1/audit", tag = "Activity", params(Audit),
    responses((status = OK, body = Page<AuditEntry>)),
)]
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
