//! Expiry dates as spreadsheets write them.

use ebbgate_model::{Malformed, Span, Timestamp};
use time::{Date, Month, Time, UtcOffset};

const UNREADABLE: Malformed = Malformed("must be a date, such as 2027-01-31 or 2027-01-31 12:00");
const AMBIGUOUS: Malformed =
    Malformed("could have the day or the month first; write it as 2027-01-31");
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// What a column's dates show of the order in `01/02/2027`.
#[derive(Clone, Copy)]
pub struct Dates {
    day_first: Option<bool>,
}

impl Dates {
    pub fn among<'a>(cells: impl Iterator<Item = &'a str>) -> Self {
        let (mut day_first, mut month_first) = (false, false);
        for cell in cells {
            let [as_day, as_month] =
                [true, false].map(|first| Self { day_first: Some(first) }.expiry(cell).is_ok());
            day_first |= as_day && !as_month;
            month_first |= as_month && !as_day;
        }
        Self { day_first: (day_first != month_first).then_some(day_first) }
    }

    /// In UTC unless it has an offset. A date without a time lasts to its end.
    pub fn expiry(self, text: &str) -> Result<Option<Timestamp>, Malformed> {
        let text = text.to_lowercase();
        if ["never", "none", "null", "n/a", "-"].contains(&&*text) {
            return Ok(None);
        }
        if let Ok(number) = text.replace(',', ".").parse::<f64>() {
            return from_number(number).map(Some);
        }
        let hour_begins = text
            .find(':')
            .map(|colon| text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len());
        let (date, time) = text.split_at(hour_begins.unwrap_or(text.len()));
        if date.ends_with(['+', '-']) {
            return Err(UNREADABLE);
        }
        let date = self.date(date)?;
        let (moment, rest_of_day) = match time {
            "" => (date.midnight().assume_utc(), Span::days(1)),
            _ => (
                clock(time)
                    .map(|(time, offset)| date.with_time(time).assume_offset(offset))
                    .ok_or(UNREADABLE)?,
                Span::ZERO,
            ),
        };
        Ok(Some(Timestamp::try_from(moment)? + rest_of_day))
    }

    fn date(self, text: &str) -> Result<Date, Malformed> {
        let numbers: Vec<_> =
            text.split(|c: char| !c.is_ascii_digit()).filter(|digits| !digits.is_empty()).collect();
        let named = text
            .split(|c: char| !c.is_alphabetic())
            .find_map(|word| MONTHS.iter().position(|month| word.starts_with(month)));
        let number = |digits: &str| digits.parse::<u8>().map_err(|_| UNREADABLE);
        let (year, month, day) = match (&*numbers, named) {
            (&[year, day], Some(month)) if year.len() == 4 => (year, month as u8 + 1, number(day)?),
            (&[day, year], Some(month)) => (year, month as u8 + 1, number(day)?),
            (&[year, month, day], None) if year.len() == 4 => (year, number(month)?, number(day)?),
            (&[first, second, year], None) => {
                match (number(first)?, number(second)?, self.day_first) {
                    // No convention with full stops has the month first.
                    (day, month, _) if text.contains('.') || day == month => (year, month, day),
                    (day, month, Some(true)) | (month, day, Some(false)) => (year, month, day),
                    (day @ 13.., month, None) | (month, day @ 13.., None) => (year, month, day),
                    _ => return Err(AMBIGUOUS),
                }
            }
            _ => return Err(UNREADABLE),
        };
        let century = match year.len() {
            2 => 2000,
            4 => 0,
            _ => return Err(UNREADABLE),
        };
        let (year, month) = (
            year.parse::<i32>().map_err(|_| UNREADABLE)?,
            Month::try_from(month).map_err(|_| UNREADABLE)?,
        );
        Date::from_calendar_date(century + year, month, day).map_err(|_| UNREADABLE)
    }
}

/// "9:30", "09:30:15.250 pm", "12:00:00+02:00", "12:00 utc".
fn clock(text: &str) -> Option<(Time, UtcOffset)> {
    let (time, offset) = text.split_at(text.find(['+', '-']).unwrap_or(text.len()));
    let (digits, words) = time.split_at(
        time.find(|c: char| !c.is_ascii_digit() && !":.".contains(c)).unwrap_or(time.len()),
    );
    let mut fields = digits.split('.').next()?.split(':').map(|field| field.parse::<u8>().ok());
    let (mut hour, minute, second) =
        (fields.next()??, fields.next()??, fields.next().unwrap_or(Some(0))?);
    for word in words.split_whitespace() {
        match word {
            "am" | "pm" if (1..=12).contains(&hour) => {
                hour = hour % 12 + if word == "pm" { 12 } else { 0 }
            }
            "z" | "utc" | "gmt" => {}
            _ => return None,
        }
    }
    let offset = offset.trim().replace(':', "");
    let hours_and_minutes: i16 = match offset.len() {
        0 => 0,
        3 => offset.parse::<i16>().ok()? * 100,
        5 => offset.parse().ok()?,
        _ => return None,
    };
    let offset =
        UtcOffset::from_hms((hours_and_minutes / 100) as i8, (hours_and_minutes % 100) as i8, 0);
    Some((Time::from_hms(hour, minute, second).ok()?, offset.ok()?))
}

