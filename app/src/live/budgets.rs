//! How much of a limit is used.

use ebbgate_model::{Algorithm, Busy, LimitUse, Per, Pressure, Purpose, Source, Span, words};
use leptos::prelude::*;

use crate::widgets::{Badge, Glyph, Icon, LimitTitle, OutboundBadge, Pseudonym, Table, Tone};

/// In thousandths.
pub const NEAR: u64 = 800;

fn state(used: &LimitUse) -> (Tone, Glyph, &'static str) {
    match used.fill() {
        _ if used.limit.shadow => (Tone::Plain, Glyph::Eye, "Shadow"),
        1000 => (Tone::Exhausted, Glyph::Stop, "Exhausted"),
        NEAR.. => (Tone::Near, Glyph::Warning, "Near limit"),
        _ => (Tone::Ok, Glyph::Tick, "OK"),
    }
}

fn resets(used: &LimitUse) -> String {
    let wait = words::roughly(Span::seconds(used.reset));
    match used.limit.algorithm {
        _ if used.used == 0 && used.limit.per.is_empty() => "Unused".to_owned(),
        // Of many counters, only the recently busy are known.
        _ if used.used == 0 => "No recent use".to_owned(),
        Algorithm::FixedWindow | Algorithm::Calendar => format!("Resets in {wait}"),
        _ => format!("More in {wait}"),
    }
}

#[component]
pub fn Meter(used: LimitUse) -> impl IntoView {
    let class = format!("meter {}", state(&used).0.class());
    view! {
        <progress
            class=class
            max="1000"
            value=used.fill()
            aria-label=format!("{} used", used.limit.name)
        ></progress>
    }
}

#[component]
pub fn Remaining(used: LimitUse) -> impl IntoView {
    let capacity = used.limit.capacity();
    let (figure, word) = match capacity.checked_sub(used.used) {
        Some(left) => (left, "left of"),
        None => (used.used - capacity, "over"),
    };
    view! {
        <span class="figure">
            <b>{words::number(figure)}</b>
            {format!(" {word} {}", words::number(capacity))}
        </span>
    }
}

/// The fullest counters, and what each has used.
#[component]
fn Busiest(busiest: Vec<Busy>) -> impl IntoView {
    let line = |Busy { of, used }| {
        let parts = of.into_iter().map(|(per, value): (Per, String)| match per {
            Per::Key => view! { <span class="typed">{value}</span> }.into_any(),
            Per::Route if value.contains('/') => view! { <code>{value}</code> }.into_any(),
            _ => view! { <Pseudonym kind=per.as_str() value /> }.into_any(),
        });
        view! {
            <li class="apart">
                <span class="busiest">{parts.collect_view()}</span>
                <span class="figure">{words::number(used)}</span>
            </li>
        }
        .into_any()
    };
    (!busiest.is_empty()).then(|| {
        view! {
            <ol class="ranking faint small" aria-label="Busiest">
                {busiest.into_iter().map(line).collect_view()}
            </ol>
        }
        .into_any()
    })
}

/// Only quotas that reset on the clock have one.
fn forecast(used: &LimitUse) -> Option<AnyView> {
    let left = words::roughly(Span::seconds(used.runs_out?));
    Some(view! { <p class="forecast near small">{format!("At this pace it runs out in about {left}.")}</p> }.into_any())
}

#[component]
fn Origin(source: Source) -> impl IntoView {
    match source {
        Source::Plan => {
            view! { <Badge tone=Tone::Plain glyph=Glyph::Layers text="Plan" /> }.into_any()
        }
        Source::Key => view! { <Badge tone=Tone::Accent glyph=Glyph::Key text="Key" /> }.into_any(),
        Source::Tenant => {
            view! { <Badge tone=Tone::Plain glyph=Glyph::Building text="Tenant" /> }.into_any()
        }
        Source::Override { plan_has } => view! {
            <Badge tone=Tone::Accent glyph=Glyph::Pencil text="Override" />
            <span class="faint small">{format!(" plan has {}", words::number(plan_has))}</span>
        }
        .into_any(),
    }
}

#[component]
pub fn BudgetTable(limits: Vec<LimitUse>) -> impl IntoView {
    let rows = limits.into_iter().map(|used| {
        let (tone, glyph, text) = state(&used);
        view! {
            <tr>
                <th scope="row">
                    <LimitTitle limit=used.limit.clone() purpose=Purpose::Requests />
                </th>
                <td>
                    <Origin source=used.source />
                </td>
                <td class="budget">
                    <div class="small">
                        <Remaining used=used.clone() />
                        <span class="faint">
                            {(used.busiest.len() > 1).then_some(" for the busiest")}
                        </span>
                    </div>
                    <Meter used=used.clone() />
                    {forecast(&used)}
                    <Busiest busiest=used.busiest.clone() />
                </td>
                <td>
                    <Badge tone glyph text />
                </td>
                <td class="end soft">{resets(&used)}</td>
            </tr>
        }
        .into_any()
    });
    let rows = rows.collect_view();
    view! {
        <Table label="Budgets" columns=vec!["Limit", "Comes from", "Budget", "State", ">Resets"]>
            {rows}
        </Table>
    }
}

#[component]
pub fn PressureItem(pressure: Pressure) -> impl IntoView {
    let Pressure { slug, tenant, outbound, tightest } = pressure;
    let (tone, glyph, text) = state(&tightest);
    view! {
        <li>
            <div class="apart">
                <a class="name" href=format!("/tenants/{slug}")>
                    {tenant.to_string()}
                    {outbound.then(OutboundBadge)}
                </a>
                <Remaining used=tightest.clone() />
            </div>
            <Meter used=tightest.clone() />
            <div class="apart small">
                <span class="faint">
                    <span class=format!("state {}", tone.class())>
                        <Icon glyph />
                        {text}
                    </span>
                    {format!(" · {}", tightest.limit.sentence(Purpose::Requests))}
                </span>
                <span class="faint figure">{resets(&tightest)}</span>
            </div>
            {forecast(&tightest)}
        </li>
    }
    .into_any()
}
