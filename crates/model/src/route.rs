//! Route patterns, which say what requests a limit applies to and what each weighs.

use std::{fmt, str::FromStr, sync::Arc};

use percent_encoding::percent_decode_str;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser::SerializeStruct};
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{OneOfBuilder, RefOr, Schema},
};

use crate::{Malformed, Method, Segments, text_type::text_type};

/// An optional method and a path whose segments are literal, `{name}` for any one, or a final
/// `**` for any number.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Pattern {
    text: Arc<str>,
    method: Option<Method>,
    steps: Vec<Step>,
}

text_type!(Pattern + Serialize, "A route pattern of up to 256 bytes.", "POST /reports/{id}");

/// Ordered from the least to the most specific.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Step {
    Rest,
    End,
    Any,
    Literal(Vec<u8>),
}

impl Pattern {
    pub fn text(&self) -> &Arc<str> {
        &self.text
    }

    /// The same for patterns that differ only in spelling or in what they call their parameters.
    pub fn identity(&self) -> Vec<u8> {
        let mut identity = self.method.as_ref().map_or("", Method::as_str).as_bytes().to_vec();
        for step in &self.steps {
            match step {
                Step::Rest => identity.push(0),
                Step::End => identity.push(1),
                Step::Any => identity.push(2),
                Step::Literal(text) => {
                    identity.extend([3, text.len() as u8].iter().chain(text));
                }
            }
        }
        identity
    }

    fn matches_path(&self, path: &Segments) -> bool {
        let mut segments = path.iter();
        self.steps.iter().all(|step| match step {
            Step::Rest => true,
            Step::End => segments.next().is_none(),
            Step::Any => segments.next().is_some(),
            Step::Literal(text) => segments.next().is_some_and(|segment| **segment == **text),
        })
    }

    fn matches_method(&self, method: &Method) -> bool {
        let own = self.method.as_ref();
        own.is_none_or(|own| own == method || own.as_str() == method.handled_as())
    }
}

impl FromStr for Pattern {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        if text.len() > 256 {
            return Err(Malformed("must be at most 256 bytes long"));
        }
        let (method, path) = match *text.split_whitespace().collect::<Vec<_>>() {
            [path] if path.starts_with('/') => (None, path),
            [method, path] if path.starts_with('/') => (Some(method.parse::<Method>()?), path),
            _ => return Err(Malformed("must be a path with an optional method: GET /items/{id}")),
        };
        let mut steps = Vec::new();
        for segment in path.split('/').filter(|segment| !segment.is_empty()) {
            if steps.last() == Some(&Step::Rest) {
                return Err(Malformed("may have `**` only as its last segment"));
            }
            steps.push(segment.parse()?);
        }
        if steps.last() != Some(&Step::Rest) {
            steps.push(Step::End);
        }
        let text = match &method {
            Some(method) => format!("{} {path}", method.as_str()).into(),
            None => path.into(),
        };
        Ok(Self { text, method, steps })
    }
}

impl FromStr for Step {
    type Err = Malformed;

