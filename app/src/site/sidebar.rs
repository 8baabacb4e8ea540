//! The way to each section, which on a phone is a menu.

use ebbgate_model::{Health, PrivacyStatus, Right, words};
use leptos::prelude::*;

use super::{Viewer, frame::Brand};
use crate::{
    live::Home,
    widgets::{Avatar, Glyph, Icon},
};

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Section {
    pub name: &'static str,
    pub path: &'static str,
    glyph: Glyph,
}

const fn section(name: &'static str, path: &'static str, glyph: Glyph) -> Section {
    Section { name, path, glyph }
}

impl Section {
    pub const OVERVIEW: Self = section("Overview", "/", Glyph::Grid);
    pub const TENANTS: Self = section("Tenants", "/tenants", Glyph::Building);
    pub const PLANS: Self = section("Plans", "/plans", Glyph::Layers);
    pub const DENIALS: Self = section("Denials", "/denials", Glyph::Ban);
    pub const LOGINS: Self = section("Logins", "/logins", Glyph::Lock);
    pub const OUTBOUND: Self = section("Outbound", "/outbound", Glyph::Outward);
    pub const ALERTS: Self = section("Alerts", "/alerts", Glyph::Bell);
    pub const PRIVACY: Self = section("Privacy", "/privacy", Glyph::Shield);
    pub const STORES: Self = section("Stores", "/stores", Glyph::Store);
    pub const AUDIT: Self = section("Audit log", "/audit", Glyph::Log);
    pub const TOKENS: Self = section("Tokens", "/tokens", Glyph::Key);
    pub const PEOPLE: Self = section("People", "/people", Glyph::Person);
    pub const ACCOUNT: Self = section("Your account", "/account", Glyph::Person);
    pub const QUOTAS: Self = section("Quotas", "/portal", Glyph::Grid);
    pub const OWN_DENIALS: Self = section("429s", "/portal/denials", Glyph::Ban);
    pub const OWN_KEYS: Self = section("API keys", "/portal/keys", Glyph::Key);
    pub const MEMBERS: Self = section("Members", "/portal/members", Glyph::Person);
    pub const OWN_DATA: Self = section("Your data", "/portal/privacy", Glyph::Shield);

    /// For the way back from one of its pages.
    pub fn trail(self) -> Vec<(String, String)> {
        vec![(self.name.to_owned(), self.path.to_owned())]
    }
}

const STAFF: &[&[Section]] = &[
    &[
        Section::OVERVIEW,
        Section::TENANTS,
        Section::PLANS,
        Section::DENIALS,
        Section::LOGINS,
        Section::OUTBOUND,
    ],
    &[Section::PRIVACY, Section::STORES, Section::AUDIT],
    &[Section::TOKENS, Section::PEOPLE, Section::ALERTS],
];
const PORTAL: &[&[Section]] = &[
    &[Section::QUOTAS, Section::OWN_DENIALS, Section::OWN_KEYS],
    &[Section::MEMBERS, Section::OWN_DATA],
];

pub fn sidebar(viewer: &Viewer, current: Section) -> AnyView {
    let (is_staff, privacy) =
        (viewer.home() == Home::Staff, viewer.service.privacy_status(&viewer.actor));
    let link = |section: &Section| {
        let findings = privacy.as_ref().filter(|_| *section == Section::PRIVACY).and_then(findings);
        view! {
            <a href=section.path aria-current=(*section == current).then_some("page")>
                <Icon glyph=section.glyph />
                {section.name}
                {findings}
            </a>
        }
    };
    let is_open =
        |section: &&Section| **section != Section::ALERTS || viewer.actor.may(Right::Administer);
    let groups = if is_staff { STAFF } else { PORTAL }
        .iter()
        .map(|group| view! { <div>{group.iter().filter(is_open).map(link).collect_view()}</div> });
    let search = is_staff.then(|| {
        view! {
            <form class="find" role="search" action="/tenants">
                <Icon glyph=Glyph::Search />
                <input
                    type="search"
                    name="search"
                    placeholder="Find a tenant"
                    aria-label="Find a tenant"
                    aria-keyshortcuts="/"
                />
            </form>
        }
    });
    let (email, role) = (viewer.member.email.to_string(), viewer.member.role.title());
    view! {
        <header class="sidebar">
            <Brand name=viewer.tenant_name.as_deref().unwrap_or("Ebbgate") />
            <button class="button menu-button" popovertarget="menu">
                <Icon glyph=Glyph::Menu />
                "Menu"
            </button>
            <div id="menu" class="menu" popover="auto">
                <button class="button menu-button" popovertarget="menu" popovertargetaction="hide">
                    "Close"
                </button>
                {search}
                <nav aria-label="Sections">{groups.collect_view()}</nav>
                {is_staff.then(|| view! { <Enforcement health=viewer.service.health() /> })}
                <form class="account" method="post" action="/sign-out">
                    <Avatar name=email.clone() />
                    <a class="email" href="/account" aria-label=format!("Your account, {email}")>
                        {email.clone()}
                    </a>
                    <span class="faint">
                        {role} " · " <button class="as-link">"Sign out"</button>
                    </span>
                </form>
            </div>
        </header>
    }
    .into_any()
}

fn findings(status: &PrivacyStatus) -> Option<AnyView> {
    let (class, glyph) = if status.critical > 0 {
        ("state exhausted", Glyph::Stop)
    } else {
        ("state near", Glyph::Warning)
    };
    (status.findings > 0).then(|| {
        view! {
            <span class=class>
                <Icon glyph />
                {words::number(status.findings)}
                <span class="unseen">" open findings"</span>
            </span>
        }
        .into_any()
    })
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
