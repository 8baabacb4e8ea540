//! Names for programs and labels for people.

use std::{borrow::Borrow, fmt, ops::Deref, str::FromStr};

use compact_str::CompactString;

use crate::{Malformed, text_type::text_type};

/// The name of a tenant, plan, limit, unit or store. Safe as it is in a URL, header or store key.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(CompactString);

text_type!(
    Name + Serialize,
    "1 to 64 lower-case letters, digits, `-`, `_` or `.`, starting with a letter or digit.",
    "per-key",
    "^[a-z0-9][a-z0-9._-]{0,63}$"
);

impl Name {
    pub const MAX_LEN: usize = 64;
    /// The unit that every check spends unless it says otherwise.
    pub const REQUESTS: Self = Self::fixed("requests");
    /// What a refusal names when its subject is blocked.
    pub const BLOCKED: Self = Self::fixed("blocked");
    /// What it names after a 429 from an outbound budget's upstream.
    pub const PAUSED: Self = Self::fixed("paused");
    pub const DEFAULT_STORE: Self = Self::fixed("default");
    /// The tenant of checks that name neither a key nor a tenant.
    pub const PUBLIC_TENANT: Self = Self::fixed("public");

    /// The slug of the dashboard's own sign-in, which no tenant can take.
    pub const SIGN_IN: Self = Self::fixed("ebbgate.sign-in");
    /// The one database, among the places.
    pub const DATABASE: Self = Self::fixed("database");

    /// "Acme Maps, Inc." as `acme-maps-inc`, and "Müller" as `muller`.
    pub fn from_label(label: &str) -> Option<Self> {
        let label = deunicode::deunicode(label).to_lowercase();
        let label = label.trim_end_matches(|c: char| !c.is_alphanumeric());
        let words: Vec<_> =
            label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        label.parse().or_else(|_| words.join("-").parse()).ok()
    }

    /// A name that is spelled out in the source.
    pub const fn fixed(name: &'static str) -> Self {
        Self(CompactString::const_new(name))
    }
}

impl FromStr for Name {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        if text.is_empty() || text.len() > Self::MAX_LEN {
            Err(Malformed("must be 1 to 64 characters long"))
        } else if !text.chars().all(|c| plain(c) || "-_.".contains(c)) {
            Err(Malformed(
                "may hold only lower-case letters, digits, hyphens, underscores and dots",
            ))
        } else if !text.starts_with(plain) {
            Err(Malformed("must start with a letter or digit"))
        } else {
            Ok(Self(text.into()))
        }
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

/// What people call a tenant, key or token: one line of any text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label(String);

text_type!(Label + Serialize, "One line of 1 to 120 characters.", "Acme Maps");

impl Label {
    /// A label that is spelled out in the source.
    pub fn fixed(label: &'static str) -> Self {
        Self(label.to_owned())
    }
}

impl FromStr for Label {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim();
        if text.is_empty() {
            Err(Malformed("must not be empty"))
        } else if text.chars().count() > 120 {
            Err(Malformed("must be at most 120 characters long"))
        } else if text.contains(char::is_control) {
            Err(Malformed("must be one line, without control characters"))
        } else {
            Ok(Self(text.to_owned()))
        }
    }
}

impl Deref for Label {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_break_out_of_a_header_path_or_store_key() {
        for text in ["", "a b", "a\"b", "a}{b", "a:b", "a/b", "..", "Acme", &"a".repeat(65)] {
            assert!(text.parse::<Name>().is_err(), "{text}");
        }
        assert!("eu-1.api_v2".parse::<Name>().is_ok());
    }

    #[test]
    fn a_label_is_one_trimmed_line() {
        assert_eq!(&*" =2+3 <b> ".parse::<Label>().unwrap(), "=2+3 <b>");
        for text in ["  ", "a\nb", "a\0b", &"é".repeat(121)] {
            assert!(text.parse::<Label>().is_err(), "{text}");
        }
    }
}
