use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{KeyId, Malformed, Name, Per, Timestamp, text_type::text_type};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DenialId {
    pub at: Timestamp,
    pub serial: u64,
}

text_type!(
    DenialId + Serialize,
    "A denial's id, which says nothing of any person.",
    "1a3210e7c00-5f0c9d2b7e41a803"
);

impl FromStr for DenialId {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let number = |digits| u64::from_str_radix(digits, 16).ok();
        let id = text.split_once('-').and_then(|(at, serial)| Some((number(at)?, number(serial)?)));
        let (at, serial) = id.ok_or(Malformed("must be a denial's id"))?;
        Ok(Self { at: Timestamp::from_millis(at), serial })
    }
}

impl fmt::Display for DenialId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:x}-{:x}", self.at.millis(), self.serial)
    }
}

/// The record of a 429. People appear as pseudonyms, and routes as patterns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Denial {
    pub id: DenialId,
    pub at: Timestamp,
    /// When the store forgets it.
    pub expires_at: Timestamp,
    /// The limit that asked for the longest wait.
    pub limit: Name,
    /// That limit in words, as it was then.
    pub detail: String,
    /// In seconds.
    pub retry_after: u64,
    /// A shadow limit would have refused; the request went ahead.
    pub shadow: bool,
    pub key: Option<KeyId>,
    pub route: Option<String>,
    /// The pseudonym of the address.
    pub ip: Option<String>,
    /// The pseudonym of the user id.
    pub user: Option<String>,
    /// The pseudonym of the login account.
    pub account: Option<String>,
}

impl Denial {
    /// The pseudonyms that it has.
    pub fn people(&self) -> impl Iterator<Item = (Per, &String)> {
        let people = [(Per::Account, &self.account), (Per::Ip, &self.ip), (Per::User, &self.user)];
        people.into_iter().filter_map(|(per, pseudonym)| Some((per, pseudonym.as_ref()?)))
    }
}

/// Which denials to list or export.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DenialFilter {
    pub key: Option<KeyId>,
    pub limit: Option<Name>,
    /// A part of the route pattern.
    pub route: Option<String>,
    pub shadow: Option<bool>,
    /// Only those of logins, or none of those.
    pub logins: Option<bool>,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}

impl DenialFilter {
    /// The times are not its business: a store reads only between them.
    pub fn admits(&self, denial: &Denial) -> bool {
        let on_route =
            |part: &String| denial.route.as_ref().is_some_and(|route| route.contains(part));
        self.key.is_none_or(|key| denial.key == Some(key))
            && self.limit.as_ref().is_none_or(|limit| denial.limit == *limit)
            && self.route.as_ref().is_none_or(on_route)
            && self.shadow.is_none_or(|shadow| denial.shadow == shadow)
            && self.logins.is_none_or(|logins| denial.account.is_some() == logins)
    }
}
