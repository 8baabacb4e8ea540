//! Where set-up, invitation and reset links lead: choosing a password.

use axum::{
    extract::State,
    http::{HeaderMap, StatusCode},
};
use ebbgate_model::{Email, Invalid};
use ebbgate_service::{Error, LinkPurpose};
use leptos::prelude::*;
use tower_sessions::Session;

use super::sign_in::admit;
use crate::{
    form::Values,
    site::{
        Dashboard,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Submit},
        frame::doorway,
        parts::Go,
    },
};

pub async fn show(State(dashboard): State<Dashboard>, Asked(query): Asked) -> Reply {
    page(&dashboard, Filled::new(query)).await
}

pub async fn submit(
    State(dashboard): State<Dashboard>,
    session: Session,
    headers: HeaderMap,
    Posted(values): Posted,
) -> Reply {
    let set = async {
        dashboard
            .service
            .use_link(
                values.text("token"),
                values.optional("email")?,
                new_password(&values)?.into(),
            )
            .await
    };
    match set.await {
        Ok(Some(admitted)) => admit(&dashboard, &session, &headers, admitted, "/").await,
        Ok(None) => go_to("/sign-in?password=set"),
        Err(error) => page(&dashboard, Filled::refused(values, error)).await,
    }
}

pub fn new_password(values: &Values) -> Result<&str, Invalid> {
    let password =
        Some(values.text("password")).filter(|password| *password == values.text("again"));
    password.ok_or_else(|| Invalid::new("again", "must be the same as the password"))
}

#[component]
pub fn NewPassword(label: &'static str) -> impl IntoView {
    view! {
        <Input
            name="password"
            label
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
    }
}

async fn page(dashboard: &Dashboard, filled: Filled) -> Reply {
    let (purpose, email): (_, Option<Email>) =
        match dashboard.service.read_link(filled.values.text("token")).await {
            Err(Error::NotFound(_)) => return spent(dashboard),
            link => link?,
        };
    let (title, text) = match purpose {
        LinkPurpose::FirstAdministrator => ("Create the first administrator", "Create account"),
        LinkPurpose::Invitation => ("You have been invited", "Create account"),
        LinkPurpose::Reset => ("Choose a new password", "Set password"),
    };
    let whose = move || match email {
        Some(email) => {
            view! { <p>"You will sign in as " <b class="typed">{email.to_string()}</b> "."</p> }
                .into_any()
        }
        None => view! {
            <Input
                name="email"
                label="Email"
                kind="email"
                autocomplete="username"
                required=true
                hint="You sign in with it. Ebbgate sends no mail."
            />
        }
        .into_any(),
    };
    Ok(doorway(filled.status, title, dashboard.options.demo, || {
        view! {
            <PostForm filled action="/setup">
                <Hidden name="token" />
                {whose()}
                <NewPassword label="Password" />
                <Submit text />
            </PostForm>
        }
        .into_any()
    }))
}

fn spent(dashboard: &Dashboard) -> Reply {
    Ok(doorway(StatusCode::NOT_FOUND, "This link no longer works", dashboard.options.demo, || {
        view! {
            <p>
                "A link works once, and for a limited time. Ask whoever sent it for a new one. While there is no administrator, Ebbgate prints one each time it starts."
            </p>
            <Go href="/sign-in" text="Sign in" />
        }
        .into_any()
    }))
}
