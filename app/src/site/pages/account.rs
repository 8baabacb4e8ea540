//! The viewer's own account: password, second factor and sessions.

use ebbgate_model::{OpenSession, SessionId, words};
use leptos::prelude::*;

use super::{
    people, second_factor,
    setup::{NewPassword, new_password},
};
use crate::{
    site::{
        Viewer,
        extract::{At, Posted},
        failure::Reply,
        fields::{Filled, Input, PostForm, Submit},
        parts::{Act, Go, Heading, List},
        routes::{Routes, Who::SignedIn},
        sidebar::Section,
        viewer::Origin,
    },
    widgets::{Badge, Card, Glyph, Time, Tone},
};

pub fn routes() -> Routes {
    Routes::default()
        .form("", SignedIn, async |viewer| page(&viewer, Filled::default()).await, change_password)
        .get("/export", SignedIn, async |viewer: Viewer| {
            people::download(&viewer, viewer.member.id).await
        })
        .post("/sessions/{session}/end", SignedIn, end_session)
        .form("/second-factor", SignedIn, second_factor::show, second_factor::submit)
}

async fn change_password(viewer: Viewer, Origin(client): Origin, Posted(values): Posted) -> Reply {
    let Viewer { service, actor, session_id, .. } = &viewer;
    let change = async {
        service
            .change_password(
                actor,
                *session_id,
                values.text("current").into(),
                new_password(&values)?.into(),
                &client,
            )
            .await
    };
    match change.await {
        Ok(()) => {
            viewer
                .done("Your password is changed, and your other sessions have ended.", "/account")
                .await
        }
        Err(error) => page(&viewer, Filled::refused(values, error)).await,
    }
}

async fn end_session(viewer: Viewer, At(session): At<SessionId>) -> Reply {
    viewer.service.end_session(&viewer.actor, session).await?;
    viewer.done("That session has ended.", "/account").await
}

#[component]
pub fn CurrentPassword() -> impl IntoView {
    view! {
        <Input
            name="current"
            label="Current password"
            kind="password"
            autocomplete="current-password"
            required=true
        />
    }
}

async fn page(viewer: &Viewer, filled: Filled) -> Reply {
    let (sessions, codes) = (
        viewer.service.sessions(&viewer.actor).await?,
        viewer.service.recovery_codes_left(&viewer.actor).await?,
    );
    let (member, current) = (viewer.member.clone(), viewer.session_id);
    viewer.page(Section::ACCOUNT, "Your account").status(filled.status).show(move || {
        let (state, text) = match member.two_factor {
            true => (format!("On, with {} left.", words::count(codes, "recovery code")), "Manage"),
            false => ("Off. With it, your password alone lets nobody in.".to_owned(), "Set up"),
        };
        let rows = sessions.into_iter().map(|session| row(session, current)).collect();
        view! {
            <Heading
                title="Your account"
                note=format!("{} · {}", member.email, member.role.title())
            >
                <Go href="/account/export" text="Export your data" glyph=Glyph::Download />
            </Heading>
            <Card
                title="Second factor"
                actions=view! { <Go href="/account/second-factor" text /> }.into_any()
            >
                <p class="padded">{state}</p>
            </Card>
            <Card title="Sessions" note="One ends after an hour without activity">
                <List
                    label="Sessions"
                    columns=vec![
                        "Browser",
                        "Signed in",
                        "Last active",
                        "Ends at the latest",
                        "_Actions",
                    ]
                    rows
                />
            </Card>
            <Card title="Password" note="Changing it ends your other sessions">
                <div class="padded">
                    <PostForm filled>
                        <CurrentPassword />
                        <NewPassword label="New password" />
                        <Submit text="Change password" />
                    </PostForm>
                </div>
            </Card>
        }
    })
}

fn row(session: OpenSession, current: SessionId) -> AnyView {
    let action = match session.id == current {
        true => {
            view! { <Badge tone=Tone::Accent glyph=Glyph::Tick text="This session" /> }.into_any()
        }
        false => {
            view! { <Act action=format!("/account/sessions/{}/end", session.id) text="End" /> }
                .into_any()
        }
    };
    view! {
        <tr>
            <th scope="row" class="strong">
                {session.browser}
            </th>
            <td class="soft" data-label="Signed in">
                <Time at=session.created_at />
            </td>
            <td class="soft" data-label="Last active">
                <Time at=session.active_at />
            </td>
            <td class="soft" data-label="Ends by">
                <Time at=session.expires_at />
            </td>
            <td class="end">{action}</td>
        </tr>
    }
    .into_any()
}
