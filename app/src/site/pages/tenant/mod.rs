//! One tenant's pages, for the staff and, as the portal, for its own members.

mod activity;
mod advice;
mod controls;
mod denial;
mod glance;
mod key;
mod keys;
mod limits;
mod privacy;
mod settings;
mod trial;

use axum::{
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
};
use ebbgate_model::{Name, PageRequest, Right, Tenant};
use leptos::prelude::*;
use serde::Deserialize;

pub use self::key::key_budgets;
use crate::{
    live::Home,
    site::{
        Dashboard, Failure, Viewer,
        extract::At,
        failure::Reply,
        fields::{Choice, Select, choices},
        parts::{Go, Heading},
        routes::{
            Routes,
            Who::{self, Administrator, Staff},
        },
        sidebar::Section,
    },
    widgets::{Badge, Glyph, Notice, OutboundBadge, Tone},
};

/// Those that the portal has too.
pub fn routes(reads: Who, manages: Who) -> Routes {
    Routes::default()
        .get("", reads, activity::budgets)
        .get("/denials", reads, activity::denials)
        .get("/denials/{denial}", reads, denial::show)
        .get("/privacy", reads, privacy::show)
        .get("/keys", reads, keys::list)
        .form("/new-key", manages, keys::new, keys::create)
        .under("/keys/{key}", key::routes(reads, manages))
}

pub fn staff_routes() -> Routes {
    Routes::default()
        .get("/limits", Staff, limits::show)
        .under("/limits", super::limits::routes(Administrator))
        .under("/login-limits", super::limits::routes(Administrator))
        .post("/denials/{denial}", Administrator, denial::act)
        .post("/denials/{denial}/unlock", Administrator, denial::unlock)
        .get("/logins", Staff, activity::logins)
        .get("/members", Staff, activity::members)
        .form("/try", Staff, trial::show, trial::submit)
        .form("/controls", Administrator, controls::show, controls::submit)
        .post("/privacy", Staff, privacy::save)
        .form("/rotate-secret", Administrator, privacy::confirm_rotation, privacy::rotate)
        .form("/settings", Administrator, settings::show, settings::save)
        .form("/suspend", Administrator, settings::confirm_suspend, settings::suspend)
        .post("/resume", Administrator, settings::resume)
        .form("/delete", Administrator, settings::confirm_delete, settings::delete)
}

/// A tab's text, what it adds to the tenant's path, and its section in the portal.
#[derive(Clone, Copy, PartialEq)]
struct Tab(&'static str, &'static str, Section);

impl Tab {
    const BUDGETS: Self = Self("Budgets", "", Section::QUOTAS);
    const LIMITS: Self = Self("Limits", "/limits", Section::QUOTAS);
    const KEYS: Self = Self("Keys", "/keys", Section::OWN_KEYS);
    const DENIALS: Self = Self("Denials", "/denials", Section::OWN_DENIALS);
    const LOGINS: Self = Self("Logins", "/logins", Section::OWN_DENIALS);
    const TRIAL: Self = Self("Try a request", "/try", Section::QUOTAS);
    const MEMBERS: Self = Self("Members", "/members", Section::MEMBERS);
    const PRIVACY: Self = Self("Privacy", "/privacy", Section::OWN_DATA);
    const CONTROLS: Self = Self("Reset and block", "/controls", Section::QUOTAS);
    const SETTINGS: Self = Self("Settings", "/settings", Section::QUOTAS);
    const FOR_STAFF: [Self; 8] = [
        Self::BUDGETS,
        Self::LIMITS,
        Self::KEYS,
        Self::DENIALS,
        Self::LOGINS,
        Self::TRIAL,
        Self::MEMBERS,
        Self::PRIVACY,
    ];
    const FOR_ADMINISTRATORS: [Self; 2] = [Self::CONTROLS, Self::SETTINGS];
}

/// The slug in the path, or in the portal the viewer's own.
pub struct Whose(pub Viewer, pub Name);

impl FromRequestParts<Dashboard> for Whose {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, dashboard: &Dashboard) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Parameters {
            slug: Option<Name>,
        }
        let Ok(viewer) = Viewer::from_request_parts(parts, dashboard).await;
        let At(Parameters { slug }) = At::from_request_parts(parts, dashboard).await?;
        let slug = slug.or_else(|| viewer.member.tenant.clone()).ok_or_else(Failure::not_found)?;
        Ok(Self(viewer, slug))
    }
}

/// A viewer, and a tenant that they may read.
pub struct Visit {
    viewer: Viewer,
    tenant: Tenant,
}

impl FromRequestParts<Dashboard> for Visit {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, dashboard: &Dashboard) -> Result<Self, Failure> {
        let Whose(viewer, slug) = Whose::from_request_parts(parts, dashboard).await?;
        Ok(Self { tenant: viewer.service.tenant(&viewer.actor, &slug).await?, viewer })
    }
}

