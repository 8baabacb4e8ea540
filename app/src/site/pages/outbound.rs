//! The budgets for the operator's own calls to other APIs.

use ebbgate_model::{OutboundBudget, Purpose, Right, Span, words};
use leptos::prelude::*;

use crate::{
    live::{Meter, Remaining},
    site::{
        Viewer,
        failure::Reply,
        parts::{Go, Heading, List},
        sidebar::Section,
        viewer::may,
    },
    widgets::{Badge, Card, Glyph, Tone},
};

pub async fn list(viewer: Viewer) -> Reply {
    let budgets = viewer.service.outbound_budgets(&viewer.actor).await?;
    viewer.page(Section::OUTBOUND, "Outbound").show(move || view! {
        <Heading title="Outbound" note="What your own workers may spend at other people's APIs">
            {may(Right::Administer)
                .then(|| {
                    view! {
                        <Go
                            href="/new-tenant?outbound=on"
                            text="Create budget"
                            glyph=Glyph::Plus
                            primary=true
                        />
                    }
                })}
        </Heading>
        <Card title="Budgets" note="Counts are of the last 24 hours">
            <List
                label="Outbound budgets"
                columns=vec![
                    "Budget",
                    "Tightest limit",
                    ">Calls",
                    ">Upstream 429s",
                    ">Jobs given up",
                ]
                rows=budgets.into_iter().map(row).collect()
                empty="None yet. Give one the limits of an API that you call, and all your workers draw from it."
            />
        </Card>
    })
}

fn row(OutboundBudget { slug, name, tightest, totals, state }: OutboundBudget) -> AnyView {
    let pause = (state.paused_for > 0)
        .then(|| format!("Paused for {}", words::roughly(Span::seconds(state.paused_for))));
    let tightest = tightest.map(|used| {
        view! {
            <div class="apart small">
                <span class="faint">{used.limit.sentence(Purpose::Requests)}</span>
                <Remaining used=used.clone() />
            </div>
            <Meter used />
        }
    });
    view! {
        <tr>
            <th scope="row">
                <a class="name" href=format!("/tenants/{slug}")>
                    {name.to_string()}
                </a>
                " "
                {pause.map(|text| view! { <Badge tone=Tone::Near glyph=Glyph::Hourglass text /> })}
            </th>
            <td class="budget">{tightest}</td>
            <td class="end" data-label="Calls">
                {words::number(totals.allowed)}
            </td>
            <td class="end" data-label="Upstream 429s">
                {words::number(totals.refused)}
            </td>
            <td class="end" data-label="Jobs given up">
                {words::number(state.given_up)}
            </td>
        </tr>
    }
    .into_any()
}
