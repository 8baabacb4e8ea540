//! The tabs that show what is going on.

use axum::http::StatusCode;
use ebbgate_model::Totals;
use leptos::prelude::*;

use super::{Tab, Visit, advice::Advice, glance};
use crate::{
    form::Values,
    live::LiveTenant,
    site::{
        extract::Asked,
        failure::Reply,
        pages::{
            denials::Listing,
            logins, people,
            secret::{FirstCall, check_command},
        },
        parts::{Downloads, Go, Ranges},
    },
    widgets::Glyph,
};

pub async fn budgets(visit: Visit, asked: Asked) -> Reply {
    let (viewer, slug, range) =
        (&visit.viewer, visit.tenant.slug.clone(), asked.or_default("range"));
    let initial = viewer.service.tenant_activity(&viewer.actor, &slug, range).await?;
    let is_idle =
        initial.usage.iter().all(|point| point.totals == Totals::default()) && !visit.in_portal();
    let command = is_idle.then(|| {
        check_command(&viewer.options.public_url, "$TOKEN", &format!("\"tenant\": \"{slug}\""))
    });
    let (home, path, query) =
        (viewer.home(), visit.export("usage"), Values::default().with("tenant", &slug));
    let glance = if visit.in_portal() { Some(glance::load(&visit).await?) } else { None };
    visit.show(Tab::BUDGETS, StatusCode::OK, move || {
        view! {
            <div class="toolbar">
                <Ranges current=range />
                <Downloads path query what="Export usage" />
            </div>
            <LiveTenant slug range home initial />
            {glance.map(|glance| glance())}
            {command.map(|command| view! { <FirstCall title="Send a first check" command /> })}
        }
    })
}

pub async fn denials(visit: Visit, asked: Asked) -> Reply {
    let slug = &visit.tenant.slug;
    let listing = Listing::load(&visit.viewer, Some(slug), &asked).await?;
    let (path, query) = (visit.export("denials"), asked.0.without("tenant").with("tenant", slug));
    let look_up = (!visit.in_portal()).then(|| format!("/look-up?tenant={slug}"));
    visit.show(Tab::DENIALS, listing.filled.status, move || {
        let advice = look_up.is_none().then(Advice);
        view! {
            <div class="toolbar">
                {look_up
                    .map(|href| {
                        view! { <Go href text="Why is someone refused?" glyph=Glyph::Search /> }
                    })} <Downloads path query />
            </div>
            {listing.view()}
            {advice}
        }
    })
}

pub async fn logins(visit: Visit, asked: Asked) -> Reply {
    let range = asked.or_default("range");
    let content = logins::load(&visit.viewer, Some(&visit.tenant.slug), range).await?;
    visit.show(Tab::LOGINS, StatusCode::OK, move || {
        view! {
            <div class="toolbar">
                <Ranges current=range />
            </div>
            {content()}
        }
    })
}

pub async fn members(visit: Visit, asked: Asked) -> Reply {
    let (viewer, slug) = (&visit.viewer, Some(&visit.tenant.slug));
    visit.show(
        Tab::MEMBERS,
        StatusCode::OK,
        people::cards(viewer, slug, "", &asked.page(), people::blank(viewer, slug)).await?,
    )
}
