use axum::{Json, http::header::RETRY_AFTER};
use ebbgate_model::{
    DeviceReply, DeviceRequest, LoginAttempt, LoginDecision, LoginResult, Refusal,
};

use super::{
    extract::{Body, Caller},
    reply::{Reply, allowed_unless},
};

/// Ask before checking a password
///
/// The attempt counts as a failure until its result says otherwise.
#[utoipa::path(post, path = "/v1/login/attempt", tag = "Logins", request_body = LoginAttempt, responses(
    (status = OK, body = LoginDecision),
    (status = TOO_MANY_REQUESTS, body = Refusal, content_type = "application/problem+json"),
))]
pub async fn attempt(
    Caller { service, actor }: Caller,
    Body(attempt): Body<LoginAttempt>,
) -> Reply {
    let decision = service.login_attempt(&actor, &attempt).await?;
    let mut response = allowed_unless(decision.refusal.as_ref(), &decision);
    if let Some(refusal) = decision.refusal {
        response.headers_mut().insert(RETRY_AFTER, refusal.retry_after.into());
    }
    Ok(response)
}

/// Say how an attempt went
///
/// A success takes the attempt back, and returns a device token for the client to keep.
#[utoipa::path(post, path = "/v1/login/result", tag = "Logins", request_body = LoginResult,
    responses((status = OK, body = DeviceReply)),
)]
pub async fn result(
    Caller { service, actor }: Caller,
    Body(result): Body<LoginResult>,
) -> Reply<Json<DeviceReply>> {
    Ok(Json(service.login_result(&actor, &result).await?))
}

/// Get a device token after a completed password reset
#[utoipa::path(post, path = "/v1/login/device", tag = "Logins", request_body = DeviceRequest,
    responses((status = OK, body = DeviceReply)),
)]
pub async fn device(
    Caller { service, actor }: Caller,
    Body(request): Body<DeviceRequest>,
) -> Reply<Json<DeviceReply>> {
    Ok(Json(service.login_device(&actor, &request).await?))
}
