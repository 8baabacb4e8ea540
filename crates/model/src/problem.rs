//! Errors on the wire: RFC 9457 problem documents with a stable `error` code.

use std::fmt::Display;

use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use crate::text_type::word_enum;

/// Input that was refused: which field, and why.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("`{field}` {reason}")]
pub struct Invalid {
    pub field: String,
    /// Continues a sentence that starts with the field.
    pub reason: String,
}

impl Invalid {
    pub fn new(field: impl Into<String>, reason: impl Display) -> Self {
        Self { field: field.into(), reason: reason.to_string() }
    }

    /// The same complaint, seen from the document that holds `parent`.
    pub fn within(self, parent: impl Display) -> Self {
        Self { field: format!("{parent}.{}", self.field), ..self }
    }
}

/// Returns an [`Invalid`] for `$field` unless `$condition` holds.
macro_rules! ensure {
    ($condition:expr, $field:expr, $($reason:tt)+) => {
        if !$condition {
            return Err($crate::Invalid::new($field, format_args!($($reason)+)));
        }
    };
}
pub(crate) use ensure;

word_enum! {
    ErrorCode {
        InvalidRequest = "invalid_request",
        InvalidToken = "invalid_token",
        InvalidKey = "invalid_key",
        Forbidden = "forbidden",
        InsufficientScope = "insufficient_scope",
        Suspended = "suspended",
        OutsideResidency = "outside_residency",
        NotFound = "not_found",
        MethodNotAllowed = "method_not_allowed",
        Conflict = "conflict",
        TooLarge = "too_large",
        TooSlow = "too_slow",
        CostExceedsLimit = "cost_exceeds_limit",
        RateLimitExceeded = "rate_limit_exceeded",
        Internal = "internal_error",
        StoreUnavailable = "store_unavailable",
        DatabaseUnavailable = "database_unavailable",
        Busy = "busy",
    }
}

impl ErrorCode {
    pub const fn status(self) -> StatusCode {
        match self {
            Self::InvalidRequest => StatusCode::BAD_REQUEST,
            Self::InvalidToken | Self::InvalidKey => StatusCode::UNAUTHORIZED,
            Self::Forbidden
            | Self::InsufficientScope
            | Self::Suspended
            | Self::OutsideResidency => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::Conflict => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooSlow => StatusCode::REQUEST_TIMEOUT,
            Self::CostExceedsLimit => StatusCode::UNPROCESSABLE_ENTITY,
            Self::RateLimitExceeded => StatusCode::TOO_MANY_REQUESTS,
            Self::Internal => StatusCode::INTERNAL_SERVER_ERROR,
            Self::StoreUnavailable | Self::DatabaseUnavailable | Self::Busy => {
                StatusCode::SERVICE_UNAVAILABLE
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Problem {
    pub error: ErrorCode,
    /// What went wrong, for people.
    pub detail: String,
    /// The field at fault, as a path such as `limits[0].window`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub title: &'static str,
    pub status: u16,
}

impl Problem {
    pub const CONTENT_TYPE: &str = "application/problem+json";

    pub fn new(error: ErrorCode, detail: impl Into<String>) -> Self {
        let status = error.status();
        let kind = match error {
            ErrorCode::RateLimitExceeded => {
                "https://iana.org/assignments/http-problem-types#quota-exceeded"
            }
            _ => "about:blank",
        };
        Self {
            error,
            detail: detail.into(),
            field: None,
            kind,
            title: status.canonical_reason().unwrap_or_default(),
            status: status.as_u16(),
        }
    }
}

impl From<Invalid> for Problem {
    fn from(invalid: Invalid) -> Self {
        let problem = Self::new(ErrorCode::InvalidRequest, invalid.to_string());
        Self { field: Some(invalid.field), ..problem }
    }
}
