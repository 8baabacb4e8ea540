//! A form's values as they were typed, and how to read them.

use std::{fmt::Display, str::FromStr};

use ebbgate_model::{Invalid, Malformed, Timestamp};
use serde::{Deserialize, Serialize};
use time::{
    Date, PrimitiveDateTime, format_description::BorrowedFormatItem, macros::format_description,
};

/// What an `<input type="datetime-local">` holds. `page.js` turns it to UTC and back.
const DATE_AND_TIME: &[BorrowedFormatItem] =
    format_description!(version = 2, "[year]-[month]-[day]T[hour]:[minute][optional [:[second]]]");
const DATE: &[BorrowedFormatItem] = format_description!("[year]-[month]-[day]");

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Values(Vec<(String, String)>);

impl Values {
    pub fn with(mut self, name: &str, value: impl Display) -> Self {
        self.0.push((name.to_owned(), value.to_string()));
        self
    }

    pub fn with_optional(self, name: &str, value: Option<impl Display>) -> Self {
        self.with(name, value.map(|value| value.to_string()).unwrap_or_default())
    }

    pub fn with_flag(self, name: &str, set: bool) -> Self {
        if set { self.with(name, "on") } else { self }
    }

    pub fn with_lines(self, name: &str, lines: impl IntoIterator<Item = impl Display>) -> Self {
        let lines: Vec<_> = lines.into_iter().map(|line| line.to_string()).collect();
        self.with(name, lines.join("\n"))
    }

    pub fn with_words(self, name: &str, words: impl IntoIterator<Item = impl Display>) -> Self {
        let words: Vec<_> = words.into_iter().map(|word| word.to_string()).collect();
        self.with(name, words.join(", "))
    }

    pub fn with_time(self, name: &str, time: Option<Timestamp>) -> Self {
        self.with_optional(
            name,
            time.and_then(|time| time.to_datetime().format(DATE_AND_TIME).ok()),
        )
    }

    pub fn without(mut self, name: &str) -> Self {
        self.0.retain(|(field, _)| field != name);
        self
    }

    /// Without the fields that were left empty.
    pub fn filled(mut self) -> Self {
        self.0.retain(|(_, value)| !value.trim().is_empty());
        self
    }

    #[cfg(feature = "ssr")]
    pub fn query(&self) -> String {
        serde_urlencoded::to_string(self).unwrap_or_default()
    }

    #[cfg(feature = "ssr")]
    pub fn link(&self, path: &str) -> String {
        format!("{path}?{}", self.query())
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(field, _)| field == name).map(|(_, value)| value.as_str())
    }

    pub fn has(&self, name: &str) -> bool {
        self.all(name).next().is_some()
    }

    /// Exactly as typed; empty if there is no such field.
    pub fn text(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    pub fn required<T: FromStr<Err = Malformed>>(&self, name: &str) -> Result<T, Invalid> {
        self.optional(name)?.ok_or_else(|| Invalid::new(name, "is required"))
    }

    pub fn optional<T: FromStr<Err = Malformed>>(&self, name: &str) -> Result<Option<T>, Invalid> {
        let text = Some(self.text(name).trim()).filter(|text| !text.is_empty());
        text.map(str::parse).transpose().map_err(|error| Invalid::new(name, error))
    }

    pub fn number<T: TryFrom<u64>>(&self, name: &str) -> Result<Option<T>, Invalid> {
        let number = self.optional(name)?.map(|Number(number)| number.try_into());
        number.transpose().map_err(|_| Invalid::new(name, "is too large"))
    }

    pub fn required_number<T: TryFrom<u64>>(&self, name: &str) -> Result<T, Invalid> {
        self.number(name)?.ok_or_else(|| Invalid::new(name, "is required"))
    }

    pub fn time(&self, name: &str) -> Result<Option<Timestamp>, Invalid> {
        Ok(self.optional(name)?.map(|UtcTime(time)| time))
    }

    /// Values with commas or spaces between them.
    pub fn words<T: FromStr<Err = Malformed>>(&self, name: &str) -> Result<Vec<T>, Invalid> {
        let words = self
            .text(name)
            .split(|c: char| c.is_whitespace() || ",;".contains(c))
            .filter(|word| !word.is_empty());
        words
            .map(|word| {
                word.parse()
                    .map_err(|error| Invalid::new(name, format_args!("has {word}, which {error}")))
            })
            .collect()
    }

    /// One value from each line that is not empty.
    pub fn lines<T>(
        &self,
        name: &str,
        read: impl Fn(&str) -> Result<T, Malformed>,
    ) -> Result<Vec<T>, Invalid> {
        let lines =
            (1..).zip(self.text(name).lines().map(str::trim)).filter(|(_, line)| !line.is_empty());
        lines
            .map(|(number, line)| {
                read(line)
                    .map_err(|error| Invalid::new(name, format_args!("line {number} {error}")))
            })
            .collect()
    }
}

/// A whole number, with or without separators between its thousands.
pub struct Number(pub u64);

impl FromStr for Number {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        // A full stop is left out: 1.000 is one to some and a thousand to others.
        let groups: Vec<_> = text.split([',', ' ', '_', '\'', '\u{a0}', '\u{202f}']).collect();
        let in_thousands = groups[1..].iter().all(|group| group.len() == 3);
        let number = groups.concat().parse().ok().filter(|_| in_thousands);
        number.map(Self).ok_or(Malformed("must be a whole number"))
    }
}

struct UtcTime(Timestamp);

impl FromStr for UtcTime {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let time = PrimitiveDateTime::parse(text, DATE_AND_TIME)
            .or_else(|_| Date::parse(text, DATE).map(Date::midnight))
            .map_err(|_| Malformed("must be a date and time, such as 2027-01-31T12:00"))?;
        time.assume_utc().try_into().map(Self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_people_type_them_unless_ambiguous() {
        let read = |typed| Values::default().with("n", typed).number::<u64>("n");
        for typed in ["1000000", " 1,000,000 ", "1 000 000", "1'000'000"] {
            assert_eq!(read(typed), Ok(Some(1_000_000)));
        }
        for typed in ["1.000", "1,5", "-1", "1e3", "99999999999999999999"] {
            assert!(read(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_bad_line_is_named_by_its_number() {
        let values = Values::default().with("networks", "10.0.0.0/8\r\n\r\nnonsense");
        let error = values.lines("networks", str::parse::<ebbgate_model::Network>).unwrap_err();
        assert!(error.reason.starts_with("line 3 must be a network"), "{error}");
    }
}
