//! The people who sign in to the dashboard.

use std::{fmt, ops::Deref, str::FromStr};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Account, AccountId, AuditEntry, Malformed, Name, Role, SessionId, Timestamp, subject::redacted,
    text_type::text_type,
};

/// What a dashboard account signs in with, in lower case.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Email(String);

text_type!(Email + Serialize, "An email address. Ebbgate sends no mail.", "user@example.com");

impl Email {
    /// As the login protection counts it.
    pub fn to_account(&self) -> Account {
        self.0.parse().expect("an address is neither empty nor long")
    }
}

impl FromStr for Email {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim().to_lowercase();
        let has_parts =
            text.split_once('@').is_some_and(|(name, host)| !name.is_empty() && !host.is_empty());
        let is_plain =
            text.len() <= 254 && !text.contains(|c: char| c.is_whitespace() || c.is_control());
        (has_parts && is_plain).then_some(Self(text)).ok_or(Malformed("must be an email address"))
    }
}

impl Deref for Email {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Email {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Member {
    pub id: AccountId,
    pub email: Email,
    pub role: Role,
    /// The tenant of an owner or viewer.
    pub tenant: Option<Name>,
    /// They have not yet chosen a password.
    pub invited: bool,
    pub two_factor: bool,
    pub created_at: Timestamp,
    pub signed_in_at: Option<Timestamp>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    pub email: Email,
    /// `admin` or `compliance`, or with a tenant `owner` or `viewer`.
    pub role: Role,
    pub tenant: Option<Name>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct MemberChange {
    /// Another role of the same kind: an account stays with its tenant, or without one.
    pub role: Role,
}

/// A link that sets an account's password, once. This is the only time that it is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedLink {
    pub id: AccountId,
    pub link: String,
    pub expires_at: Timestamp,
}

redacted!(IssuedLink);

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct OpenSession {
    pub id: SessionId,
    /// Such as "Firefox on Linux".
    pub browser: String,
    pub created_at: Timestamp,
    pub active_at: Timestamp,
    pub expires_at: Timestamp,
}

/// Everything that is held about a dashboard account, its secrets aside.
#[derive(Debug, Serialize, ToSchema)]
pub struct MemberExport {
    pub account: Member,
    pub sessions: Vec<OpenSession>,
    /// What they did and what was done to their account, without the settings that changed.
    pub audit_log: Vec<AuditEntry>,
}
