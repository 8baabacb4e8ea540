//! A key or token, the one time that it is shown.

use leptos::prelude::*;

use crate::widgets::{Card, CopyButton};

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
