//! Refuses limits that could not be enforced, or that would keep personal data too long.

use super::{Algorithm, Limit, MAX_AMOUNT, MAX_LIMITS, MAX_WINDOW, Per, Window};
use crate::{Invalid, MAX_RESERVE, Name, Retention, Span, problem::ensure, words};

const MAX_ROUTES: usize = 64;

/// What a list of limits guards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Purpose {
    Requests,
    Logins,
}

impl Purpose {
    /// The name of the list on the wire.
    pub const fn field(self) -> &'static str {
        match self {
            Self::Requests => "limits",
            Self::Logins => "login_limits",
        }
    }

    /// What its limits can count per.
    pub const fn dimensions(self) -> &'static [Per] {
        match self {
            Self::Requests => &[Per::Key, Per::Ip, Per::User, Per::Route],
            Self::Logins => &[Per::Account, Per::Ip],
        }
    }

    pub const fn algorithms(self) -> &'static [Algorithm] {
        match self {
            Self::Requests => Algorithm::ALL,
            Self::Logins => {
                &[Algorithm::SlidingWindow, Algorithm::FixedWindow, Algorithm::TokenBucket]
            }
        }
    }
}

pub fn validate_limits(
    limits: &[Limit],
    purpose: Purpose,
    retention: &Retention,
) -> Result<(), Invalid> {
    let field = purpose.field();
    ensure!(limits.len() <= MAX_LIMITS, field, "may hold at most {MAX_LIMITS} limits");
    for (index, limit) in limits.iter().enumerate() {
        let within = |invalid: Invalid| invalid.within(format_args!("{field}[{index}]"));
        if limits[..index].iter().any(|earlier| earlier.name == limit.name) {
            return Err(within(Invalid::new("name", "is already used by another limit")));
        }
        limit.validate(purpose, retention).map_err(within)?;
    }
    ensure!(
        purpose == Purpose::Requests
            || limits.is_empty()
            || limits.iter().any(|limit| !limit.shadow),
        field,
        "replace the defaults, so shadows alone would leave logins unprotected; enforce at least one"
    );
    Ok(())
}

/// For the limits of a plan or a tenant.
pub fn validate_shared_limits(limits: &[Limit], retention: &Retention) -> Result<(), Invalid> {
    if let Some(index) = limits.iter().position(Limit::is_self_imposed) {
        let reason = format!(
            "must not begin with {}, which marks what a tenant sets on its own keys",
            Limit::SELF_IMPOSED
        );
        return Err(Invalid::new(format!("limits[{index}].name"), reason));
    }
    validate_limits(limits, Purpose::Requests, retention)
}

impl Limit {
    pub fn validate(&self, purpose: Purpose, retention: &Retention) -> Result<(), Invalid> {
        ensure!(
            ![Name::BLOCKED, Name::PAUSED].contains(&self.name),
            "name",
            "is reserved for blocks and pauses"
        );
        // Any other unit costs 0 unless a check names it, so such a limit would never count.
        ensure!(
            !matches!(&*self.unit, "request" | "req" | "reqs"),
            "unit",
            "must be spelled requests"
        );
        validate_amount("limit", self.limit)?;
        if let Some(burst) = self.burst {
            ensure!(self.algorithm.is_bucket(), "burst", "applies only to token and leaky buckets");
            validate_amount("burst", burst)?;
        }
        self.validate_purpose(purpose)?;
        self.validate_window()?;
        self.validate_routes()?;

        ensure!(
            self.penalty.is_none_or(|penalty| penalty >= Span::seconds(1)),
            "penalty",
            "must be at least 1s"
        );
        self.fits(purpose, retention)
    }

    /// Refuses a limit whose counters or penalties would outlive their class.
    pub fn fits(&self, purpose: Purpose, retention: &Retention) -> Result<(), Invalid> {
        let counter = if self.capacity() > self.limit { "burst" } else { "window" };
        let lives = [(counter, self.counter_life()), ("penalty", self.penalty.unwrap_or_default())];
        lives.into_iter().try_for_each(|(cause, life)| {
            retention
                .permit(self.classes(purpose), life)
                .map_err(|reason| Invalid::new(cause, reason))
        })
    }

