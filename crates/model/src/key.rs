//! API keys: what a tenant's clients present.

use std::{fmt, str::FromStr};

use secrecy::SecretString;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use crate::{
    Budget, Invalid, KeyId, Label, Limit, Malformed, Name, Span, Timestamp, Token, Totals,
    problem::ensure,
    subject::redacted,
    text_type::{text_type, word_enum},
};

const MAX_SCOPES: usize = 64;
const MAX_GRACE: Span = Span::days(90);

/// Something that a key is allowed to do, in the words of the API behind Ebbgate.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Scope(String);

text_type!(
    Scope + Serialize,
    "1 to 128 letters, digits and `-_.:/*`, compared exactly.",
    "orders:read"
);

impl Scope {
    /// From a list with commas, semicolons, bars or spaces between them.
    pub fn list(text: &str) -> Result<Vec<Self>, Malformed> {
        let words = text.split(|c: char| c.is_whitespace() || ",;|".contains(c));
        words.filter(|word| !word.is_empty()).map(str::parse).collect()
    }

    /// In order, and each once.
    pub fn tidy(mut scopes: Vec<Self>) -> Result<Vec<Self>, Invalid> {
        scopes.sort_unstable();
        scopes.dedup();
        ensure!(scopes.len() <= MAX_SCOPES, "scopes", "may hold at most {MAX_SCOPES}");
        Ok(scopes)
    }
}

impl FromStr for Scope {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let plain = |c: char| c.is_ascii_alphanumeric() || "-_.:/*".contains(c);
        let fits = (1..=128).contains(&text.len()) && text.chars().all(plain);
        fits.then(|| Self(text.to_owned()))
            .ok_or(Malformed("must be words of letters, digits and -_.:/*, such as orders:read"))
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: Label,
    pub expires_at: Option<Timestamp>,
    /// What a check can require of it.
    #[serde(default)]
    pub scopes: Vec<Scope>,
    /// They count this key alone, and take the place of limits with the same name.
    #[serde(default)]
    pub limits: Vec<Limit>,
    /// No limit counts its requests.
    #[serde(default)]
    pub exempt: bool,
}

impl NewKey {
    pub fn named(name: Label) -> Self {
        Self { name, expires_at: None, scopes: Vec::new(), limits: Vec::new(), exempt: false }
    }
}

/// Fields that are left out stay as they are.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyChange {
    pub name: Option<Label>,
    /// Null for never.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<Timestamp>)]
    pub expires_at: Option<Option<Timestamp>>,
    pub scopes: Option<Vec<Scope>>,
    pub limits: Option<Vec<Limit>>,
    pub exempt: Option<bool>,
    /// It is refused like a revoked key, until this is false again.
    pub disabled: Option<bool>,
}

/// Tells a null from a field that is left out.
pub(crate) fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(
    field: D,
) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

#[derive(Debug, Clone, Copy, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// For how long the old one still works: from `0s` to `90d`.
    pub grace: Span,
    /// The new one's expiry; by default the old one's.
    pub expires_at: Option<Timestamp>,
}

impl Rotation {
    /// The expiries of the old and the new credential.
    pub fn expiries(
        self,
        before: Option<Timestamp>,
        now: Timestamp,
    ) -> Result<(Timestamp, Option<Timestamp>), Invalid> {
        ensure!(self.grace <= MAX_GRACE, "grace", "must be at most {MAX_GRACE}");
        future_expiry(self.expires_at, now)?;
        Ok(((now + self.grace).min(before.unwrap_or(Timestamp::MAX)), self.expires_at.or(before)))
    }
}

pub fn future_expiry(
    expires_at: Option<Timestamp>,
    now: Timestamp,
) -> Result<Option<Timestamp>, Invalid> {
    ensure!(expires_at.is_none_or(|expiry| expiry > now), "expires_at", "must be in the future");
    Ok(expires_at)
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Key {
    pub id: KeyId,
    pub name: Label,
    /// The last four characters, to tell keys apart. Empty for some imported keys.
    pub hint: String,
    pub status: KeyStatus,
    pub scopes: Vec<Scope>,
    pub limits: Vec<Limit>,
    pub exempt: bool,
    /// The key whose counters it spends: itself, or the one that it has succeeded.
    pub budget: KeyId,
    /// The key that a rotation made in its place.
    pub replaced_by: Option<KeyId>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// Send it as `If-Match` to be sure that nobody has edited the key since.
    pub revision: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<Activity>,
}

word_enum! {
    /// Of a key or a token.
    KeyStatus {
        Active = "active",
        Disabled = "disabled",
        Expired = "expired",
        Revoked = "revoked",
    }
}

impl KeyStatus {
    pub fn at(
        now: Timestamp,
        expires_at: Option<Timestamp>,
        disabled: bool,
        revoked: bool,
    ) -> Self {
        match expires_at {
            _ if revoked => Self::Revoked,
            Some(expiry) if expiry <= now => Self::Expired,
            _ if disabled => Self::Disabled,
            _ => Self::Active,
        }
    }

    /// Whether it can never work again.
    pub const fn has_ended(self) -> bool {
        matches!(self, Self::Expired | Self::Revoked)
    }
}

/// How a key or token has been used, as far back as usage totals are kept.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Activity {
    pub last_used_at: Option<Timestamp>,
    /// The last 24 hours, the oldest first.
    pub hourly: Vec<Totals>,
}

/// The only time that the key itself is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedKey {
    pub id: KeyId,
    pub key: String,
}

redacted!(IssuedKey);

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct FindRequest {
    /// A key or token, or any text that holds one.
    #[schema(value_type = String)]
    pub secret: SecretString,
}

/// Whose a leaked credential is.
#[derive(Debug, Serialize, ToSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Found {
    Key { tenant: Name, key: Key },
    Token { token: Token },
}

/// What a key may learn about itself.
#[derive(Debug, Serialize, ToSchema)]
pub struct Me {
    pub tenant: Name,
    pub id: KeyId,
    pub name: Label,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
    /// The budgets that its requests spend, but for those per address, user or route.
    pub items: Vec<Budget>,
}
