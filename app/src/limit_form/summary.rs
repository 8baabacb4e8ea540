//! The limit editor's read-back: the limit as a sentence, and what follows from it.

use ebbgate_model::{Algorithm, DataClass, Limit, Per, Purpose, words};
use leptos::{ev, prelude::*};
use web_sys::{FormData, HtmlFormElement, wasm_bindgen::JsCast};

use super::{Scope, from_values};
use crate::{
    form::Values,
    widgets::{Glyph, Icon},
};

const FIELDS: [&str; 13] = [
    "name",
    "per",
    "algorithm",
    "limit",
    "window",
    "burst",
    "unit",
    "routes",
    "optional",
    "shadow",
    "on_store_failure",
    "penalty",
    "until",
];

/// Follows the form with the id `limit-editor`. `counters` is the identity of the counters that
/// the limit has so far, if it has any.
#[island]
pub fn LimitSummary(values: Values, scope: Scope, counters: Option<String>) -> impl IntoView {
    let values = RwSignal::new(values);
    Effect::new(move || {
        let read = move || values.set(typed().unwrap_or_default());
        // Something may have been typed before the island woke up.
        read();
        let listener = window_event_listener(ev::input, move |_| read());
        on_cleanup(move || listener.remove());
    });
    let summary = move || match values.with(|values| from_values(values, scope)) {
        Ok(limit) => described(&limit, scope.purpose, counters.as_deref()).into_any(),
        Err(invalid) => {
            let fault = format!(
                "Not a limit yet: {} {}.",
                invalid.field.replace("limit", "amount"),
                invalid.reason
            );
            view! { <p class="soft">{fault}</p> }.into_any()
        }
    };
    view! { <div class="summary">{summary}</div> }
}

fn typed() -> Option<Values> {
    let form: HtmlFormElement = document().get_element_by_id("limit-editor")?.dyn_into().ok()?;
    let data = FormData::new_with_form(&form).ok()?;
    let pairs = FIELDS.iter().flat_map(|name| {
        data.get_all(name).into_iter().filter_map(move |value| Some((name, value.as_string()?)))
    });
    Some(pairs.fold(Values::default(), |values, (name, value)| values.with(name, value)))
}

fn described(limit: &Limit, purpose: Purpose, counters: Option<&str>) -> impl IntoView + use<> {
    let identity = limit.counter_identity();
    let restart = counters.is_some_and(|counters| counters != identity).then(|| {
        view! {
            <li class="near">
                <Icon glyph=Glyph::Warning />
                "Saving restarts this limit's counters from zero, because its name, algorithm, unit or what it counts has changed."
                // Tells the server that this warning has been shown.
                <input type="hidden" name="warned" value=identity />
            </li>
        }
    });
    let notes = notes(limit, purpose).into_iter().map(|(glyph, text)| {
        view! {
            <li>
                <Icon glyph />
                {text}
            </li>
        }
    });
    view! {
        <p class="sentence" aria-live="polite">
            {limit.sentence(purpose)}
        </p>
        <ul class="notes">{restart} {notes.collect_view()}</ul>
    }
}

fn notes(limit: &Limit, purpose: Purpose) -> Vec<(Glyph, String)> {
    let life = words::roughly(limit.counter_life().max(limit.penalty.unwrap_or_default()));
    let kept = match limit.data_class(purpose) {
        DataClass::Tenant => "Its counters are about no person.".to_owned(),
        DataClass::Login => format!(
            "Keeps a pseudonym for {life} after the last attempt, and for 24 h after a lockout."
        ),
        DataClass::Ip | DataClass::User => {
            format!(
                "Keeps a pseudonym for at most {life} after the last request, and for 24 h with a 429."
            )
        }
    };
    let mut notes = vec![(Glyph::Hourglass, kept)];
    let mut note =
        |applies: bool, glyph, text: &str| notes.extend(applies.then(|| (glyph, text.to_owned())));
    note(
        limit.per == [Per::Ip],
        Glyph::Warning,
        "Everyone behind one address, such as an office or a mobile carrier's NAT, shares this budget.",
    );
    note(
        purpose == Purpose::Requests && !limit.applies_at_gateways(),
        Glyph::Info,
        "Applies to /v1/check only. A gateway knows no user, token cost or lease, so forward-auth skips it.",
    );
    note(
        limit.algorithm == Algorithm::LeakyBucket,
        Glyph::Info,
        "A check that offers no max_wait passes only when the bucket is empty.",
    );
    note(
        limit.penalty.is_some() && limit.per.is_empty(),
        Glyph::Warning,
        "The whole tenant shares this counter, so one impatient client lengthens everyone's wait.",
    );
    note(
        limit.shadow,
        Glyph::Eye,
        "A shadow limit records what it would refuse, and refuses nothing.",
    );
    notes
}
