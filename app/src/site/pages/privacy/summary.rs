//! What is held about people, where, and for how long, on one page.

use ebbgate_model::{Report, RetentionCheck, words};
use leptos::prelude::*;

use super::{Findings, HeldTable, requests::RequestForm};
use crate::{
    site::{
        Viewer,
        failure::Reply,
        fields::Filled,
        pages::{held::blank_subject, stores::PlaceTable, tenants::slugs},
        parts::{Act, Downloads, Go, Heading},
        sidebar::Section,
    },
    widgets::{Card, Glyph, Icon, More, Time},
};

pub async fn show(viewer: Viewer) -> Reply {
    let Report { checks, findings, retention, locations, adequacy_as_of, .. } =
        viewer.service.privacy_in_brief(&viewer.actor).await?;
    let slugs = slugs(&viewer).await?;
    let more = |text, href: &str| view! { <More text href=href.to_owned() /> }.into_any();
    viewer.page(Section::PRIVACY, "Privacy").show(move || view! {
        <Heading title="Privacy" note="What is held about people, where, and for how long">
            <Downloads path="/exports/report" what="Export the report" />
            <Go
                href="/exports/report?format=html"
                text="Compliance report"
                glyph=Glyph::Log
                primary=true
            />
        </Heading>
        <section class="card">
            <Verdict check=checks.into_iter().next() />
            <Findings findings />
        </section>
        <Card
            title="What is held"
            note="End users appear only as pseudonyms, which are still personal data"
            actions=view! {
                {more("Edit the record", "/privacy/record")}
                {more("Edit retention", "/privacy/retention")}
            }
                .into_any()
        >
            <HeldTable classes=retention />
        </Card>
        <div class="beside wide">
            <Card
                title="Where data lives"
                note="Declared by the operator"
                actions=more("Stores", "/stores")
            >
                <PlaceTable places=locations />
                <footer class="apart">
                    <span class="faint small">
                        {format!(
                            "Ebbgate cannot verify where a store runs. Adequacy table as of {adequacy_as_of}.",
                        )}
                    </span>
                    {more("Amend table", "/privacy/adequacy")}
                </footer>
            </Card>
            <Card
                title="Subject request"
                note="Art. 15 and 17"
                actions=more("Log", "/privacy/requests")
            >
                <RequestForm filled=Filled::new(blank_subject()) slugs />
            </Card>
        </div>
    })
}

#[component]
fn Verdict(check: Option<RetentionCheck>) -> impl IntoView {
    let (tone, glyph) = match &check {
        Some(check) if check.passed() => ("emblem ok", Glyph::Shield),
        _ => ("emblem near", Glyph::Warning),
    };
    let headline = check.as_ref().map_or("No retention check has run yet".to_owned(), |check| {
        format!(
            "{} checked. {}",
            words::count(check.evidence.total().entries, "entry"),
            check.outcome()
        )
    });
    let detail = check.map(|check| {
        let verdict = if check.passed() {
            "Retention check passed on "
        } else {
            "Retention check did not pass on "
        };
        view! {
            {verdict}
            <Time at=check.at />
            {format!(
                ", across {} and the database. One runs every hour.",
                words::count(check.stores.len() as u64, "store"),
            )}
        }
    });
    view! {
        <div class="verdict">
            <span class=tone>
                <Icon glyph />
            </span>
            <div>
                <h2>{headline}</h2>
                <p class="soft">{detail}</p>
            </div>
            <div class="actions">
                <Go href="/privacy/checks" text="History" />
                <Act action="/privacy/checks" text="Check now" />
            </div>
        </div>
    }
}
