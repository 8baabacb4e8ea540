//! Forms that come back with what was typed, and with the error at its field.

use std::sync::Arc;

use axum::http::StatusCode;
use ebbgate_model::{Invalid, Problem};
use ebbgate_service::{Error, Expect};
use leptos::{context::Provider, prelude::*};

use super::failure::as_sentence;
use crate::{
    form::Values,
    widgets::{Glyph, Icon},
};

/// What a form shows.
#[derive(Clone, Default)]
pub struct Filled {
    pub values: Arc<Values>,
    /// The field at fault, if it is one of the form's, and the reason.
    fault: Option<(Option<String>, String)>,
    pub status: StatusCode,
}

impl Filled {
    pub fn new(values: Values) -> Self {
        Self { values: Arc::new(values), ..Self::default() }
    }

    pub fn refused(values: Values, error: impl Into<Error>) -> Self {
        match error.into() {
            // Ticked boxes are all that a browser sends of `per`, and a file never comes back.
            Error::Invalid(Invalid { field, reason })
                if values.has(&field) || ["per", "file"].contains(&&*field) =>
            {
                Self {
                    fault: Some((Some(field), reason)),
                    status: StatusCode::BAD_REQUEST,
                    ..Self::new(values)
                }
            }
            error => {
                let problem = Problem::from(error);
                Self::turned_away(values, problem.error.status(), &problem.detail)
            }
        }
    }

    /// For a reason that belongs to no field.
    pub fn turned_away(values: Values, status: StatusCode, reason: &str) -> Self {
        Self { fault: Some((None, reason.to_owned())), status, ..Self::new(values) }
    }

    fn fault_of(&self, name: &str) -> Option<&str> {
        self.fault
            .as_ref()
            .filter(|(field, _)| field.as_deref() == Some(name))
            .map(|(_, reason)| &**reason)
    }
}

/// Values and their texts, for a [`Select`].
pub fn choices<V: ToString, T: ToString>(
    none: Option<&str>,
    choices: impl IntoIterator<Item = (V, T)>,
) -> Vec<(String, String)> {
    let none = none.map(|text| (String::new(), text.to_owned()));
    none.into_iter()
        .chain(choices.into_iter().map(|(value, text)| (value.to_string(), text.to_string())))
        .collect()
}

/// The revision that a form was opened at.
pub fn opened_at(values: &Values) -> Result<Expect, Invalid> {
    values.required_number("revision").map(Expect::Revision)
}

/// The fields inside take their values and errors from `filled`.
#[component]
pub fn PostForm(
    filled: Filled,
    /// By default the page's own address.
    #[prop(optional, into)]
    action: Option<String>,
    #[prop(optional)] id: Option<&'static str>,
    /// It only narrows a list, so its fields go into the address.
    #[prop(optional)]
    filter: bool,
    #[prop(optional)] upload: bool,
    children: Children,
) -> impl IntoView {
    let method = if filter { "get" } else { "post" };
    let fault = filled.fault.as_ref().map(|(field, reason)| {
        let text = match field {
            Some(_) if filter => {
                "The filter could not be read. The marked field says why.".to_owned()
            }
            Some(_) => "That did not go through. The marked field says why.".to_owned(),
            None => as_sentence(reason),
        };
        let reopen = (filled.status == StatusCode::CONFLICT && filled.values.has("revision"))
            .then(|| view! { <a href="">"Open it as it is now"</a> });
        view! {
            <p class="notice exhausted" role="alert">
                <Icon glyph=Glyph::Stop />
                {text}
                {reopen}
            </p>
        }
    });
    view! {
        <form
            class="form"
            class:filter=filter
            id=id
            method=method
            enctype=upload.then_some("multipart/form-data")
            action=action
        >
            {fault}
            <Provider value=filled>{children()}</Provider>
        </form>
    }
    .into_any()
}

/// A field's state, and the markup around its control.
struct Field {
    name: String,
    /// Unique on the page, as long as its labels are.
    id: String,
    value: String,
    fault: Option<String>,
    is_time: bool,
}

