//! What surrounds a page's content.

use axum::{http::StatusCode, response::Response};
use ebbgate_model::{Health, words};
use leptos::prelude::*;

use super::{
    Viewer,
    document::{Document, Scripts},
    extract::link,
    failure::Reply,
};
use crate::widgets::{Avatar, Glyph, Icon};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Section {
    Overview,
    Tenants,
    Plans,
    Denials,
    Tokens,
    Audit,
}

const SECTIONS: [(Section, &str, &str, Glyph); 6] = [
    (Section::Overview, "/", "Overview", Glyph::Grid),
    (Section::Tenants, "/tenants", "Tenants", Glyph::Building),
    (Section::Plans, "/plans", "Plans", Glyph::Layers),
    (Section::Denials, "/denials", "Denials", Glyph::Ban),
    (Section::Tokens, "/tokens", "Tokens", Glyph::Key),
    (Section::Audit, "/audit", "Audit log", Glyph::Log),
];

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
            // Views that depend on the time take it from the context.
            provide_context(viewer.service.now());
            framed(viewer, section, content().into_any())
        }))
    }
}

fn framed(viewer: &Viewer, current: Section, content: AnyView) -> AnyView {
    let links = SECTIONS.map(|(section, href, name, glyph)| {
        view! {
            <a href=href aria-current=(section == current).then_some("page")>
                <Icon glyph />
                {name}
            </a>
        }
    });
    view! {
        <a class="skip" href="#content">
            "Skip to the content"
        </a>
        <div class="shell">
            <aside class="sidebar">
                <Brand />
                <form class="find" role="search" action="/tenants">
                    <Icon glyph=Glyph::Search />
                    <input
                        type="search"
                        name="search"
                        placeholder="Find a tenant"
                        aria-label="Find a tenant"
                    />
                </form>
                <nav aria-label="Sections">{links}</nav>
                <Enforcement health=viewer.service.health() />
                <form class="account" method="post" action="/sign-out">
                    <Avatar name=viewer.email.clone() />
                    <span class="email">{viewer.email.clone()}</span>
                    <button class="as-link">"Sign out"</button>
                </form>
            </aside>
            <main id="content">{viewer.options.demo.then(DemoBanner)} {content}</main>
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
                <Brand />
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
fn Brand() -> impl IntoView {
    view! {
        <a class="brand" href="/">
            <Icon glyph=Glyph::Waves />
            "Ebbgate"
        </a>
    }
}

#[component]
fn DemoBanner() -> impl IntoView {
    view! {
        <p class="notice accent demo">
            <Icon glyph=Glyph::Info />
            "Demo: the tenants are examples and the traffic is made up. The decisions are real."
        </p>
    }
}

#[component]
fn Enforcement(health: Health) -> impl IntoView {
    let (class, glyph, text) = match health.silent_stores.is_empty() {
        true => ("state ok", Glyph::Tick, "All limits enforced"),
        false => ("state exhausted", Glyph::Stop, "A store is not answering"),
    };
    view! {
        <p class="enforcement small">
            <span class=class>
                <Icon glyph />
                {text}
            </span>
            <span class="faint">{words::count(health.nodes, "node")}</span>
        </p>
    }
}

/// `trail` leads back up: the text and target of each link.
#[component]
pub fn Heading(
    #[prop(into)] title: String,
    #[prop(optional)] trail: Vec<(String, String)>,
    /// Buttons.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let trail = (!trail.is_empty()).then(|| {
        let links = trail.into_iter().map(|(text, href)| {
            view! {
                <a href=href>{text}</a>
                <Icon glyph=Glyph::Chevron />
            }
        });
        view! {
            <nav class="trail" aria-label="Way back">
                {links.collect_view()}
            </nav>
        }
    });
    view! {
        <div class="heading">
            {trail} <h1>{title}</h1>
            <div class="actions">{children.map(|children| children())}</div>
        </div>
    }
    .into_any()
}

/// A link that looks like a button, and leads to a form for something new.
#[component]
pub fn AddLink(
    #[prop(into)] href: String,
    text: &'static str,
    #[prop(optional)] primary: bool,
) -> impl IntoView {
    view! {
        <a class="button" class:primary=primary href=href>
            <Icon glyph=Glyph::Plus />
            {text}
        </a>
    }
}

/// The link to a list's next page, if there is one. `search` is kept.
#[component]
pub fn NextPage(next: Option<String>, #[prop(optional)] search: String) -> impl IntoView {
    next.map(|cursor| {
        let query = [("cursor", &*cursor), ("search", &*search)];
        view! {
            <footer>
                <a class="more" href=link("", &query[..if search.is_empty() { 1 } else { 2 }])>
                    "Next page"
                    <Icon glyph=Glyph::Chevron />
                </a>
            </footer>
        }
    })
}
