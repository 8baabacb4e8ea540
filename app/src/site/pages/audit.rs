use std::collections::HashMap;

use ebbgate_model::{AuditEntry, AuditFilter, DataClass, Invalid, Page, words};
use ebbgate_service::Error;
use leptos::prelude::*;
use serde_json::Value;

use super::tenants::{TenantInput, slugs};
use crate::{
    form::Values,
    site::{
        Viewer,
        extract::Asked,
        failure::Reply,
        fields::{Filled, Input, PostForm, Select, choices},
        parts::{Downloads, Go, Heading, List, NextPage},
        sidebar::Section,
    },
    widgets::{Card, Time},
};

/// How actions begin, and what those are about.
const TOPICS: [(&str, &str); 12] = [
    ("account.", "Accounts and sign-ins"),
    ("tenant.", "Tenants"),
    ("plan.", "Plans"),
    ("key.", "API keys"),
    ("token.", "Tokens"),
    ("counter.", "Resets"),
    ("subject.", "Look-ups, blocks and erasures"),
    ("retention.", "Retention"),
    ("store.", "Stores"),
    ("record.", "The record"),
    ("webhook.", "Webhooks"),
    ("export.", "Exports"),
];

pub fn read_filter(query: &Values) -> Result<AuditFilter, Invalid> {
    let action = query.all("action").next().map(str::to_owned);
    Ok(AuditFilter {
        tenant: query.optional("tenant")?,
        action,
        from: query.time("from")?,
        to: query.time("to")?,
    })
}

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    let (Viewer { service, actor, .. }, query) = (&viewer, asked.0.clone());
    let (Page { items, next }, filled) = match async {
        service.audit_log(actor, &read_filter(&query)?, &asked.page()).await
    }
    .await
    {
        Ok(page) => (page, Filled::new(query.clone())),
        Err(Error::NotFound(_)) => (
            Vec::new().into(),
            Filled::refused(query.clone(), Invalid::new("tenant", "does not exist")),
        ),
        Err(error) => (Vec::new().into(), Filled::refused(query.clone(), error)),
    };
    let (names, slugs) = (service.names_in(actor, &items).await?, slugs(&viewer).await?);
    let life = words::exactly(service.retention(actor, None).await?.of(DataClass::Audit));
    viewer.page(Section::AUDIT, "Audit log").status(filled.status).show(move || {
        let (rows, exported) =
            (items.into_iter().map(|entry| row(entry, &names)).collect(), query.clone());
        view! {
            <Heading
                title="Audit log"
                note=format!(
                    "Kept for {life} and chained with a key. It holds no secret and no end user",
                )
            >
                <Downloads path="/exports/audit" query=exported />
            </Heading>
            <div class="card padded">
                <PostForm filled filter=true>
                    <TenantInput slugs />
                    <Select name="action" label="About" choices=choices(Some("Anything"), TOPICS) />
                    <Input name="from" label="From" kind="datetime-local" />
                    <Input name="to" label="To" kind="datetime-local" />
                    <div class="buttons">
                        <button class="button primary">"Filter"</button>
                        <Go href="?" text="Clear" />
                    </div>
                </PostForm>
            </div>
            <Card
                title="Entries"
                note="It stores ids. Names are today's, and gone with what they name"
            >
                <List
                    label="Audit log"
                    columns=vec!["Time", "Actor", "Action", "Tenant", "Target", "Details"]
                    rows
                    empty="No entry matches."
                />
                <NextPage next query />
            </Card>
        }
    })
}

/// Of an edit, only the fields that it changed.
fn drop_unchanged(entry: &mut AuditEntry) {
    if let (Some(Value::Object(before)), Some(Value::Object(after))) =
        (&mut entry.before, &mut entry.after)
    {
        before.retain(|field, value| {
            after.get(field) != Some(value) || after.remove(field).is_none()
        });
    }
}

fn row(mut entry: AuditEntry, names: &HashMap<String, String>) -> AnyView {
    drop_unchanged(&mut entry);
    let states = [("Before", entry.before), ("After", entry.after)].into_iter().filter_map(
        |(name, state)| {
            let text = serde_json::to_string_pretty(&state?).ok()?;
            Some(view! {
                <details>
                    <summary>{name}</summary>
                    <pre>{text}</pre>
                </details>
            })
        },
    );
    let named = |text: String| match text.rsplit(':').next().and_then(|id| names.get(id)) {
        Some(name) => view! {
            <span class="typed" title=text.clone()>
                {name.clone()}
            </span>
        }
        .into_any(),
        None => view! { <code>{text}</code> }.into_any(),
    };
    view! {
        <tr>
            <td class="soft figure">
                <Time at=entry.at />
            </td>
            <td>{named(entry.actor)}</td>
            <td class="strong">{entry.action}</td>
            <td>{entry.tenant.map(|tenant| named(tenant.to_string()))}</td>
            <td>{named(entry.target)}</td>
            <td>
                <div class="states">{states.collect_view()}</div>
            </td>
        </tr>
    }
    .into_any()
}
