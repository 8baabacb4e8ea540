//! Badges, pseudonyms and other things that stand in a line of text.

use ebbgate_model::{Algorithm, Limit, Purpose, words};
use leptos::prelude::*;

use super::{Glyph, Icon, Time};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Tone {
    Plain,
    Accent,
    Ok,
    Near,
    Exhausted,
}

impl Tone {
    pub const fn class(self) -> &'static str {
        match self {
            Self::Plain => "plain",
            Self::Accent => "accent",
            Self::Ok => "ok",
            Self::Near => "near",
            Self::Exhausted => "exhausted",
        }
    }
}

/// A state is never colour alone: it has a word and a shape.
#[component]
pub fn Badge(tone: Tone, glyph: Glyph, #[prop(into)] text: String) -> impl IntoView {
    view! {
        <span class=format!("badge {}", tone.class())>
            <Icon glyph />
            {text}
        </span>
    }
    .into_any()
}

#[component]
pub fn OutboundBadge() -> impl IntoView {
    view! { <Badge tone=Tone::Accent glyph=Glyph::Outward text="Outbound" /> }
}

#[component]
pub fn Avatar(#[prop(into)] name: String) -> impl IntoView {
    let initials =
        name.split_whitespace().filter_map(|word| word.chars().find(|c| c.is_alphanumeric()));
    let initials: String = initials.take(2).flat_map(char::to_uppercase).collect();
    view! {
        <span class="avatar" aria-hidden="true">
            {initials}
        </span>
    }
}

/// Enough of a pseudonym to recognise it by.
#[component]
pub fn Pseudonym(kind: &'static str, value: String) -> impl IntoView {
    let short = format!("{kind}·{}", value.get(..6).unwrap_or_default());
    view! {
        <code class="pseudonym" title=value>
            {short}
        </code>
    }
}

/// A fault is an alert, and anything else a status.
#[component]
pub fn Notice(tone: Tone, #[prop(into)] text: String) -> impl IntoView {
    let (glyph, role) = match tone {
        Tone::Exhausted => (Glyph::Stop, Some("alert")),
        Tone::Near => (Glyph::Warning, None),
        Tone::Ok => (Glyph::Tick, Some("status")),
        Tone::Plain | Tone::Accent => (Glyph::Info, None),
    };
    view! {
        <p class=format!("notice {}", tone.class()) role=role>
            <Icon glyph />
            {text}
        </p>
    }
    .into_any()
}

#[component]
pub fn More(text: &'static str, href: String) -> impl IntoView {
    view! {
        <a class="more" href=href>
            {text}
            <Icon glyph=Glyph::Chevron />
        </a>
    }
    .into_any()
}

/// A limit as a sentence, with its name and its finer points below.
#[component]
pub fn LimitTitle(limit: Limit, purpose: Purpose) -> impl IntoView {
    let mut points = vec![limit.algorithm.title().to_owned()];
    points.extend(limit.burst.map(|burst| format!("holds {}", words::number(burst))));
    if limit.algorithm == Algorithm::Concurrency {
        points.push(format!("leases of up to {}", limit.window));
    }
    points.extend(limit.penalty.map(|penalty| format!("penalty of up to {penalty}")));
    match &*limit.routes {
        [] => {}
        [only] => points.push(format!("on {}", only.pattern)),
        routes => points.push(format!("on {} routes", routes.len())),
    }
    let until = limit.until.map(|at| {
        view! {
            ", until "
            <Time at />
        }
    });
    view! {
        <div class="sentence">{limit.sentence(purpose)}</div>
        <div class="faint small">
            <code>{limit.name.to_string()}</code>
            {format!(" · {}", points.join(", "))}
            {until}
        </div>
    }
    .into_any()
}
