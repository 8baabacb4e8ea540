use leptos::prelude::*;

use crate::{
    live::LiveDenials,
    site::{
        Viewer,
        failure::Reply,
        frame::{Heading, Section},
    },
};

pub async fn show(viewer: Viewer) -> Reply {
    let initial = viewer.denials(None, None).await?;
    viewer.page(Section::Denials, "Denials").live().show(move || {
        view! {
            <Heading title="Denials" />
            <LiveDenials slug=None cursor=None initial />
            <p class="faint small">
                "The newest of all tenants. A tenant's own list goes further back."
            </p>
        }
    })
}
