//! Recent 429s.

use ebbgate_model::{Denial, DenialList, Name, NamedDenial, Span, Timestamp, words};
use leptos::prelude::*;

use super::{Home, live, source};
use crate::widgets::{
    Avatar, Badge, Card, Empty, Glyph, Icon, More, Notice, Precision, Pseudonym, Table, Time, Tone,
};

/// One tenant's denials, or the newest of all tenants. `filter` is the page's query without its cursor.
#[island]
pub fn LiveDenials(
    slug: Option<Name>,
    filter: String,
    cursor: Option<String>,
    home: Home,
    initial: DenialList,
) -> impl IntoView {
    let (all_tenants, query) = (slug.is_none(), filter.clone());
    let fetch = move || source::denials(slug.clone(), filter.clone(), cursor.clone());
    live(initial, fetch, move |list| {
        let more = list.next.as_ref().map(|next| ("Older", format!("?cursor={next}&{query}")));
        view! { <DenialCard list all_tenants home more filtered=!query.is_empty() /> }.into_any()
    })
}

/// `more` is the text and target of a link to further denials.
#[component]
pub fn DenialCard(
    list: DenialList,
    all_tenants: bool,
    home: Home,
    more: Option<(&'static str, String)>,
    #[prop(optional)] filtered: bool,
) -> impl IntoView {
    let DenialList { now, items, incomplete, capped, next } = list;
    let more = more.map(|(text, href)| view! { <More text href /> });
    let warnings = [
        (incomplete, "A store is not answering, so its denials are missing from this list."),
        (
            capped,
            "There has been a flood, so this list is capped and has only some of its 429s. The totals count them all.",
        ),
    ];
    let warnings =
        warnings.map(|(applies, text)| applies.then(|| view! { <Notice tone=Tone::Near text /> }));
    let body = if items.is_empty() {
        let text = match (filtered, next) {
            (_, Some(_)) => "None of the latest 5,000 matches. Older ones may.",
            (true, None) => "No denial that is still held matches this filter.",
            (false, None) => "Nothing has been refused lately.",
        };
        (!incomplete).then(|| view! { <Empty>{text}</Empty> }).into_any()
    } else {
        let who = if all_tenants { "Tenant" } else { "Key" };
        let columns =
            vec!["Time", who, "Limit", "Route pattern", "Pseudonyms", ">Retry after", ">Retention"];
        let rows = items.into_iter().map(|item| row(item, now, all_tenants, home)).collect_view();
        view! {
            <Table label="Recent 429s" columns>
                {rows}
            </Table>
        }
        .into_any()
    };
    view! {
        <Card title="Recent 429s" note="Pseudonyms and route patterns only" actions=more.into_any()>
            {warnings}
            {body}
        </Card>
    }
}

#[component]
pub fn People(denial: Denial) -> impl IntoView {
    let people = denial
        .people()
        .map(|(per, value)| view! { <Pseudonym kind=per.as_str() value=value.clone() /> });
    view! { <span class="busiest">{people.collect_view()}</span> }.into_any()
}

fn row(item: NamedDenial, now: Timestamp, all_tenants: bool, home: Home) -> AnyView {
    let NamedDenial { slug, tenant, key, denial } = item;
    let base = home.of(&slug);
    let who = if all_tenants {
        view! {
            <a class="name" href=format!("{base}/denials")>
                <Avatar name=tenant.to_string() />
                {tenant.to_string()}
            </a>
        }
        .into_any()
    } else {
        view! { <span class="typed">{key.map(|key| key.to_string())}</span> }.into_any()
    };
    let shadow =
        denial.shadow.then(|| view! { <Badge tone=Tone::Plain glyph=Glyph::Eye text="Shadow" /> });
    let life = match now.until(denial.expires_at).whole_seconds() {
        seconds @ ..3600 => format!(" forgotten in {} min", seconds.div_ceil(60)),
        seconds => format!(" forgotten in {} h", seconds.div_ceil(3600)),
    };
    view! {
        <tr>
            <td class="soft figure">
                <Time at=denial.at precision=Precision::Seconds />
            </td>
            <td>{who}</td>
            <td>
                <a class="quiet" href=format!("{base}/denials/{}", denial.id)>
                    {denial.detail.clone()}
                </a>
                " "
                {shadow}
            </td>
            <td>{denial.route.clone().map(|route| view! { <code>{route}</code> })}</td>
            <td>
                <People denial=denial.clone() />
            </td>
            <td class="end" data-label="Retry after">
                {words::roughly(Span::seconds(denial.retry_after))}
            </td>
            <td class="end faint">
                <Icon glyph=Glyph::Hourglass />
                {life}
            </td>
        </tr>
    }
    .into_any()
}
