//! One key: its budgets, settings and own limits, and disabling, rotating or revoking it.

use ebbgate_model::{Key, KeyChange, KeyId, LimitUse, Name, Right};
use ebbgate_service::{Error, Expect};
use leptos::prelude::*;
use serde::Deserialize;

use super::{
    Tab, Visit,
    keys::{self, KeyFields},
};
use crate::{
    form::Values,
    live::LiveKey,
    site::{
        Failure, Viewer,
        extract::{At, Posted},
        failure::{Reply, go_to},
        fields::{Choice, Filled, Hidden, PostForm, Submit, opened_at},
        pages::{
            confirm::Confirmation,
            credentials::{Credential, RotationForm, read_expiry, read_rotation},
            limits::{self, Holder, LimitList},
            secret,
        },
        parts::Facts,
        routes::{Routes, Who},
        viewer::may,
    },
    widgets::Card,
};

#[derive(Deserialize)]
struct Which {
    key: KeyId,
}

pub fn routes(reads: Who, manages: Who) -> Routes {
    Routes::default()
        .get("", reads, show)
        .post("", manages, save)
        .post("/disable", manages, async |visit, which| switch(visit, which, true).await)
        .post("/enable", manages, async |visit, which| switch(visit, which, false).await)
        .form("/rotate", manages, ask_to_rotate, rotate)
        .form("/revoke", manages, confirm_revoke, revoke)
        .under("/limits", limits::routes(manages))
}

/// `None` while the store does not answer.
pub async fn key_budgets(
    viewer: &Viewer,
    slug: &Name,
    key: KeyId,
) -> ebbgate_service::Result<Option<Vec<LimitUse>>> {
    match viewer.service.limits_in_use(&viewer.actor, slug, Some(key)).await {
        Err(Error::Store(_)) => Ok(None),
        limits => limits.map(Some),
    }
}

async fn load(visit: &Visit, At(Which { key }): At<Which>) -> Result<Key, Failure> {
    Ok(visit.viewer.service.key(&visit.viewer.actor, &visit.tenant.slug, key).await?)
}

async fn show(visit: Visit, which: At<Which>) -> Reply {
    let key = load(&visit, which).await?;
    let values = Values::default()
        .with("revision", key.revision)
        .with("name", &key.name)
        .with_words("scopes", &key.scopes)
        .with_time("expires_at", key.expires_at)
        .with_flag("exempt", key.exempt);
    page(&visit, key, Filled::new(values)).await
}

async fn save(visit: Visit, which: At<Which>, Posted(values): Posted) -> Reply {
    let (viewer, key) = (&visit.viewer, load(&visit, which).await?);
    let save = async {
        let change = KeyChange {
            name: Some(values.required("name")?),
            scopes: Some(keys::read_scopes(&values)?),
            expires_at: read_expiry(&values, key.expires_at)?,
            exempt: viewer.actor.may(Right::Administer).then(|| values.has("exempt")),
            ..KeyChange::default()
        };
        viewer
            .service
            .change_key(&viewer.actor, &visit.tenant.slug, key.id, change, opened_at(&values)?)
            .await
    };
    match save.await {
        Ok(_) => viewer.done("The key is saved.", &visit.path("/keys")).await,
        Err(error) => page(&visit, key, Filled::refused(values, error)).await,
    }
}

async fn switch(visit: Visit, At(Which { key }): At<Which>, disabled: bool) -> Reply {
    let (viewer, change) =
        (&visit.viewer, KeyChange { disabled: Some(disabled), ..KeyChange::default() });
    viewer
        .service
        .change_key(&viewer.actor, &visit.tenant.slug, key, change, Expect::Anything)
        .await?;
    let notice = if disabled {
        "The key gets 401 until you enable it again."
    } else {
        "The key works again."
    };
    viewer.done(notice, &visit.path(&format!("/keys/{key}"))).await
}

async fn ask_to_rotate(visit: Visit, which: At<Which>) -> Reply {
    rotation_page(
        &visit,
        &load(&visit, which).await?,
        Filled::new(secret::fresh_form(&visit.viewer).with("grace", "1d")),
    )
}

