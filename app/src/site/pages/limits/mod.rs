//! One editor for the limits of plans, tenants, keys and logins.

mod editor;
mod holder;
mod list;
mod presets;

use axum::{Router, http::StatusCode, routing::get};
use ebbgate_model::{Invalid, Limit};

use self::{editor::Editor, holder::Held};
pub use self::{holder::Holder, list::LimitList};
use super::confirm::Confirmation;
use crate::{
    form::Values,
    limit_form,
    site::{
        Dashboard, Failure, Viewer,
        extract::{Asked, Posted},
        failure::{Reply, go_to},
        fields::{Filled, opened_at},
    },
};

/// `?edit=` names the limit, which may also be an inherited one to override.
pub fn routes() -> Router<Dashboard> {
    Holder::ROUTES.iter().fold(Router::new(), |router, list| {
        router
            .route(&format!("{list}/editor"), get(open).post(save))
            .route(&format!("{list}/remove"), get(confirm_remove).post(remove))
    })
}

async fn open(viewer: Viewer, holder: Holder, asked: Asked) -> Reply {
    let held = holder.load(&viewer).await?;
    let editor = Editor::new(&viewer, holder, &held, &asked).await?;
    let preset = presets::named(editor.scope(), &asked.get("preset").unwrap_or_default());
    let values = limit_form::to_values(editor.starting_point().unwrap_or(&preset));
    editor.show(&viewer, Filled::new(values.with("revision", held.revision)))
}

async fn save(viewer: Viewer, holder: Holder, asked: Asked, Posted(values): Posted) -> Reply {
    let held = holder.load(&viewer).await?;
    let editor = Editor::new(&viewer, holder.clone(), &held, &asked).await?;
    let limit = match limit_form::from_values(&values, editor.scope()) {
        Ok(limit) => limit,
        Err(invalid) => return editor.show(&viewer, Filled::refused(values, invalid)),
    };
    if values.has("preview") {
        return editor.show(&viewer, Filled::new(values));
    }
    // Without the island, nothing has shown the warning yet.
    let identity = limit.counter_identity();
    if editor.counters().is_some_and(|counters| counters != identity)
        && values.text("warned") != identity
    {
        let reason =
            "not saved yet: this change restarts the limit's counters. Save again to go ahead";
        return editor.show(&viewer, Filled::turned_away(values, StatusCode::CONFLICT, reason));
    }
    let save = async {
        let limits = with_limit(held.limits, asked.get("edit").as_deref(), limit)?;
        holder.save(&viewer, limits, opened_at(&values)?).await
    };
    match save.await {
        Ok(()) => go_to(&holder.page()),
        Err(error) => editor.show(&viewer, Filled::refused(values, error)),
    }
}

/// Puts `limit` in the place of the one named `edited`, or else at the end.
fn with_limit(
    mut limits: Vec<Limit>,
    edited: Option<&str>,
    limit: Limit,
) -> Result<Vec<Limit>, Invalid> {
    let place = limits.iter().position(|own| Some(&*own.name) == edited);
    if limits
        .iter()
        .position(|own| own.name == limit.name)
        .is_some_and(|taken| Some(taken) != place)
    {
        return Err(Invalid::new("name", "is already used by another limit"));
    }
    match place {
        Some(place) => limits[place] = limit,
        None => limits.push(limit),
    }
    Ok(limits)
}

async fn confirm_remove(viewer: Viewer, holder: Holder, asked: Asked) -> Reply {
    let held = holder.load(&viewer).await?;
    let filled = Filled::new(Values::default().with("revision", held.revision));
    removal(&viewer, &holder, &held, &asked).await?.ask(&viewer, filled)
}

async fn remove(viewer: Viewer, holder: Holder, asked: Asked, Posted(values): Posted) -> Reply {
    let held = holder.load(&viewer).await?;
    let confirmation = removal(&viewer, &holder, &held, &asked).await?;
    let limits =
        held.limits.into_iter().filter(|limit| *limit.name != *asked.0.text("edit")).collect();
    match holder.save(&viewer, limits, opened_at(&values)?).await {
        Ok(()) => go_to(&holder.page()),
        Err(error) => confirmation.ask(&viewer, Filled::refused(values, error)),
    }
}

async fn removal(
    viewer: &Viewer,
    holder: &Holder,
    held: &Held,
    asked: &Asked,
) -> Result<Confirmation, Failure> {
    let named = |limit: &&Limit| *limit.name == *asked.0.text("edit");
    let limit = held.limits.iter().find(named).ok_or_else(Failure::not_found)?;
    let purpose = holder.scope().purpose;
    let afterwards = match holder.inherited(viewer).await?.iter().find(named) {
        Some(inherited) => format!(" In its place: {}.", inherited.sentence(purpose)),
        None if matches!(holder, Holder::Logins(_)) && held.limits.len() == 1 => {
            " The default login limits apply again.".to_owned()
        }
        None => String::new(),
    };
    Ok(Confirmation {
        section: holder.section(),
        question: format!("Remove the limit {}?", limit.name),
        consequence: format!(
            "“{}” stops applying to {}.{afterwards}",
            limit.sentence(purpose),
            held.reach
        ),
        button: "Remove limit",
        back: holder.page(),
    })
}
