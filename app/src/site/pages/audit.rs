use ebbgate_model::{AuditEntry, Page};
use leptos::prelude::*;
use serde_json::Value;

use crate::{
    site::{
        Viewer,
        extract::Asked,
        failure::Reply,
        frame::{Heading, NextPage, Section},
    },
    widgets::{Card, Table, Time},
};

pub async fn show(viewer: Viewer, asked: Asked) -> Reply {
    let Page { items, next } = viewer.service.audit_log(&viewer.actor, &asked.page()).await?;
    viewer.page(Section::Audit, "Audit log").show(move || {
        view! {
            <Heading title="Audit log" />
            <Card
                title="Changes and sign-ins"
                note="Kept for a year. It holds no secret and no end user."
            >
                <Table
                    label="Audit log"
                    columns=vec!["Time", "Actor", "Action", "Target", "Details"]
                >
                    {items.into_iter().map(row).collect_view()}
                </Table>
                <NextPage next />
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

fn row(mut entry: AuditEntry) -> AnyView {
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
    view! {
        <tr>
            <td class="soft figure">
                <Time at=entry.at />
            </td>
            <td>
                <code>{entry.actor}</code>
            </td>
            <td class="strong">{entry.action}</td>
            <td>
                <code>{entry.target}</code>
            </td>
            <td>
                <div class="states">{states.collect_view()}</div>
            </td>
        </tr>
    }
    .into_any()
}
