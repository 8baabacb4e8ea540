use axum::{Json, http::StatusCode};
use ebbgate_model::{
    IssuedToken, NewToken, Page, PageRequest, Rotation, Token, TokenChange, TokenId,
};

use super::{
    extract::{Asked, At, Body, Caller},
    reply::Reply,
};

/// List the tokens, the newest first
#[utoipa::path(get, path = "/v1/tokens", tag = "Tokens", params(PageRequest),
    responses((status = OK, body = Page<Token>)),
)]
pub async fn list(
    Caller { service, actor }: Caller,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Token>>> {
    Ok(Json(service.tokens(&actor, &page).await?))
}

/// Make a token, which is shown only now
#[utoipa::path(post, path = "/v1/tokens", tag = "Tokens", request_body = NewToken,
    responses((status = CREATED, body = IssuedToken)),
)]
pub async fn create(
    Caller { service, actor }: Caller,
    Body(new): Body<NewToken>,
) -> Reply<(StatusCode, Json<IssuedToken>)> {
    Ok((StatusCode::CREATED, Json(service.create_token(&actor, new).await?)))
}

/// Read a token's settings
#[utoipa::path(get, path = "/v1/tokens/{id}", tag = "Tokens", params(("id" = TokenId, Path)),
    responses((status = OK, body = Token)),
)]
pub async fn get(Caller { service, actor }: Caller, At(id): At<TokenId>) -> Reply<Json<Token>> {
    Ok(Json(service.token(&actor, id).await?))
}

/// Revoke a token
#[utoipa::path(delete, path = "/v1/tokens/{id}", tag = "Tokens", params(("id" = TokenId, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn revoke(Caller { service, actor }: Caller, At(id): At<TokenId>) -> Reply<StatusCode> {
    service.revoke_token(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Rename, disable or enable a token, or change its expiry
#[utoipa::path(patch, path = "/v1/tokens/{id}", tag = "Tokens", params(("id" = TokenId, Path)),
    request_body = TokenChange,
    responses((status = OK, body = Token)),
)]
pub async fn change(
    Caller { service, actor }: Caller,
    At(id): At<TokenId>,
    Body(change): Body<TokenChange>,
) -> Reply<Json<Token>> {
    Ok(Json(service.change_token(&actor, id, change).await?))
}

/// Replace a token with a new one, which is shown only now
#[utoipa::path(post, path = "/v1/tokens/{id}/rotate", tag = "Tokens",
    params(("id" = TokenId, Path)), request_body = Rotation,
    responses((status = CREATED, body = IssuedToken)),
)]
pub async fn rotate(
    Caller { service, actor }: Caller,
    At(id): At<TokenId>,
    Body(rotation): Body<Rotation>,
) -> Reply<(StatusCode, Json<IssuedToken>)> {
    Ok((StatusCode::CREATED, Json(service.rotate_token(&actor, id, rotation).await?)))
}
