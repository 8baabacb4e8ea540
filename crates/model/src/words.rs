//! Figures and spans of time as people read them.

use crate::Span;

/// `1724300` as "1,724,300".
pub fn number(value: u64) -> String {
    match value {
        0..1000 => value.to_string(),
        _ => format!("{},{:03}", number(value / 1000), value % 1000),
    }
}

/// "1 tenant", "2,000 tenants".
pub fn count(value: u64, noun: &str) -> String {
    match (value, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "entry") => format!("{} entries", number(value)),
        _ => format!("{} {noun}s", number(value)),
    }
}

/// An exact span: "1 minute", "90 seconds", "25 hours".
pub fn exactly(span: Span) -> String {
    let (amount, unit) = span.in_largest_unit();
    count(amount, unit.word)
}

/// A span in at most two units, for countdowns: "12 s", "9 h 28 min".
pub fn roughly(span: Span) -> String {
    let seconds = span.whole_seconds();
    let (major, minor) = match seconds {
        0..60 => return format!("{seconds} s"),
        60..3600 => ((seconds / 60, "min"), (seconds % 60, "s")),
        3600..86_400 => ((seconds / 3600, "h"), (seconds % 3600 / 60, "min")),
        _ => ((seconds / 86_400, "d"), (seconds % 86_400 / 3600, "h")),
    };
    match minor {
        (0, _) => format!("{} {}", major.0, major.1),
        _ => format!("{} {} {} {}", major.0, major.1, minor.0, minor.1),
    }
}

pub fn capitalised(text: &str) -> String {
    let mut characters = text.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// The first few of many: "a, b, c and 12 more".
pub fn some_of(mut items: Vec<String>, shown: usize) -> String {
    let more = items.len().saturating_sub(shown);
    items.truncate(shown);
    items.extend((more > 0).then(|| format!("{} more", number(more as u64))));
    list(&items)
}

/// "a", "a and b", "a, b and c".
pub fn list<S: std::borrow::Borrow<str>>(items: &[S]) -> String {
    match items {
        [] => String::new(),
        [only] => only.borrow().to_owned(),
        [rest @ .., last] => format!("{} and {}", rest.join(", "), last.borrow()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_read_naturally() {
        assert_eq!(number(1_004_030), "1,004,030");
        assert_eq!(exactly(Span::hours(25)), "25 hours");
        assert_eq!(roughly(Span::from_millis(200)), "1 s");
        assert_eq!(roughly(Span::minutes(568)), "9 h 28 min");
        assert_eq!(roughly(Span::days(3)), "3 d");
        assert_eq!(list(&["a", "b", "c"]), "a, b and c");
    }
}
