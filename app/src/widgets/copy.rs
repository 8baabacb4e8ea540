use leptos::prelude::*;

use super::{Glyph, Icon};

/// Copies the text of the element with the id `source`. It shows only where it can work.
#[island]
pub fn CopyButton(source: String) -> impl IntoView {
    let (ready, copied) = (RwSignal::new(false), RwSignal::new(false));
    // The clipboard exists only in a secure context.
    Effect::new(move || ready.set(window().is_secure_context()));
    let copy = move |_| {
        let text = document().get_element_by_id(&source).and_then(|element| element.text_content());
        let writing = window().navigator().clipboard().write_text(&text.unwrap_or_default());
        leptos::task::spawn_local(async move { copied.set(writing.await.is_ok()) });
    };
    view! {
        <button type="button" class="button" hidden=move || !ready.get() on:click=copy>
            <Icon glyph=Glyph::Copy />
            {move || if copied.get() { "Copied" } else { "Copy" }}
        </button>
    }
}
