//! The dashboard. Pages render on the server and their forms are plain POSTs; islands make them
//! live. Only `site` is not also compiled for the browser.

#![recursion_limit = "256"]

pub mod form;
pub mod limit_form;
pub mod live;
#[cfg(feature = "ssr")]
mod site;
pub mod widgets;

#[cfg(feature = "ssr")]
pub use site::{Dashboard, Options, download, report};

#[cfg(feature = "hydrate")]
#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    leptos::mount::hydrate_islands();
}
