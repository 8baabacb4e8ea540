//! A tenant's keys, and issuing one.

use axum::http::StatusCode;
use ebbgate_model::{Invalid, Key, NewKey, Page, Scope};
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    form::Values,
    site::{
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, Hidden, Input, PostForm, Submit},
        pages::{
            credentials::Credential,
            secret::{self, ShownOnce, TryIt, check_command},
        },
        parts::{Go, List, NextPage},
    },
    widgets::{Badge, Card, Glyph, Tone},
};

pub async fn list(visit: Visit, asked: Asked) -> Reply {
    let viewer = &visit.viewer;
    let Page { items, next } =
        viewer.service.keys(&viewer.actor, &visit.tenant.slug, &asked.page()).await?;
    let find = if visit.in_portal() { "/portal/find-key" } else { "/find-key" };
    let (base, new) = (
        visit.path("/keys"),
        (visit.in_portal() && visit.may_manage()).then(|| visit.path("/new-key")),
    );
    visit.show(Tab::KEYS, StatusCode::OK, move || {
        let actions = view! {
            <Go href=find text="Find a leaked key" glyph=Glyph::Search />
            {new.map(|href| view! { <Go href text="Create key" glyph=Glyph::Plus primary=true /> })}
        };
        let rows = items.iter().map(|key| row(key, &base)).collect();
        view! {
            <Card
                title="API keys"
                note="A key is shown once, then stored as a hash"
                actions=actions.into_any()
            >
                <List
                    label="API keys"
                    columns=vec!["Name", "Key", "Scopes", "Last 24 hours", "Last used", "Status"]
                    rows
                    empty="No keys yet. Clients present one with each request."
                />
                <NextPage next />
            </Card>
        }
    })
}

pub async fn new(visit: Visit) -> Reply {
    new_page(&visit, Filled::new(secret::fresh_form(&visit.viewer)))
}

pub async fn create(visit: Visit, Posted(values): Posted) -> Reply {
    let viewer = &visit.viewer;
    if secret::is_resent(viewer, &values).await? {
        return go_to(&visit.path("/keys"));
    }
    let create = async {
        let new = NewKey {
            expires_at: values.time("expires_at")?,
            scopes: read_scopes(&values)?,
            ..NewKey::named(values.required("name")?)
        };
        viewer.service.create_key(&viewer.actor, &visit.tenant.slug, new).await
    };
    match create.await {
        Ok(issued) => show_once(&visit, &values, issued.key).await,
        Err(error) => new_page(&visit, Filled::refused(values, error)),
    }
}

pub async fn show_once(visit: &Visit, form: &Values, secret: String) -> Reply {
    secret::mark_used(&visit.viewer, form).await?;
    let (url, done) = (&visit.viewer.options.public_url, visit.path("/keys"));
    let command = match visit.in_portal() {
        true => format!("curl {url}/v1/me -H \"Authorization: Bearer {secret}\""),
        false => check_command(url, "$TOKEN", &format!("\"key\": \"{secret}\"")),
    };
    visit.show(Tab::KEYS, StatusCode::OK, move || {
        view! {
            <ShownOnce title="Your new API key" secret done>
                <TryIt command />
            </ShownOnce>
        }
    })
}

pub fn read_scopes(values: &Values) -> Result<Vec<Scope>, Invalid> {
    Scope::list(values.text("scopes")).map_err(|error| Invalid::new("scopes", error))
}

#[component]
pub fn KeyFields() -> impl IntoView {
    view! {
        <div class="row">
            <Input
                name="name"
                label="Name"
                required=true
                hint="What uses it, such as Production."
            />
            <Input
                name="scopes"
                label="Scopes"
                hint="What a check can require of it, such as orders:read, orders:write."
            />
            <Input name="expires_at" label="Expiry" kind="datetime-local" hint="Empty for never." />
        </div>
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
                        <KeyFields />
                        <Submit text="Issue key" cancel />
                    </PostForm>
                </div>
            </Card>
        }
    })
}

pub fn scopes(key: &Key) -> AnyView {
    let scopes = key.scopes.iter().map(|scope| view! { <code>{scope.to_string()}</code> });
    view! { <span class="busiest">{scopes.collect_view()}</span> }.into_any()
}

fn row(key: &Key, base: &str) -> AnyView {
    let credential = Credential::from(key);
    let special =
        if key.exempt { Some("Exempt") } else { (!key.limits.is_empty()).then_some("Own limits") };
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("{base}/{}", key.id)>
                    {key.name.to_string()}
                </a>
            </th>
            <td>
                <code>{format!("••••{}", key.hint)}</code>
            </td>
            <td>{scopes(key)}</td>
            <td>{credential.sparkline()}</td>
            <td class="soft" data-label="Last used">
                {credential.last_use()}
            </td>
            <td>
                {credential.badges()} " "
                {special.map(|text| view! { <Badge tone=Tone::Accent glyph=Glyph::Pencil text /> })}
            </td>
        </tr>
    }
    .into_any()
}
