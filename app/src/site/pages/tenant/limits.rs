use axum::http::StatusCode;
use ebbgate_model::default_login_limits;
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::site::{
    failure::Reply,
    pages::limits::{Holder, LimitList},
};

pub async fn show(visit: Visit) -> Reply {
    let (viewer, slug, settings) =
        (&visit.viewer, visit.tenant.slug.clone(), visit.tenant.settings.clone());
    let (retention, may_edit) =
        (viewer.service.retention(&viewer.actor, Some(&slug)).await?, visit.may_manage());
    let inherited = Holder::Tenant(slug.clone()).inherited(viewer).await?;
    let (logins, login_note) = match settings.login_limits {
        own if own.is_empty() => {
            (default_login_limits(&retention), "The defaults, until you change one")
        }
        own => (own, "On failed logins, through /v1/login"),
    };
    visit.show(Tab::LIMITS, StatusCode::OK, move || {
        view! {
            <LimitList
                title="Limits"
                note="A limit with the name of one in the plan overrides it"
                holder=Holder::Tenant(slug.clone())
                own=settings.limits
                inherited
                may_edit
                empty="No limits yet, so every check is allowed."
            />
            <LimitList
                title="Login limits"
                note=login_note
                holder=Holder::Logins(slug)
                own=logins
                may_edit
                empty=""
            />
        }
    })
}
