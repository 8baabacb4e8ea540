//! The method and path of the request that a check asks about.

use std::{borrow::Cow, fmt, str::FromStr};

use compact_str::CompactString;
use percent_encoding::percent_decode_str;

use crate::{Malformed, subject::redacted, text_type::text_type};

/// An HTTP method, in upper case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Method(CompactString);

text_type!(Method, "An HTTP method, in any letter case.", "POST");

impl Method {
    pub const GET: Self = Self(CompactString::const_new("GET"));

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Servers answer `HEAD` with the `GET` handler, so it costs them the same.
    pub fn handled_as(&self) -> &str {
        if self.0 == "HEAD" { "GET" } else { &self.0 }
    }
}

impl FromStr for Method {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let allowed = |byte: u8| byte.is_ascii_alphabetic() || byte == b'-' || byte == b'_';
        if !(1..=24).contains(&text.len()) || !text.bytes().all(allowed) {
            return Err(Malformed("must be an HTTP method, such as GET"));
        }
        let mut method = CompactString::new(text);
        method.make_ascii_uppercase();
        Ok(Self(method))
    }
}

/// A request's path. It may name a person, so it is treated like a subject.
#[derive(Clone, PartialEq, Eq)]
pub struct RequestPath(CompactString);

redacted!(RequestPath);
text_type!(RequestPath, "A path of up to 8,192 bytes; the query is ignored.", "/reports/17");

/// The decoded segments of a path.
pub type Segments<'a> = Vec<Cow<'a, [u8]>>;

impl RequestPath {
    /// The same for every spelling: escapes are decoded, and empty and dot segments resolved.
    pub fn segments(&self) -> Segments<'_> {
        let mut segments = Segments::new();
        for segment in self.0.split('/') {
            let segment = Cow::from(percent_decode_str(segment));
            match &*segment {
                b"" | b"." => {}
                b".." => drop(segments.pop()),
                _ => segments.push(segment),
            }
        }
        segments
    }

    /// Whether it has `..` anywhere, escaped or not.
    pub fn climbs(&self) -> bool {
        Cow::from(percent_decode_str(&self.0)).windows(2).any(|pair| pair == b"..")
    }
}

impl FromStr for RequestPath {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let target = text.split(['?', '#']).next().unwrap_or_default();
        let path = match target.split_once("://") {
            _ if target.starts_with('/') || target == "*" => target,
            Some((_scheme, rest)) => rest.find('/').map_or("/", |start| &rest[start..]),
            None => return Err(Malformed("must start with `/`")),
        };
        if path.len() > 8192 {
            return Err(Malformed("must be at most 8,192 bytes long"));
        }
        Ok(Self(path.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn segments(text: &str) -> Vec<Vec<u8>> {
        let path: RequestPath = text.parse().unwrap();
        path.segments().into_iter().map(Cow::into_owned).collect()
    }

    #[test]
    fn every_spelling_of_a_path_has_the_same_segments() {
        for text in [
            "/login",
            "//login",
            "/login/",
            "/%6cogin",
            "/login?x=1",
            "/login?next=https://example.com/a",
            "/a/../login",
            "/../a/%2e%2E/./login",
            "https://example.com/login",
        ] {
            assert_eq!(segments(text), [b"login"], "{text}");
        }
    }

    #[test]
    fn an_escaped_slash_does_not_split_a_segment() {
        assert_eq!(segments("/a%2Fb"), [b"a/b"]);
    }
}
