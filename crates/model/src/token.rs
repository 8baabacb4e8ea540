//! Tokens: credentials for calling Ebbgate itself.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Label, Role, Timestamp, TokenId, subject::redacted};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: Label,
    /// `admin`, `compliance` or `gateway`.
    pub role: Role,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Token {
    pub id: TokenId,
    pub name: Label,
    pub role: Role,
    /// The last four characters, to tell tokens apart.
    pub hint: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

/// The only time that the token itself is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedToken {
    pub id: TokenId,
    pub token: String,
}

redacted!(IssuedToken);
