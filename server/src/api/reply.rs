//! Turns decisions and errors into responses.

use axum::{
    http::{HeaderName, HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use ebbgate_model::{Decision, Invalid, Problem, Refusal};
use serde::Serialize;

/// For nginx, which drops the body.
const ERROR: HeaderName = HeaderName::from_static("x-ebbgate-error");
const LIMIT: HeaderName = HeaderName::from_static("x-ebbgate-limit");

/// What every handler returns.
pub type Reply<T = Response> = Result<T, Failure>;

pub struct Failure(pub Problem);

impl From<ebbgate_service::Error> for Failure {
    fn from(error: ebbgate_service::Error) -> Self {
        Self(error.into())
    }
}

impl From<Invalid> for Failure {
    fn from(invalid: Invalid) -> Self {
        Self(invalid.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = self.0.error.status();
        let mut response = json(status, &self.0);
        response.headers_mut().insert(ERROR, HeaderValue::from_static(self.0.error.as_str()));
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub fn decided(decision: &Decision) -> Response {
    let mut response = allowed_unless(decision.refusal.as_ref(), decision);
    decision.write_headers(response.headers_mut());
    if let Some(refusal) = &decision.refusal {
        let limit = HeaderValue::from_str(&refusal.violated_policies[0]).expect("names are ASCII");
        response.headers_mut().insert(LIMIT, limit);
        response
            .headers_mut()
            .insert(ERROR, HeaderValue::from_static(refusal.problem.error.as_str()));
    }
    response
}

pub fn allowed_unless(refusal: Option<&Refusal>, body: &impl Serialize) -> Response {
    json(if refusal.is_some() { StatusCode::TOO_MANY_REQUESTS } else { StatusCode::OK }, body)
}

pub fn json(status: StatusCode, body: &impl Serialize) -> Response {
    let mut bytes = Vec::with_capacity(512);
    serde_json::to_writer(&mut bytes, body).expect("replies are plain data");
    let mut response = Response::new(bytes.into());
    *response.status_mut() = status;
    let media_type = if status.is_success() { "application/json" } else { Problem::CONTENT_TYPE };
    // Room for the RateLimit headers.
    response.headers_mut().reserve(12);
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
    response
}
