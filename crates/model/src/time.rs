//! Points and spans of time, in whole milliseconds.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    time::Duration,
};

use time::{
    Date, OffsetDateTime, format_description::well_known::Rfc3339, macros::format_description,
};

use crate::{Malformed, text_type::text_type};

/// A point in time, from the Unix epoch to the end of the year 9999.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Timestamp(u64);

text_type!(Timestamp + Serialize, "A time in RFC 3339 form.", "2027-01-31T12:00:00Z");

impl Timestamp {
    pub const MAX: Self = Self(253_402_300_799_999);

    pub const fn from_millis(millis: u64) -> Self {
        if millis > Self::MAX.0 { Self::MAX } else { Self(millis) }
    }

    pub const fn millis(self) -> u64 {
        self.0
    }

    /// Zero if `later` has already come.
    pub const fn until(self, later: Self) -> Span {
        Span(later.0.saturating_sub(self.0))
    }

    /// The start of the period that holds this time, counting periods from the epoch.
    pub const fn floor(self, period: Span) -> Self {
        Self(self.0 - self.0 % period.0)
    }

    pub fn day(self) -> Day {
        Day(self.to_datetime().date())
    }

    /// The same day of the next month, or its last day if it is shorter.
    pub fn a_month_later(self) -> Self {
        let date = self.to_datetime().date();
        let left_of_month = date.month().length(date.year()) - date.day();
        let into_next = date.day().min(date.month().next().length(date.year()));
        self + Span::days((left_of_month + into_next).into())
    }

    pub fn to_datetime(self) -> OffsetDateTime {
        OffsetDateTime::UNIX_EPOCH + Duration::from_millis(self.0)
    }
}

impl TryFrom<OffsetDateTime> for Timestamp {
    type Error = Malformed;

    fn try_from(time: OffsetDateTime) -> Result<Self, Malformed> {
        u64::try_from(time.unix_timestamp_nanos() / 1_000_000)
            .map(Self::from_millis)
            .map_err(|_| Malformed("must not be before 1970"))
    }
}

impl FromStr for Timestamp {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        OffsetDateTime::parse(text, &Rfc3339)
            .map_err(|_| Malformed("must be an RFC 3339 time, such as 2027-01-31T12:00:00Z"))?
            .try_into()
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.to_datetime().format(&Rfc3339).map_err(|_| fmt::Error)?)
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self::from_millis(self.0.saturating_add(span.0))
    }
}

impl Sub<Span> for Timestamp {
    type Output = Self;

    fn sub(self, span: Span) -> Self {
        Self(self.0.saturating_sub(span.0))
    }
}

/// A date in UTC.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Day(Date);

text_type!(Day + Serialize, "A date in UTC.", "2027-01-31");

impl Day {
    pub fn start(self) -> Timestamp {
        self.0.midnight().assume_utc().try_into().unwrap_or_default()
    }

    pub fn end(self) -> Timestamp {
        self.start() + Span::days(1)
    }
}

impl From<Date> for Day {
    fn from(date: Date) -> Self {
        Self(date)
    }
}

impl FromStr for Day {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let date = Date::parse(text.trim(), format_description!("[year]-[month]-[day]"));
        date.map(Self).map_err(|_| Malformed("must be a date, such as 2027-01-31"))
    }
}

impl fmt::Display for Day {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A length of time, written as text: `90s`, `15m`, `7d`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

text_type!(Span + Serialize, "A duration: a number with `ms`, `s`, `m`, `h` or `d`.", "15m");

impl Span {
    pub const ZERO: Self = Self(0);

    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    pub const fn seconds(seconds: u64) -> Self {
        Self(seconds * 1000)
    }

    pub const fn minutes(minutes: u64) -> Self {
        Self::seconds(minutes * 60)
    }

    pub const fn hours(hours: u64) -> Self {
        Self::minutes(hours * 60)
    }

    pub const fn days(days: u64) -> Self {
        Self::hours(days * 24)
    }

    pub const fn millis(self) -> u64 {
        self.0
    }

    /// Rounded up, so that waiting this many seconds is always enough.
    pub const fn whole_seconds(self) -> u64 {
        self.0.div_ceil(1000)
    }

    pub const fn times(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }

    /// The span as a count of the largest unit that divides it.
    pub(crate) fn in_largest_unit(self) -> (u64, &'static TimeUnit) {
        let unit =
            UNITS.iter().find(|unit| self.0 >= unit.millis && self.0.is_multiple_of(unit.millis));
        let unit = unit.unwrap_or(&UNITS[3]);
        (self.0 / unit.millis, unit)
    }
}

pub(crate) struct TimeUnit {
    millis: u64,
    symbol: &'static str,
    pub word: &'static str,
}

const UNITS: [TimeUnit; 5] = [
    TimeUnit { millis: 86_400_000, symbol: "d", word: "day" },
    TimeUnit { millis: 3_600_000, symbol: "h", word: "hour" },
    TimeUnit { millis: 60_000, symbol: "m", word: "minute" },
    TimeUnit { millis: 1000, symbol: "s", word: "second" },
    TimeUnit { millis: 1, symbol: "ms", word: "millisecond" },
];

impl FromStr for Span {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // humantime panics on a sum of exactly 2^64 seconds, which takes more digits than this.
        if text.bytes().filter(u8::is_ascii_digit).count() > 12 {
            return Err(Malformed("is too long"));
        }
        let lower = text.trim().to_ascii_lowercase();
        let mut units = text.split(|c: char| !c.is_ascii_alphabetic());
        if units.any(|unit| unit == "M") || lower.contains("month") {
            return Err(Malformed(
                "cannot be in months, which differ in length: write 30d, or 1m for a minute",
            ));
        }
        let duration = humantime::parse_duration(&lower)
            .map_err(|_| Malformed("must be a duration with its unit, such as 90s, 15m or 7d"))?;
        u64::try_from(duration.as_millis()).map(Self).map_err(|_| Malformed("is too long"))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, unit) = self.in_largest_unit();
        write!(f, "{count}{}", unit.symbol)
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_millis(span.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_type_them() {
        for (typed, written) in [
            ("90s", "90s"),
            ("60s", "1m"),
            (" 1 hour ", "1h"),
            ("1h 30m", "90m"),
            ("7D", "7d"),
            ("1500ms", "1500ms"),
            ("0s", "0s"),
        ] {
            assert_eq!(typed.parse::<Span>().unwrap().to_string(), written);
        }
    }

    #[test]
    fn an_ambiguous_duration_is_refused() {
        for typed in ["60", "1M", "1 month", "-1s", "", "18446744073709551615s 1000ms"] {
            assert!(typed.parse::<Span>().is_err(), "{typed}");
        }
    }

    #[test]
    fn times_are_written_in_utc() {
        let time: Timestamp = "2027-01-31T13:00:00.250+01:00".parse().unwrap();
        assert_eq!(time.to_string(), "2027-01-31T12:00:00.25Z");
        assert_eq!((time + Span::from_millis(u64::MAX)).to_string(), "9999-12-31T23:59:59.999Z");
    }
}
