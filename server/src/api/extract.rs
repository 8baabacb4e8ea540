//! Reads requests. Whatever cannot be read is a problem document that names the cause.

use std::error::Error as _;

use axum::{
    body::{Bytes, HttpBody},
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::{header, request::Parts},
};
use ebbgate_model::{Actor, ErrorCode, Invalid, Name, Problem, credential, from_json};
use ebbgate_service::{Error, Expect, Service};
use serde::{Deserialize, de::DeserializeOwned};
use utoipa::IntoParams;

use super::{Api, Failure};
use crate::listener::Cutoff;

const MIB: usize = 1024 * 1024;
pub const MAX_BODY: usize = MIB;
pub const MAX_BATCH_BODY: usize = 4 * MIB;
pub const MAX_CONFIG_BODY: usize = 16 * MIB;

/// Whoever holds the request's token. It is read before the body, so strangers cost little.
pub struct Caller {
    pub service: Service,
    pub actor: Actor,
}

impl FromRequestParts<Api> for Caller {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Failure> {
        let token =
            credential(&parts.headers, &header::AUTHORIZATION).ok_or(Error::InvalidToken)?;
        Ok(Self { actor: api.service.authenticate(token).await?, service: api.service.clone() })
    }
}

/// The body as JSON, whatever its `Content-Type` says.
pub struct Body<T>(pub T);

impl<T: DeserializeOwned> FromRequest<Api> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &Api) -> Result<Self, Failure> {
        Ok(Self(from_json(&read_body(request, MAX_BODY).await?)?))
    }
}

pub async fn read_body(request: Request, limit: usize) -> Result<Bytes, Failure> {
    let too_large = || {
        Failure(Problem::new(
            ErrorCode::TooLarge,
            format!("the body must be whole and at most {} MiB", limit / MIB),
        ))
    };
    if request.body().size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    axum::body::to_bytes(request.into_body(), limit).await.map_err(|error| {
        let mut causes = std::iter::successors(error.source(), |cause| (*cause).source());
        match causes.find_map(|cause| cause.downcast_ref()) {
            Some(slow @ Cutoff::Slow) => {
                Failure(Problem::new(ErrorCode::TooSlow, slow.to_string()))
            }
            Some(crowded @ Cutoff::Crowded) => {
                Failure(Problem::new(ErrorCode::Busy, crowded.to_string()))
            }
            None => too_large(),
        }
    })
}

/// The path's parameters.
pub struct At<T>(pub T);

impl<T: DeserializeOwned + Send> FromRequestParts<Api> for At<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, api: &Api) -> Result<Self, Failure> {
        use axum::extract::{path::ErrorKind, rejection::PathRejection};

        let rejection = match Path::from_request_parts(parts, api).await {
            Ok(Path(parameters)) => return Ok(Self(parameters)),
            Err(rejection) => rejection,
        };
        let kind = match rejection {
            PathRejection::FailedToDeserializePathParams(error) => Some(error.into_kind()),
            _ => None,
        };
        Err(match kind {
            Some(ErrorKind::DeserializeError { key, message, .. }) => {
                Invalid::new(key, message).into()
            }
            _ => Invalid::new("path", "must be UTF-8 text").into(),
        })
    }
}

/// The query string.
pub struct Asked<T>(pub T);

impl<T: DeserializeOwned> FromRequestParts<Api> for Asked<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Result<Self, Failure> {
        let pairs = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes());
        serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(pairs))
            .map(Self)
            .map_err(|error| {
                let field = Some(error.path().to_string())
                    .filter(|field| field != ".")
                    .unwrap_or_else(|| "query".to_owned());
                Invalid::new(field, format_args!("cannot be read: {}", error.inner())).into()
            })
    }
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OfTenant {
    pub tenant: Option<Name>,
}

/// `If-Match: <revision>` edits only that revision, and `If-None-Match: *` only creates.
pub struct Precondition(pub Expect);

impl FromRequestParts<Api> for Precondition {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &Api) -> Result<Self, Failure> {
        let Some(wanted) = parts.headers.get(header::IF_MATCH) else {
            let only_create =
                parts.headers.get(header::IF_NONE_MATCH).is_some_and(|value| value == "*");
            return Ok(Self(if only_create { Expect::Absent } else { Expect::Anything }));
        };
        let revision = wanted.to_str().ok().and_then(|text| text.trim_matches('"').parse().ok());
        let revision = revision
            .ok_or_else(|| Invalid::new("If-Match", "must be the `revision` that was last read"))?;
        Ok(Self(Expect::Revision(revision)))
    }
}
