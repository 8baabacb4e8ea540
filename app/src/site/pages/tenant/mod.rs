//! One tenant's pages, and the heading and tabs that they share.

mod activity;
mod controls;
mod key;
mod keys;
mod limits;
mod settings;

use axum::{
    Router,
    extract::FromRequestParts,
    http::{StatusCode, request::Parts},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use ebbgate_model::{Name, PageRequest, Tenant};
use leptos::prelude::*;
use serde::Deserialize;

use crate::{
    site::{
        Dashboard, Failure, Viewer,
        extract::At,
        failure::Reply,
        fields::Select,
        frame::{AddLink, Heading, Section},
    },
    widgets::{Badge, Glyph, Tone},
};

pub fn routes() -> Router<Dashboard> {
    Router::new()
        .route("/", get(activity::budgets))
        .route("/denials", get(activity::denials))
        .route("/limits", get(limits::show))
        .route("/keys", get(keys::list))
        .route("/new-key", get(keys::new).post(keys::create))
        .route("/keys/{key}", get(key::show).post(key::save))
        .route("/keys/{key}/revoke", get(key::confirm_revoke).post(key::revoke))
        .route("/controls", get(controls::show).post(controls::submit))
        .route("/settings", get(settings::show).post(settings::save))
        .route("/suspend", get(settings::confirm_suspend).post(settings::suspend))
        .route("/resume", post(settings::resume))
        .route("/delete", get(settings::confirm_delete).post(settings::delete))
}

/// A tab's text and what it adds to the tenant's path.
#[derive(Clone, Copy, PartialEq)]
struct Tab(&'static str, &'static str);

impl Tab {
    const BUDGETS: Self = Self("Budgets", "");
    const LIMITS: Self = Self("Limits", "/limits");
    const KEYS: Self = Self("Keys", "/keys");
    const DENIALS: Self = Self("Denials", "/denials");
    const CONTROLS: Self = Self("Reset and block", "/controls");
    const SETTINGS: Self = Self("Settings", "/settings");
    const ALL: [Self; 6] =
        [Self::BUDGETS, Self::LIMITS, Self::KEYS, Self::DENIALS, Self::CONTROLS, Self::SETTINGS];
}

/// A viewer, and the tenant in the path, which they may read.
pub struct Visit {
    viewer: Viewer,
    tenant: Tenant,
}

impl FromRequestParts<Dashboard> for Visit {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        dashboard: &Dashboard,
    ) -> Result<Self, Response> {
        #[derive(Deserialize)]
        struct Parameters {
            slug: Name,
        }

        let viewer = Viewer::from_request_parts(parts, dashboard).await?;
        let tenant = async {
            let At(Parameters { slug }) = At::from_request_parts(parts, dashboard).await?;
            Ok::<_, Failure>(viewer.service.tenant(&viewer.actor, &slug).await?)
        };
        let tenant = tenant.await.map_err(IntoResponse::into_response)?;
        Ok(Self { viewer, tenant })
    }
}

impl Visit {
    fn path(&self, rest: &str) -> String {
        format!("/tenants/{}{rest}", self.tenant.slug)
    }

    fn show<V: IntoView + 'static>(
        &self,
        tab: Tab,
        status: StatusCode,
        content: impl FnOnce() -> V,
    ) -> Reply {
        let frame = self
            .viewer
            .page(Section::Tenants, format!("{} · {}", tab.0, self.tenant.settings.name));
        let frame = if [Tab::BUDGETS, Tab::DENIALS].contains(&tab) { frame.live() } else { frame };
        frame.status(status).show(|| (self.heading(tab), content()))
    }

    fn heading(&self, current: Tab) -> AnyView {
        let Tenant { slug, settings, suspended, .. } = self.tenant.clone();
        let tabs = Tab::ALL.map(|tab| {
            view! {
                <a href=self.path(tab.1) aria-current=(tab == current).then_some("page")>
                    {tab.0}
                </a>
            }
        });
        let plan = settings.plan.map(|plan| view! { <Badge tone=Tone::Plain glyph=Glyph::Layers text=format!("{plan} plan") /> });
        let store = settings.store.map(|store| view! { <Badge tone=Tone::Plain glyph=Glyph::Store text=format!("{store} store") /> });
        let new_key = self.path("/new-key");
        view! {
            <Heading
                title=settings.name.to_string()
                trail=vec![("Tenants".to_owned(), "/tenants".to_owned())]
            >
                <AddLink href=new_key text="Create key" primary=true />
            </Heading>
            <p class="facts">
                {suspended.then(|| view! { <TenantStatus suspended /> })} {plan} {store}
                <span class="faint small">
                    <code>{slug.to_string()}</code>
                    {format!(" · Time zone: {}", settings.timezone)}
                </span>
            </p>
            <nav class="tabs" aria-label="Tenant">
                {tabs}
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
pub fn PlanSelect(plans: Vec<Name>) -> impl IntoView {
    let plans = plans.into_iter().map(|plan| (plan.to_string(), plan.to_string()));
    let choices = [(String::new(), "No plan".to_owned())].into_iter().chain(plans).collect();
    view! { <Select name="plan" label="Plan" choices /> }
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
