//! One token: editing, disabling, rotating and revoking it.

use ebbgate_model::{Right, Token, TokenChange, TokenId};
use leptos::prelude::*;

use super::{
    confirm::Confirmation,
    credentials::{Credential, RotationForm, read_expiry, read_rotation},
    secret, tokens,
};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::{At, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Input, PostForm, Submit},
        parts::{Facts, Heading},
        routes::{Routes, Who},
        sidebar::Section,
        viewer::may,
    },
    widgets::Card,
};

pub fn routes() -> Routes {
    Routes::default()
        .get("", Who::Staff, show)
        .post("", Who::Administrator, save)
        .post("/disable", Who::Administrator, async |viewer, id| switch(viewer, id, true).await)
        .post("/enable", Who::Administrator, async |viewer, id| switch(viewer, id, false).await)
        .form("/rotate", Who::Administrator, ask_to_rotate, rotate)
        .form("/revoke", Who::Administrator, confirm_revoke, revoke)
}

async fn show(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    let token = viewer.service.token(&viewer.actor, id).await?;
    let values =
        Values::default().with("name", &token.name).with_time("expires_at", token.expires_at);
    page(&viewer, token, Filled::new(values))
}

async fn save(viewer: Viewer, At(id): At<TokenId>, Posted(values): Posted) -> Reply {
    let token = viewer.service.token(&viewer.actor, id).await?;
    let save = async {
        let change = TokenChange {
            name: Some(values.required("name")?),
            expires_at: read_expiry(&values, token.expires_at)?,
            disabled: None,
        };
        viewer.service.change_token(&viewer.actor, id, change).await
    };
    match save.await {
        Ok(_) => viewer.done("The token is saved.", "/tokens").await,
        Err(error) => page(&viewer, token, Filled::refused(values, error)),
    }
}

async fn switch(viewer: Viewer, At(id): At<TokenId>, disabled: bool) -> Reply {
    viewer
        .service
        .change_token(
            &viewer.actor,
            id,
            TokenChange { disabled: Some(disabled), ..TokenChange::default() },
        )
        .await?;
    let notice = if disabled {
        "The token is refused until you enable it again."
    } else {
        "The token works again."
    };
    viewer.done(notice, &format!("/tokens/{id}")).await
}

async fn ask_to_rotate(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    let token = viewer.service.token(&viewer.actor, id).await?;
    rotation_page(&viewer, &token, Filled::new(secret::fresh_form(&viewer).with("grace", "1d")))
}

async fn rotate(viewer: Viewer, At(id): At<TokenId>, Posted(values): Posted) -> Reply {
    if secret::is_resent(&viewer, &values).await? {
        return go_to("/tokens");
    }
    let token = viewer.service.token(&viewer.actor, id).await?;
    match async { viewer.service.rotate_token(&viewer.actor, id, read_rotation(&values)?).await }
        .await
    {
        Ok(issued) => {
            secret::mark_used(&viewer, &values).await?;
            tokens::show_once(&viewer, token.role, issued.token)
        }
        Err(error) => rotation_page(&viewer, &token, Filled::refused(values, error)),
    }
}

async fn confirm_revoke(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    let token = viewer.service.token(&viewer.actor, id).await?;
    let confirmation = Confirmation {
        section: Section::TOKENS,
        question: format!("Revoke the token {}?", token.name),
        consequence: "Every program that uses it gets 401 within a second. This cannot be undone."
            .to_owned(),
        button: "Revoke token",
        back: format!("/tokens/{id}"),
    };
    confirmation.ask(&viewer, Filled::default())
}

async fn revoke(viewer: Viewer, At(id): At<TokenId>) -> Reply {
    viewer.service.revoke_token(&viewer.actor, id).await?;
    viewer.done("The token is revoked.", "/tokens").await
}

fn page(viewer: &Viewer, token: Token, filled: Filled) -> Reply {
    viewer.page(Section::TOKENS, token.name.to_string()).status(filled.status).show(move || {
        let credential = Credential::from(&token);
        let actions =
            may(Right::Administer).then(|| credential.actions(&format!("/tokens/{}", token.id)));
        let form = (may(Right::Administer) && !token.status.has_ended()).then(|| {
            view! {
                <Card title="Settings">
                    <div class="padded">
                        <PostForm filled>
                            <div class="row">
                                <Input name="name" label="Name" required=true />
                                <Input
                                    name="expires_at"
                                    label="Expiry"
                                    kind="datetime-local"
                                    hint="Empty for never."
                                />
                            </div>
                            <Submit text="Save" cancel="/tokens" />
                        </PostForm>
                    </div>
                </Card>
            }
        });
        let note =
            format!("{} token, id {}, ending in {}", token.role.title(), token.id, token.hint);
        view! {
            <Heading title=token.name.to_string() trail=Section::TOKENS.trail() note>
                {actions}
            </Heading>
            <div class="card">
                <Facts facts=credential.facts() />
            </div>
            {form}
        }
    })
}

fn rotation_page(viewer: &Viewer, token: &Token, filled: Filled) -> Reply {
    let (title, cancel) =
        (format!("Rotate the token {}", token.name), format!("/tokens/{}", token.id));
    viewer.page(Section::TOKENS, &title).status(filled.status).show(move || view! {
        <Heading title trail=Section::TOKENS.trail() />
        <div class="card narrow">
            <RotationForm
                filled
                cancel
                consequence="You get a new token with the same name and role. The old one stops working after the grace period."
            />
        </div>
    })
}