impl Visit {
    fn path(&self, rest: &str) -> String {
        self.viewer.home().of(&self.tenant.slug) + rest
    }

    /// Where its downloads are.
    fn export(&self, what: &str) -> String {
        format!("{}/exports/{what}", if self.in_portal() { "/portal" } else { "" })
    }

    fn in_portal(&self) -> bool {
        self.viewer.home() == Home::Portal
    }

    fn may_manage(&self) -> bool {
        self.viewer.actor.may(Right::Manage(self.tenant.id))
    }

    fn section(&self, tab: Tab) -> Section {
        match self.tenant.settings.outbound {
            _ if self.in_portal() => tab.2,
            true => Section::OUTBOUND,
            false => Section::TENANTS,
        }
    }

    fn show<V: IntoView + 'static>(
        &self,
        tab: Tab,
        status: StatusCode,
        content: impl FnOnce() -> V,
    ) -> Reply {
        let name = if self.in_portal() { tab.2.name } else { tab.0 };
        let frame =
            self.viewer.page(self.section(tab), format!("{name} · {}", self.tenant.settings.name));
        let frame = if tab == Tab::BUDGETS { frame.live() } else { frame };
        frame.status(status).show(|| {
            (if self.in_portal() { self.portal_heading(tab) } else { self.heading(tab) }, content())
        })
    }

    fn portal_heading(&self, tab: Tab) -> AnyView {
        let Tenant { settings, suspended, .. } = &self.tenant;
        let note = settings.plan.as_ref().map_or(settings.name.to_string(), |plan| {
            format!("{}, on the plan {plan}", settings.name)
        });
        let text = "This tenant is suspended, so every request is answered with 403. Contact the operator.";
        view! {
            <Heading title=tab.2.name note />
            {suspended.then(|| view! { <Notice tone=Tone::Exhausted text /> })}
        }
        .into_any()
    }

    fn heading(&self, current: Tab) -> AnyView {
        let Tenant { slug, settings, suspended, .. } = self.tenant.clone();
        let further = Tab::FOR_ADMINISTRATORS.into_iter().filter(|_| self.may_manage());
        let tabs = Tab::FOR_STAFF.into_iter().chain(further).map(|tab| {
            view! {
                <a href=self.path(tab.1) aria-current=(tab == current).then_some("page")>
                    {tab.0}
                </a>
            }
        });
        let plan = settings.plan.map(|plan| view! { <Badge tone=Tone::Plain glyph=Glyph::Layers text=format!("{plan} plan") /> });
        let store = settings.store.map(|store| view! { <Badge tone=Tone::Plain glyph=Glyph::Store text=format!("{store} store") /> });
        let rule = settings.residency.filter(|rule| !rule.0.is_empty()).map(
            |rule| view! { <Badge tone=Tone::Plain glyph=Glyph::Pin text=rule.to_string() /> },
        );
        let new_key = self.may_manage().then(|| view! { <Go href=self.path("/new-key") text="Create key" glyph=Glyph::Plus primary=true /> });
        view! {
            <Heading title=settings.name.to_string() trail=self.section(current).trail()>
                {new_key}
            </Heading>
            <p class="facts">
                {suspended.then(|| view! { <TenantStatus suspended /> })}
                {settings.outbound.then(OutboundBadge)} {plan} {store} {rule}
                <span class="faint small">
                    <code>{slug.to_string()}</code>
                    {format!(" · Time zone: {}", settings.timezone)}
                </span>
            </p>
            <nav class="tabs" aria-label="Tenant">
                {tabs.collect_view()}
            </nav>
        }
        .into_any()
    }
}

#[component]
pub fn TenantStatus(suspended: bool) -> impl IntoView {
    let (tone, glyph, text) = if suspended {
        (Tone::Exhausted, Glyph::Stop, "Suspended")
    } else {
        (Tone::Ok, Glyph::Tick, "Active")
    };
    view! { <Badge tone glyph text /> }
}

#[component]
pub fn OutboundChoice() -> impl IntoView {
    view! {
        <Choice
            name="outbound"
            label="Outbound budget"
            hint="No customer, but what your own workers may spend at someone else's API."
        />
    }
}

#[component]
pub fn PlanSelect(
    plans: Vec<Name>,
    #[prop(default = "No plan")] none: &'static str,
) -> impl IntoView {
    view! {
        <Select
            name="plan"
            label="Plan"
            choices=choices(Some(none), plans.iter().map(|plan| (plan, plan)))
        />
    }
}

/// All of them: a form that lacked the tenant's plan would take it away on saving.
pub async fn plan_names(viewer: &Viewer) -> Result<Vec<Name>, Failure> {
    let (mut names, mut request) = (Vec::new(), PageRequest::first(1000));
    loop {
        let page = viewer.service.plans(&viewer.actor, &request).await?;
        names.extend(page.items.into_iter().map(|plan| plan.name));
        request.cursor = page.next;
        if request.cursor.is_none() {
            return Ok(names);
        }
    }
}
