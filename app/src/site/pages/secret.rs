//! A key or token, the one time that it is shown.

use leptos::prelude::*;
use tower_sessions::Session;

use crate::{
    form::Values,
    site::{Failure, Viewer},
    widgets::{Card, CopyButton},
};

/// The reply to such a form cannot be a redirect, so reloading it sends the form again. A field
/// tells that from a new form, and the session remembers the last one that was used.
pub const ONCE: &str = "once";

pub fn fresh_form(viewer: &Viewer) -> Values {
    Values::default().with(ONCE, viewer.service.now().millis())
}

pub async fn is_resent(session: &Session, values: &Values) -> Result<bool, Failure> {
    Ok(session.get::<String>(ONCE).await?.is_some_and(|used| used == values.text(ONCE)))
}

pub async fn mark_used(session: &Session, values: &Values) -> Result<(), Failure> {
    Ok(session.insert(ONCE, values.text(ONCE)).await?)
}

/// `example` is a command that uses it.
#[component]
pub fn ShownOnce(
    title: &'static str,
    secret: String,
    example: String,
    #[prop(into)] done: String,
) -> impl IntoView {
    view! {
        <Card title note="Copy it now. Ebbgate keeps only its hash, and cannot show it again.">
            <div class="padded stack">
                <div class="secret">
                    <code id="secret">{secret}</code>
                    <CopyButton source="secret".to_owned() />
                </div>
                <p class="soft">"Try it:"</p>
                <pre>{example}</pre>
                <div class="buttons">
                    <a class="button" href=done>
                        "Done"
                    </a>
                </div>
            </div>
        </Card>
    }
}

/// A check as a shell command. `token` and `key` are values or the names of variables.
pub fn check_command(public_url: &str, token: &str, key: &str) -> String {
    format!(
        "curl -i {public_url}/v1/check \\\n  -H \"Authorization: Bearer {token}\" \\\n  \
         -d '{{\"key\": \"{key}\", \"ip\": \"203.0.113.7\", \"user\": \"8241\", \"method\": \"GET\", \"path\": \"/\"}}'"
    )
}
