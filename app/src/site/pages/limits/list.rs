use ebbgate_model::{Limit, Timestamp};
use leptos::prelude::*;

use super::Holder;
use crate::{
    site::parts::{Go, List},
    widgets::{Badge, Card, Glyph, LimitTitle, Tone},
};

/// A holder's own limits, after those that it inherits and can override.
#[component]
pub fn LimitList(
    title: &'static str,
    #[prop(into)] note: String,
    holder: Holder,
    own: Vec<Limit>,
    #[prop(optional)] inherited: Vec<Limit>,
    may_edit: bool,
    empty: &'static str,
) -> impl IntoView {
    let now = expect_context::<Timestamp>();
    let mut rows = Vec::new();
    for limit in inherited.iter().filter(|limit| own.iter().all(|own| own.name != limit.name)) {
        rows.push(row(&holder, limit, Standing::Inherited, may_edit, now));
    }
    for limit in &own {
        let overrides = inherited.iter().any(|inherited| inherited.name == limit.name);
        rows.push(row(
            &holder,
            limit,
            if overrides { Standing::Override } else { Standing::Own },
            may_edit,
            now,
        ));
    }
    let text = if matches!(holder, Holder::Logins(_)) { "Add login limit" } else { "Add limit" };
    let add = may_edit
        .then(|| view! { <Go glyph=Glyph::Plus href=format!("{}/editor", holder.route()) text /> });
    view! {
        <Card title note actions=add.into_any()>
            <List label=title columns=vec!["Limit", "_Notes", "_Actions"] rows empty />
        </Card>
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Inherited,
    Override,
    Own,
}

fn row(
    holder: &Holder,
    limit: &Limit,
    standing: Standing,
    may_edit: bool,
    now: Timestamp,
) -> AnyView {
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
        _ if !may_edit || !(holder.can_override() || limit.is_self_imposed()) => &[],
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
                <LimitTitle limit=limit.clone() purpose=holder.purpose() />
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