/// A spreadsheet's day number, `20270131`, or a Unix time in seconds or milliseconds. For the years
/// from 2000 on, these ranges do not overlap.
fn from_number(number: f64) -> Result<Timestamp, Malformed> {
    const UNIX_EPOCH_DAY: f64 = 25_569.0;
    let millis = match number as u64 {
        36_526..100_000 => {
            (number - UNIX_EPOCH_DAY + f64::from(number.fract() == 0.0)) * 86_400_000.0
        }
        date @ 20_000_101..30_000_101 => {
            let spelled = format!("{}-{}-{}", date / 10_000, date / 100 % 100, date % 100);
            return Dates { day_first: None }.expiry(&spelled)?.ok_or(UNREADABLE);
        }
        946_684_800..100_000_000_000 => number * 1000.0,
        946_684_800_000..100_000_000_000_000 => number,
        _ => return Err(UNREADABLE),
    };
    Ok(Timestamp::from_millis((millis / 1000.0).round() as u64 * 1000))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(column: &[&str]) -> Result<String, Malformed> {
        Ok(Dates::among(column.iter().copied())
            .expiry(column[0])?
            .map(|time| time.to_string())
            .unwrap_or_default())
    }

    #[test]
    fn every_spelling_of_a_day_lasts_to_its_end() {
        for text in [
            "2027-03-31",
            "2027/3/31",
            "31.03.2027",
            "31.3.27",
            "31/03/2027",
            "3/31/27",
            "31-Mar-27",
            "March 31st, 2027",
            "Wed, 31 Mar 2027",
            "46477",
            "20270331",
        ] {
            assert_eq!(read(&[text]).as_deref(), Ok("2027-04-01T00:00:00Z"), "{text}");
        }
    }

    #[test]
    fn a_time_is_in_utc_unless_it_says_otherwise() {
        for text in [
            "2027-03-31T14:30:00Z",
            "2027-03-31 16:30:00.000+02",
            "3/31/2027 2:30 PM",
            "2027-03-31 09:00 -0530",
            "1806503400",
            "1806503400000",
            "46477,604166667",
        ] {
            assert_eq!(read(&[text]).as_deref(), Ok("2027-03-31T14:30:00Z"), "{text}");
        }
    }

    #[test]
    fn the_order_of_day_and_month_is_never_guessed() {
        assert_eq!(read(&["01/02/2027"]), Err(AMBIGUOUS));
        assert_eq!(read(&["01/02/2027", "13/02/2027", "02/13/2027"]), Err(AMBIGUOUS));
        assert_eq!(read(&["01/02/2027", "13/02/2027"]).as_deref(), Ok("2027-02-02T00:00:00Z"));
        assert_eq!(read(&["01/02/2027", "02/13/2027"]).as_deref(), Ok("2027-01-03T00:00:00Z"));
        for text in [
            "soon",
            "2028-03-25+02:00",
            "2027-02-30",
            "2027-03-31 14:30 CET",
            "12",
            "nan",
            "é:",
            "2027-03-31 1:2+é1",
        ] {
            assert_eq!(read(&[text]), Err(UNREADABLE), "{text}");
        }
    }

    proptest::proptest! {
        #[test]
        fn a_day_reads_alike_in_every_spelling(year in 2000..2100, month in 1..=12_usize, day in 13..=28) {
            let name = MONTHS[month - 1];
            let spellings = [format!("{day}.{month}.{year}"), format!("{month}/{day}/{year}"), format!("{day} {name} {year}")];
            for text in spellings {
                assert_eq!(read(&[&text]), read(&[&format!("{year}-{month:02}-{day}")]));
            }
        }

        #[test]
        fn no_cell_causes_a_panic(text in "([0-9]{1,20}|jan|[-+/.:, TZeé]|pm){0,9}") {
            let _ = Dates::among([&*text].into_iter()).expiry(&text);
        }
    }
}
