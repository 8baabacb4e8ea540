//! Whatever has a list of limits.

use axum::{extract::FromRequestParts, http::request::Parts};
use ebbgate_model::{KeyChange, KeyId, Limit, Name, Purpose, default_login_limits, words};
use ebbgate_service::{Expect, Result};
use serde::Deserialize;

use crate::{
    limit_form::Scope,
    live::Home,
    site::{Dashboard, Failure, Viewer, extract::At, sidebar::Section},
};

#[derive(Debug, Clone)]
pub enum Holder {
    Plan(Name),
    Tenant(Name),
    Logins(Name),
    Key(Home, Name, KeyId),
}

/// A holder's own limits.
pub struct Held {
    pub limits: Vec<Limit>,
    pub revision: u64,
    /// The holder's name.
    pub name: String,
    /// Whom an edit touches.
    pub reach: String,
}

impl FromRequestParts<Dashboard> for Holder {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &Dashboard) -> Result<Self, Failure> {
        #[derive(Deserialize)]
        struct Parameters {
            plan: Option<Name>,
            slug: Option<Name>,
            key: Option<KeyId>,
        }

        let At(Parameters { plan, slug, key }) = At::from_request_parts(parts, state).await?;
        let Ok(viewer) = Viewer::from_request_parts(parts, state).await;
        match (plan, slug.or_else(|| viewer.member.tenant.clone()), key) {
            (Some(plan), ..) => Ok(Self::Plan(plan)),
            (_, Some(slug), Some(key)) => Ok(Self::Key(viewer.home(), slug, key)),
            (_, Some(slug), None) if parts.uri.path().split('/').nth(3) == Some("login-limits") => {
                Ok(Self::Logins(slug))
            }
            (_, Some(slug), None) => Ok(Self::Tenant(slug)),
            _ => Err(Failure::not_found()),
        }
    }
}

impl Holder {
    /// What its editor's address begins with.
    pub fn route(&self) -> String {
        match self {
            Self::Logins(slug) => format!("/tenants/{slug}/login-limits"),
            Self::Tenant(_) => self.page(),
            Self::Plan(_) | Self::Key(..) => format!("{}/limits", self.page()),
        }
    }

    /// The page that lists its limits.
    pub fn page(&self) -> String {
        match self {
            Self::Plan(name) => format!("/plans/{name}"),
            Self::Tenant(slug) | Self::Logins(slug) => format!("/tenants/{slug}/limits"),
            Self::Key(home, slug, id) => format!("{}/keys/{id}", home.of(slug)),
        }
    }

    pub fn section(&self) -> Section {
        match self {
            Self::Plan(_) => Section::PLANS,
            Self::Key(Home::Portal, ..) => Section::OWN_KEYS,
            _ => Section::TENANTS,
        }
    }

    pub fn purpose(&self) -> Purpose {
        if matches!(self, Self::Logins(_)) { Purpose::Logins } else { Purpose::Requests }
    }

    pub async fn scope(&self, Viewer { service, actor, .. }: &Viewer) -> Result<Scope> {
        let slug = match self {
            Self::Plan(_) => None,
            Self::Tenant(slug) | Self::Logins(slug) | Self::Key(_, slug, _) => Some(slug),
        };
        Ok(Scope {
            purpose: self.purpose(),
            one_key: matches!(self, Self::Key(..)),
            retention: service.retention(actor, slug).await?,
        })
    }

    /// An owner can add limits to a key, and override none.
    pub fn can_override(&self) -> bool {
        !matches!(self, Self::Key(Home::Portal, ..))
    }

    pub async fn load(&self, Viewer { service, actor, .. }: &Viewer) -> Result<Held> {
        Ok(match self {
            Self::Plan(name) => {
                let plan = service.plan(actor, name).await?;
                let reach = format!(
                    "{} on this plan, except where it is overridden",
                    words::count(plan.tenants, "tenant")
                );
                Held {
                    limits: plan.settings.limits,
                    revision: plan.revision,
                    name: name.to_string(),
                    reach,
                }
            }
            Self::Tenant(slug) | Self::Logins(slug) => {
                let tenant = service.tenant(actor, slug).await?;
                let limits = match self {
                    Self::Tenant(_) => tenant.settings.limits,
                    // Editing one of the defaults must not drop the others.
                    _ if tenant.settings.login_limits.is_empty() => {
                        default_login_limits(&service.retention(actor, Some(slug)).await?)
                    }
                    _ => tenant.settings.login_limits,
                };
                Held {
                    limits,
                    revision: tenant.revision,
                    name: tenant.settings.name.to_string(),
                    reach: "this tenant".to_owned(),
                }
            }
            Self::Key(_, slug, id) => {
                let key = service.key(actor, slug, *id).await?;
                Held {
                    limits: key.limits,
                    revision: key.revision,
                    name: key.name.to_string(),
                    reach: "this key".to_owned(),
                }
            }
        })
    }

    /// The limits that apply from above, unless it overrides them.
    pub async fn inherited(&self, Viewer { service, actor, .. }: &Viewer) -> Result<Vec<Limit>> {
        match self {
            Self::Tenant(slug) => service.inherited_limits(actor, slug, false).await,
            Self::Key(_, slug, _) => service.inherited_limits(actor, slug, true).await,
            Self::Plan(_) | Self::Logins(_) => Ok(Vec::new()),
        }
    }

    pub async fn save(
        &self,
        Viewer { service, actor, .. }: &Viewer,
        limits: Vec<Limit>,
        expect: Expect,
    ) -> Result<()> {
        match self {
            Self::Plan(name) => {
                let mut settings = service.plan(actor, name).await?.settings;
                settings.limits = limits;
                service.put_plan(actor, name, settings, expect).await.map(drop)
            }
            Self::Tenant(slug) | Self::Logins(slug) => {
                let mut settings = service.tenant(actor, slug).await?.settings;
                match self {
                    Self::Logins(_) => settings.login_limits = limits,
                    _ => settings.limits = limits,
                }
                service.put_tenant(actor, slug, settings, expect).await.map(drop)
            }
            Self::Key(_, slug, id) => {
                let change = KeyChange { limits: Some(limits), ..KeyChange::default() };
                service.change_key(actor, slug, *id, change, expect).await.map(drop)
            }
        }
    }
}
