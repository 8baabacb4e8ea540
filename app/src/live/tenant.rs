use ebbgate_model::{KeyId, LimitUse, Name, Range, TenantActivity};
use leptos::prelude::*;

use super::{
    Home,
    budgets::BudgetTable,
    chart::{TotalStats, UsageChart},
    denials::DenialCard,
    live, source,
};
use crate::widgets::{Card, Empty, Notice, Tone};

#[island]
pub fn LiveTenant(slug: Name, range: Range, home: Home, initial: TenantActivity) -> impl IntoView {
    let denials_page = format!("{}/denials", home.of(&slug));
    let fetch = move || source::activity(slug.clone(), range);
    live(initial, fetch, move |TenantActivity { usage, limits, denials }| {
        view! {
            {budgets(limits)}
            <div class="beside">
                <UsageChart usage=usage.clone() range />
                <dl class="card stats upright">
                    <TotalStats usage range />
                </dl>
            </div>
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
