//! The REST API. Handlers only translate: the service checks rights and does the work.

mod activity;
mod checks;
mod control;
mod extract;
mod forward_auth;
mod keys;
mod logins;
mod openapi;
mod plans;
mod reply;
mod tenants;
mod tokens;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::FromRef,
    routing::{any, get},
};
use ebbgate_model::{ErrorCode, Problem, TrustedProxies};
use ebbgate_service::Service;
use utoipa_axum::{router::OpenApiRouter, routes};

use self::reply::Failure;

#[derive(Clone)]
struct Api {
    service: Service,
    trusted_proxies: Arc<TrustedProxies>,
}

impl FromRef<Api> for Service {
    fn from_ref(api: &Api) -> Self {
        api.service.clone()
    }
}

pub fn routes(service: Service, trusted_proxies: TrustedProxies) -> Router {
    let (router, mut document) = OpenApiRouter::new()
        .routes(routes!(checks::check))
        .routes(routes!(checks::batch))
        .routes(routes!(checks::settle))
        .routes(routes!(logins::attempt))
        .routes(routes!(logins::result))
        .routes(routes!(logins::device))
        .routes(routes!(plans::list))
        .routes(routes!(plans::get, plans::put, plans::delete))
        .routes(routes!(tenants::list))
        .routes(routes!(tenants::get, tenants::put, tenants::delete))
        .routes(routes!(tenants::suspend))
        .routes(routes!(tenants::resume))
        .routes(routes!(keys::list, keys::create))
        .routes(routes!(keys::get, keys::change, keys::revoke))
        .routes(routes!(activity::budgets))
        .routes(routes!(activity::denials))
        .routes(routes!(activity::usage))
        .routes(routes!(activity::audit_log))
        .routes(routes!(control::reset))
        .routes(routes!(control::block))
        .routes(routes!(control::unblock))
        .routes(routes!(tokens::list, tokens::create))
        .routes(routes!(tokens::get, tokens::revoke))
        .split_for_parts();
    openapi::complete(&mut document);

    let refuse = |code, detail| async move || Failure(Problem::new(code, detail));
    router
        .route("/v1/forward-auth", any(forward_auth::with_key))
        .route("/v1/forward-auth/{tenant}", any(forward_auth::for_tenant))
        .route("/openapi.json", get(async move || Json(document)))
        .route(
            "/v1/{*unknown}",
            any(refuse(ErrorCode::NotFound, "there is no such call; /openapi.json lists them")),
        )
        .method_not_allowed_fallback(refuse(
            ErrorCode::MethodNotAllowed,
            "this call takes another method; see `Allow`",
        ))
        .with_state(Api { service, trusted_proxies: trusted_proxies.into() })
}
