//! Where the set-up link leads: the first administrator chooses a password.

use axum::{extract::State, http::StatusCode};
use ebbgate_model::Invalid;
use ebbgate_service::{Admitted, Error};
use leptos::prelude::*;
use tower_sessions::Session;

use super::sign_in::admit;
use crate::{
    form::Values,
    site::{
        Dashboard,
        extract::{Asked, Posted},
        failure::Reply,
        fields::{Filled, Hidden, Input, PostForm, Submit},
        frame::doorway,
    },
};

pub async fn show(State(dashboard): State<Dashboard>, Asked(query): Asked) -> Reply {
    match dashboard.service.check_setup_link(query.text("token")).await {
        Ok(()) => page(&dashboard, Filled::new(query)),
        Err(Error::NotFound(_)) => spent(&dashboard),
        Err(error) => Err(error.into()),
    }
}

pub async fn submit(
    State(dashboard): State<Dashboard>,
    session: Session,
    Posted(values): Posted,
) -> Reply {
    match set_up(&dashboard, &values).await {
        Ok(admitted) => admit(&dashboard, &session, admitted, "/").await,
        Err(Error::NotFound(_)) => spent(&dashboard),
        Err(error) => page(&dashboard, Filled::refused(values, error)),
    }
}

async fn set_up(dashboard: &Dashboard, values: &Values) -> ebbgate_service::Result<Admitted> {
    let (email, password) = (values.required("email")?, values.text("password"));
    if password != values.text("again") {
        return Err(Invalid::new("again", "must be the same as the password").into());
    }
    dashboard.service.set_up(values.text("token"), &email, password.into()).await
}

fn page(dashboard: &Dashboard, filled: Filled) -> Reply {
    Ok(doorway(filled.status, "Create the first administrator", dashboard.options.demo, || {
        view! {
            <PostForm filled action="/setup">
                <Hidden name="token" />
                <Input
                    name="email"
                    label="Email"
                    kind="email"
                    autocomplete="username"
                    required=true
                    hint="You sign in with it. Ebbgate sends no mail."
                />
                <Input
                    name="password"
                    label="Password"
                    kind="password"
                    autocomplete="new-password"
                    required=true
                    hint="At least 12 characters."
                />
                <Input
                    name="again"
                    label="Repeated password"
                    kind="password"
                    autocomplete="new-password"
                    required=true
                />
                <Submit text="Create account" />
            </PostForm>
        }
        .into_any()
    }))
}

fn spent(dashboard: &Dashboard) -> Reply {
    Ok(doorway(StatusCode::NOT_FOUND, "This link no longer works", dashboard.options.demo, || {
        view! {
            <p>
                "A set-up link works once, and for 24 hours. While there is no account, Ebbgate prints a new one each time it starts."
            </p>
            <a class="button" href="/sign-in">
                "Sign in"
            </a>
        }
        .into_any()
    }))
}
