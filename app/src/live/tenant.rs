use ebbgate_model::{
    KeyId, LimitUse, Name, OutboundState, Range, Span, TenantActivity, Totals, UsagePoint, words,
};
use leptos::prelude::*;

use super::{
    Home,
    budgets::BudgetTable,
    chart::{Chart, Stat, TotalStats, UsageChart, points},
    denials::DenialCard,
    live, source,
};
use crate::widgets::{Card, Empty, Notice, Tone};

#[island]
pub fn LiveTenant(slug: Name, range: Range, home: Home, initial: TenantActivity) -> impl IntoView {
    let denials_page = format!("{}/denials", home.of(&slug));
    let fetch = move || source::activity(slug.clone(), range);
    live(initial, fetch, move |TenantActivity { usage, limits, outbound, denials }| {
        let history = match outbound {
            Some(state) => calls(usage, state, range),
            None => view! {
                <div class="beside">
                    <UsageChart usage=usage.clone() range />
                    <dl class="card stats upright">
                        <TotalStats usage range />
                    </dl>
                </div>
            }
            .into_any(),
        };
        view! {
            {budgets(limits)}
            {history}
            <DenialCard
                list=denials
                all_tenants=false
                home
                more=Some(("All 429s", denials_page.clone()))
            />
        }
        .into_any()
    })
}

#[island]
pub fn LiveKey(slug: Name, key: KeyId, initial: Option<Vec<LimitUse>>) -> impl IntoView {
    live(initial, move || source::key(slug.clone(), key), budgets)
}

fn budgets(limits: Option<Vec<LimitUse>>) -> AnyView {
    let body = match limits {
        None => view! {
            <Notice
                tone=Tone::Exhausted
                text="The store is not answering. Each limit follows its rule for a store failure."
            />
        }
        .into_any(),
        Some(limits) if limits.is_empty() => {
            view! { <Empty>"No limit applies, so every check is allowed."</Empty> }.into_any()
        }
        Some(limits) => view! { <BudgetTable limits /> }.into_any(),
    };
    view! {
        <Card title="Budgets" note="A request is charged to all of them or to none">
            {body}
        </Card>
    }
    .into_any()
}

/// An outbound budget's history.
fn calls(
    usage: Vec<UsagePoint>,
    OutboundState { paused_for, given_up }: OutboundState,
    range: Range,
) -> AnyView {
    let totals: Totals = usage.iter().map(|point| point.totals).sum();
    let pause = (paused_for > 0).then(|| {
        format!(
            "The upstream answered 429, so all workers pause for {}.",
            words::roughly(Span::seconds(paused_for))
        )
    });
    view! {
        {pause.map(|text| view! { <Notice tone=Tone::Near text /> })}
        <div class="beside">
            <Chart
                title="Calls and upstream 429s"
                names=["Calls", "Upstream 429s"]
                points=points(&usage)
                range
            />
            <dl class="card stats upright">
                <Stat
                    label="Calls"
                    figure=words::number(totals.allowed)
                    note=format!("In the last {}", range.title())
                />
                <Stat
                    label="Upstream 429s"
                    figure=words::number(totals.refused)
                    note="Each paused all workers"
                />
                <Stat
                    label="Jobs given up"
                    figure=words::number(given_up)
                    note="Returned to their callers with the reason"
                />
            </dl>
        </div>
    }
    .into_any()
}
