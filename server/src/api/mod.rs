//! The REST API. Handlers only translate: the service checks rights and does the work.

mod accounts;
mod activity;
mod checks;
mod config;
mod control;
mod exports;
mod extract;
mod forward_auth;
mod keys;
mod logins;
mod openapi;
mod outbound;
mod places;
mod plans;
mod privacy;
mod reply;
mod tenants;
mod tokens;
mod webhooks;

use std::{ops::Deref, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{FromRef, Request},
    handler::Handler,
    http::{Method, header},
    response::Response,
    routing::{any, get},
};
use ebbgate_model::{ErrorCode, Problem, TrustedProxies};
use ebbgate_service::Service;
use futures_util::future::BoxFuture;
use utoipa_axum::{router::OpenApiRouter, routes};

#[cfg(test)]
pub use self::extract::read_body;
use self::reply::Failure;

#[derive(Clone)]
pub struct Api(Arc<Shared>);

pub struct Shared {
    service: Service,
    trusted_proxies: TrustedProxies,
    public_url: String,
}

impl Deref for Api {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

impl Api {
    pub fn new(service: Service, trusted_proxies: TrustedProxies, public_url: &str) -> Self {
        Self(Arc::new(Shared { service, trusted_proxies, public_url: public_url.into() }))
    }

    /// The calls that come with every request of a user's API go straight to their handlers,
    /// which spares them the router's allocations. Any other request is given back.
    #[expect(clippy::result_large_err, reason = "boxing it would cost what this saves")]
    pub fn shortcut(&self, request: Request) -> Result<BoxFuture<'static, Response>, Request> {
        match (request.method(), request.uri().path()) {
            (&Method::POST, "/v1/check") => Ok(checks::check.call(request, self.clone())),
            (&Method::POST, "/v1/settle") => Ok(checks::settle.call(request, self.clone())),
            (&Method::POST, "/v1/login/attempt") => Ok(logins::attempt.call(request, self.clone())),
            (&Method::GET, "/v1/forward-auth") => {
                Ok(forward_auth::with_key.call(request, self.clone()))
            }
            _ => Err(request),
        }
    }
}

impl FromRef<Api> for Service {
    fn from_ref(api: &Api) -> Self {
        api.service.clone()
    }
}

pub fn routes(api: Api) -> Router {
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
        .routes(routes!(tokens::get, tokens::change, tokens::revoke))
        .routes(routes!(tokens::rotate))
        .routes(routes!(keys::rotate))
        .routes(routes!(keys::find))
        .routes(routes!(keys::me))
        .routes(routes!(keys::import))
        .routes(routes!(activity::limits))
        .routes(routes!(activity::logins))
        .routes(routes!(control::explain))
        .routes(routes!(control::try_request))
        .routes(routes!(control::reset_denial))
        .routes(routes!(control::block_denied))
        .routes(routes!(control::unblock_denied))
        .routes(routes!(accounts::list, accounts::invite))
        .routes(routes!(accounts::get, accounts::change, accounts::remove))
        .routes(routes!(accounts::link))
        .routes(routes!(accounts::remove_second_factor))
        .routes(routes!(accounts::export))
        .routes(routes!(tenants::change_privacy))
        .routes(routes!(tenants::rotate_secret))
        .routes(routes!(privacy::retention, privacy::change_retention))
        .routes(routes!(privacy::record, privacy::put_record))
        .routes(routes!(privacy::adequacy, privacy::put_adequacy))
        .routes(routes!(privacy::findings))
        .routes(routes!(privacy::checks, privacy::check))
        .routes(routes!(privacy::access))
        .routes(routes!(privacy::erase))
        .routes(routes!(privacy::requests))
        .routes(routes!(privacy::report))
        .routes(routes!(places::stores))
        .routes(routes!(places::store, places::declare_store))
        .routes(routes!(places::empty))
        .routes(routes!(places::set_default))
        .routes(routes!(places::database, places::declare_database))
        .routes(routes!(places::nodes))
        .routes(routes!(places::declare_node, places::retire_node))
        .routes(routes!(places::history))
        .routes(routes!(exports::denials))
        .routes(routes!(exports::usage))
        .routes(routes!(exports::audit_log))
        .routes(routes!(activity::overview))
        .routes(routes!(activity::latest_denials))
        .routes(routes!(activity::denial))
        .routes(routes!(activity::metrics))
        .routes(routes!(config::get, config::apply))
        .routes(routes!(outbound::list))
        .routes(routes!(outbound::refused))
        .routes(routes!(outbound::given_up))
        .routes(routes!(webhooks::list, webhooks::create))
        .routes(routes!(webhooks::delete))
        .routes(routes!(webhooks::test))
        .routes(routes!(webhooks::deliveries))
        .routes(routes!(accounts::search))
        .split_for_parts();
    openapi::complete(&mut document);
    let document = Bytes::from(serde_json::to_vec(&document).expect("the document is plain data"));

    let refuse = |code, detail| async move || Failure(Problem::new(code, detail));
    router
        .route("/v1/forward-auth", any(forward_auth::with_key))
        .route("/v1/forward-auth/{tenant}", any(forward_auth::for_tenant))
        .route("/openapi.json", get(([(header::CONTENT_TYPE, "application/json")], document)))
        .route(
            "/v1/{*unknown}",
            any(refuse(ErrorCode::NotFound, "there is no such call; /docs lists them")),
        )
        .method_not_allowed_fallback(refuse(
            ErrorCode::MethodNotAllowed,
            "this call takes another method; see `Allow`",
        ))
        .with_state(api)
}