    fn from_str(segment: &str) -> Result<Self, Malformed> {
        let parameter = segment.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
        let special = ['{', '}', '*'];
        match segment {
            "**" => Ok(Self::Rest),
            "." | ".." => Err(Malformed("must not have `.` or `..` as a segment")),
            _ if segment.contains(['?', '#']) => {
                Err(Malformed("must not have a query or fragment"))
            }
            _ if segment.contains(char::is_control) => {
                Err(Malformed("must not have control characters"))
            }
            _ if parameter.is_some_and(|name| !name.contains(special)) => Ok(Self::Any),
            _ if segment.contains(special) || segment.starts_with(':') => Err(Malformed(
                "takes `{name}` for one whole segment, and a final `**` for any number of them",
            )),
            _ => Ok(Self::Literal(percent_decode_str(segment).collect())),
        }
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// A pattern, and the factor by which a matching request's cost is multiplied.
/// On the wire it is the bare pattern when the weight is 1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Route {
    pub pattern: Pattern,
    pub weight: u64,
}

#[derive(Debug, PartialEq)]
pub enum RouteMatch {
    /// The index of the most specific pattern that matches.
    Route(usize),
    None,
    /// The answer depends on a method that was not given.
    NeedsMethod,
}

pub fn best_route<'a>(
    patterns: impl IntoIterator<Item = &'a Pattern>,
    method: Option<&Method>,
    path: &Segments,
) -> RouteMatch {
    let best = patterns
        .into_iter()
        .enumerate()
        .filter(|(_, pattern)| method.is_none_or(|method| pattern.matches_method(method)))
        .filter(|(_, pattern)| pattern.matches_path(path))
        .max_by_key(|(_, pattern)| {
            let own = pattern.method.as_ref();
            (&pattern.steps, own.is_some(), own == method)
        });
    match best {
        Some((_, pattern)) if pattern.method.is_some() && method.is_none() => {
            RouteMatch::NeedsMethod
        }
        Some((index, _)) => RouteMatch::Route(index),
        None => RouteMatch::None,
    }
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
struct WeightedRoute {
    #[schema(inline)]
    pattern: Pattern,
    #[serde(default = "one")]
    weight: u64,
}

const fn one() -> u64 {
    1
}

impl Serialize for Route {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.weight == 1 {
            return self.pattern.serialize(serializer);
        }
        let mut route = serializer.serialize_struct("Route", 2)?;
        route.serialize_field("pattern", &self.pattern)?;
        route.serialize_field("weight", &self.weight)?;
        route.end()
    }
}

// By hand, because an untagged enum would hide why a pattern was refused.
impl<'de> Deserialize<'de> for Route {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either;

        impl<'de> de::Visitor<'de> for Either {
            type Value = Route;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a pattern, or an object with `pattern` and `weight`")
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Route, E> {
                Ok(Route { pattern: text.parse().map_err(E::custom)?, weight: 1 })
            }

            fn visit_map<A: de::MapAccess<'de>>(self, map: A) -> Result<Route, A::Error> {
                let route = WeightedRoute::deserialize(de::value::MapAccessDeserializer::new(map))?;
                Ok(Route { pattern: route.pattern, weight: route.weight })
            }
        }

        deserializer.deserialize_any(Either)
    }
}

impl PartialSchema for Route {
    fn schema() -> RefOr<Schema> {
        OneOfBuilder::new().item(Pattern::schema()).item(WeightedRoute::schema()).into()
    }
}

impl ToSchema for Route {}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RequestPath;

    const PATTERNS: [&str; 6] = [
        "/**",
        "/reports/**",
        "/reports/{id}",
        "POST /reports/{id}",
        "GET /reports/new",
        "/reports",
    ];

    fn best(method: Option<&str>, path: &str) -> RouteMatch {
        let patterns: Vec<Pattern> = PATTERNS.iter().map(|text| text.parse().unwrap()).collect();
        let method = method.map(|method| method.parse().unwrap());
        best_route(&patterns, method.as_ref(), &path.parse::<RequestPath>().unwrap().segments())
    }

    #[test]
    fn the_most_specific_pattern_wins() {
        for (method, path, winner) in [
            ("GET", "/", 0),
            ("GET", "/reports/1/pages", 1),
            ("GET", "/reports/1", 2),
            ("post", "/reports/1", 3),
            ("HEAD", "/reports/new", 4),
            ("GET", "/reports/", 5),
        ] {
            assert_eq!(best(Some(method), path), RouteMatch::Route(winner), "{method} {path}");
        }
    }

    #[test]
    fn a_method_is_needed_only_where_it_decides() {
        assert_eq!(best(None, "/reports/1"), RouteMatch::NeedsMethod);
        assert_eq!(best(None, "/reports"), RouteMatch::Route(5));
    }

    #[test]
    fn a_pattern_that_would_silently_match_nothing_is_refused() {
        for text in ["reports", "/a/*", "/a/:id", "/**/a", "/a?b=1", "/{a}.json", "GET POST /a"] {
            assert!(text.parse::<Pattern>().is_err(), "{text}");
        }
    }
}
