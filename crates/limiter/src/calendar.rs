//! Days, weeks and months in a tenant's time zone.

use ebbgate_model::{Invalid, Period, Timestamp};
use jiff::{ToSpan, civil::Date, tz::TimeZone};

use crate::store::Periods;

/// From the time zone database inside the binary, so that all nodes agree.
#[derive(Debug, Clone)]
pub struct Zone(TimeZone);

impl Zone {
    pub fn named(name: &str) -> Result<Self, Invalid> {
        let zone = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
        zone.map(Self).ok_or_else(|| {
            Invalid::new("timezone", "must be an IANA time zone, such as UTC or Europe/Berlin")
        })
    }

    /// Every name that [`Self::named`] takes.
    pub fn names() -> impl Iterator<Item = String> {
        jiff::tz::db().available().map(|name| name.to_string())
    }

    /// The boundaries around `now`. The store's clock, which may differ, chooses among them.
    pub(crate) fn periods(&self, period: Period, now: Timestamp) -> Periods {
        self.boundaries(period, now).expect("the clock is far from the year 9999")
    }

    fn boundaries(&self, period: Period, now: Timestamp) -> Result<Periods, jiff::Error> {
        let now = jiff::Timestamp::from_millisecond(now.millis().cast_signed())?;
        let today = self.0.to_datetime(now).date();
        let (first, length) = match period {
            Period::Day => (today, 1.day()),
            Period::Week => (today - today.weekday().to_monday_zero_offset().days(), 1.week()),
            Period::Month => (today.first_of_month(), 1.month()),
        };
        let second = first.checked_add(length)?;
        let end = self.start_of(second)?;
        let next_length = end.until(self.start_of(second.checked_add(length)?)?);
        Ok(Periods { start: self.start_of(first)?, end, next_length })
    }

    /// Midnight, or the first moment of the day where the clocks skip it.
    fn start_of(&self, date: Date) -> Result<Timestamp, jiff::Error> {
        let millis = self.0.to_timestamp(date.into())?.as_millisecond();
        Ok(Timestamp::from_millis(millis.try_into().unwrap_or(0)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_the_local_calendar() {
        for (zone, period, now, start, end) in [
            (
                "UTC",
                Period::Week,
                "2027-01-03T23:59:59Z",
                "2026-12-28T00:00:00Z",
                "2027-01-04T00:00:00Z",
            ),
            (
                "asia/kolkata",
                Period::Month,
                "2028-02-29T19:00:00Z",
                "2028-02-29T18:30:00Z",
                "2028-03-31T18:30:00Z",
            ),
            // Chile's clocks go from 23:59 to 01:00.
            (
                "America/Santiago",
                Period::Day,
                "2024-09-08T12:00:00Z",
                "2024-09-08T04:00:00Z",
                "2024-09-09T03:00:00Z",
            ),
        ] {
            let periods = Zone::named(zone).unwrap().periods(period, now.parse().unwrap());
            assert_eq!(
                [periods.start.to_string(), periods.end.to_string()],
                [start, end],
                "{zone}"
            );
        }
    }

    #[test]
    fn an_unknown_zone_is_refused() {
        for name in ["Europe/Atlantis", "", "Etc/Unknown", "+02:00"] {
            assert_eq!(Zone::named(name).unwrap_err().field, "timezone");
        }
    }
}
