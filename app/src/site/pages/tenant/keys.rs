//! A tenant's keys, and issuing one.

use axum::http::StatusCode;
use ebbgate_model::{Key, KeyStatus, NewKey, Page, words};
use leptos::prelude::*;
use tower_sessions::Session;

use super::{Tab, Visit};
use crate::{
    site::{
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Submit},
        frame::NextPage,
        pages::secret::{self, ShownOnce, check_command},
    },
    widgets::{Badge, Card, Empty, Glyph, Table, Time, Tone},
};

pub async fn list(visit: Visit, asked: Asked) -> Reply {
    let viewer = &visit.viewer;
    let Page { items, next } =
        viewer.service.keys(&viewer.actor, &visit.tenant.slug, &asked.page()).await?;
    let base = visit.path("/keys");
    visit.show(Tab::KEYS, StatusCode::OK, move || {
        let list = if items.is_empty() {
            view! { <Empty>"No keys yet. The tenant's clients present one with each request."</Empty> }.into_any()
        } else {
            view! {
                <Table
                    label="API keys"
                    columns=vec![
                        "Name",
                        "Key",
                        "Limits",
                        "Created",
                        "Expires",
                        "Status",
                        "_Actions",
                    ]
                >
                    {items.into_iter().map(|key| row(key, &base)).collect_view()}
                </Table>
            }
            .into_any()
        };
        view! {
            <Card title="API keys" note="A key is shown once, then stored as a hash">
                {list}
                <NextPage next />
            </Card>
        }
    })
}

pub async fn new(visit: Visit) -> Reply {
    new_page(&visit, Filled::new(secret::fresh_form(&visit.viewer)))
}

pub async fn create(visit: Visit, session: Session, Posted(values): Posted) -> Reply {
    if secret::is_resent(&session, &values).await? {
        return go_to(&visit.path("/keys"));
    }
    let viewer = &visit.viewer;
    let create = async {
        let new = NewKey {
            name: values.required("name")?,
            expires_at: values.time("expires_at")?,
            limits: Vec::new(),
            exempt: false,
        };
        viewer.service.create_key(&viewer.actor, &visit.tenant.slug, new).await
    };
    match create.await {
        Ok(issued) => {
            secret::mark_used(&session, &values).await?;
            let (example, done) = (
                check_command(&viewer.options.public_url, "$TOKEN", &issued.key),
                visit.path("/keys"),
            );
            visit.show(Tab::KEYS, StatusCode::OK, move || view! { <ShownOnce title="Your new API key" secret=issued.key example done /> })
        }
        Err(error) => new_page(&visit, Filled::refused(values, error)),
    }
}

fn new_page(visit: &Visit, filled: Filled) -> Reply {
    let cancel = visit.path("/keys");
    visit.show(Tab::KEYS, filled.status, move || {
        view! {
            <Card title="New API key">
                <div class="padded">
                    <PostForm filled>
                        <Hidden name=secret::ONCE />
                        <Input
                            name="name"
                            label="Name"
                            required=true
                            hint="What will use it, such as Production."
                        />
                        <Input
                            name="expires_at"
                            label="Expiry"
                            kind="datetime-local"
                            hint="In UTC. Empty for never."
                        />
                        <Submit text="Issue key" cancel />
                    </PostForm>
                </div>
            </Card>
        }
    })
}

fn row(key: Key, base: &str) -> AnyView {
    let page = format!("{base}/{}", key.id);
    let (tone, glyph, text) = match key.status {
        KeyStatus::Active => (Tone::Ok, Glyph::Tick, "Active"),
        KeyStatus::Expired => (Tone::Near, Glyph::Hourglass, "Expired"),
        KeyStatus::Revoked => (Tone::Plain, Glyph::Ban, "Revoked"),
    };
    let limits = match key.limits.len() {
        _ if key.exempt => "Exempt".to_owned(),
        0 => "The tenant's".to_owned(),
        own => format!("{} of its own", words::number(own as u64)),
    };
    let revoke = (key.status == KeyStatus::Active).then(|| {
        view! {
            <a class="button" href=format!("{page}/revoke")>
                "Revoke"
            </a>
        }
    });
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=page>
                    {key.name.to_string()}
                </a>
            </th>
            <td>
                <code>{format!("ebb_••••{}", key.hint)}</code>
            </td>
            <td class="soft">{limits}</td>
            <td class="soft">
                <Time at=key.created_at />
            </td>
            <td class="soft">
                {key.expires_at.map_or("Never".into_any(), |at| view! { <Time at /> }.into_any())}
            </td>
            <td>
                <Badge tone glyph text />
            </td>
            <td class="end">{revoke}</td>
        </tr>
    }
    .into_any()
}
