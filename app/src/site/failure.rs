//! The page for what went wrong, where no form can show it.

use axum::response::{IntoResponse, Redirect, Response};
use ebbgate_model::{ErrorCode, Invalid, Problem, words};
use ebbgate_service::Error;
use leptos::prelude::*;

use super::frame::doorway;

/// What every page handler returns.
pub type Reply = Result<Response, Failure>;

pub fn go_to(path: &str) -> Reply {
    Ok(Redirect::to(path).into_response())
}

pub struct Failure(pub Problem);

impl Failure {
    pub fn not_found() -> Self {
        Self(Problem::new(ErrorCode::NotFound, "there is no such page"))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.into())
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self(invalid.into())
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<tower_sessions::session::Error> for Failure {
    fn from(error: tower_sessions::session::Error) -> Self {
        Error::Internal(format!("a session could not be read or written: {error}")).into()
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let Problem { error, title, detail, .. } = self.0;
        doorway(error.status(), title, false, move || {
            view! {
                <p>{as_sentence(&detail)}</p>
                <a class="button" href="/">
                    "Back to the start"
                </a>
            }
            .into_any()
        })
    }
}

/// Errors are worded to follow a colon; on a page they stand alone.
pub fn as_sentence(text: &str) -> String {
    words::capitalised(&text.replace('`', "")) + "."
}
