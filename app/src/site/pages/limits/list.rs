use ebbgate_model::{Limit, Timestamp};
use leptos::prelude::*;

use super::Holder;
use crate::{
    site::frame::AddLink,
    widgets::{Badge, Card, Empty, Glyph, LimitTitle, Table, Tone},
};

/// A holder's own limits, after those that it inherits and can override.
#[component]
pub fn LimitList(
    title: &'static str,
    #[prop(into)] note: String,
    holder: Holder,
    own: Vec<Limit>,
    #[prop(optional)] inherited: Vec<Limit>,
    empty: &'static str,
) -> impl IntoView {
    let now = expect_context::<Timestamp>();
    let mut rows = Vec::new();
    for limit in inherited.iter().filter(|limit| own.iter().all(|own| own.name != limit.name)) {
        rows.push(row(&holder, limit, Standing::Inherited, now));
    }
    for limit in &own {
        let overrides = inherited.iter().any(|inherited| inherited.name == limit.name);
        rows.push(row(
            &holder,
            limit,
            if overrides { Standing::Override } else { Standing::Own },
            now,
        ));
    }
    let body = if rows.is_empty() {
        view! { <Empty>{empty}</Empty> }.into_any()
    } else {
        view! {
            <Table label=title columns=vec!["Limit", "_Notes", "_Actions"]>
                {rows}
            </Table>
        }
        .into_any()
    };
    let text = if matches!(holder, Holder::Logins(_)) { "Add login limit" } else { "Add limit" };
    let add = view! { <AddLink href=format!("{}/editor", holder.route()) text /> };
    view! {
        <Card title note actions=add.into_any()>
            {body}
        </Card>
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Inherited,
    Override,
    Own,
}

fn row(holder: &Holder, limit: &Limit, standing: Standing, now: Timestamp) -> AnyView {
    let badges = [
        (standing == Standing::Inherited, Tone::Plain, Glyph::Layers, "Inherited"),
        (standing == Standing::Override, Tone::Accent, Glyph::Pencil, "Override"),
        (limit.shadow, Tone::Plain, Glyph::Eye, "Shadow"),
        (!limit.applies_at(now), Tone::Near, Glyph::Hourglass, "Ended"),
    ];
    let badges = badges
        .into_iter()
        .filter(|badge| badge.0)
        .map(|(_, tone, glyph, text)| view! { <Badge tone glyph text /> });
    let actions: &[_] = match standing {
        Standing::Inherited => &[("editor", "Override")],
        _ => &[("editor", "Edit"), ("remove", "Remove")],
    };
    let actions = actions.iter().map(|(page, text)| {
        view! {
            <a
                class="button"
                href=format!("{}/{page}?edit={}", holder.route(), limit.name)
                aria-label=format!("{text} {}", limit.name)
            >
                {*text}
            </a>
        }
    });
    view! {
        <tr>
            <th scope="row">
                <LimitTitle limit=limit.clone() purpose=holder.scope().purpose />
            </th>
            <td>
                <span class="busiest">{badges.collect_view()}</span>
            </td>
            <td>
                <div class="actions">{actions.collect_view()}</div>
            </td>
        </tr>
    }
    .into_any()
}
