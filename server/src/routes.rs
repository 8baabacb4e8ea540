//! Everything that a node answers. Only the dashboard has sessions and other layers.

use std::net::SocketAddr;

use anyhow::Context;
use axum::{
    Json, Router,
    extract::{ConnectInfo, Request, State},
    http::{HeaderValue, header},
    response::Response,
    routing::get,
};
use ebbgate_app::{Dashboard, Options};
use ebbgate_service::Service;
use futures_util::{FutureExt, future::BoxFuture};
use serde_json::{Value, json};
use tower::Service as _;
use tower_http::{csrf::CsrfLayer, set_header::SetResponseHeaderLayer};

use utoipa_swagger_ui::{Config, SwaggerUi};

use crate::{
    api::{self, Api},
    assets,
};

const REFERENCE_POLICY: &str = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; frame-ancestors 'none'";

pub struct Routes {
    api: Api,
    router: Router,
}

impl Routes {
    pub fn new(service: Service, options: Options) -> anyhow::Result<Self> {
        let api = Api::new(service.clone(), options.trusted_proxies.clone(), &options.public_url);
        Ok(Self { router: all(service, api.clone(), options)?.with_state(()), api })
    }

    pub fn answer(&self, request: Request, peer: SocketAddr) -> BoxFuture<'static, Response> {
        self.api.shortcut(request).unwrap_or_else(|mut request| {
            request.extensions_mut().insert(ConnectInfo(peer));
            self.router.clone().call(request).map(|Ok(response)| response).boxed()
        })
    }
}

fn all(service: Service, api: Api, options: Options) -> anyhow::Result<Router> {
    let header =
        |name, value| SetResponseHeaderLayer::if_not_present(name, HeaderValue::from_static(value));
    let csrf = CsrfLayer::new()
        .add_trusted_origin(&options.public_url)
        .context("--public-url is not an origin")?;
    let api = api::routes(api);
    let dashboard = Dashboard::new(service.clone(), options)
        .router()
        .merge(Router::new().route("/assets/{name}", get(assets::serve)))
        .layer(csrf)
        .layer(header(header::CACHE_CONTROL, "no-store"))
        .layer(header(header::REFERRER_POLICY, "same-origin"))
        .layer(header(header::X_CONTENT_TYPE_OPTIONS, "nosniff"));
    let probes = Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state(service);
    let reference = SwaggerUi::new("/docs")
        .config(Config::from("/openapi.json").use_base_layout().validator_url("none"));
    let reference =
        Router::from(reference).layer(header(header::CONTENT_SECURITY_POLICY, REFERENCE_POLICY));
    Ok(api.merge(reference).merge(probes).merge(dashboard))
}

/// A node listens only once it has its settings, and answers checks even without its stores.
async fn ready(State(service): State<Service>) -> Json<Value> {
    Json(
        json!({"ready": true, "degraded": !service.health().silent_stores.is_empty(), "settings_age": service.settings_age().as_secs()}),
    )
}
