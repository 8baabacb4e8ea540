use axum::{Json, extract::Request};
use ebbgate_model::{
    Check, Decision, Invalid, MAX_BATCH, Problem, Refusal, SettleRequest, Settlement, from_json,
    words,
};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::{
    extract::{Body, Caller, MAX_BATCH_BODY, read_body},
    reply::{Reply, decided},
};

/// A decision that is also a problem document.
#[derive(Serialize, ToSchema)]
pub struct Refused {
    #[serde(flatten)]
    decision: Decision,
    #[serde(flatten)]
    refusal: Refusal,
}

/// Decide whether a request may go ahead
///
/// It is charged to every limit that applies, or to none.
#[utoipa::path(post, path = "/v1/check", tag = "Deciding", request_body = Check, responses(
    (status = OK, body = Decision),
    (status = TOO_MANY_REQUESTS, body = Refused, content_type = "application/problem+json"),
))]
pub async fn check(Caller { service, actor }: Caller, Body(check): Body<Check>) -> Reply {
    Ok(decided(&service.check(&actor, &check).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Batch<'a> {
    #[serde(borrow)]
    #[schema(value_type = Vec<Check>, max_items = 1000)]
    checks: Vec<&'a RawValue>,
}

#[derive(Serialize, ToSchema)]
pub struct BatchResults {
    results: Vec<BatchResult>,
}

/// The body that `/v1/check` would have answered with.
#[derive(Serialize, ToSchema)]
#[serde(untagged)]
enum BatchResult {
    Decided(Decision),
    Failed {
        allowed: bool,
        #[serde(flatten)]
        problem: Problem,
    },
}

/// Decide up to 1,000 checks, in order and each alone
#[utoipa::path(post, path = "/v1/check/batch", tag = "Deciding", request_body = Batch,
    responses((status = OK, body = BatchResults)),
)]
pub async fn batch(
    Caller { service, actor }: Caller,
    request: Request,
) -> Reply<Json<BatchResults>> {
    let body = read_body(request, MAX_BATCH_BODY).await?;
    let Batch { checks } = from_json(&body)?;
    if checks.len() > MAX_BATCH {
        return Err(Invalid::new(
            "checks",
            format_args!("may hold at most {}", words::number(MAX_BATCH as u64)),
        )
        .into());
    }
    let checks = checks.into_iter().map(|check| from_json(check.get().as_bytes())).collect();
    let results =
        service.check_batch(&actor, checks).await?.into_iter().map(|result| match result {
            Ok(decision) => BatchResult::Decided(decision),
            Err(error) => BatchResult::Failed { allowed: false, problem: error.into() },
        });
    Ok(Json(BatchResults { results: results.collect() }))
}

/// Correct a reservation to its real cost, and free its leases
///
/// Less than was reserved is refunded, and more becomes debt. A repeat changes nothing.
#[utoipa::path(post, path = "/v1/settle", tag = "Deciding", request_body = SettleRequest,
    responses((status = OK, body = Settlement)),
)]
pub async fn settle(
    Caller { service, actor }: Caller,
    Body(request): Body<SettleRequest>,
) -> Reply<Json<Settlement>> {
    Ok(Json(service.settle(&actor, &request).await?))
}
