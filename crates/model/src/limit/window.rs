use std::{fmt, str::FromStr};

use crate::{
    Malformed, Span,
    text_type::{text_type, word_enum},
};

/// The time that a limit's amount is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Window {
    Span(Span),
    Calendar(Period),
}

text_type!(
    Window + Serialize,
    "A duration from `1s` up, or for `calendar` one of `day`, `week` and `month`.",
    "1m"
);

word_enum! {
    /// A calendar period in the tenant's time zone. Weeks start on Monday.
    Period {
        Day = "day",
        Week = "week",
        Month = "month",
    }
}

impl Window {
    /// A calendar period is an hour longer when the clocks go back.
    pub const fn longest(self) -> Span {
        match self {
            Self::Span(span) => span,
            Self::Calendar(Period::Day) => Span::hours(25),
            Self::Calendar(Period::Week) => Span::hours(7 * 24 + 1),
            Self::Calendar(Period::Month) => Span::hours(31 * 24 + 1),
        }
    }
}

impl FromStr for Window {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        match text.trim().to_ascii_lowercase().parse() {
            Ok(period) => Ok(Self::Calendar(period)),
            Err(_) => text.parse().map(Self::Span),
        }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Span(span) => span.fmt(f),
            Self::Calendar(period) => period.fmt(f),
        }
    }
}
