//! Small parts that many pages have.

use ebbgate_model::Range;
use leptos::prelude::*;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{
    form::Values,
    widgets::{Empty, Glyph, Icon, More, Table},
};

/// `trail` leads back up: the text and target of each link.
#[component]
pub fn Heading(
    #[prop(into)] title: String,
    #[prop(optional)] trail: Vec<(String, String)>,
    #[prop(optional, into)] note: String,
    /// Buttons.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let trail = (!trail.is_empty()).then(|| {
        let links = trail.into_iter().map(|(text, href)| {
            view! {
                <a href=href>{text}</a>
                <Icon glyph=Glyph::Chevron />
            }
        });
        view! {
            <nav class="trail" aria-label="Way back">
                {links.collect_view()}
            </nav>
        }
    });
    let note = (!note.is_empty()).then(|| view! { <p class="faint">{note}</p> });
    view! {
        <div class="heading">
            {trail} <div>
                <h1>{title}</h1>
                {note}
            </div> <div class="actions">{children.map(|children| children())}</div>
        </div>
    }
    .into_any()
}

/// A link that looks like a button.
#[component]
pub fn Go(
    #[prop(into)] href: String,
    text: &'static str,
    #[prop(optional)] glyph: Option<Glyph>,
    #[prop(optional)] primary: bool,
) -> impl IntoView {
    view! {
        <a class="button" class:primary=primary href=href>
            {glyph.map(|glyph| view! { <Icon glyph /> })}
            {text}
        </a>
    }
    .into_any()
}

/// A button that is a form of its own.
#[component]
pub fn Act(#[prop(into)] action: String, text: &'static str) -> impl IntoView {
    view! {
        <form method="post" action=action>
            <button class="button">{text}</button>
        </form>
    }
    .into_any()
}

/// A table, or `empty` in its place.
#[component]
pub fn List(
    label: &'static str,
    columns: Vec<&'static str>,
    rows: Vec<AnyView>,
    #[prop(optional, into)] empty: String,
) -> impl IntoView {
    match rows.is_empty() {
        true => view! { <Empty>{empty}</Empty> }.into_any(),
        false => view! {
            <Table label columns>
                {rows}
            </Table>
        }
        .into_any(),
    }
}

/// The link to a list's next page, if there is one. The rest of the `query` is kept.
#[component]
pub fn NextPage(next: Option<String>, #[prop(optional)] query: Values) -> impl IntoView {
    next.map(|cursor| view! {
        <footer>
            <More text="Next page" href=query.without("cursor").with("cursor", cursor).link("") />
        </footer>
    })
}

/// Names and what goes with them.
#[component]
pub fn Facts(facts: Vec<(&'static str, AnyView)>) -> impl IntoView {
    let facts = facts.into_iter().map(|(name, fact)| {
        view! {
            <div>
                <dt>{name}</dt>
                <dd>{fact}</dd>
            </div>
        }
    });
    view! { <dl class="facts-list">{facts.collect_view()}</dl> }.into_any()
}

pub fn lines(lines: impl IntoIterator<Item = String>) -> AnyView {
    view! {
        <ul class="lines">
            {lines.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}
        </ul>
    }
    .into_any()
}

#[component]
pub fn Ranges(current: Range) -> impl IntoView {
    let link = |range: &Range| {
        view! {
            <a href=format!("?range={range}") aria-current=(*range == current).then_some("true")>
                {range.title()}
            </a>
        }
    };
    view! {
        <nav class="segments" aria-label="Period">
            {Range::ALL.iter().map(link).collect_view()}
        </nav>
    }
}

/// Links to a file in both formats, with the filter in `query`.
#[component]
pub fn Downloads(
    #[prop(into)] path: String,
    #[prop(optional)] query: Values,
    #[prop(default = "Export")] what: &'static str,
) -> impl IntoView {
    let link = |(format, text): (&str, &'static str)| {
        let href = query.clone().without("cursor").with("format", format).link(&path);
        view! {
            <a class="button" href=href aria-label=format!("{what} as {text}")>
                <Icon glyph=Glyph::Download />
                {text}
            </a>
        }
    };
    [("csv", "CSV"), ("json", "JSON")].map(link).into_any()
}

/// Saves what the page shows, without asking the server again, and prints it.
#[component]
pub fn Keep(file_name: String, json: String) -> impl IntoView {
    let href = format!("data:application/json,{}", utf8_percent_encode(&json, NON_ALPHANUMERIC));
    view! {
        <button type="button" class="button" data-prints="" hidden>
            "Print"
        </button>
        <a class="button primary" href=href download=file_name>
            <Icon glyph=Glyph::Download />
            "Download as JSON"
        </a>
    }
}

/// Text to take elsewhere. The button shows only where it can work.
#[component]
pub fn Copyable(id: &'static str, text: String, #[prop(optional)] command: bool) -> impl IntoView {
    view! {
        <div class="secret" class:command=command>
            <code id=id>{text}</code>
            <button type="button" class="button" data-copies=id hidden>
                <Icon glyph=Glyph::Copy />
                <span>"Copy"</span>
            </button>
        </div>
    }
    .into_any()
}
