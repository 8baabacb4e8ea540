//! One key: its name, its own limits, and revoking it.

use ebbgate_model::{Key, KeyChange, KeyId, KeyStatus, Name};
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    form::Values,
    site::{
        Failure,
        extract::{At, Posted},
        failure::{Reply, go_to},
        fields::{Choice, Filled, Hidden, Input, PostForm, Submit, opened_at},
        frame::Section,
        pages::{
            confirm::Confirmation,
            limits::{Holder, LimitList},
        },
    },
    widgets::{Card, Empty},
};

type AtKey = At<(Name, KeyId)>;

pub async fn show(visit: Visit, At((_, id)): AtKey) -> Reply {
    let key = load(&visit, id).await?;
    let values = Values::default()
        .with("revision", key.revision)
        .with("name", &key.name)
        .with_flag("exempt", key.exempt);
    page(&visit, key, Filled::new(values)).await
}

pub async fn save(visit: Visit, At((slug, id)): AtKey, Posted(values): Posted) -> Reply {
    let viewer = &visit.viewer;
    let save = async {
        let change = KeyChange {
            name: Some(values.required("name")?),
            exempt: Some(values.has("exempt")),
            limits: None,
        };
        viewer.service.change_key(&viewer.actor, &slug, id, change, opened_at(&values)?).await
    };
    match save.await {
        Ok(_) => go_to(&visit.path("/keys")),
        Err(error) => page(&visit, load(&visit, id).await?, Filled::refused(values, error)).await,
    }
}

pub async fn confirm_revoke(visit: Visit, At((_, id)): AtKey) -> Reply {
    let key = load(&visit, id).await?;
    let confirmation = Confirmation {
        section: Section::Tenants,
        question: format!("Revoke the key {}?", key.name),
        consequence: format!(
            "Every request with the key that ends in {} gets 401 within a second. This cannot be undone.",
            key.hint
        ),
        button: "Revoke key",
        back: visit.path("/keys"),
    };
    confirmation.ask(&visit.viewer, Filled::default())
}

pub async fn revoke(visit: Visit, At((slug, id)): AtKey) -> Reply {
    visit.viewer.service.revoke_key(&visit.viewer.actor, &slug, id).await?;
    go_to(&visit.path("/keys"))
}

async fn load(visit: &Visit, id: KeyId) -> Result<Key, Failure> {
    Ok(visit.viewer.service.key(&visit.viewer.actor, &visit.tenant.slug, id).await?)
}

async fn page(visit: &Visit, key: Key, filled: Filled) -> Reply {
    if key.status != KeyStatus::Active {
        let text = format!("This key is {}, and every request with it gets 401.", key.status);
        return visit.show(Tab::KEYS, filled.status, move || {
            view! {
                <Card title=key.name.to_string()>
                    <Empty>{text}</Empty>
                </Card>
            }
        });
    }
    let holder = Holder::Key(visit.tenant.slug.clone(), key.id);
    let (inherited, cancel) = (holder.inherited(&visit.viewer).await?, visit.path("/keys"));
    visit.show(Tab::KEYS, filled.status, move || {
        view! {
            <Card
                title=key.name.to_string()
                note=format!("Key id {}, ending in {}", key.id, key.hint)
            >
                <div class="padded">
                    <PostForm filled>
                        <Hidden name="revision" />
                        <Input name="name" label="Name" required=true />
                        <Choice
                            name="exempt"
                            label="Exempt"
                            hint="No limit counts its requests. For health checks and internal traffic."
                        />
                        <Submit text="Save" cancel />
                    </PostForm>
                </div>
            </Card>
            <LimitList
                title="Limits"
                note="A key's own limits count that key alone"
                holder
                own=key.limits
                inherited
                empty="No limit applies to this key."
            />
        }
    })
}
