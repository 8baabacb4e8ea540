//! Single header values: amounts, lengths of time and points in time.

use std::time::{Duration, SystemTime};

use ebbgate_model::{Span, Timestamp};
use http::HeaderMap;

/// No reset is 30 years away, so a larger number is a Unix time.
const UNIX_SECONDS_FROM: f64 = 1e9;
const UNIX_MILLIS_FROM: f64 = 1e12;
/// Keeps every sum with a clock in range.
const LONGEST: Duration = Duration::from_secs(100 * 365 * 86_400);

pub(super) struct Values<'a> {
    headers: &'a HeaderMap,
    now: SystemTime,
}

impl<'a> Values<'a> {
    pub fn new(headers: &'a HeaderMap) -> Self {
        let date = headers
            .get("date")
            .and_then(|date| httpdate::parse_http_date(date.to_str().ok()?).ok());
        Self { headers, now: date.unwrap_or_else(super::now) }
    }

    /// All its lines, as one list.
    pub fn list(&self, name: &str) -> String {
        self.headers
            .get_all(name)
            .iter()
            .filter_map(|line| line.to_str().ok())
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Early drafts put the policies after it: `100, 100;w=60`.
    pub fn amount(&self, name: &str) -> Option<u64> {
        number(self.text(name)?.split([',', ';']).next()?.trim()).map(|amount| amount as u64)
    }

    pub fn retry_after(&self) -> Option<Duration> {
        let precise =
            self.text("retry-after-ms").and_then(number).map(|millis| seconds(millis / 1000.0));
        let text = self.text("retry-after");
        precise.or_else(|| number(text?).map(seconds)).or_else(|| self.date(text?))
    }

    /// Seconds, a Unix time, a date, or a duration such as `6m0s`.
    pub fn reset(&self, name: &str) -> Option<Duration> {
        let text = self.text(name)?;
        match number(text) {
            Some(time @ UNIX_MILLIS_FROM..) => Some(self.until_unix(seconds(time / 1000.0))),
            Some(time @ UNIX_SECONDS_FROM..) => Some(self.until_unix(seconds(time))),
            Some(wait) => Some(seconds(wait)),
            None => {
                self.date(text).or_else(|| Some(LONGEST.min(text.parse::<Span>().ok()?.into())))
            }
        }
    }

    fn date(&self, text: &str) -> Option<Duration> {
        let rfc_3339 = || Some(text.parse::<Timestamp>().ok()?.to_datetime().into());
        Some(self.until(httpdate::parse_http_date(text).ok().or_else(rfc_3339)?))
    }

    fn until_unix(&self, time: Duration) -> Duration {
        self.until(SystemTime::UNIX_EPOCH + time)
    }

    fn until(&self, time: SystemTime) -> Duration {
        time.duration_since(self.now).unwrap_or_default().min(LONGEST)
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        Some(self.headers.get(name)?.to_str().ok()?.trim())
    }
}

/// Digits, perhaps with a fraction.
fn number(text: &str) -> Option<f64> {
    text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.').then(|| text.parse().ok())?
}

pub(super) fn seconds(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds.min(LONGEST.as_secs_f64()))
}
