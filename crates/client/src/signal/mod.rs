//! What a reply says about the server's limits.

mod dialects;
#[cfg(test)]
mod tests;
mod values;

use std::time::{Duration, SystemTime};

use http::{HeaderMap, StatusCode};

use self::values::Values;

/// A value that is malformed is as good as absent.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Signal {
    /// How long a 429 or 503 says to stay away: its `Retry-After`, or else until the spent quotas reset.
    pub retry_after: Option<Duration>,
    pub quotas: Vec<Quota>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Quota {
    /// Empty if the server names none.
    pub name: String,
    /// Such as `requests` or `tokens`.
    pub unit: String,
    pub limit: Option<u64>,
    pub window: Option<Duration>,
    pub remaining: Option<u64>,
    /// Until there is more.
    pub reset: Option<Duration>,
}

impl Signal {
    /// Points in time are judged against the reply's own `Date`, as the two clocks may differ.
    pub fn read(status: StatusCode, headers: &HeaderMap) -> Self {
        let values = Values::new(headers);
        let quotas = dialects::quotas(&values);
        let spent = || {
            quotas
                .iter()
                .filter(|quota| quota.remaining == Some(0))
                .filter_map(|quota| quota.reset)
                .max()
        };
        let retry_after = match status {
            StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE => {
                values.retry_after().or_else(spent)
            }
            _ => None,
        };
        Self { retry_after, quotas }
    }
}

impl Quota {
    pub(crate) fn named(name: &str, unit: &str) -> Self {
        Self {
            name: name.to_owned(),
            unit: unit.to_owned(),
            limit: None,
            window: None,
            remaining: None,
            reset: None,
        }
    }
}

#[expect(clippy::disallowed_methods, reason = "other people's servers run on the real time")]
pub(crate) fn now() -> SystemTime {
    SystemTime::now()
}
