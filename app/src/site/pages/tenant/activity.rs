//! The two live tabs.

use axum::http::StatusCode;
use ebbgate_model::words;
use ebbgate_service::DENIALS_PER_HOUR;
use leptos::prelude::*;

use super::{Tab, Visit};
use crate::{
    live::{LiveDenials, LiveTenant},
    site::{extract::Asked, failure::Reply},
};

pub async fn budgets(visit: Visit) -> Reply {
    let (viewer, slug) = (&visit.viewer, visit.tenant.slug.clone());
    let initial = viewer.service.tenant_activity(&viewer.actor, &slug).await?;
    visit.show(Tab::BUDGETS, StatusCode::OK, move || view! { <LiveTenant slug initial /> })
}

pub async fn denials(visit: Visit, asked: Asked) -> Reply {
    let (slug, cursor) = (Some(visit.tenant.slug.clone()), asked.get("cursor"));
    let initial = visit.viewer.denials(slug.as_ref(), cursor.clone()).await?;
    let kept = words::number(DENIALS_PER_HOUR as u64);
    visit.show(Tab::DENIALS, StatusCode::OK, move || {
        view! {
            <LiveDenials slug cursor initial />
            <p class="faint small">
                {format!(
                    "In a flood, at most {kept} an hour are listed. The totals count them all.",
                )}
            </p>
        }
    })
}
