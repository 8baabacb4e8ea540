//! Decisions by the hour.

use ebbgate_model::{Totals, UsagePoint, words};
use leptos::prelude::*;

use crate::widgets::Card;

pub fn sum(usage: &[UsagePoint]) -> Totals {
    usage.iter().fold(Totals::default(), |mut sum, point| {
        sum += point.totals;
        sum
    })
}

#[component]
pub fn Stat(label: &'static str, figure: String, #[prop(into)] note: String) -> impl IntoView {
    view! {
        <div class="stat">
            <dt>{label}</dt>
            <dd class="headline">{figure}</dd>
            <dd class="faint small">{note}</dd>
        </div>
    }
}

#[component]
pub fn TotalStats(totals: Totals) -> impl IntoView {
    let checks = totals.allowed + totals.refused;
    let share = match (totals.refused * 1000 + checks / 2).checked_div(checks) {
        Some(0) if totals.refused > 0 => format!("Under 0.1% of {}", words::count(checks, "check")),
        Some(share) => {
            format!("{}.{}% of {}", share / 10, share % 10, words::count(checks, "check"))
        }
        None => "No checks yet".to_owned(),
    };
    view! {
        <Stat label="Allowed" figure=words::number(totals.allowed) note="In the last 24 hours" />
        <Stat label="Refused" figure=words::number(totals.refused) note=share />
    }
}

#[component]
pub fn UsageChart(usage: Vec<UsagePoint>) -> impl IntoView {
    let hours =
        usage.iter().step_by(4).map(|point| view! { <span>{hour(point)}</span> }).collect_view();
    view! {
        <Card title="Allowed and refused" note="By the hour, UTC">
            <div class="chart">
                <Bars
                    name="Allowed"
                    class="allowed"
                    usage=usage.clone()
                    pick=|totals| totals.allowed
                />
                <Bars name="Refused" class="refused" usage pick=|totals| totals.refused />
                <div class="hours" aria-hidden="true">
                    {hours}
                </div>
            </div>
        </Card>
    }
}

/// On its own scale, as refusals are usually few.
#[component]
fn Bars(
    name: &'static str,
    class: &'static str,
    usage: Vec<UsagePoint>,
    pick: fn(Totals) -> u64,
) -> impl IntoView {
    let peak = usage.iter().map(|point| pick(point.totals)).max().unwrap_or(0);
    let width = usage.len() * 10;
    let bars = (0..).zip(usage).map(move |(index, point)| {
        let count = pick(point.totals);
        let height = (count * 100).div_ceil(peak.max(1));
        view! {
            <rect x=index * 10 + 2 y=100 - height width="6" height=height>
                <title>{format!("{}: {}", hour(&point), words::number(count))}</title>
            </rect>
        }
    });
    let peak = format!("peak {} an hour", words::number(peak));
    view! {
        <p class="apart small">
            <span class="strong">{name}</span>
            <span class="faint">{peak.clone()}</span>
        </p>
        <svg
            class=class
            viewBox=format!("0 0 {width} 100")
            preserveAspectRatio="none"
            role="img"
            aria-label=format!("{name}, {peak}")
        >
            {bars.collect_view()}
        </svg>
    }
    .into_any()
}

fn hour(point: &UsagePoint) -> String {
    format!("{:02}:00", point.start.to_datetime().hour())
}
