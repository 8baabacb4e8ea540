//! A limit as the editor's fields, and back. The server reads a submitted form with it, and the
//! browser reads the form as it is being typed.

mod notes;
mod summary;

use ebbgate_model::{
    Algorithm, Invalid, Limit, Malformed, Name, Period, Purpose, Retention, Route, Span, Window,
};
use serde::{Deserialize, Serialize};

pub use self::summary::LimitSummary;
use crate::form::{Number, Values};

/// What the limit that is being edited is for.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scope {
    pub purpose: Purpose,
    /// A key's own limit counts that key alone.
    pub one_key: bool,
    pub retention: Retention,
}

/// What the editor is working on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Editing {
    pub scope: Scope,
    /// The holder's own limit that is being changed, as it is now.
    pub own: Option<Limit>,
    pub inherited: Vec<Limit>,
}

impl Editing {
    pub fn overridden_by(&self, limit: &Limit) -> Option<&Limit> {
        self.inherited.iter().find(|inherited| inherited.name == limit.name)
    }

    /// Whether saving `limit` would leave counters that are in use behind.
    pub fn restarts(&self, limit: &Limit) -> bool {
        let replaced = self.own.as_ref().or_else(|| self.overridden_by(limit));
        replaced.is_some_and(|replaced| replaced.counter_identity() != limit.counter_identity())
    }
}

pub fn to_values(limit: &Limit) -> Values {
    let routes = limit.routes.iter().map(|Route { pattern, weight }| match weight {
        1 => pattern.to_string(),
        _ => format!("{pattern} {weight}"),
    });
    let values = limit.per.iter().fold(Values::default(), |values, per| values.with("per", per));
    values
        .with("name", &limit.name)
        .with("algorithm", limit.algorithm)
        .with("limit", limit.limit)
        .with("window", limit.window)
        .with_optional("burst", limit.burst)
        .with("unit", &limit.unit)
        .with_lines("routes", routes)
        .with_flag("optional", limit.optional)
        .with_flag("shadow", limit.shadow)
        .with("on_store_failure", limit.on_store_failure)
        .with_optional("penalty", limit.penalty)
        .with_time("until", limit.until)
}

/// The limit that the form describes, which has passed validation.
pub fn from_values(values: &Values, scope: Scope) -> Result<Limit, Invalid> {
    let algorithm: Algorithm = values.optional("algorithm")?.unwrap_or_default();
    let per = values.all("per").map(str::parse).collect::<Result<_, _>>();
    let limit = Limit {
        name: values.required("name")?,
        per: per.map_err(|error| Invalid::new("per", error))?,
        algorithm,
        limit: values.required_number("limit")?,
        window: suited(values.required("window")?, algorithm),
        // The field is hidden for other algorithms, and may still hold something.
        burst: if algorithm.is_bucket() { values.number("burst")? } else { None },
        unit: values.optional("unit")?.unwrap_or(Name::REQUESTS),
        routes: values.lines("routes", route)?,
        optional: values.has("optional"),
        shadow: values.has("shadow"),
        on_store_failure: values.optional("on_store_failure")?.unwrap_or_default(),
        penalty: values.optional("penalty")?,
        until: values.time("until")?,
    };
    let limit = if scope.one_key { limit.for_one_key() } else { limit };
    limit.validate(scope.purpose, &scope.retention).map_err(|invalid| {
        // The form has one field for all routes.
        let index = invalid
            .field
            .strip_prefix("routes[")
            .and_then(|rest| rest.strip_suffix(']')?.parse().ok());
        match index.and_then(|index: usize| limit.routes.get(index)) {
            Some(route) => Invalid::new(
                "routes",
                format_args!("has {}, which {}", route.pattern, invalid.reason),
            ),
            None => invalid,
        }
    })?;
    Ok(limit)
}

/// A day or a week, in the spelling that the algorithm takes.
fn suited(window: Window, algorithm: Algorithm) -> Window {
    let spellings = [(Period::Day, 1), (Period::Week, 7)]
        .map(|(period, days)| [Window::Span(Span::days(days)), Window::Calendar(period)]);
    let both = spellings.into_iter().find(|both| both.contains(&window));
    both.map_or(window, |both| both[usize::from(algorithm == Algorithm::Calendar)])
}

/// A pattern, and after it perhaps a weight.
fn route(line: &str) -> Result<Route, Malformed> {
    if line.split(',').skip(1).any(|rest| rest.contains('/')) {
        return Err(Malformed("must be one route: put each on a line of its own"));
    }
    match line.rsplit_once(char::is_whitespace) {
        Some((pattern, weight)) if pattern.contains('/') && !weight.contains('/') => {
            let Number(weight) = weight
                .parse()
                .map_err(|_| Malformed("must end with a whole number as its weight"))?;
            Ok(Route { pattern: pattern.parse()?, weight })
        }
        _ => Ok(Route { pattern: line.parse()?, weight: 1 }),
    }
}

#[cfg(test)]
mod tests {
    use ebbgate_model::{OnStoreFailure, Per};

    use super::*;

    #[test]
    fn opening_and_saving_a_limit_changes_nothing() {
        let limit = Limit {
            algorithm: Algorithm::LeakyBucket,
            burst: Some(20),
            unit: Name::fixed("tokens"),
            routes: vec![route("POST /reports/{id} 5").unwrap(), route("/search/**").unwrap()],
            optional: true,
            shadow: true,
            on_store_failure: OnStoreFailure::Deny,
            penalty: Some(Span::minutes(10)),
            until: Some("2027-02-01T09:30:15Z".parse().unwrap()),
            ..Limit::new(Name::fixed("all"), &[Per::Ip, Per::Route], 100, Span::seconds(90))
        };
        assert_eq!(limit.routes[0].weight, 5);
        let scope =
            Scope { purpose: Purpose::Requests, one_key: false, retention: Retention::STANDARD };
        assert_eq!(from_values(&to_values(&limit), scope), Ok(limit));
    }
}
