//! Subjects travel in bodies, never in URLs, which proxies log.

use axum::{Json, http::StatusCode};
use ebbgate_model::{Block, BlockRequest, Name, Reset, ResetRequest, SubjectRequest};

use super::{
    extract::{At, Body, Caller},
    reply::Reply,
};

/// Reset counters, with their penalties and lockouts
#[utoipa::path(post, path = "/v1/tenants/{slug}/reset", tag = "Control", params(("slug" = Name, Path)),
    request_body = ResetRequest, responses((status = OK, body = Reset)))]
pub async fn reset(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(request): Body<ResetRequest>,
) -> Reply<Json<Reset>> {
    Ok(Json(service.reset(&actor, &slug, request).await?))
}

/// Block an address, user or account for a time
#[utoipa::path(post, path = "/v1/tenants/{slug}/block", tag = "Control", params(("slug" = Name, Path)),
    request_body = BlockRequest, responses((status = OK, body = Block)))]
pub async fn block(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(request): Body<BlockRequest>,
) -> Reply<Json<Block>> {
    Ok(Json(service.block(&actor, &slug, request).await?))
}

/// Lift a block
#[utoipa::path(post, path = "/v1/tenants/{slug}/unblock", tag = "Control", params(("slug" = Name, Path)),
    request_body = SubjectRequest, responses((status = NO_CONTENT)))]
pub async fn unblock(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(subject): Body<SubjectRequest>,
) -> Reply<StatusCode> {
    service.unblock(&actor, &slug, subject).await?;
    Ok(StatusCode::NO_CONTENT)
}
