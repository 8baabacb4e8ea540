use axum::Json;
use ebbgate_model::{Name, OutboundBudget, Page, Pause, UpstreamRefusal};
use serde_json::{Value, json};

use super::{
    extract::{At, Body, Caller},
    reply::Reply,
};

/// List the outbound budgets, with their last 24 hours
#[utoipa::path(get, path = "/v1/outbound", tag = "Activity",
    responses((status = OK, body = Page<OutboundBudget>)),
)]
pub async fn list(Caller { service, actor }: Caller) -> Reply<Json<Page<OutboundBudget>>> {
    Ok(Json(service.outbound_budgets(&actor).await?.into()))
}

/// Report a 429 from an outbound budget's upstream, which pauses all its workers
#[utoipa::path(post, path = "/v1/outbound/{slug}/refused", tag = "Deciding", params(("slug" = Name, Path)),
    request_body = UpstreamRefusal, responses((status = OK, body = Pause)))]
pub async fn refused(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(report): Body<UpstreamRefusal>,
) -> Reply<Json<Pause>> {
    Ok(Json(service.report_upstream_refusal(&actor, &slug, report).await?))
}

/// Count a job that ran out of attempts
#[utoipa::path(post, path = "/v1/outbound/{slug}/given-up", tag = "Deciding", params(("slug" = Name, Path)),
    responses((status = OK, body = Object)))]
pub async fn given_up(Caller { service, actor }: Caller, At(slug): At<Name>) -> Reply<Json<Value>> {
    service.report_given_up(&actor, &slug).await?;
    Ok(Json(json!({})))
}