impl Field {
    fn new(name: String, label: &str) -> Self {
        let filled = expect_context::<Filled>();
        Self {
            id: label.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "-"),
            value: filled.values.text(&name).to_owned(),
            is_time: false,
            fault: filled.fault_of(&name).map(|reason| as_sentence(&format!("{label} {reason}"))),
            name,
        }
    }

    fn about(&self, hint: String) -> AnyView {
        let fault = self.fault.clone().map(|fault| view! { <p class="fault">{fault}</p> });
        let zone = self.is_time.then(|| {
            view! {
                "In "
                <span class="zone">"UTC"</span>
                ". "
            }
        });
        let hint = (self.is_time || !hint.is_empty())
            .then(|| view! { <p class="faint small">{zone}{hint}</p> });
        view! { <div id=format!("{}-about", self.id)>{fault} {hint}</div> }.into_any()
    }

    fn wrap(self, label: String, hint: String, control: impl IntoView + 'static) -> AnyView {
        let faulty = self.fault.is_some();
        let control = control.add_any_attr(view! {
            <{..}
                id=self.id.clone()
                name=self.name.clone()
                autofocus=faulty
                aria-invalid=faulty.then_some("true")
                aria-describedby=format!("{}-about", self.id)
            />
        });
        view! {
            <div class="field" data-field=self.name.clone()>
                <label for=self.id.clone()>{label}</label>
                {control}
                {self.about(hint)}
            </div>
        }
        .into_any()
    }
}

#[component]
pub fn Input(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: String,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] required: bool,
    #[prop(default = "off")] autocomplete: &'static str,
    /// Offered while typing.
    #[prop(optional)]
    suggestions: Vec<String>,
) -> impl IntoView {
    let field = Field { is_time: kind == "datetime-local", ..Field::new(name, &label) };
    let value = (!["password", "file"].contains(&kind)).then(|| field.value.clone());
    let list = (!suggestions.is_empty()).then(|| format!("{}-suggestions", field.id));
    let options = suggestions.into_iter().map(|value| view! { <option value=value></option> });
    let datalist =
        list.clone().map(|id| view! { <datalist id=id>{options.collect_view()}</datalist> });
    let step = (kind == "datetime-local").then_some("1");
    let input = view! {
        <input
            type=kind
            value=value
            required=required
            autocomplete=autocomplete
            list=list
            step=step
        />
    };
    (field.wrap(label, hint, input), datalist)
}

#[component]
pub fn TextArea(name: &'static str, label: &'static str, hint: &'static str) -> impl IntoView {
    let field = Field::new(name.to_owned(), label);
    // Leptos writes a textarea's children as they are.
    let rows = (field.value.lines().count() + 1).clamp(3, 20);
    let escaped = html_escape::encode_text(&field.value).into_owned();
    field.wrap(
        label.to_owned(),
        hint.to_owned(),
        view! { <textarea rows=rows spellcheck="false" inner_html=escaped></textarea> },
    )
}

/// `choices` are values and their texts.
#[component]
pub fn Select(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: String,
    choices: Vec<(String, String)>,
) -> impl IntoView {
    let field = Field::new(name, &label);
    let options = choices.into_iter().map(|(value, text)| {
        let selected = value == field.value;
        view! {
            <option value=value selected=selected>
                {text}
            </option>
        }
    });
    let options = options.collect_view();
    field.wrap(label, hint, view! { <select>{options}</select> })
}

/// A checkbox, or with `radio` one of several.
#[component]
pub fn Choice(
    name: &'static str,
    #[prop(default = "on")] value: &'static str,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    #[prop(optional)] radio: bool,
) -> impl IntoView {
    let checked = expect_context::<Filled>().values.all(name).any(|chosen| chosen == value);
    let hint = (!hint.is_empty()).then(|| view! { <span class="faint small">{hint}</span> });
    let kind = if radio { "radio" } else { "checkbox" };
    view! {
        <label class="choice">
            <input type=kind name=name value=value checked=checked />
            <span class="strong">{label}</span>
            {hint}
        </label>
    }
    .into_any()
}

/// Choices that share a name.
#[component]
pub fn Choices(
    name: &'static str,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <fieldset class="choices" data-field=name>
            <legend>{label}</legend>
            <div class="options">{children()}</div>
            {Field::new(name.to_owned(), label).about(hint.to_owned())}
        </fieldset>
    }
    .into_any()
}

/// Carries a value from one showing of the form to the next.
#[component]
pub fn Hidden(name: &'static str) -> impl IntoView {
    let value = expect_context::<Filled>().values.text(name).to_owned();
    view! { <input type="hidden" name=name value=value /> }
}

#[component]
pub fn Submit(
    text: &'static str,
    #[prop(optional)] danger: bool,
    /// Where to go instead.
    #[prop(optional, into)]
    cancel: Option<String>,
) -> impl IntoView {
    let cancel = cancel.map(|href| {
        view! {
            <a class="button" href=href>
                "Cancel"
            </a>
        }
    });
    view! {
        <div class="buttons">
            <button class="button" class:primary=!danger class:danger=danger>
                {text}
            </button>
            {cancel}
        </div>
    }
}
