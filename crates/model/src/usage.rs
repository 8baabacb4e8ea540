//! Counts of decisions. They say nothing about any person.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Span, Timestamp, text_type::word_enum};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    pub allowed: u64,
    pub refused: u64,
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.allowed += other.allowed;
        self.refused += other.refused;
    }
}

/// The totals of the hours that begin at `start`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct UsagePoint {
    pub start: Timestamp,
    #[serde(flatten)]
    pub totals: Totals,
}

impl std::iter::Sum for Totals {
    fn sum<I: Iterator<Item = Self>>(totals: I) -> Self {
        totals.fold(Self::default(), |mut sum, totals| {
            sum += totals;
            sum
        })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct LoginPoint {
    pub start: Timestamp,
    pub succeeded: u64,
    /// Attempts that were let through, and not reported as a success.
    pub failed: u64,
    pub refused: u64,
}

word_enum! {
    /// How far back a history goes.
    #[derive(Default)]
    Range {
        #[default]
        Day = "24h",
        Week = "7d",
        Month = "30d",
    }
}

impl Range {
    /// How many points it has, and how long each is.
    pub const fn points(self) -> (u64, Span) {
        match self {
            Self::Day => (24, Span::hours(1)),
            Self::Week => (28, Span::hours(6)),
            Self::Month => (30, Span::days(1)),
        }
    }

    pub const fn title(self) -> &'static str {
        match self {
            Self::Day => "24 hours",
            Self::Week => "7 days",
            Self::Month => "30 days",
        }
    }
}
