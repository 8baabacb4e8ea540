//! Renders a view as a whole HTML document.

use std::sync::Arc;

use axum::{
    http::{StatusCode, header},
    response::{Html, IntoResponse, Response},
};
use hydration_context::SsrSharedContext;
use leptos::{
    nonce::{provide_nonce, use_nonce},
    prelude::*,
};

/// What keeps a page moving.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Scripts {
    None,
    Islands,
    /// Stands in for the islands in a build without wasm.
    Refresh,
}

pub struct Document {
    pub status: StatusCode,
    pub title: String,
    pub scripts: Scripts,
    /// Without any script, the page reloads by itself. Such a page has no field to type in.
    pub live: bool,
}

impl Document {
    /// Handlers have loaded everything by now, so rendering waits for nothing, and the status and
    /// cookies are settled before the first byte.
    pub fn render(self, body: impl FnOnce() -> AnyView) -> Response {
        let owner = Owner::new_root(Some(Arc::new(SsrSharedContext::new_islands())));
        let (html, nonce) = owner.with(|| {
            provide_nonce();
            let page = view! {
                <!DOCTYPE html>
                <html lang="en">
                    <head>{self.head()}</head>
                    <body>{body()}</body>
                </html>
            };
            (page.to_html(), use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default())
        });
        owner.unset_with_forced_cleanup();

        let policy = format!(
            "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
             img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
        );
        (self.status, [(header::CONTENT_SECURITY_POLICY, policy)], Html(html)).into_response()
    }

    fn head(&self) -> AnyView {
        let scripts = match self.scripts {
            Scripts::None => ().into_any(),
            Scripts::Refresh => {
                view! { <script type="module" src="/assets/refresh.js"></script> }.into_any()
            }
            Scripts::Islands => {
                let options =
                    LeptosOptions::builder().output_name("islands").site_pkg_dir("assets").build();
                view! { <HydrationScripts options islands=true /> }.into_any()
            }
        };
        let reload = self.live.then(|| {
            view! {
                <noscript>
                    <meta http-equiv="refresh" content="5" />
                </noscript>
            }
        });
        view! {
            <meta charset="utf-8" />
            <meta name="viewport" content="width=device-width, initial-scale=1" />
            <title>{format!("{} · Ebbgate", self.title)}</title>
            <link rel="icon" href="/assets/icon.svg" />
            <link rel="stylesheet" href="/assets/ebbgate.css" />
            {(self.scripts != Scripts::None)
                .then(|| view! { <script type="module" src="/assets/page.js"></script> })}
            {scripts}
            {reload}
        }
        .into_any()
    }
}
