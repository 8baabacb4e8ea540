//! Reads a request's path, query and form. What cannot be read gets a page that says so.

use std::str::FromStr;

use axum::{
    extract::{Form, FromRequest, FromRequestParts, Path, Query, Request},
    http::{StatusCode, request::Parts},
};
use ebbgate_model::{ErrorCode, PageRequest, Problem};
use serde::de::DeserializeOwned;

use super::Failure;
use crate::form::Values;

/// Rows on a page that is one list.
const PAGE_SIZE: usize = 50;

/// The path's parameters. If they cannot name anything, there is no such page.
pub struct At<T>(pub T);

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for At<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let Path(parameters) =
            Path::from_request_parts(parts, state).await.map_err(|_| Failure::not_found())?;
        Ok(Self(parameters))
    }
}

/// The query string.
pub struct Asked(pub Values);

impl Asked {
    pub fn get(&self, name: &str) -> Option<String> {
        self.0.all(name).next().map(str::to_owned)
    }

    /// One that cannot be read is as good as none.
    pub fn or_default<T: FromStr + Default>(&self, name: &str) -> T {
        self.0.text(name).parse().unwrap_or_default()
    }

    pub fn page(&self) -> PageRequest {
        page_at(self.get("cursor"))
    }
}

impl<S: Send + Sync> FromRequestParts<S> for Asked {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        Ok(Self(
            Query::<Values>::try_from_uri(&parts.uri).map_err(|_| Failure::not_found())?.0.filled(),
        ))
    }
}

pub struct Posted(pub Values);

impl<S: Send + Sync> FromRequest<S> for Posted {
    type Rejection = Failure;

    async fn from_request(request: Request, state: &S) -> Result<Self, Failure> {
        match Form::from_request(request, state).await {
            Ok(Form(values)) => Ok(Self(values)),
            Err(rejection) if rejection.status() == StatusCode::PAYLOAD_TOO_LARGE => {
                Err(Failure(Problem::new(ErrorCode::TooLarge, "a form may hold at most 64 KiB")))
            }
            Err(_) => Err(Failure(Problem::new(ErrorCode::InvalidRequest, "that was not a form"))),
        }
    }
}

pub fn page_at(cursor: Option<String>) -> PageRequest {
    PageRequest { cursor, limit: Some(PAGE_SIZE) }
}
