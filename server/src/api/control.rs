//! Subjects travel in bodies, never in URLs, which proxies log.

use axum::{Json, http::StatusCode};
use ebbgate_model::{
    Block, BlockRequest, DenialBlock, DenialId, DenialSubject, Explanation, Name, Reset,
    ResetRequest, SubjectRequest, Trial, TrialRequest,
};

use super::{
    extract::{Asked, At, Body, Caller, OfTenant},
    reply::Reply,
};

type AtDenial = At<(Name, DenialId)>;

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

/// Say why an address, user or account is being refused
#[utoipa::path(post, path = "/v1/explain", tag = "Control", params(OfTenant),
    request_body = SubjectRequest,
    responses((status = OK, body = Explanation)),
)]
pub async fn explain(
    Caller { service, actor }: Caller,
    Asked(of): Asked<OfTenant>,
    Body(subject): Body<SubjectRequest>,
) -> Reply<Json<Explanation>> {
    Ok(Json(service.explain(&actor, of.tenant.as_ref(), subject).await?))
}

/// See which limits a request would meet, and its headers, without spending
#[utoipa::path(post, path = "/v1/tenants/{slug}/try", tag = "Control",
    params(("slug" = Name, Path)), request_body = TrialRequest,
    responses((status = OK, body = Trial)),
)]
pub async fn try_request(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Body(request): Body<TrialRequest>,
) -> Reply<Json<Trial>> {
    Ok(Json(service.try_request(&actor, &slug, request).await?))
}

/// Reset the counter behind a denial, with its penalty or lockout
#[utoipa::path(post, path = "/v1/tenants/{slug}/denials/{denial}/reset", tag = "Control",
    params(("slug" = Name, Path), ("denial" = DenialId, Path)),
    responses((status = OK, body = Reset)),
)]
pub async fn reset_denial(
    Caller { service, actor }: Caller,
    At((slug, id)): AtDenial,
) -> Reply<Json<Reset>> {
    Ok(Json(service.reset_denial(&actor, &slug, id).await?))
}

/// Block someone whom a denial names
#[utoipa::path(post, path = "/v1/tenants/{slug}/denials/{denial}/block", tag = "Control",
    params(("slug" = Name, Path), ("denial" = DenialId, Path)), request_body = DenialBlock,
    responses((status = OK, body = Block)),
)]
pub async fn block_denied(
    Caller { service, actor }: Caller,
    At((slug, id)): AtDenial,
    Body(request): Body<DenialBlock>,
) -> Reply<Json<Block>> {
    Ok(Json(service.block_denied(&actor, &slug, id, request).await?))
}

/// Lift the block of someone whom a denial names
#[utoipa::path(post, path = "/v1/tenants/{slug}/denials/{denial}/unblock", tag = "Control",
    params(("slug" = Name, Path), ("denial" = DenialId, Path)), request_body = DenialSubject,
    responses((status = NO_CONTENT)),
)]
pub async fn unblock_denied(
    Caller { service, actor }: Caller,
    At((slug, id)): AtDenial,
    Body(request): Body<DenialSubject>,
) -> Reply<StatusCode> {
    service.unblock_denied(&actor, &slug, id, request.subject).await?;
    Ok(StatusCode::NO_CONTENT)
}
