//! One editor for the limits of plans, tenants, keys and logins.

mod editor;
mod holder;
mod list;
mod presets;

use axum::http::StatusCode;
use ebbgate_model::{Invalid, Limit};
use ebbgate_service::Expect;

use self::{editor::Editor, holder::Held};
pub use self::{holder::Holder, list::LimitList};
use super::confirm::Confirmation;
use crate::{
    form::Values,
    limit_form::{self, Editing},
    site::{
        Failure, Viewer,
        extract::{Asked, Posted},
        failure::Reply,
        fields::{Filled, opened_at},
        routes::{Routes, Who},
    },
};

/// `?edit=` names the limit, which may also be an inherited one to override.
pub fn routes(who: Who) -> Routes {
    Routes::default().form("/editor", who, open, save).form("/remove", who, confirm_remove, remove)
}

async fn open(viewer: Viewer, holder: Holder, asked: Asked) -> Reply {
    let editor = Editor::load(&viewer, holder, &asked).await?;
    let Editing { scope, own, inherited } = &editor.editing;
    let preset = presets::choose(
        *scope,
        asked.get("preset").as_deref(),
        editor.held.limits.iter().chain(inherited),
    );
    let values = limit_form::to_values(own.as_ref().or(editor.inherited()).unwrap_or(&preset));
    editor.show(&viewer, Filled::new(values.with("opened", editor.state())))
}

async fn save(viewer: Viewer, holder: Holder, asked: Asked, Posted(values): Posted) -> Reply {
    let editor = Editor::load(&viewer, holder, &asked).await?;
    let Editor { holder, held, editing, opened } = &editor;
    let limit = match limit_form::from_values(&values, editing.scope) {
        Ok(limit) => limit,
        Err(invalid) => return editor.show(&viewer, Filled::refused(values, invalid)),
    };
    if values.has("preview") {
        return editor.show(&viewer, Filled::new(values));
    }
    let ask_again = |values, reason: &str| {
        let reason = format!("not saved yet: {reason}. Save again to go ahead");
        editor.show(&viewer, Filled::turned_away(values, StatusCode::CONFLICT, &reason))
    };
    if values.text("opened") != editor.state() {
        let reason = match &editing.own {
            Some(own) => format!(
                "someone else has changed this limit, to {}",
                own.sentence(editing.scope.purpose)
            ),
            None => "someone else has removed this limit".to_owned(),
        };
        return ask_again(values.without("opened").with("opened", editor.state()), &reason);
    }
    // Without the island, nothing has shown the warning yet.
    if editing.restarts(&limit) && values.text("warned") != limit.counter_identity() {
        return ask_again(values, "this change restarts the limit's counters");
    }
    let save = async {
        if !limit.applies_at(viewer.service.now()) {
            return Err(Invalid::new("until", "must be in the future").into());
        }
        let limits = with_limit(held.limits.clone(), opened.as_deref(), limit)?;
        holder.save(&viewer, limits, Expect::Revision(held.revision)).await
    };
    match save.await {
        Ok(()) => viewer.done("The limit is saved.", &holder.page()).await,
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
    let editor = Editor::load(&viewer, holder, &asked).await?;
    removal(&editor)?
        .ask(&viewer, Filled::new(Values::default().with("revision", editor.held.revision)))
}

async fn remove(viewer: Viewer, holder: Holder, asked: Asked, Posted(values): Posted) -> Reply {
    let editor = Editor::load(&viewer, holder, &asked).await?;
    let confirmation = removal(&editor)?;
    let Editor { holder, mut held, editing, .. } = editor;
    held.limits.retain(|limit| Some(limit) != editing.own.as_ref());
    match holder.save(&viewer, held.limits, opened_at(&values)?).await {
        Ok(()) => viewer.done("The limit is removed.", &holder.page()).await,
        Err(error) => confirmation.ask(&viewer, Filled::refused(values, error)),
    }
}

fn removal(editor: &Editor) -> Result<Confirmation, Failure> {
    let Editor { holder, held, editing, .. } = editor;
    let (limit, purpose) =
        (editing.own.as_ref().ok_or_else(Failure::not_found)?, editing.scope.purpose);
    let afterwards = match editor.inherited() {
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
