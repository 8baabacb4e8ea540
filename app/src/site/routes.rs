//! The table of pages and forms. Each is entered together with who may use it.

use axum::{
    Router,
    extract::{Request, State},
    handler::Handler,
    http::Method,
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{self, MethodRouter},
};
use ebbgate_model::{Actor, Right};
use ebbgate_service::Error;

use super::{Dashboard, Failure, Viewer};

/// The service checks rights again. This keeps people from forms that they could not send.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Who {
    Anyone,
    SignedIn,
    /// Administrators and compliance officers.
    Staff,
    Administrator,
    Member,
    Owner,
}

impl Who {
    fn includes(self, actor: &Actor) -> bool {
        match self {
            Self::Anyone | Self::SignedIn => true,
            Self::Staff => actor.may(Right::Oversee),
            Self::Administrator => actor.may(Right::Administer),
            Self::Member => actor.tenant.is_some(),
            Self::Owner => actor.tenant.is_some_and(|tenant| actor.may(Right::Manage(tenant))),
        }
    }
}

#[derive(Default)]
pub struct Routes(Vec<(Method, String, Who, MethodRouter<Dashboard>)>);

impl Routes {
    pub fn get<T: 'static>(
        mut self,
        path: impl Into<String>,
        who: Who,
        page: impl Handler<T, Dashboard>,
    ) -> Self {
        self.0.push((Method::GET, path.into(), who, routing::get(page)));
        self
    }

    pub fn post<T: 'static>(
        mut self,
        path: impl Into<String>,
        who: Who,
        action: impl Handler<T, Dashboard>,
    ) -> Self {
        self.0.push((Method::POST, path.into(), who, routing::post(action)));
        self
    }

    /// A page, and where its form is sent.
    pub fn form<A: 'static, B: 'static>(
        self,
        path: impl Into<String>,
        who: Who,
        page: impl Handler<A, Dashboard>,
        action: impl Handler<B, Dashboard>,
    ) -> Self {
        let path = path.into();
        self.get(&path, who, page).post(path, who, action)
    }

    pub fn under(mut self, prefix: &str, routes: Self) -> Self {
        self.0.extend(
            routes.0.into_iter().map(|(method, path, who, handler)| {
                (method, format!("{prefix}{path}"), who, handler)
            }),
        );
        self
    }

    pub fn list(&self) -> impl Iterator<Item = (Method, String)> {
        self.0.iter().map(|(method, path, ..)| (method.clone(), path.clone()))
    }

    pub fn router(self, dashboard: &Dashboard) -> Router<Dashboard> {
        self.0.into_iter().fold(Router::new(), |router, (_, path, who, handler)| match who {
            Who::Anyone => router.route(&path, handler),
            _ => router.route(
                &path,
                handler.route_layer(from_fn_with_state((dashboard.clone(), who), guard)),
            ),
        })
    }
}

async fn guard(
    State((dashboard, who)): State<(Dashboard, Who)>,
    request: Request,
    next: Next,
) -> Response {
    let (mut parts, body) = request.into_parts();
    match Viewer::of(&parts, &dashboard).await {
        Ok(Some(viewer)) if who.includes(&viewer.actor) => {
            parts.extensions.insert(viewer);
            next.run(Request::from_parts(parts, body)).await
        }
        Ok(Some(_)) => Failure::from(Error::Forbidden).into_response(),
        Ok(None) => super::pages::ask_to_sign_in(&parts),
        Err(failure) => failure.into_response(),
    }
}