async fn rotate(visit: Visit, which: At<Which>, Posted(values): Posted) -> Reply {
    let (viewer, key) = (&visit.viewer, load(&visit, which).await?);
    if secret::is_resent(viewer, &values).await? {
        return go_to(&visit.path("/keys"));
    }
    match async {
        viewer
            .service
            .rotate_key(&viewer.actor, &visit.tenant.slug, key.id, read_rotation(&values)?)
            .await
    }
    .await
    {
        Ok(issued) => keys::show_once(&visit, &values, issued.key).await,
        Err(error) => rotation_page(&visit, &key, Filled::refused(values, error)),
    }
}

async fn confirm_revoke(visit: Visit, which: At<Which>) -> Reply {
    let key = load(&visit, which).await?;
    let confirmation = Confirmation {
        section: visit.section(Tab::KEYS),
        question: format!("Revoke the key {}?", key.name),
        consequence: format!(
            "Every request with the key ••••{} gets 401 within a second. This cannot be undone.",
            key.hint
        ),
        button: "Revoke key",
        back: visit.path(&format!("/keys/{}", key.id)),
    };
    confirmation.ask(&visit.viewer, Filled::default())
}

async fn revoke(visit: Visit, At(Which { key }): At<Which>) -> Reply {
    visit.viewer.service.revoke_key(&visit.viewer.actor, &visit.tenant.slug, key).await?;
    visit.viewer.done("The key is revoked.", &visit.path("/keys")).await
}

fn rotation_page(visit: &Visit, key: &Key, filled: Filled) -> Reply {
    let (title, cancel) =
        (format!("Rotate the key {}", key.name), visit.path(&format!("/keys/{}", key.id)));
    let consequence = "You get a new key with the same name, scopes and limits. Both spend one budget, until the old one stops working after the grace period.";
    visit.show(Tab::KEYS, filled.status, move || {
        view! {
            <Card title>
                <RotationForm filled consequence cancel />
            </Card>
        }
    })
}

async fn page(visit: &Visit, key: Key, filled: Filled) -> Reply {
    let (viewer, slug) = (&visit.viewer, visit.tenant.slug.clone());
    let holder = Holder::Key(viewer.home(), slug.clone(), key.id);
    let (inherited, initial) =
        (holder.inherited(viewer).await?, key_budgets(viewer, &slug, key.id).await?);
    let (list, manages) = (visit.path("/keys"), visit.may_manage());
    visit.show(Tab::KEYS, filled.status, move || {
        let (credential, is_over) = (Credential::from(&key), key.status.has_ended());
        let mut facts = credential.facts();
        facts.extend((!key.scopes.is_empty()).then(|| ("Scopes", keys::scopes(&key))));
        facts.extend(key.replaced_by.map(|id| {
            (
                "Replaced by",
                view! { <a href=format!("{list}/{id}")>{id.to_string()}</a> }.into_any(),
            )
        }));
        let actions = manages.then(|| credential.actions(&format!("{list}/{}", key.id))).into_any();
        let form = (manages && !is_over).then(|| view! { <Settings filled cancel=list /> });
        view! {
            <Card
                title=key.name.to_string()
                note=format!("Id {}, key ••••{}", key.id, key.hint)
                actions
            >
                <Facts facts />
            </Card>
            {(!is_over && !key.exempt).then(|| view! { <LiveKey slug key=key.id initial /> })}
            {(!is_over)
                .then(|| {
                    view! {
                        <LimitList
                            title="Limits"
                            note="A key's own limits count that key alone"
                            holder
                            own=key.limits
                            inherited
                            may_edit=manages
                            empty="No limit applies to this key."
                        />
                    }
                })}
            {form}
        }
    })
}

#[component]
fn Settings(filled: Filled, cancel: String) -> impl IntoView {
    let exempt = || {
        may(Right::Administer).then(|| {
            view! {
                <Choice
                    name="exempt"
                    label="Exempt"
                    hint="No limit counts its requests. For health checks and internal traffic."
                />
            }
        })
    };
    view! {
        <Card title="Settings">
            <div class="padded">
                <PostForm filled>
                    <Hidden name="revision" />
                    <KeyFields />
                    {exempt()}
                    <Submit text="Save" cancel />
                </PostForm>
            </div>
        </Card>
    }
}
