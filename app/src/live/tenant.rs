use ebbgate_model::{LimitUse, Name, TenantActivity};
use leptos::prelude::*;

use super::{
    budgets::BudgetTable,
    chart::{TotalStats, sum},
    denials::DenialCard,
    live, source,
};
use crate::widgets::{Card, Empty, Glyph, Icon};

#[island]
pub fn LiveTenant(slug: Name, initial: TenantActivity) -> impl IntoView {
    let base = format!("/tenants/{slug}");
    let fetch = move || source::activity(slug.clone());
    live(initial, fetch, move |TenantActivity { usage, limits, denials }| {
        let more = Some(("All denials", format!("{base}/denials")));
        let budgets = budgets(limits, format!("{base}/limits"));
        view! {
            <dl class="card stats">
                <TotalStats totals=sum(&usage) />
            </dl>
            <Card title="Budgets" note="A request is charged to all of them or to none">
                {budgets}
            </Card>
            <DenialCard list=denials all_tenants=false more />
        }
        .into_any()
    })
}

fn budgets(limits: Option<Vec<LimitUse>>, editor: String) -> AnyView {
    match limits {
        None => view! {
            <p class="notice exhausted" role="alert">
                <Icon glyph=Glyph::Stop />
                "This tenant's store is not answering. Each limit follows its rule for a store failure."
            </p>
        }
        .into_any(),
        Some(limits) if limits.is_empty() => view! {
            <Empty>
                "No limits yet, so every check is allowed. " <a href=editor>"Set limits"</a>
            </Empty>
        }
        .into_any(),
        Some(limits) => view! { <BudgetTable limits /> }.into_any(),
    }
}
