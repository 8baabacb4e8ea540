//! Finds a leaked key or token from its text.

use axum::http::StatusCode;
use ebbgate_model::{FindRequest, Found};
use ebbgate_service::Error;
use leptos::prelude::*;

use crate::{
    form::Values,
    live::Home,
    site::{
        Viewer,
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Submit},
        parts::Heading,
        sidebar::Section,
    },
};

pub async fn show(viewer: Viewer) -> Reply {
    page(&viewer, Filled::default())
}

/// What was pasted is never shown again.
pub async fn submit(viewer: Viewer, Posted(values): Posted) -> Reply {
    let request = FindRequest { secret: values.text("secret").into() };
    let advice = |ended: bool| {
        if ended {
            "It no longer works."
        } else {
            "If it has leaked, rotate it with no grace period, or revoke it."
        }
    };
    match viewer.service.find_credential(&viewer.actor, &request).await {
        Ok(Found::Key { tenant, key }) => {
            let page = format!("{}/keys/{}", viewer.home().of(&tenant), key.id);
            viewer.done(format!("This is the key. {}", advice(key.status.has_ended())), &page).await
        }
        Ok(Found::Token { token }) => {
            viewer
                .done(
                    format!("This is the token. {}", advice(token.status.has_ended())),
                    &format!("/tokens/{}", token.id),
                )
                .await
        }
        Err(Error::NotFound(_)) => page(
            &viewer,
            Filled::turned_away(
                Values::default(),
                StatusCode::NOT_FOUND,
                "that holds no key that is known here; check that it is whole",
            ),
        ),
        Err(error) => page(&viewer, Filled::refused(Values::default(), error)),
    }
}

fn page(viewer: &Viewer, filled: Filled) -> Reply {
    let section = if viewer.home() == Home::Staff { Section::TENANTS } else { Section::OWN_KEYS };
    viewer.page(section, "Find a leaked key").status(filled.status).show(move || view! {
        <Heading title="Find a leaked key" trail=section.trail() />
        <div class="card padded narrow">
            <PostForm filled>
                <Input
                    name="secret"
                    label="Key"
                    required=true
                    hint="Paste it, or the whole line that it was found in. It is hashed and compared, and never stored."
                />
                <Submit text="Find" />
            </PostForm>
        </div>
    })
}
