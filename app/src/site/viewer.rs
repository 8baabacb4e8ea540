//! Who is looking at a page.

use std::sync::Arc;

use axum::{
    extract::FromRequestParts,
    http::{Method, request::Parts},
    response::{IntoResponse, Redirect, Response},
};
use ebbgate_model::{AccountId, Actor, DenialList, Name, PageRequest};
use ebbgate_service::{Service, SignedIn};
use tower_sessions::Session;

use super::{Dashboard, Failure, Options, extract::link};

/// The session's one entry.
pub const ACCOUNT: &str = "account";
/// Rows on a page that is one list.
pub const PAGE_SIZE: usize = 50;

/// Someone who is signed in. A handler that takes it sends everyone else to sign in.
#[derive(Clone)]
pub struct Viewer {
    pub service: Service,
    pub actor: Actor,
    pub email: String,
    pub options: Arc<Options>,
}

/// Someone who may be signed in.
pub struct Visitor(pub Option<Viewer>);

impl FromRequestParts<Dashboard> for Visitor {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, dashboard: &Dashboard) -> Result<Self, Failure> {
        let session = parts.extensions.get::<Session>().expect("the router has a session layer");
        let Some(account) = session.get::<AccountId>(ACCOUNT).await? else { return Ok(Self(None)) };
        let Dashboard { service, options } = dashboard.clone();
        let signed_in = service.signed_in(account).await?;
        Ok(Self(signed_in.map(|SignedIn { actor, email }| Viewer {
            service,
            actor,
            email,
            options,
        })))
    }
}

impl FromRequestParts<Dashboard> for Viewer {
    type Rejection = Response;

    async fn from_request_parts(
        parts: &mut Parts,
        dashboard: &Dashboard,
    ) -> Result<Self, Response> {
        let Visitor(viewer) = Visitor::from_request_parts(parts, dashboard)
            .await
            .map_err(IntoResponse::into_response)?;
        viewer.ok_or_else(|| {
            let wanted = parts
                .uri
                .path_and_query()
                .filter(|wanted| parts.method == Method::GET && *wanted != "/");
            let target = wanted.map_or("/sign-in".to_owned(), |wanted| {
                link("/sign-in", &[("next", wanted.as_str())])
            });
            Redirect::to(&target).into_response()
        })
    }
}

impl Viewer {
    /// What a page of denials shows, and its island keeps showing.
    pub async fn denials(
        &self,
        slug: Option<&Name>,
        cursor: Option<String>,
    ) -> ebbgate_service::Result<DenialList> {
        self.service.denial_list(&self.actor, slug, &page_at(cursor)).await
    }
}

pub fn page_at(cursor: Option<String>) -> PageRequest {
    PageRequest { cursor, limit: Some(PAGE_SIZE) }
}
