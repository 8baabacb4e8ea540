//! The server's side of the dashboard: routes, sessions, the frame around pages, and the pages.

mod document;
mod extract;
mod failure;
mod fields;
mod files;
mod frame;
mod pages;
mod parts;
mod routes;
mod sidebar;
mod viewer;

use std::sync::Arc;

use axum::{
    Router,
    extract::{DefaultBodyLimit, Request, State},
    http::Method,
    response::IntoResponse,
    routing::get,
};
use ebbgate_model::TrustedProxies;
use ebbgate_service::Service;
use leptos::prelude::provide_context;
use tower_sessions::{SessionManagerLayer, cookie::SameSite};

use self::failure::Failure;
pub use self::files::{download, report};
pub(crate) use self::{
    pages::{filtered_denials, key_budgets},
    viewer::Viewer,
};

/// The largest form.
const MAX_FORM: usize = 64 * 1024;

#[derive(Debug, Clone)]
pub struct Options {
    /// Where people reach this installation, without a final slash.
    pub public_url: String,
    pub trusted_proxies: TrustedProxies,
    /// Whether the build holds the wasm bundle.
    pub islands: bool,
    pub demo: bool,
}

#[derive(Clone)]
pub struct Dashboard {
    service: Service,
    options: Arc<Options>,
}

impl Dashboard {
    pub fn new(service: Service, options: Options) -> Self {
        Self { service, options: Arc::new(options) }
    }

    /// Needs each connection's `ConnectInfo<SocketAddr>`, and `/assets` served beside it.
    pub fn router(self) -> Router {
        let sessions = SessionManagerLayer::new(self.service.session_store())
            .with_name(self.cookie_name("session"))
            .with_same_site(SameSite::Lax)
            .with_secure(self.is_behind_tls());
        pages::routes()
            .router(&self)
            .route("/live/{function}", get(server_function))
            .fallback(async || Failure::not_found())
            .layer(DefaultBodyLimit::max(MAX_FORM))
            .layer(sessions)
            .with_state(self)
    }

    /// The method and path of every page, form and server function.
    pub fn routes() -> Vec<(Method, String)> {
        let functions = leptos::server_fn::axum::server_fn_paths()
            .map(|(path, method)| (method, path.to_owned()));
        pages::routes().list().chain(functions).collect()
    }

    /// Browsers share cookies between the ports of a host, so each installation has its own names.
    fn cookie_name(&self, kind: &str) -> String {
        format!("ebbgate-{}-{kind}", self.service.installation_id())
    }

    fn is_behind_tls(&self) -> bool {
        self.options.public_url.starts_with("https:")
    }
}

async fn server_function(
    State(dashboard): State<Dashboard>,
    request: Request,
) -> Result<impl IntoResponse, Failure> {
    let (parts, body) = request.into_parts();
    let viewer = Viewer::of(&parts, &dashboard).await?;
    let request = Request::from_parts(parts, body);
    Ok(leptos_axum::handle_server_fns_with_context(
        move || provide_context(viewer.clone()),
        request,
    )
    .await)
}
