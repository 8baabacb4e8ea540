//! An administrator's hand on single counters and subjects.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Account, Address, KeyId, Method, Name, RequestPath, Span, Timestamp, UserId};

/// Gives a budget back. It resets each counter that the given fields identify in full.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ResetRequest {
    /// Only this limit. A limit on the whole tenant is reset only by name.
    pub limit: Option<Name>,
    pub key: Option<KeyId>,
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub account: Option<Account>,
    pub method: Option<Method>,
    pub path: Option<RequestPath>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Reset {
    /// The limits whose counter was reset.
    pub limits: Vec<Name>,
}

/// Exactly one of an address, a user id and a login account.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SubjectRequest {
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub account: Option<Account>,
}

/// Refuses every check and login of exactly one subject for a time.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BlockRequest {
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub account: Option<Account>,
    #[serde(rename = "for")]
    pub duration: Span,
}

impl BlockRequest {
    pub fn into_parts(self) -> (SubjectRequest, Span) {
        (SubjectRequest { ip: self.ip, user: self.user, account: self.account }, self.duration)
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Block {
    pub until: Timestamp,
}
