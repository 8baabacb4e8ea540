//! The evidence that retention checks have left.

use ebbgate_model::{Page, RetentionCheck, words};
use leptos::prelude::*;

use crate::{
    site::{
        Viewer,
        extract::Asked,
        failure::Reply,
        parts::{Act, Heading, List, NextPage},
        sidebar::Section,
    },
    widgets::{Badge, Card, Glyph, Time, Tone},
};

pub async fn run(viewer: Viewer) -> Reply {
    viewer.service.check_retention(&viewer.actor).await?;
    viewer.done("The retention check has run.", "/privacy").await
}

pub async fn list(viewer: Viewer, asked: Asked) -> Reply {
    let Page { items, next } =
        viewer.service.retention_checks(&viewer.actor, &asked.page()).await?;
    viewer.page(Section::PRIVACY, "Retention checks").show(move || {
        view! {
            <Heading title="Retention checks" trail=Section::PRIVACY.trail()>
                <Act action="/privacy/checks" text="Check now" />
            </Heading>
            <Card title="History" note="Each walks every store, and verifies the audit log's chain">
                <List
                    label="Retention checks"
                    columns=vec!["Time", "Result", ">Entries", "Stores", "Found"]
                    rows=items.into_iter().map(row).collect()
                    empty="None has run yet."
                />
                <NextPage next />
            </Card>
        }
    })
}

fn row(check: RetentionCheck) -> AnyView {
    let (tone, glyph, text) = if check.passed() {
        (Tone::Ok, Glyph::Tick, "Passed")
    } else {
        (Tone::Near, Glyph::Warning, "Not passed")
    };
    view! {
        <tr>
            <th scope="row">
                <Time at=check.at />
            </th>
            <td>
                <Badge tone glyph text />
            </td>
            <td class="end" data-label="Entries">
                {words::number(check.evidence.total().entries)}
            </td>
            <td class="soft typed">
                {words::list(&check.stores.keys().cloned().collect::<Vec<_>>())}
            </td>
            <td class="soft">{check.outcome()}</td>
        </tr>
    }
    .into_any()
}
