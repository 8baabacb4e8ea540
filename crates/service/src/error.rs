use ebbgate_limiter::store::StoreError;
use ebbgate_model::{Country, ErrorCode, Invalid, Malformed, Problem, Scope};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("the token is missing, unknown, expired, disabled or revoked")]
    InvalidToken,
    #[error("the API key is missing, unknown, expired, disabled or revoked")]
    InvalidKey,
    #[error("this role may not do that")]
    Forbidden,
    #[error("the API key lacks the scope `{0}`")]
    InsufficientScope(Scope),
    #[error("the tenant is suspended")]
    Suspended,
    #[error("there is no such {0}")]
    NotFound(&'static str),
    #[error("{0}")]
    Conflict(String),
    #[error("{0}; send `lift_lockouts`: true to go ahead")]
    WouldLiftLockout(String),
    #[error("this node is declared to be in {0}, which the tenant's residency rule does not allow")]
    OutsideResidency(Country),
    /// A store or node that the operation needs.
    #[error("{0}")]
    Unreachable(String),
    #[error("too many passwords are being checked; try again in a moment")]
    Busy,
    #[error("{0}")]
    CostExceedsLimit(String),
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("{0}")]
    Internal(String),
}

impl From<ebbgate_limiter::Error> for Error {
    fn from(error: ebbgate_limiter::Error) -> Self {
        use ebbgate_limiter::Error as Limiter;
        match error {
            Limiter::Invalid(invalid) => invalid.into(),
            Limiter::Store(error) => error.into(),
            Limiter::CostExceedsLimit { .. } => Self::CostExceedsLimit(error.to_string()),
        }
    }
}

/// Only text from the database is parsed with `?` in this crate.
impl From<Malformed> for Error {
    fn from(error: Malformed) -> Self {
        Self::Internal(format!("a stored value {error}"))
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Internal(format!("stored JSON cannot be read: {error}"))
    }
}

/// The one place where an error becomes a reply. What is Ebbgate's own fault goes to the log.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let code = match error {
            Error::Invalid(invalid) => return invalid.into(),
            Error::InvalidToken => ErrorCode::InvalidToken,
            Error::InvalidKey => ErrorCode::InvalidKey,
            Error::Forbidden => ErrorCode::Forbidden,
            Error::InsufficientScope(_) => ErrorCode::InsufficientScope,
            Error::Suspended => ErrorCode::Suspended,
            Error::NotFound(_) => ErrorCode::NotFound,
            Error::Conflict(_) | Error::WouldLiftLockout(_) => ErrorCode::Conflict,
            Error::OutsideResidency(_) => ErrorCode::OutsideResidency,
            Error::CostExceedsLimit(_) => ErrorCode::CostExceedsLimit,
            Error::Store(_) | Error::Unreachable(_) => ErrorCode::StoreUnavailable,
            Error::Database(
                sqlx::Error::Io(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed,
            ) => {
                tracing::error!(%error, "the database is not answering");
                return Self::new(ErrorCode::DatabaseUnavailable, "the database is not answering");
            }
            Error::Busy => ErrorCode::Busy,
            // As SQLite and PostgreSQL number it.
            Error::Database(sqlx::Error::Database(cause))
                if matches!(cause.code().as_deref(), Some("13" | "53100")) =>
            {
                tracing::error!("the database's disk is full");
                return Self::new(
                    ErrorCode::DatabaseUnavailable,
                    "the database's disk is full, and nothing was changed",
                );
            }
            Error::Database(_) | Error::Internal(_) => {
                tracing::error!(%error, "a request failed");
                return Self::new(
                    ErrorCode::Internal,
                    "something failed; the server's log says what",
                );
            }
        };
        Self::new(code, error.to_string())
    }
}
