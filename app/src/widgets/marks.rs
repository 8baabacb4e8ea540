//! Badges, pseudonyms, times and other things that stand in a line of text.

use ebbgate_model::{Algorithm, Limit, Purpose, Timestamp, words};
use leptos::prelude::*;
use time::macros::format_description;

use super::{Glyph, Icon};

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

#[component]
pub fn Time(at: Timestamp, #[prop(optional)] of_day: bool) -> impl IntoView {
    let format = match of_day {
        true => format_description!("[hour]:[minute]:[second]"),
        false => {
            format_description!("[day padding:none] [month repr:short] [year], [hour]:[minute] UTC")
        }
    };
    view! { <time datetime=at.to_string()>{at.to_datetime().format(format).unwrap_or_default()}</time> }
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
