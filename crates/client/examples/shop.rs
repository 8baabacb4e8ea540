//! An API behind keys and limits, and a login form that resists guessing.
//!
//! ```sh
//! EBBGATE_TOKEN=ebbt_… cargo run -p ebbgate-client --example shop
//! ```
//!
//! It needs a tenant named `shop`. The one account is `demo`, with the password `open sesame`.

use std::{env, net::SocketAddr};

use anyhow::Context;
use axum::{
    Extension, Form, Router,
    extract::{ConnectInfo, State},
    http::{HeaderMap, StatusCode, header},
    response::{Html, IntoResponse, Response},
    routing::get,
};
use ebbgate_client::{Ebbgate, Login, Permit, RateLimitLayer, Verdict};
use serde::Deserialize;

const FORM: &str = r#"<form method="post">
  <label>Account <input name="account"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Log in</button>
</form>"#;

pub fn app(ebbgate: Ebbgate) -> Router {
    Router::new()
        .route("/items", get(items))
        .layer(RateLimitLayer::new(ebbgate.clone()))
        .route("/login", get(Html(FORM)).post(log_in))
        .with_state(ebbgate)
}

async fn items(Extension(permit): Extension<Permit>) -> String {
    format!("The items of {}\n", permit.tenant)
}

#[derive(Deserialize)]
struct Credentials {
    account: String,
    password: String,
}

async fn log_in(
    State(ebbgate): State<Ebbgate>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    headers: HeaderMap,
    Form(Credentials { account, password }): Form<Credentials>,
) -> Result<Response, StatusCode> {
    let cookies =
        headers.get(header::COOKIE).and_then(|line| line.to_str().ok()).unwrap_or_default();
    let device = cookies.split("; ").find_map(|cookie| cookie.strip_prefix("device="));
    let login = Login { tenant: "shop", account: &account, ip: peer.ip(), device };
    let attempt =
        match ebbgate.login_attempt(&login).await.or(Err(StatusCode::SERVICE_UNAVAILABLE))? {
            Verdict::Allowed(attempt) => attempt,
            Verdict::Refused(refusal) => return Ok(refusal.into_response()),
        };

    // Your own password check goes here. A failure needs no report.
    if (&*account, &*password) != ("demo", "open sesame") {
        return Ok(
            (StatusCode::UNAUTHORIZED, "The account or the password is wrong.\n").into_response()
        );
    }
    let device = ebbgate.login_succeeded(attempt).await.or(Err(StatusCode::SERVICE_UNAVAILABLE))?;
    let cookie = format!("device={device}; HttpOnly; SameSite=Strict; Max-Age=31536000");
    Ok(([(header::SET_COOKIE, cookie)], "Welcome.\n").into_response())
}

#[tokio::main]
async fn main() -> anyhow::Result<()> {
    let url = env::var("EBBGATE_URL").unwrap_or_else(|_| "http://127.0.0.1:8429".to_owned());
    let token = env::var("EBBGATE_TOKEN").context("set EBBGATE_TOKEN to a gateway token")?;
    let listener = tokio::net::TcpListener::bind("127.0.0.1:3000").await?;
    println!("Try http://127.0.0.1:3000/items with a key, and http://127.0.0.1:3000/login");
    let app = app(Ebbgate::new(&url, token)).into_make_service_with_connect_info::<SocketAddr>();
    Ok(axum::serve(listener, app).await?)
}
