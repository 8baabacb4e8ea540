//! Recent 429s.

use ebbgate_model::{DenialList, Name, NamedDenial, Span, Timestamp, words};
use leptos::prelude::*;

use super::{live, source};
use crate::widgets::{Avatar, Badge, Card, Empty, Glyph, Icon, Pseudonym, Table, Time, Tone};

/// One tenant's denials from `cursor` on, or the newest of all tenants.
#[island]
pub fn LiveDenials(
    slug: Option<Name>,
    cursor: Option<String>,
    initial: DenialList,
) -> impl IntoView {
    let all_tenants = slug.is_none();
    let fetch = move || source::denials(slug.clone(), cursor.clone());
    live(initial, fetch, move |list| {
        let more = list.next.as_ref().map(|next| ("Older", format!("?cursor={next}")));
        view! { <DenialCard list all_tenants more /> }.into_any()
    })
}

/// `more` is the text and target of a link to further denials.
#[component]
pub fn DenialCard(
    list: DenialList,
    all_tenants: bool,
    more: Option<(&'static str, String)>,
) -> impl IntoView {
    let DenialList { now, items, incomplete, .. } = list;
    let more = more.map(|(text, href)| {
        view! {
            <a class="more" href=href>
                {text}
                <Icon glyph=Glyph::Chevron />
            </a>
        }
    });
    let warning = incomplete.then(|| {
        view! {
            <p class="notice near">
                <Icon glyph=Glyph::Warning />
                "A store is not answering, so its denials are missing from this list."
            </p>
        }
    });
    let body = if items.is_empty() {
        (!incomplete)
            .then(|| view! { <Empty>"Nothing has been refused in the last day."</Empty> })
            .into_any()
    } else {
        let who = if all_tenants { "Tenant" } else { "Key" };
        let columns = vec![
            "Time, UTC",
            who,
            "Limit",
            "Route pattern",
            "Pseudonyms",
            ">Retry after",
            ">Retention",
        ];
        let rows = items.into_iter().map(|item| row(item, now, all_tenants)).collect_view();
        view! {
            <Table label="Recent 429s" columns>
                {rows}
            </Table>
        }
        .into_any()
    };
    view! {
        <Card
            title="Recent 429s"
            note="Pseudonyms and route patterns only, kept for up to 24 h"
            actions=more.into_any()
        >
            {warning}
            {body}
        </Card>
    }
}

fn row(item: NamedDenial, now: Timestamp, all_tenants: bool) -> AnyView {
    let NamedDenial { slug, tenant, key, denial } = item;
    let who = if all_tenants {
        view! {
            <a class="name" href=format!("/tenants/{slug}/denials")>
                <Avatar name=tenant.to_string() />
                {tenant.to_string()}
            </a>
        }
        .into_any()
    } else {
        view! { <span class="typed">{key.as_deref().unwrap_or("–").to_owned()}</span> }.into_any()
    };
    let shadow =
        denial.shadow.then(|| view! { <Badge tone=Tone::Plain glyph=Glyph::Eye text="Shadow" /> });
    let people = [("account", denial.account), ("ip", denial.ip), ("user", denial.user)];
    let people = people
        .into_iter()
        .filter_map(|(kind, value)| Some(view! { <Pseudonym kind value=value? /> }));
    let life = match now.until(denial.expires_at).whole_seconds() {
        seconds @ ..3600 => format!(" forgotten in {} min", seconds.div_ceil(60)),
        seconds => format!(" forgotten in {} h", seconds.div_ceil(3600)),
    };
    view! {
        <tr>
            <td class="soft figure">
                <Time at=denial.at of_day=true />
            </td>
            <td>{who}</td>
            <td class="soft" title=denial.limit.to_string()>
                {denial.detail}
                " "
                {shadow}
            </td>
            <td>
                <code>{denial.route.unwrap_or_else(|| "–".to_owned())}</code>
            </td>
            <td>
                <span class="busiest">{people.collect_view()}</span>
            </td>
            <td class="end">{words::roughly(Span::seconds(denial.retry_after))}</td>
            <td class="end faint">
                <Icon glyph=Glyph::Hourglass />
                {life}
            </td>
        </tr>
    }
    .into_any()
}
