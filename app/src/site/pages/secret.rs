//! A key, token or link, the one time that it is shown.

use leptos::prelude::*;

use crate::{
    form::Values,
    site::{
        Failure, Viewer,
        parts::{Copyable, Go},
    },
    widgets::Card,
};

/// The reply to such a form cannot be a redirect, so reloading it sends the form again. A field
/// tells that from a new form, and the session remembers the last one that was used.
pub const ONCE: &str = "once";

pub fn fresh_form(viewer: &Viewer) -> Values {
    Values::default().with(ONCE, viewer.service.now().millis())
}

pub async fn is_resent(viewer: &Viewer, values: &Values) -> Result<bool, Failure> {
    Ok(values.has(ONCE)
        && viewer.session.get::<String>(ONCE).await?.is_some_and(|used| used == values.text(ONCE)))
}

pub async fn mark_used(viewer: &Viewer, values: &Values) -> Result<(), Failure> {
    Ok(viewer.session.insert(ONCE, values.text(ONCE)).await?)
}

/// The children say what to do with it.
#[component]
pub fn ShownOnce(
    title: &'static str,
    secret: String,
    #[prop(into)] done: String,
    children: Children,
) -> impl IntoView {
    view! {
        <Card title note="Copy it now. It is not shown again">
            <div class="padded stack">
                <Copyable id="secret" text=secret />
                {children()}
                <div class="buttons">
                    <Go href=done text="Done" />
                </div>
            </div>
        </Card>
    }
}

#[component]
pub fn TryIt(command: String) -> impl IntoView {
    view! {
        <p class="soft">"Try it:"</p>
        <Copyable id="command" text=command command=true />
    }
}

/// A check as a shell command. `token` is a value or a variable, and `whose` a JSON field.
pub fn check_command(public_url: &str, token: &str, whose: &str) -> String {
    format!(
        "curl -i {public_url}/v1/check \\\n  -H \"Authorization: Bearer {token}\" \\\n  \
         -d '{{{whose}, \"ip\": \"203.0.113.7\", \"user\": \"8241\", \"method\": \"GET\", \"path\": \"/\"}}'"
    )
}

/// For a list that stays empty until checks arrive.
#[component]
pub fn FirstCall(title: &'static str, command: String) -> impl IntoView {
    view! {
        <Card title>
            <div class="padded stack">
                <p class="soft">
                    "Put a " <a href="/tokens">"token"</a> " in the shell variable "
                    <code>"TOKEN"</code> ", and run:"
                </p>
                <Copyable id="command" text=command command=true />
            </div>
        </Card>
    }
}
