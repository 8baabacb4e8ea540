use ebbgate_model::{Health, Overview, Pressure, words};
use leptos::prelude::*;

use super::{
    budgets::PressureItem,
    chart::{Stat, TotalStats, UsageChart, sum},
    denials::DenialCard,
    live, source,
};
use crate::widgets::{Card, Empty, Glyph, Icon};

#[island]
pub fn LiveOverview(initial: Overview) -> impl IntoView {
    live(initial, source::overview, |Overview { health, tenants, usage, pressure, denials }| {
        let stores =
            if health.silent_stores.is_empty() { "All stores answer" } else { "Counting alone" };
        view! {
            <Outage health=health.clone() />
            <dl class="card stats">
                <TotalStats totals=sum(&usage) />
                <Stat
                    label="Tenants"
                    figure=words::number(tenants)
                    note="Each with its own budgets"
                />
                <Stat label="Nodes" figure=words::number(health.nodes) note=stores />
            </dl>
            <div class="beside">
                <UsageChart usage />
                <Closest pressure />
            </div>
            <DenialCard
                list=denials
                all_tenants=true
                more=Some(("All denials", "/denials".to_owned()))
            />
        }
        .into_any()
    })
}

#[component]
fn Outage(health: Health) -> impl IntoView {
    (!health.silent_stores.is_empty()).then(|| {
        let stores = words::list(&health.silent_stores);
        view! {
            <p class="notice exhausted" role="alert">
                <Icon glyph=Glyph::Stop />
                {format!(
                    "No answer from the store {stores}. Each limit there follows its rule for a store failure, and replies are marked as degraded.",
                )}
            </p>
        }
    })
}

#[component]
fn Closest(pressure: Vec<Pressure>) -> impl IntoView {
    let body = if pressure.is_empty() {
        view! { <Empty>"Budgets show here once checks arrive."</Empty> }.into_any()
    } else {
        let items = pressure.into_iter().map(|pressure| view! { <PressureItem pressure /> });
        view! { <ul class="pressure">{items.collect_view()}</ul> }.into_any()
    };
    view! {
        <Card title="Closest to their limit" note="Of those last active">
            {body}
        </Card>
    }
}
