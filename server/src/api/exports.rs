use ebbgate_app::download;
use ebbgate_model::{AuditFilter, DenialFilter, ExportFormat, KeyId, Name, Timestamp, UsageBy};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Asked, Caller},
    reply::Reply,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Denials {
    #[param(inline)]
    format: Option<ExportFormat>,
    tenant: Option<Name>,
    key: Option<KeyId>,
    limit_name: Option<Name>,
    /// A part of the route pattern.
    route: Option<String>,
    shadow: Option<bool>,
    logins: Option<bool>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

/// Export denials
#[utoipa::path(get, path = "/v1/exports/denials", tag = "Exports", params(Denials),
    responses((status = OK, content((Object = "application/json"), (String = "text/csv")))),
)]
pub async fn denials(Caller { service, actor }: Caller, Asked(query): Asked<Denials>) -> Reply {
    let Denials { format, tenant, key, limit_name: limit, route, shadow, logins, from, to } = query;
    let filter = DenialFilter { key, limit, route, shadow, logins, from, to };
    Ok(download(
        service.export_denials(&actor, tenant.as_ref(), filter, format.unwrap_or_default()).await?,
        false,
    ))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Usage {
    #[param(inline)]
    format: Option<ExportFormat>,
    tenant: Option<Name>,
    #[param(inline)]
    by: Option<UsageBy>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

/// Export usage totals by the hour
#[utoipa::path(get, path = "/v1/exports/usage", tag = "Exports", params(Usage),
    responses((status = OK, content((Object = "application/json"), (String = "text/csv")))),
)]
pub async fn usage(Caller { service, actor }: Caller, Asked(query): Asked<Usage>) -> Reply {
    let Usage { format, tenant, by, from, to } = query;
    let export = service.export_usage(
        &actor,
        tenant.as_ref(),
        by.unwrap_or_default(),
        (from, to),
        format.unwrap_or_default(),
    );
    Ok(download(export.await?, false))
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Audit {
    #[param(inline)]
    format: Option<ExportFormat>,
    tenant: Option<Name>,
    /// The beginning of the action, such as `key.`.
    action: Option<String>,
    from: Option<Timestamp>,
    to: Option<Timestamp>,
}

/// Export the audit log
#[utoipa::path(get, path = "/v1/exports/audit", tag = "Exports", params(Audit),
    responses((status = OK, content((Object = "application/json"), (String = "text/csv")))),
)]
pub async fn audit_log(Caller { service, actor }: Caller, Asked(query): Asked<Audit>) -> Reply {
    let Audit { format, tenant, action, from, to } = query;
    let filter = AuditFilter { tenant, action, from, to };
    Ok(download(service.export_audit_log(&actor, filter, format.unwrap_or_default()).await?, false))
}
