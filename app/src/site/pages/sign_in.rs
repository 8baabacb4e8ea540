use std::net::SocketAddr;

use axum::{
    extract::{ConnectInfo, State},
    http::{HeaderMap, StatusCode, header},
    response::{AppendHeaders, IntoResponse, Redirect},
};
use ebbgate_model::words;
use ebbgate_service::{Admitted, SignIn};
use leptos::prelude::*;
use tower_sessions::{
    Session,
    cookie::{Cookie, SameSite},
};

use crate::site::{
    Dashboard,
    extract::{Asked, Posted},
    failure::{Reply, go_to},
    fields::{Filled, Hidden, Input, PostForm, Submit},
    frame::doorway,
    viewer::ACCOUNT,
};

pub async fn show(State(dashboard): State<Dashboard>, Asked(query): Asked) -> Reply {
    if !dashboard.service.needs_setup().await? {
        return page(&dashboard, Filled::new(query));
    }
    Ok(doorway(StatusCode::OK, "No account yet", dashboard.options.demo, || {
        view! {
            <p>
                "Open the set-up link that Ebbgate printed when it started, to create the first administrator."
            </p>
        }.into_any()
    }))
}

pub async fn submit(
    State(dashboard): State<Dashboard>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    session: Session,
    headers: HeaderMap,
    Posted(values): Posted,
) -> Reply {
    let ip = dashboard.options.trusted_proxies.client_of(peer.ip().into(), &headers);
    let device = device_cookie(&dashboard, &headers);
    let attempt = async {
        let (email, password) = (values.required("email")?, values.text("password").into());
        dashboard.service.sign_in(&email, password, ip, device.as_deref()).await
    };
    let filled = match attempt.await {
        Ok(SignIn::Admitted(admitted)) => {
            return admit(&dashboard, &session, admitted, within_site(values.text("next"))).await;
        }
        Ok(SignIn::Refused) => Filled::turned_away(
            values,
            StatusCode::BAD_REQUEST,
            "the email or the password is wrong",
        ),
        Ok(SignIn::TooManyAttempts { wait }) => {
            let reason = format!("too many failed attempts; try again in {}", words::roughly(wait));
            let page = page(
                &dashboard,
                Filled::turned_away(values, StatusCode::TOO_MANY_REQUESTS, &reason),
            )?;
            return Ok(([(header::RETRY_AFTER, wait.whole_seconds())], page).into_response());
        }
        Err(error) => Filled::refused(values, error),
    };
    page(&dashboard, filled)
}

pub async fn sign_out(session: Session) -> Reply {
    session.flush().await?;
    go_to("/sign-in")
}

/// Begins a new session, so that one planted beforehand is worth nothing.
pub async fn admit(
    dashboard: &Dashboard,
    session: &Session,
    admitted: Admitted,
    next: &str,
) -> Reply {
    session.flush().await?;
    session.insert(ACCOUNT, admitted.account).await?;
    let device = admitted.device.map(|token| {
        let cookie = Cookie::build((dashboard.cookie_name("device"), token))
            .path("/sign-in")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(dashboard.is_behind_tls())
            .max_age(time::Duration::days(365));
        (header::SET_COOKIE, cookie.to_string())
    });
    Ok((AppendHeaders(device), Redirect::to(next)).into_response())
}

fn device_cookie(dashboard: &Dashboard, headers: &HeaderMap) -> Option<String> {
    let name = dashboard.cookie_name("device");
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let cookie =
        lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name)?;
    Some(cookie.value().to_owned())
}

/// Browsers take `//host` and `/\host` for another site.
fn within_site(next: &str) -> &str {
    let printable = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if printable && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

fn page(dashboard: &Dashboard, filled: Filled) -> Reply {
    Ok(doorway(filled.status, "Sign in", dashboard.options.demo, || {
        view! {
            <PostForm filled action="/sign-in">
                <Hidden name="next" />
                <Input
                    name="email"
                    label="Email"
                    kind="email"
                    autocomplete="username"
                    required=true
                />
                <Input
                    name="password"
                    label="Password"
                    kind="password"
                    autocomplete="current-password"
                    required=true
                />
                <Submit text="Sign in" />
            </PostForm>
        }
        .into_any()
    }))
}
