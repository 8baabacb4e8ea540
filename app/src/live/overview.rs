use ebbgate_model::{Overview, Pressure, PrivacyStatus, Range, words};
use leptos::prelude::*;

use super::{
    Home,
    budgets::{NEAR, PressureItem},
    chart::{Stat, TotalStats, UsageChart},
    denials::DenialCard,
    live, source,
};
use crate::widgets::{Badge, Card, Empty, Glyph, Icon, More, Notice, Precision, Time, Tone};

#[island]
pub fn LiveOverview(range: Range, initial: Overview) -> impl IntoView {
    live(
        initial,
        move || source::overview(range),
        move |Overview { health, privacy, tenants, notices, usage, pressure, denials }| {
            let (stores, tone) = if health.silent_stores.is_empty() {
                ("All stores answer", Tone::Near)
            } else {
                ("Counting alone", Tone::Exhausted)
            };
            let near =
                match pressure.iter().filter(|pressure| pressure.tightest.fill() >= NEAR).count() {
                    0 => "None near a limit".to_owned(),
                    count if count == pressure.len() && tenants > count as u64 => {
                        format!("At least {count} near or at a limit")
                    }
                    count => format!("{count} near or at a limit"),
                };
            view! {
                {notices.into_iter().map(|text| view! { <Notice tone text /> }).collect_view()}
                <PrivacyStrip privacy />
                <dl class="card stats">
                    <TotalStats usage=usage.clone() range />
                    <Stat label="Tenants" figure=words::number(tenants) note=near />
                    <Stat label="Nodes" figure=words::number(health.nodes) note=stores />
                </dl>
                <div class="beside">
                    <UsageChart usage range />
                    <Closest pressure />
                </div>
                <DenialCard
                    list=denials
                    all_tenants=true
                    home=Home::Staff
                    more=Some(("All denials", "/denials".to_owned()))
                />
            }
            .into_any()
        },
    )
}

#[component]
fn PrivacyStrip(privacy: PrivacyStatus) -> impl IntoView {
    let PrivacyStatus { checked_at, entries, passed, countries, findings, critical } = privacy;
    let (class, glyph, verdict) = match checked_at {
        None => ("state plain", Glyph::Hourglass, "No retention check yet"),
        Some(_) if passed => ("state ok", Glyph::Shield, "Forgetting on schedule"),
        Some(_) => ("state near", Glyph::Warning, "The last retention check did not pass"),
    };
    let checked = checked_at.map(|at| {
        view! {
            {words::count(entries, "entry")}
            " checked at "
            <Time at precision=Precision::Minutes />
        }
    });
    let held = if countries.is_empty() {
        "No store's country is declared".to_owned()
    } else {
        format!("Data held in {}", words::list(&countries))
    };
    let findings = (findings > 0).then(|| match critical {
        0 => view! { <Badge tone=Tone::Near glyph=Glyph::Warning text=words::count(findings, "open finding") /> },
        _ => view! {
            <Badge
                tone=Tone::Exhausted
                glyph=Glyph::Stop
                text=words::count(critical, "critical finding")
            />
        },
    });
    view! {
        <div class="card strip">
            <span class=class>
                <Icon glyph />
                {verdict}
            </span>
            <span class="faint">{checked}</span>
            <span class="faint">{held}</span>
            {findings}
            <div class="actions">
                <More text="Privacy" href="/privacy".to_owned() />
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Closest(pressure: Vec<Pressure>) -> impl IntoView {
    let body = if pressure.is_empty() {
        view! { <Empty>"Budgets show here once checks arrive."</Empty> }.into_any()
    } else {
        let items = pressure.into_iter().map(|pressure| view! { <PressureItem pressure /> });
        view! { <ul class="pressure">{items.collect_view()}</ul> }.into_any()
    };
    view! { <Card title="Closest to their limit">{body}</Card> }
}
