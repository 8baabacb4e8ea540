//! Counts over time.

use ebbgate_model::{Range, Timestamp, Totals, UsagePoint, words};
use leptos::prelude::*;

use crate::widgets::{Card, Precision, Table, Time, day_and_month};

#[component]
pub fn Stat(label: &'static str, figure: String, #[prop(into)] note: String) -> impl IntoView {
    view! {
        <div class="stat">
            <dt>{label}</dt>
            <dd class="headline">{figure}</dd>
            <dd class="faint small">{note}</dd>
        </div>
    }
    .into_any()
}

#[component]
pub fn TotalStats(usage: Vec<UsagePoint>, range: Range) -> impl IntoView {
    let totals: Totals = usage.iter().map(|point| point.totals).sum();
    let checks = totals.allowed + totals.refused;
    let share = match (totals.refused * 1000 + checks / 2).checked_div(checks) {
        Some(0) if totals.refused > 0 => format!("Under 0.1% of {}", words::count(checks, "check")),
        Some(share) => {
            format!("{}.{}% of {}", share / 10, share % 10, words::count(checks, "check"))
        }
        None => "No checks".to_owned(),
    };
    view! {
        <Stat
            label="Allowed"
            figure=words::number(totals.allowed)
            note=format!("In the last {}", range.title())
        />
        <Stat label="Refused" figure=words::number(totals.refused) note=share />
    }
}

#[component]
pub fn UsageChart(usage: Vec<UsagePoint>, range: Range) -> impl IntoView {
    view! {
        <Chart
            title="Allowed and refused"
            names=["Allowed", "Refused"]
            points=points(&usage)
            range
        />
    }
}

pub fn points(usage: &[UsagePoint]) -> Vec<(Timestamp, [u64; 2])> {
    usage.iter().map(|point| (point.start, [point.totals.allowed, point.totals.refused])).collect()
}

/// Two series, each on its own scale, as refusals are usually few.
#[component]
pub fn Chart(
    title: &'static str,
    names: [&'static str; 2],
    points: Vec<(Timestamp, [u64; 2])>,
    range: Range,
) -> impl IntoView {
    let (step, label_every) = match range {
        Range::Day => ("an hour", 6),
        Range::Week => ("in 6 hours", 7),
        Range::Month => ("a day", 6),
    };
    let axis = points
        .iter()
        .step_by(label_every)
        .map(|(start, _)| view! { <span>{label(*start, range)}</span> })
        .collect_view();
    let series = [0, 1].map(|index| {
        bars(
            names[index],
            ["first", "second"][index],
            points.iter().map(|(_, counts)| counts[index]).collect(),
            step,
        )
    });
    let rows = points.into_iter().rev().map(|(start, [first, second])| {
        view! {
            <tr>
                <th scope="row">{label(start, range)}</th>
                <td class="end" data-label=names[0]>
                    {words::number(first)}
                </td>
                <td class="end" data-label=names[1]>
                    {words::number(second)}
                </td>
            </tr>
        }
        .into_any()
    });
    let rows = rows.collect_view();
    view! {
        <Card title note=format!("Last {}", range.title())>
            <div class="chart">
                {series} <div class="axis" aria-hidden="true">
                    {axis}
                </div>
            </div>
            <details class="as-table">
                <summary>"View as a table"</summary>
                <Table label=title columns=vec!["From", names[0], names[1]]>
                    {rows}
                </Table>
            </details>
        </Card>
    }
}

fn bars(name: &'static str, class: &'static str, counts: Vec<u64>, step: &'static str) -> AnyView {
    let peak = counts.iter().copied().max().unwrap_or(0);
    let width = counts.len() * 10;
    let bars = (0..).zip(counts).map(move |(index, count)| {
        let height = (count * 100).div_ceil(peak.max(1));
        view! {
            <rect x=index * 10 + 2 y=100 - height width="6" height=height>
                <title>{words::number(count)}</title>
            </rect>
        }
    });
    let peak = format!("peak {} {step}", words::number(peak));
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

/// A month's points are UTC days wherever the viewer is.
fn label(at: Timestamp, range: Range) -> AnyView {
    match range {
        Range::Day => view! { <Time at precision=Precision::Minutes /> }.into_any(),
        Range::Week => view! { <Time at precision=Precision::Weekday /> }.into_any(),
        Range::Month => day_and_month(at).into_any(),
    }
}
