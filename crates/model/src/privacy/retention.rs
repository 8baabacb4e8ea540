//! The longest life of each class of data.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Invalid, MAX_WINDOW, Per, Span, problem::ensure, text_type::word_enum, words};

word_enum! {
    DataClass {
        Ip = "ip_counters",
        Login = "login_counters",
        /// Counters per user id, and per path, which may hold one.
        User = "user_counters",
        Denials = "denials",
        Usage = "usage_totals",
        Sessions = "sessions",
        /// With the log of subject requests, and the results of retention checks.
        Audit = "audit_log",
    }
}

impl DataClass {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Ip => "IP counters",
            Self::Login => "Login counters",
            Self::User => "User counters",
            Self::Denials => "Denials",
            Self::Usage => "Usage totals",
            Self::Sessions => "Sessions",
            Self::Audit => "Audit log",
        }
    }

    /// For the middle of a sentence.
    pub const fn noun(self) -> &'static str {
        match self {
            Self::Ip => "IP counters",
            Self::Login => "login counters",
            Self::User => "user and path counters",
            Self::Denials => "denials",
            Self::Usage => "usage totals",
            Self::Sessions => "sessions",
            Self::Audit => "audit entries",
        }
    }

    /// Whether it is about end users, and so lives in a store and not in the database.
    pub const fn is_in_stores(self) -> bool {
        matches!(self, Self::Ip | Self::Login | Self::User | Self::Denials)
    }

    const fn bounds(self) -> (Span, Span) {
        match self {
            Self::Sessions => (Span::minutes(5), Span::days(30)),
            Self::Usage | Self::Audit => (Span::days(1), MAX_WINDOW),
            _ => (Span::seconds(1), MAX_WINDOW),
        }
    }
}

/// The classes that one store entry belongs to. It has none if it is about no person.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Classes(u8);

impl Classes {
    pub const NONE: Self = Self(0);

    pub const fn with(self, class: DataClass) -> Self {
        Self(self.0 | 1 << class as u8)
    }

    pub const fn has(self, class: DataClass) -> bool {
        self.0 & 1 << class as u8 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = DataClass> {
        DataClass::ALL.iter().copied().filter(move |class| self.has(*class))
    }

    /// The class that it is listed under.
    pub fn main(self) -> Option<DataClass> {
        let order = [DataClass::Denials, DataClass::Login, DataClass::Ip, DataClass::User];
        order.into_iter().find(|class| self.has(*class))
    }
}

impl FromIterator<DataClass> for Classes {
    fn from_iter<I: IntoIterator<Item = DataClass>>(classes: I) -> Self {
        classes.into_iter().fold(Self::NONE, Self::with)
    }
}

impl Per {
    /// The class of what counts per this; for `route`, when it counts paths and not patterns.
    pub const fn class(self) -> Option<DataClass> {
        match self {
            Self::Key => None,
            Self::Account => Some(DataClass::Login),
            Self::Ip => Some(DataClass::Ip),
            Self::User | Self::Route => Some(DataClass::User),
        }
    }
}

/// The longest lives of some classes: `ip_counters`, `login_counters`, `user_counters`, `denials`,
/// `usage_totals`, `sessions` and `audit_log`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[schema(example = json!({"ip_counters": "25h", "denials": "1h"}))]
pub struct Lives(pub BTreeMap<DataClass, Span>);

impl Lives {
    pub fn validate(&self) -> Result<(), Invalid> {
        for (class, life) in &self.0 {
            let (shortest, longest) = class.bounds();
            ensure!(
                (shortest..=longest).contains(life),
                class.as_str(),
                "must be from {shortest} to {longest}"
            );
        }
        Ok(())
    }
}

/// The longest life of every class.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Lives", into = "Lives")]
pub struct Retention([Span; DataClass::ALL.len()]);

impl Retention {
    /// 25 hours is the longest calendar day.
    pub const STANDARD: Self = Self([
        Span::hours(25),
        Span::hours(24),
        Span::days(32),
        Span::hours(24),
        Span::days(90),
        Span::hours(12),
        Span::days(365),
    ]);

    pub const fn of(&self, class: DataClass) -> Span {
        self.0[class as usize]
    }

    /// An entry of several classes takes the strictest.
    pub fn longest(&self, classes: Classes) -> Span {
        classes.iter().map(|class| self.of(class)).min().unwrap_or(MAX_WINDOW)
    }

    pub fn replaced(mut self, lives: &Lives) -> Self {
        for (class, life) in &lives.0 {
            self.0[*class as usize] = *life;
        }
        self
    }

    /// With a tenant's own lives, which can only shorten it.
    pub fn tightened(mut self, lives: Option<&Lives>) -> Self {
        for (class, life) in lives.into_iter().flat_map(|lives| &lives.0) {
            self.0[*class as usize] = self.of(*class).min(*life);
        }
        self
    }

    pub fn shortens(&self, earlier: &Self) -> bool {
        self.0.iter().zip(earlier.0).any(|(life, earlier)| *life < earlier)
    }

    /// Refuses a `life` that is longer than one of `classes` allows, with the reason.
    pub fn permit(&self, classes: Classes, life: Span) -> Result<(), String> {
        let (class, longest) = match classes.iter().min_by_key(|class| self.of(*class)) {
            Some(class) => (class.noun(), self.of(class)),
            None => ("counters", MAX_WINDOW),
        };
        if life <= longest {
            return Ok(());
        }
        Err(format!(
            "would keep {class} for {}, but they may be kept for at most {}",
            words::roughly(life),
            words::exactly(longest),
        ))
    }
}

impl Default for Retention {
    fn default() -> Self {
        Self::STANDARD
    }
}

impl From<Lives> for Retention {
    fn from(lives: Lives) -> Self {
        Self::STANDARD.replaced(&lives)
    }
}

impl From<Retention> for Lives {
    fn from(retention: Retention) -> Self {
        Self(DataClass::ALL.iter().copied().zip(retention.0).collect())
    }
}
