use axum::{
    extract::State,
    http::{HeaderMap, Method, StatusCode, header, request::Parts},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
};
use ebbgate_model::words;
use ebbgate_service::{Admitted, Error, SessionOwner, SignIn};
use leptos::prelude::*;
use tower_sessions::{
    Session,
    cookie::{Cookie, SameSite},
};

use crate::{
    form::Values,
    site::{
        Dashboard, Viewer,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Submit},
        frame::doorway,
        viewer::Origin,
    },
    widgets::{Notice, Tone},
};

/// Afterwards they come back to the page that they asked for.
pub fn ask_to_sign_in(parts: &Parts) -> Response {
    let wanted =
        parts.uri.path_and_query().filter(|wanted| parts.method == Method::GET && *wanted != "/");
    let target = wanted.map_or("/sign-in".to_owned(), |wanted| {
        Values::default().with("next", wanted).link("/sign-in")
    });
    Redirect::to(&target).into_response()
}

pub async fn show(State(dashboard): State<Dashboard>, Asked(query): Asked) -> Reply {
    let hint = dashboard.service.needs_setup().await?.then_some(
        "There is no administrator yet. Open the set-up link that Ebbgate printed when it started.",
    );
    let hint = hint.or(query
        .has("password")
        .then_some("Your password is set. Sign in with it and your second factor."));
    Ok(page(&dashboard, Filled::new(Values::default().with("next", query.text("next"))), hint))
}

pub async fn submit(
    State(dashboard): State<Dashboard>,
    Origin(client): Origin,
    session: Session,
    headers: HeaderMap,
    Posted(values): Posted,
) -> Reply {
    let (service, has_ticket) = (&dashboard.service, values.has("ticket"));
    let attempt = async {
        match has_ticket {
            true => {
                service.sign_in_with_code(values.text("ticket"), values.text("code"), &client).await
            }
            false => {
                service
                    .sign_in(&values.required("email")?, values.text("password").into(), &client)
                    .await
            }
        }
    };
    let turned_away = |values, status, reason: &str| {
        page(&dashboard, Filled::turned_away(values, status, reason), None)
    };
    Ok(match attempt.await {
        Ok(SignIn::Admitted(admitted)) => {
            return admit(
                &dashboard,
                &session,
                &headers,
                admitted,
                within_site(values.text("next")),
            )
            .await;
        }
        Ok(SignIn::NeedsCode { ticket }) => {
            page(&dashboard, Filled::new(values.with("ticket", ticket)), None)
        }
        Ok(SignIn::Refused) if has_ticket => turned_away(
            values.without("code"),
            StatusCode::BAD_REQUEST,
            "the code is wrong, or has been used",
        ),
        Ok(SignIn::Refused) => {
            turned_away(values, StatusCode::BAD_REQUEST, "the email or the password is wrong")
        }
        Ok(SignIn::TooManyAttempts { wait }) => {
            let reason = format!("too many failed attempts; try again in {}", words::roughly(wait));
            (
                [(header::RETRY_AFTER, wait.whole_seconds())],
                turned_away(values, StatusCode::TOO_MANY_REQUESTS, &reason),
            )
                .into_response()
        }
        Err(Error::NotFound(_)) => turned_away(
            values.without("ticket"),
            StatusCode::BAD_REQUEST,
            "that took too long; sign in again",
        ),
        Err(error) => page(&dashboard, Filled::refused(values, error), None),
    })
}

pub async fn sign_out(viewer: Viewer) -> Reply {
    viewer.service.end_session(&viewer.actor, viewer.session_id).await?;
    viewer.session.flush().await?;
    go_to("/sign-in")
}

/// Begins a new session, so that one planted beforehand is worth nothing.
pub async fn admit(
    dashboard: &Dashboard,
    session: &Session,
    headers: &HeaderMap,
    admitted: Admitted,
    next: &str,
) -> Reply {
    session.flush().await?;
    session
        .insert(
            SessionOwner::KEY,
            SessionOwner { account: admitted.account, browser: browser(headers) },
        )
        .await?;
    let device = admitted.device.map(|token| {
        let cookie = Cookie::build((dashboard.cookie_name("device"), token))
            .path("/")
            .http_only(true)
            .same_site(SameSite::Strict)
            .secure(dashboard.is_behind_tls())
            .max_age(time::Duration::days(365));
        (header::SET_COOKIE, cookie.to_string())
    });
    Ok((AppendHeaders(device), Redirect::to(next)).into_response())
}

/// Enough to know a session by, and too little to follow anyone with.
fn browser(headers: &HeaderMap) -> String {
    let agent =
        headers.get(header::USER_AGENT).and_then(|agent| agent.to_str().ok()).unwrap_or_default();
    let first = |marks: &[(&str, &'static str)]| {
        marks.iter().find(|(mark, _)| agent.contains(mark)).map(|(_, name)| *name)
    };
    let browser = first(&[
        ("Edg", "Edge"),
        ("Firefox", "Firefox"),
        ("Chrome", "Chrome"),
        ("Safari", "Safari"),
    ])
    .unwrap_or("A browser");
    let system = first(&[
        ("Android", "Android"),
        ("like Mac", "iOS"),
        ("Mac", "macOS"),
        ("Windows", "Windows"),
        ("Linux", "Linux"),
    ]);
    system.map_or(browser.to_owned(), |system| format!("{browser} on {system}"))
}

/// Browsers take `//host` and `/\host` for another site.
fn within_site(next: &str) -> &str {
    let printable = next.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    if printable && next.starts_with('/') && !next.starts_with("//") { next } else { "/" }
}

fn page(dashboard: &Dashboard, filled: Filled, hint: Option<&'static str>) -> Response {
    let needs_code = filled.values.has("ticket");
    let fields = move || match needs_code {
        true => view! {
            <Hidden name="ticket" />
            <Input
                name="code"
                label="Code"
                autocomplete="one-time-code"
                required=true
                hint="From your authenticator app, or one of your recovery codes."
            />
        }
        .into_any(),
        false => view! {
            <Input name="email" label="Email" kind="email" autocomplete="username" required=true />
            <Input
                name="password"
                label="Password"
                kind="password"
                autocomplete="current-password"
                required=true
                hint="If you have lost it, ask an administrator or your tenant's owner for a link."
            />
        }
        .into_any(),
    };
    doorway(filled.status, "Sign in", dashboard.options.demo, || {
        view! {
            {hint.map(|text| view! { <Notice tone=Tone::Accent text /> })}
            <PostForm filled action="/sign-in">
                <Hidden name="next" />
                {fields()}
                <Submit text="Sign in" />
            </PostForm>
        }
        .into_any()
    })
}
