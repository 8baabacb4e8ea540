use axum::Json;
use ebbgate_model::{
    Access, AccessRequest, Adequacy, EraseRequest, Finding, Lives, LoggedRequest, Name, Page,
    PageRequest, Receipt, Record, Report, ReportFormat, RetentionCheck,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Asked, Body, Caller, OfTenant},
    reply::Reply,
};

/// Read the longest life of each class of data, for the installation or one tenant
#[utoipa::path(get, path = "/v1/privacy/retention", tag = "Privacy", params(OfTenant),
    responses((status = OK, body = Lives)),
)]
pub async fn retention(
    Caller { service, actor }: Caller,
    Asked(of): Asked<OfTenant>,
) -> Reply<Json<Lives>> {
    Ok(Json(service.retention(&actor, of.tenant.as_ref()).await?.into()))
}

/// Change the installation's retention
///
/// A shorter life applies at once to what is stored. It is a 409, naming them, while limits need more.
#[utoipa::path(patch, path = "/v1/privacy/retention", tag = "Privacy", request_body = Lives,
    responses((status = OK, body = Lives)),
)]
pub async fn change_retention(
    Caller { service, actor }: Caller,
    Body(lives): Body<Lives>,
) -> Reply<Json<Lives>> {
    Ok(Json(service.change_retention(&actor, &lives).await?.into()))
}

/// Read the operator's part of the Article 30 record
#[utoipa::path(get, path = "/v1/privacy/record", tag = "Privacy",
    responses((status = OK, body = Record)),
)]
pub async fn record(Caller { service, actor }: Caller) -> Reply<Json<Record>> {
    Ok(Json(service.record(&actor).await?))
}

/// Replace the operator's part of the Article 30 record
#[utoipa::path(put, path = "/v1/privacy/record", tag = "Privacy", request_body = Record,
    responses((status = OK, body = Record)),
)]
pub async fn put_record(
    Caller { service, actor }: Caller,
    Body(record): Body<Record>,
) -> Reply<Json<Record>> {
    Ok(Json(service.put_record(&actor, record).await?))
}

/// Read the table of EEA and adequate countries
#[utoipa::path(get, path = "/v1/privacy/adequacy", tag = "Privacy",
    responses((status = OK, body = Adequacy)),
)]
pub async fn adequacy(Caller { service, actor }: Caller) -> Reply<Json<Adequacy>> {
    Ok(Json(service.adequacy(&actor).await?))
}

/// Replace the table of EEA and adequate countries
#[utoipa::path(put, path = "/v1/privacy/adequacy", tag = "Privacy", request_body = Adequacy,
    responses((status = OK, body = Adequacy)),
)]
pub async fn put_adequacy(
    Caller { service, actor }: Caller,
    Body(table): Body<Adequacy>,
) -> Reply<Json<Adequacy>> {
    Ok(Json(service.put_adequacy(&actor, table).await?))
}

/// List the open findings, the critical ones first
#[utoipa::path(get, path = "/v1/privacy/findings", tag = "Privacy",
    responses((status = OK, body = Page<Finding>)),
)]
pub async fn findings(Caller { service, actor }: Caller) -> Reply<Json<Page<Finding>>> {
    Ok(Json(service.findings(&actor).await?.into()))
}

/// List the results of retention checks, the newest first
#[utoipa::path(get, path = "/v1/privacy/checks", tag = "Privacy", params(PageRequest),
    responses((status = OK, body = Page<RetentionCheck>)),
)]
pub async fn checks(
    Caller { service, actor }: Caller,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<RetentionCheck>>> {
    Ok(Json(service.retention_checks(&actor, &page).await?))
}

/// Run a retention check now
#[utoipa::path(post, path = "/v1/privacy/checks", tag = "Privacy",
    responses((status = OK, body = RetentionCheck)),
)]
pub async fn check(Caller { service, actor }: Caller) -> Reply<Json<RetentionCheck>> {
    Ok(Json(service.check_retention(&actor).await?))
}

/// Show everything that is held about one person, with the Article 15 information
#[utoipa::path(post, path = "/v1/privacy/access", tag = "Privacy", request_body = AccessRequest,
    responses((status = OK, body = Access)),
)]
pub async fn access(
    Caller { service, actor }: Caller,
    Body(request): Body<AccessRequest>,
) -> Reply<Json<Access>> {
    Ok(Json(service.access(&actor, request).await?))
}

/// Erase everything that is held about one person
///
/// It is a 409 if that would end a lockout or block, unless `lift_lockouts` is set, and a 503 while
/// a store or node does not answer.
#[utoipa::path(post, path = "/v1/privacy/erase", tag = "Privacy", request_body = EraseRequest,
    responses((status = OK, body = Receipt)),
)]
pub async fn erase(
    Caller { service, actor }: Caller,
    Body(request): Body<EraseRequest>,
) -> Reply<Json<Receipt>> {
    Ok(Json(service.erase(&actor, request).await?))
}

/// List the subject requests, the latest first
#[utoipa::path(get, path = "/v1/privacy/requests", tag = "Privacy", params(PageRequest),
    responses((status = OK, body = Page<LoggedRequest>)),
)]
pub async fn requests(
    Caller { service, actor }: Caller,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<LoggedRequest>>> {
    Ok(Json(service.subject_requests(&actor, &page).await?))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct ReportQuery {
    #[param(inline)]
    format: Option<ReportFormat>,
    /// Without it, the whole installation.
    tenant: Option<Name>,
}

/// Export the compliance report
#[utoipa::path(get, path = "/v1/privacy/report", tag = "Privacy", params(ReportQuery), responses(
    (status = OK, content((Report = "application/json"), (String = "text/csv"), (String = "text/html"))),
))]
pub async fn report(Caller { service, actor }: Caller, Asked(query): Asked<ReportQuery>) -> Reply {
    Ok(ebbgate_app::report(
        &service,
        &actor,
        query.tenant.as_ref(),
        query.format.unwrap_or_default(),
        false,
    )
    .await?)
}
