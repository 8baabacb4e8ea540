//! Common limits to start from.

use ebbgate_model::{Algorithm, Limit, Name, Per, Period, Purpose, Span, Window};

use crate::limit_form::Scope;

/// Each with the text of its link.
pub fn all(scope: Scope) -> Vec<(&'static str, Limit)> {
    let limit = |name, per, amount, window| Limit::new(Name::fixed(name), per, amount, window);
    let minute = Span::minutes(1);
    if scope.purpose == Purpose::Logins {
        return vec![
            ("Per account and day", limit("account-daily", &[Per::Account], 50, Span::days(1))),
            ("Per address and minute", limit("ip-burst", &[Per::Ip], 10, minute)),
        ];
    }
    vec![
        ("Per key", limit("per-key", &[Per::Key], 100, minute)),
        (
            "Per address, with bursts",
            Limit {
                algorithm: Algorithm::TokenBucket,
                burst: Some(20),
                ..limit("per-ip", &[Per::Ip], 60, minute)
            },
        ),
        (
            "Monthly quota",
            Limit {
                algorithm: Algorithm::Calendar,
                window: Window::Calendar(Period::Month),
                ..limit("monthly", &[], 1_000_000, minute)
            },
        ),
        (
            "Model tokens",
            Limit { unit: Name::fixed("tokens"), ..limit("tokens", &[Per::Key], 100_000, minute) },
        ),
        (
            "Even stream",
            Limit {
                algorithm: Algorithm::LeakyBucket,
                ..limit("paced", &[], 10, Span::seconds(1))
            },
        ),
        (
            "Jobs at once",
            Limit {
                algorithm: Algorithm::Concurrency,
                ..limit("at-once", &[], 5, Span::minutes(5))
            },
        ),
    ]
}

/// The one that was asked for, or else the first whose name is still free.
pub fn choose<'a>(
    scope: Scope,
    asked: Option<&str>,
    taken: impl Iterator<Item = &'a Limit> + Clone,
) -> Limit {
    let mut presets = all(scope);
    let index = presets.iter().position(|(_, preset)| match asked {
        Some(name) => *preset.name == *name,
        None => taken.clone().all(|limit| limit.name != preset.name),
    });
    presets.swap_remove(index.unwrap_or(0)).1
}
