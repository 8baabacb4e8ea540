//! The limit editor's read-back: the limit as a sentence, and what follows from it.

use ebbgate_model::{Invalid, Limit};
use leptos::{ev, prelude::*};
use web_sys::{FormData, HtmlFormElement, wasm_bindgen::JsCast};

use super::{Editing, from_values, notes};
use crate::{
    form::Values,
    widgets::{Glyph, Icon, LimitTitle},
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

/// Follows the form with the id `limit-editor`.
#[island]
pub fn LimitSummary(values: Values, editing: Editing) -> impl IntoView {
    let awake = RwSignal::new(false);
    let values = RwSignal::new(values);
    Effect::new(move || {
        let read = move || values.set(typed().unwrap_or_default());
        // Something may have been typed before the island woke up.
        read();
        awake.set(true);
        let listener = window_event_listener(ev::input, move |_| read());
        on_cleanup(move || listener.remove());
    });
    let summary = move || match values.with(|values| from_values(values, editing.scope)) {
        Ok(limit) => described(limit, &editing).into_any(),
        Err(Invalid { field, reason }) => {
            let fault = format!("Not a limit yet: {} {}.", label(&field), reason.replace('`', ""));
            view! { <p class="soft">{fault}</p> }.into_any()
        }
    };
    view! {
        <div class="summary" class:awake=move || awake.get()>
            {summary}
        </div>
    }
}

/// What the form calls a field.
fn label(field: &str) -> &str {
    match field {
        "limit" => "amount",
        "per" => "count per",
        "burst" => "bucket size",
        "until" => "end",
        other => other,
    }
}

fn typed() -> Option<Values> {
    let form: HtmlFormElement = document().get_element_by_id("limit-editor")?.dyn_into().ok()?;
    let data = FormData::new_with_form(&form).ok()?;
    let pairs = FIELDS.iter().flat_map(|name| {
        data.get_all(name).into_iter().filter_map(move |value| Some((name, value.as_string()?)))
    });
    Some(pairs.fold(Values::default(), |values, (name, value)| values.with(name, value)))
}

fn described(limit: Limit, editing: &Editing) -> impl IntoView + use<> {
    let purpose = editing.scope.purpose;
    let restart = editing.restarts(&limit).then(|| {
        view! {
            <li class="near">
                <Icon glyph=Glyph::Warning />
                "Saving restarts this limit's counters from zero, because its name, algorithm, unit or what it counts has changed."
                // Tells the server that this warning has been shown.
                <input type="hidden" name="warned" value=limit.counter_identity() />
            </li>
        }
    });
    let inheritance = match editing.overridden_by(&limit) {
        Some(inherited) => Some((
            Glyph::Pencil,
            format!("By its name, it overrides the inherited {}.", inherited.sentence(purpose)),
        )),
        None if editing.inherited.is_empty() => None,
        None => Some((
            Glyph::Layers,
            "It overrides no inherited limit, and applies beside them.".to_owned(),
        )),
    };
    let notes =
        inheritance.into_iter().chain(notes::of(&limit, editing.scope)).map(|(glyph, text)| {
            view! {
                <li>
                    <Icon glyph />
                    {text}
                </li>
            }
        });
    view! {
        <div aria-live="polite">
            <LimitTitle limit purpose />
        </div>
        <ul class="notes">{restart} {notes.collect_view()}</ul>
    }
}
