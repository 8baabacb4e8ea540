//! A limit in words, for refusals and the dashboard.

use super::{Algorithm, Limit, Per, Purpose, Window};
use crate::{Name, words};

impl Limit {
    /// "100 requests per minute per API key".
    pub fn sentence(&self, purpose: Purpose) -> String {
        let amount = match purpose {
            Purpose::Logins => words::count(self.limit, "failed login"),
            Purpose::Requests if self.unit == Name::REQUESTS => words::count(self.limit, "request"),
            Purpose::Requests => format!("{} {}", words::number(self.limit), self.unit),
        };
        let window = match self.window {
            _ if self.algorithm == Algorithm::Concurrency => "at once".to_owned(),
            Window::Calendar(period) => format!("per calendar {period}"),
            Window::Span(span) => match span.in_largest_unit() {
                (1, unit) => format!("per {}", unit.word),
                _ => format!("per {}", words::exactly(span)),
            },
        };
        let per: Vec<_> = self.per_in_order().map(Per::noun).collect();
        if per.is_empty() {
            format!("{amount} {window}")
        } else {
            format!("{amount} {window} per {}", words::list(&per))
        }
    }
}

impl Per {
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Key => "API key",
            Self::Account => "account",
            Self::Ip => "IP address",
            Self::User => "user",
            Self::Route => "route",
        }
    }
}

impl Algorithm {
    pub const fn title(self) -> &'static str {
        match self {
            Self::SlidingWindow => "Sliding window",
            Self::FixedWindow => "Fixed window",
            Self::TokenBucket => "Token bucket",
            Self::LeakyBucket => "Leaky bucket",
            Self::Calendar => "Calendar quota",
            Self::Concurrency => "Concurrency",
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn limits_read_as_sentences() {
        for (mut limit, sentence) in [
            (
                json!({"limit": 100, "window": "60s", "per": ["key"]}),
                "100 requests per minute per API key",
            ),
            (
                json!({"limit": 1, "window": "90s", "per": ["route", "ip"]}),
                "1 request per 90 seconds per IP address and route",
            ),
            (
                json!({"limit": 5000, "window": "month", "algorithm": "calendar", "unit": "tokens"}),
                "5,000 tokens per calendar month",
            ),
            (json!({"limit": 4, "window": "5m", "algorithm": "concurrency"}), "4 requests at once"),
        ] {
            limit["name"] = "any".into();
            let limit: Limit = serde_json::from_value(limit).unwrap();
            assert_eq!(limit.sentence(Purpose::Requests), sentence);
        }
    }
}
