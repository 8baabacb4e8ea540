//! Who is looking at a page.

use std::{convert::Infallible, net::SocketAddr, sync::Arc};

use axum::{
    extract::{ConnectInfo, FromRequestParts},
    http::{Method, header, request::Parts},
};
use ebbgate_model::{Actor, Label, Member, Right, SessionId};
use ebbgate_service::{Client, Service, SignedIn};
use leptos::prelude::expect_context;
use tower_sessions::{Session, cookie::Cookie};

use super::{
    Dashboard, Failure, Options,
    failure::{Reply, go_to},
};
use crate::live::Home;

/// In the session: what the next page says has been done.
const NOTICE: &str = "notice";
/// Set by a proxy that offers only the portal.
const MEMBERS_ONLY: &str = "x-ebbgate-members-only";

/// Someone who is signed in, and whom the route's guard has let through.
#[derive(Clone)]
pub struct Viewer {
    pub service: Service,
    pub options: Arc<Options>,
    pub actor: Actor,
    pub member: Member,
    pub tenant_name: Option<Label>,
    pub session: Session,
    pub session_id: SessionId,
    pub notice: Option<String>,
}

impl Viewer {
    pub async fn of(parts: &Parts, dashboard: &Dashboard) -> Result<Option<Self>, Failure> {
        let session =
            parts.extensions.get::<Session>().expect("the router has a session layer").clone();
        let Some(cookie) = session.id() else { return Ok(None) };
        // Browsers mark a navigation that a person began, and `refresh.js` marks its own requests.
        let has = |name| parts.headers.contains_key(name);
        let is_background = parts.uri.path().starts_with("/live/") || has("x-refresh");
        let is_active = !is_background && (has("sec-fetch-user") || !has("sec-fetch-mode"));
        let Dashboard { service, options } = dashboard.clone();
        let Some(SignedIn { actor, member, tenant_name, session: session_id }) = service
            .signed_in(&cookie, is_active)
            .await?
            .filter(|who| who.actor.tenant.is_some() || !has(MEMBERS_ONLY))
        else {
            return Ok(None);
        };
        let notice = match parts.method == Method::GET
            && !is_background
            && session.get::<String>(NOTICE).await?.is_some()
        {
            true => session.remove(NOTICE).await?,
            false => None,
        };
        Ok(Some(Self { service, options, actor, member, tenant_name, session, session_id, notice }))
    }

    /// Goes to a page that says what has been done.
    pub async fn done(&self, notice: impl Into<String>, path: &str) -> Reply {
        self.session.insert(NOTICE, notice.into()).await?;
        go_to(path)
    }

    pub fn home(&self) -> Home {
        if self.actor.tenant.is_some() { Home::Portal } else { Home::Staff }
    }
}

/// Whether the viewer of the page that is being rendered has a right.
pub fn may(right: Right) -> bool {
    expect_context::<Actor>().may(right)
}

impl FromRequestParts<Dashboard> for Viewer {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &Dashboard) -> Result<Self, Infallible> {
        Ok(parts.extensions.get::<Self>().expect("the route has a guard").clone())
    }
}

/// Where a request comes from, for the login protection.
pub struct Origin(pub Client);

impl FromRequestParts<Dashboard> for Origin {
    type Rejection = Infallible;

    async fn from_request_parts(
        parts: &mut Parts,
        dashboard: &Dashboard,
    ) -> Result<Self, Infallible> {
        let ConnectInfo(peer) =
            parts.extensions.get::<ConnectInfo<SocketAddr>>().expect("the server gives each peer");
        let lines =
            parts.headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
        let name = dashboard.cookie_name("device");
        let device =
            lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == name);
        Ok(Self(Client {
            ip: dashboard.options.trusted_proxies.client_of(peer.ip().into(), &parts.headers),
            device: device.map(|cookie| cookie.value().to_owned()),
            members_only: parts.headers.contains_key(MEMBERS_ONLY),
        }))
    }
}
