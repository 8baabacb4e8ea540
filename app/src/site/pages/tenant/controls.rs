//! Resets a counter, and blocks or unblocks a subject. What is typed here goes into no URL.

use std::collections::BTreeSet;

use ebbgate_model::{
    BlockRequest, Invalid, KeyStatus, PageRequest, ResetRequest, SubjectRequest, words,
};
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    form::Values,
    site::{
        extract::Posted,
        failure::Reply,
        fields::{Filled, Input, PostForm, Select},
        pages::limits::Holder,
    },
    widgets::{Card, Notice, Tone},
};

pub async fn show(visit: Visit) -> Reply {
    page(&visit, blank(), None).await
}

pub async fn submit(visit: Visit, Posted(values): Posted) -> Reply {
    // A look-up hands its subject over this way.
    if values.text("action") == "open" {
        return page(&visit, Filled::new(values), None).await;
    }
    match act(&visit, &values).await {
        Ok(done) => page(&visit, blank(), Some(done)).await,
        Err(error) => page(&visit, Filled::refused(values, error), None).await,
    }
}

fn blank() -> Filled {
    Filled::new(Values::default().with("for", "1h"))
}

/// Says what was done.
async fn act(visit: &Visit, values: &Values) -> ebbgate_service::Result<String> {
    let (service, actor, slug) = (&visit.viewer.service, &visit.viewer.actor, &visit.tenant.slug);
    let (ip, user, account) =
        (values.optional("ip")?, values.optional("user")?, values.optional("account")?);
    let subjects = [ip.is_some(), user.is_some(), account.is_some()]
        .into_iter()
        .filter(|given| *given)
        .count();
    match values.text("action") {
        "block" | "unblock" if subjects != 1 => {
            Err(Invalid::new("Who", "takes exactly one of the three to block or unblock").into())
        }
        "block" => {
            let duration = values.required("for")?;
            let (now, request) = (service.now(), BlockRequest { ip, user, account, duration });
            let left = now.until(service.block(actor, slug, request).await?.until);
            Ok(match left.whole_seconds() > duration.whole_seconds() + 60 {
                true => format!(
                    "An earlier block lasts longer: {}. Unblock first to shorten it.",
                    words::roughly(left)
                ),
                false => format!("Blocked for {}.", words::exactly(duration)),
            })
        }
        "unblock" => {
            service.unblock(actor, slug, SubjectRequest { ip, user, account }).await?;
            Ok("Any block on them is lifted.".to_owned())
        }
        _ => {
            let (limit, key) = (values.optional("limit")?, values.optional("key")?);
            let (method, path) = (values.optional("method")?, values.optional("path")?);
            let reset = service
                .reset(actor, slug, ResetRequest { limit, key, ip, user, account, method, path })
                .await?;
            Ok(format!("Reset: {}.", words::list(&reset.limits)))
        }
    }
}

async fn page(visit: &Visit, filled: Filled, done: Option<String>) -> Reply {
    let (viewer, slug) = (&visit.viewer, &visit.tenant.slug);
    let keys = viewer.service.keys(&viewer.actor, slug, &PageRequest::first(1000)).await?.items;
    let mut limits = Holder::Tenant(slug.clone()).inherited(viewer).await?;
    limits.extend(
        visit.tenant.settings.limits.iter().chain(keys.iter().flat_map(|key| &key.limits)).cloned(),
    );
    limits.extend(Holder::Logins(slug.clone()).load(viewer).await?.limits);
    let names: BTreeSet<_> = limits.into_iter().map(|limit| limit.name.to_string()).collect();

    let none = |text: &str| [(String::new(), text.to_owned())].into_iter();
    let limits = none("Every limit on what is given here")
        .chain(names.into_iter().map(|name| (name.clone(), name)))
        .collect();
    let keys = keys.into_iter().filter(|key| key.status == KeyStatus::Active);
    let keys = none("No key")
        .chain(keys.map(|key| (key.id.to_string(), format!("{} (…{})", key.name, key.hint))))
        .collect();
    visit.show(Tab::CONTROLS, filled.status, move || {
        let done = done.map(|text| view! { <Notice tone=Tone::Ok text /> });
        view! {
            {done}
            <PostForm filled>
                <Card
                    title="Who"
                    note="Turned into a pseudonym in memory, and never stored or logged"
                >
                    <div class="padded row">
                        <Input name="ip" label="IP address" />
                        <Input name="user" label="User id" />
                        <Input name="account" label="Login account" />
                    </div>
                </Card>
                // The first submit button is the one that Enter would press; here no action is the obvious one.
                <button hidden disabled></button>
                <Reset limits keys />
                <Block />
            </PostForm>
        }
    })
}

#[component]
fn Reset(limits: Vec<(String, String)>, keys: Vec<(String, String)>) -> impl IntoView {
    view! {
        <Card
            title="Reset a counter"
            note="Gives the budget back, and lifts its penalty or lockout"
        >
            <div class="padded stack">
                <div class="row">
                    <Select name="limit" label="Limit" choices=limits />
                    <Select name="key" label="API key" choices=keys />
                    <Input name="method" label="Method" hint="For limits per route." />
                    <Input name="path" label="Path" />
                </div>
                <div class="buttons">
                    <button class="button" name="action" value="reset">
                        "Reset"
                    </button>
                </div>
            </div>
        </Card>
    }
}

#[component]
fn Block() -> impl IntoView {
    view! {
        <Card title="Block" note="Refuses every check and login of one address, user or account">
            <div class="padded stack">
                <Input
                    name="for"
                    label="Duration"
                    hint="Such as 1h, and at most the retention of their class."
                />
                <div class="buttons">
                    <button class="button danger" name="action" value="block">
                        "Block"
                    </button>
                    <button class="button" name="action" value="unblock">
                        "Unblock"
                    </button>
                </div>
            </div>
        </Card>
    }
}
