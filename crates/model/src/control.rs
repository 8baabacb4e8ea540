//! An administrator's hand on single counters and subjects.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Account, Address, Costs, Decision, HeldCounter, HeldDenial, Invalid, KeyId, Limit, Method,
    Name, Per, RequestPath, Span, Subject, Timestamp, UserId,
};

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

impl SubjectRequest {
    pub fn subject(self) -> Result<Subject, Invalid> {
        Subject::one_of(self.ip, self.user, self.account)
    }
}

impl BlockRequest {
    pub fn into_parts(self) -> Result<(Subject, Span), Invalid> {
        Ok((Subject::one_of(self.ip, self.user, self.account)?, self.duration))
    }
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Block {
    pub until: Timestamp,
}

/// One of the people whom a denial names.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DenialSubject {
    /// `ip`, `user` or `account`.
    pub subject: Per,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DenialBlock {
    /// `ip`, `user` or `account`.
    pub subject: Per,
    #[serde(rename = "for")]
    pub duration: Span,
}

/// Why a subject is being refused, if they are.
#[derive(Debug, Serialize, ToSchema)]
pub struct Explanation {
    /// Those that refuse come first.
    pub counters: Vec<HeldCounter>,
    /// The latest few.
    pub denials: Vec<HeldDenial>,
}

/// A check that spends nothing, with a key's id in place of the key.
#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TrialRequest {
    pub key: Option<KeyId>,
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub method: Option<Method>,
    pub path: Option<RequestPath>,
    #[serde(default)]
    pub cost: Costs,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Trial {
    pub decision: Decision,
    /// Those that the reply would have.
    pub headers: BTreeMap<String, String>,
    /// Every limit in force. Those that apply are named in the decision too.
    pub limits: Vec<Limit>,
}
