//! What surrounds a page's content.

use axum::{http::StatusCode, response::Response};
use leptos::prelude::*;

use super::{
    Viewer,
    document::{Document, Scripts},
    failure::Reply,
    sidebar::{Section, sidebar},
};
use crate::widgets::{Glyph, Icon, Notice, Tone};

/// A page for someone who is signed in.
pub struct Frame<'a> {
    viewer: &'a Viewer,
    section: Section,
    document: Document,
}

impl Viewer {
    pub fn page(&self, section: Section, title: impl Into<String>) -> Frame<'_> {
        let scripts = if self.options.islands { Scripts::Islands } else { Scripts::Refresh };
        let document =
            Document { status: StatusCode::OK, title: title.into(), scripts, live: false };
        Frame { viewer: self, section, document }
    }
}

impl Frame<'_> {
    pub fn status(mut self, status: StatusCode) -> Self {
        self.document.status = status;
        self
    }

    /// It shows live figures, and so must have no form.
    pub fn live(mut self) -> Self {
        self.document.live = true;
        self
    }

    pub fn show<V: IntoView + 'static>(self, content: impl FnOnce() -> V) -> Reply {
        let Self { viewer, section, document } = self;
        Ok(document.render(|| {
            // Views that depend on the time or on the viewer's rights take them from the context.
            provide_context(viewer.service.now());
            provide_context(viewer.actor);
            framed(viewer, section, content().into_any())
        }))
    }
}

fn framed(viewer: &Viewer, current: Section, content: AnyView) -> AnyView {
    let notice = viewer.notice.clone().map(|text| view! { <Notice tone=Tone::Ok text /> });
    view! {
        <a class="skip" href="#content">
            "Skip to the content"
        </a>
        <div class="shell">
            {sidebar(viewer, current)}
            <main id="content">{viewer.options.demo.then(DemoBanner)} {notice} {content}</main>
        </div>
    }
    .into_any()
}

/// A page with one small card, for people who are not in yet or have lost their way.
pub fn doorway(
    status: StatusCode,
    title: &str,
    demo: bool,
    content: impl FnOnce() -> AnyView,
) -> Response {
    let title = title.to_owned();
    Document { status, title: title.clone(), scripts: Scripts::None, live: false }.render(|| {
        view! {
            <main class="doorway">
                <Brand name="Ebbgate" />
                {demo.then(DemoBanner)}
                <div class="card padded">
                    <h1>{title}</h1>
                    {content()}
                </div>
            </main>
        }
        .into_any()
    })
}

#[component]
pub fn Brand(#[prop(into)] name: String) -> impl IntoView {
    view! {
        <a class="brand" href="/">
            <Icon glyph=Glyph::Waves />
            <span>{name}</span>
        </a>
    }
}

#[component]
fn DemoBanner() -> impl IntoView {
    view! {
        <Notice
            tone=Tone::Accent
            text="Demo: the tenants are examples and the traffic is made up. The decisions are real."
        />
    }
}