    fn validate_purpose(&self, purpose: Purpose) -> Result<(), Invalid> {
        let allowed = purpose.dimensions();
        let names: Vec<_> = allowed.iter().map(|per| per.as_str()).collect();
        ensure!(
            self.per.iter().all(|per| allowed.contains(per)),
            "per",
            "may hold only {}",
            words::list(&names)
        );
        ensure!(self.per_in_order().count() == self.per.len(), "per", "names the same thing twice");
        if purpose == Purpose::Logins {
            ensure!(!self.per.is_empty(), "per", "must hold account, ip or both");
            ensure!(
                purpose.algorithms().contains(&self.algorithm),
                "algorithm",
                "must be sliding_window, fixed_window or token_bucket for logins"
            );
            ensure!(self.unit == Name::REQUESTS, "unit", "does not apply to logins");
            ensure!(self.routes.is_empty(), "routes", "does not apply to logins");
            ensure!(
                self.penalty.is_none(),
                "penalty",
                "does not apply to logins, whose lockouts always grow"
            );
        }
        Ok(())
    }

    fn validate_window(&self) -> Result<(), Invalid> {
        let calendar = self.algorithm == Algorithm::Calendar;
        match self.window {
            Window::Calendar(_) => {
                ensure!(
                    calendar,
                    "window",
                    "must be a duration such as 1d, unless the algorithm is calendar"
                );
            }
            Window::Span(span) => {
                let longest =
                    if self.algorithm == Algorithm::Concurrency { MAX_RESERVE } else { MAX_WINDOW };
                ensure!(!calendar, "window", "must be day, week or month for a calendar quota");
                ensure!(span >= Span::seconds(1), "window", "must be at least 1s");
                ensure!(span <= longest, "window", "must be at most {longest}");
            }
        }
        Ok(())
    }

    fn validate_routes(&self) -> Result<(), Invalid> {
        ensure!(
            self.routes.len() <= MAX_ROUTES,
            "routes",
            "may hold at most {MAX_ROUTES} patterns"
        );
        let mut seen = Vec::new();
        for (index, route) in self.routes.iter().enumerate() {
            let field = format!("routes[{index}]");
            let identity = route.pattern.identity();
            ensure!(
                !seen.contains(&identity),
                field,
                "matches the same requests as an earlier pattern"
            );
            ensure!(
                route.weight <= self.capacity(),
                field,
                "weighs more than the {} that this limit admits at once, so it could never pass",
                words::number(self.capacity())
            );
            seen.push(identity);
        }
        Ok(())
    }
}

fn validate_amount(field: &str, amount: u64) -> Result<(), Invalid> {
    ensure!(
        (1..=MAX_AMOUNT).contains(&amount),
        field,
        "must be from 1 to {}",
        words::number(MAX_AMOUNT)
    );
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn validate(changes: &Value) -> Result<(), Invalid> {
        let mut limit = json!({"name": "any", "limit": 10, "window": "1m"});
        limit.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let limit: Limit = serde_json::from_value(limit).unwrap();
        limit.validate(Purpose::Requests, &Retention::STANDARD)
    }

    #[test]
    fn an_impossible_limit_is_refused_by_field() {
        for (changes, field) in [
            (json!({"name": "blocked"}), "name"),
            (json!({"limit": 0}), "limit"),
            (json!({"unit": "request"}), "unit"),
            (json!({"limit": MAX_AMOUNT + 1}), "limit"),
            (json!({"window": "0s"}), "window"),
            (json!({"window": "day"}), "window"),
            (json!({"algorithm": "calendar"}), "window"),
            (json!({"burst": 5}), "burst"),
            (json!({"algorithm": "token_bucket", "limit": 1, "burst": MAX_AMOUNT}), "burst"),
            (json!({"per": ["account"]}), "per"),
            (json!({"per": ["ip", "ip"]}), "per"),
            (json!({"routes": ["/a/{x}", "/a/{y}/"]}), "routes[1]"),
            (json!({"routes": [{"pattern": "/a", "weight": 11}]}), "routes[0]"),
        ] {
            assert_eq!(validate(&changes).unwrap_err().field, field, "{changes}");
        }
    }

    #[test]
    fn a_limit_may_not_outlive_the_retention_of_what_it_counts() {
        validate(&json!({"per": ["ip"], "algorithm": "calendar", "window": "day"})).unwrap();
        validate(&json!({"per": ["user"], "algorithm": "calendar", "window": "month"})).unwrap();
        validate(&json!({"per": ["key"], "window": "365d"})).unwrap();
        assert_eq!(
            validate(&json!({"per": ["user", "ip"], "window": "7d"})).unwrap_err().to_string(),
            "`window` would keep IP counters for 7 d, but they may be kept for at most 25 hours"
        );
        assert_eq!(
            validate(&json!({"per": ["ip"], "penalty": "2d"})).unwrap_err().field,
            "penalty"
        );
    }
}
