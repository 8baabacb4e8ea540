//! API keys: what a tenant's clients present.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{KeyId, Label, Limit, Timestamp, subject::redacted, text_type::word_enum};

#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewKey {
    pub name: Label,
    pub expires_at: Option<Timestamp>,
    /// They count this key alone, and take the place of limits with the same name.
    #[serde(default)]
    pub limits: Vec<Limit>,
    /// No limit counts its requests.
    #[serde(default)]
    pub exempt: bool,
}

/// Fields that are left out stay as they are.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct KeyChange {
    pub name: Option<Label>,
    pub limits: Option<Vec<Limit>>,
    pub exempt: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Key {
    pub id: KeyId,
    pub name: Label,
    /// The last four characters, to tell keys apart.
    pub hint: String,
    pub status: KeyStatus,
    pub limits: Vec<Limit>,
    pub exempt: bool,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// Send it as `If-Match` to be sure that nobody has edited the key since.
    pub revision: u64,
}

word_enum! {
    KeyStatus {
        Active = "active",
        Expired = "expired",
        Revoked = "revoked",
    }
}

impl KeyStatus {
    pub fn at(now: Timestamp, expires_at: Option<Timestamp>, revoked: bool) -> Self {
        match expires_at {
            _ if revoked => Self::Revoked,
            Some(expiry) if expiry <= now => Self::Expired,
            _ => Self::Active,
        }
    }
}

/// The only time that the key itself is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedKey {
    pub id: KeyId,
    pub key: String,
}

redacted!(IssuedKey);
