//! A decision as HTTP headers, after draft 10 of the IETF's `RateLimit` fields.

use std::{
    collections::BTreeMap,
    time::{Duration, SystemTime},
};

use http::{HeaderMap, HeaderName, HeaderValue, header::RETRY_AFTER};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Decision, LimitState, Name, Span};

const POLICY: HeaderName = HeaderName::from_static("ratelimit-policy");
const STATE: HeaderName = HeaderName::from_static("ratelimit");
const LIMIT: HeaderName = HeaderName::from_static("ratelimit-limit");
const REMAINING: HeaderName = HeaderName::from_static("ratelimit-remaining");
const RESET: HeaderName = HeaderName::from_static("ratelimit-reset");
const X_LIMIT: HeaderName = HeaderName::from_static("x-ratelimit-limit");
const X_REMAINING: HeaderName = HeaderName::from_static("x-ratelimit-remaining");
const X_RESET: HeaderName = HeaderName::from_static("x-ratelimit-reset");

/// Older forms that a tenant's clients may depend on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct HeaderOptions {
    /// Also send `X-RateLimit-Limit`, `-Remaining` and `-Reset`, the last as a Unix time.
    pub x_ratelimit: bool,
    /// Send `Retry-After` as an HTTP-date and not as seconds.
    pub http_date: bool,
}

impl Decision {
    /// For showing to people.
    pub fn headers(&self) -> BTreeMap<String, String> {
        let mut headers = HeaderMap::new();
        self.write_headers(&mut headers);
        headers
            .iter()
            .map(|(name, value)| {
                (name.to_string(), String::from_utf8_lossy(value.as_bytes()).into_owned())
            })
            .collect()
    }

    pub fn write_headers(&self, headers: &mut HeaderMap) {
        let unix_time_in = |seconds| (self.at + Span::seconds(seconds)).millis().div_ceil(1000);
        if let Some(refusal) = &self.refusal {
            let value = if self.header_options.http_date {
                let time =
                    SystemTime::UNIX_EPOCH + Duration::from_secs(unix_time_in(refusal.retry_after));
                ascii(httpdate::fmt_http_date(time))
            } else {
                refusal.retry_after.into()
            };
            headers.insert(RETRY_AFTER, value);
        }
        if !self.limits.is_empty() {
            headers.insert(POLICY, list(&self.limits, policy));
            headers.insert(STATE, list(&self.limits, state));
        }
        if let Some(tightest) = self.tightest() {
            headers.insert(LIMIT, tightest.limit.into());
            headers.insert(REMAINING, tightest.remaining.into());
            headers.insert(RESET, tightest.reset.into());
            if self.header_options.x_ratelimit {
                headers.insert(X_LIMIT, tightest.limit.into());
                headers.insert(X_REMAINING, tightest.remaining.into());
                headers.insert(X_RESET, unix_time_in(tightest.reset).into());
            }
        }
    }
}

/// A structured-field list. A [`Name`] needs no escaping, so this is plain concatenation.
fn list(limits: &[LimitState], parameters: fn(&mut String, &LimitState)) -> HeaderValue {
    let mut text = String::with_capacity(limits.len() * 40);
    for limit in limits {
        text.extend([if text.is_empty() { "\"" } else { ", \"" }, &limit.name, "\""]);
        parameters(&mut text, limit);
    }
    ascii(text)
}

fn policy(text: &mut String, limit: &LimitState) {
    integer(text, ";q=", limit.limit);
    match limit.window {
        Some(window) => integer(text, ";w=", window),
        None if limit.unit == Name::REQUESTS => text.push_str(";qu=\"concurrent-requests\""),
        None => {}
    }
    // `qu` takes only registered units, so others go in a parameter of our own.
    if limit.unit != Name::REQUESTS {
        text.extend([";ebb-unit=\"", &limit.unit, "\""]);
    }
}

fn state(text: &mut String, limit: &LimitState) {
    integer(text, ";r=", limit.remaining);
    integer(text, ";t=", limit.reset);
}

fn integer(text: &mut String, key: &str, value: u64) {
    text.extend([key, itoa::Buffer::new().format(value)]);
}

fn ascii(text: String) -> HeaderValue {
    text.try_into().expect("names, numbers and dates are printable ASCII")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Refusal, Violation};

    fn refused(header_options: HeaderOptions) -> HeaderMap {
        let limit = |name, unit, limit, remaining, window| LimitState {
            name: Name::fixed(name),
            limit,
            remaining,
            reset: 30,
            window,
            cost: 1,
            unit: Name::fixed(unit),
        };
        let violation =
            Violation { limit: &Name::fixed("per-key"), sentence: "", wait: Span::seconds(30) };
        let decision = Decision {
            allowed: false,
            tenant: Name::PUBLIC_TENANT,
            key_id: None,
            limits: vec![
                limit("tpm", "tokens", crate::MAX_AMOUNT, 7, Some(60)),
                limit("per-key", "requests", 100, 0, Some(60)),
                limit("jobs", "requests", 4, 3, None),
            ],
            wait_ms: None,
            reservation: None,
            shadowed: Vec::new(),
            exempt: false,
            degraded: false,
            refusal: Refusal::of(vec![violation]),
            at: "2027-01-31T12:00:00.2Z".parse().unwrap(),
            header_options,
        };
        let mut headers = HeaderMap::new();
        decision.write_headers(&mut headers);
        headers
    }

    #[test]
    fn the_lists_name_every_limit_and_the_trio_the_tightest() {
        let headers = refused(HeaderOptions::default());
        assert_eq!(
            headers[POLICY],
            r#""tpm";q=1000000000000;w=60;ebb-unit="tokens", "per-key";q=100;w=60, "jobs";q=4;qu="concurrent-requests""#
        );
        assert_eq!(headers[STATE], r#""tpm";r=7;t=30, "per-key";r=0;t=30, "jobs";r=3;t=30"#);
        assert_eq!(
            [&headers[LIMIT], &headers[REMAINING], &headers[RETRY_AFTER]],
            ["100", "0", "30"]
        );
        assert!(!headers.contains_key(X_LIMIT));
        for name in [POLICY, STATE] {
            let list: sfv::List = sfv::Parser::new(headers[name].as_bytes()).parse().unwrap();
            assert_eq!(list.len(), 3);
        }
    }

    #[test]
    fn absolute_times_are_rounded_up() {
        let headers = refused(HeaderOptions { x_ratelimit: true, http_date: true });
        assert_eq!(headers[RETRY_AFTER], "Sun, 31 Jan 2027 12:00:31 GMT");
        assert_eq!(headers[X_RESET], "1801396831");
    }
}
