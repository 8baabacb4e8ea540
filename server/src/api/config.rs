use axum::{Json, extract::Request};
use ebbgate_model::{Applying, Config, Difference, Right, from_json};
use ebbgate_service::Error;

use super::{
    extract::{Asked, Caller, MAX_CONFIG_BODY, read_body},
    reply::Reply,
};

/// Read the plans, tenants and policies as one document
#[utoipa::path(get, path = "/v1/config", tag = "Config", responses((status = OK, body = Config)))]
pub async fn get(Caller { service, actor }: Caller) -> Reply<Json<Config>> {
    Ok(Json(service.config(&actor).await?))
}

/// Apply such a document, all or nothing
#[utoipa::path(put, path = "/v1/config", tag = "Config", params(Applying), request_body = Config,
    responses((status = OK, body = Difference)))]
pub async fn apply(
    Caller { service, actor }: Caller,
    Asked(applying): Asked<Applying>,
    request: Request,
) -> Reply<Json<Difference>> {
    if !actor.may(Right::Administer) {
        return Err(Error::Forbidden.into());
    }
    let config = from_json(&read_body(request, MAX_CONFIG_BODY).await?)?;
    Ok(Json(service.apply_config(&actor, config, applying).await?))
}
