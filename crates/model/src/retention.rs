//! The longest life of each class of data.

use crate::{Per, Span, limit::MAX_WINDOW};

/// What kind of person-related data a counter is. It is part of the counter's name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DataClass {
    /// Counts a tenant, key or route pattern: no person.
    Tenant,
    /// Counts a user id, or a path, which may hold one.
    User,
    Ip,
    Login,
}

impl DataClass {
    /// The strictest class among the things counted. `patterns` says that routes are counted by
    /// pattern and not by path.
    pub fn of(per: &[Per], patterns: bool) -> Self {
        if per.contains(&Per::Ip) {
            Self::Ip
        } else if per.contains(&Per::User) || (per.contains(&Per::Route) && !patterns) {
            Self::User
        } else {
            Self::Tenant
        }
    }

    pub const fn describe(self) -> &'static str {
        match self {
            Self::Tenant => "counters",
            Self::User => "user and path counters",
            Self::Ip => "IP counters",
            Self::Login => "login counters",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Retention {
    pub ip_counters: Span,
    pub user_counters: Span,
    pub login_counters: Span,
    pub denials: Span,
    pub usage: Span,
    pub sessions: Span,
    pub audit_log: Span,
}

impl Retention {
    pub const STANDARD: Self = Self {
        // The longest calendar day.
        ip_counters: Span::hours(25),
        user_counters: Span::days(32),
        login_counters: Span::hours(24),
        denials: Span::hours(24),
        usage: Span::days(90),
        sessions: Span::hours(12),
        audit_log: Span::days(365),
    };

    pub const fn of(&self, class: DataClass) -> Span {
        match class {
            DataClass::Tenant => MAX_WINDOW,
            DataClass::User => self.user_counters,
            DataClass::Ip => self.ip_counters,
            DataClass::Login => self.login_counters,
        }
    }

    /// Refuses a `life` that is longer than `class` allows, with the reason.
    pub fn permit(&self, class: DataClass, life: Span) -> Result<(), String> {
        use crate::words::{exactly, roughly};
        let longest = self.of(class);
        if life <= longest {
            return Ok(());
        }
        Err(format!(
            "would keep {} for {}, but they may be kept for at most {}",
            class.describe(),
            roughly(life),
            exactly(longest),
        ))
    }
}
