//! Tokens: credentials for calling Ebbgate itself.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Activity, KeyStatus, Label, Role, Timestamp, TokenId, key::given, subject::redacted};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: Label,
    /// `admin`, `compliance`, `gateway` or `metrics`.
    pub role: Role,
    pub expires_at: Option<Timestamp>,
}

/// Fields that are left out stay as they are.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenChange {
    pub name: Option<Label>,
    /// Null for never.
    #[serde(default, deserialize_with = "given")]
    #[schema(value_type = Option<Timestamp>)]
    pub expires_at: Option<Option<Timestamp>>,
    pub disabled: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Token {
    pub id: TokenId,
    pub name: Label,
    pub role: Role,
    /// The last four characters, to tell tokens apart.
    pub hint: String,
    pub status: KeyStatus,
    /// The token that a rotation made in its place.
    pub replaced_by: Option<TokenId>,
    pub created_at: Timestamp,
    pub expires_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
    /// Its calls count as allowed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub activity: Option<Activity>,
}

/// The only time that the token itself is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedToken {
    pub id: TokenId,
    pub token: String,
}

redacted!(IssuedToken);
