//! A person's request to see or erase what is held about them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Contact, DataClass, Transfer};
use crate::{Account, Address, Invalid, Label, Name, Per, Timestamp, UserId, text_type::word_enum};

/// One person's identifier.
#[derive(Debug, Clone)]
pub enum Subject {
    Ip(Address),
    Account(Account),
    User(UserId),
}

impl Subject {
    pub fn one_of(
        ip: Option<Address>,
        user: Option<UserId>,
        account: Option<Account>,
    ) -> Result<Self, Invalid> {
        match (ip, user, account) {
            (Some(ip), None, None) => Ok(Self::Ip(ip)),
            (None, Some(user), None) => Ok(Self::User(user)),
            (None, None, Some(account)) => Ok(Self::Account(account)),
            _ => Err(Invalid::new("body", "must have exactly one of `ip`, `user` and `account`")),
        }
    }

    pub const fn kind(&self) -> Per {
        match self {
            Self::Ip(_) => Per::Ip,
            Self::Account(_) => Per::Account,
            Self::User(_) => Per::User,
        }
    }
}

/// Takes exactly one of `ip`, `user` and `account`.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccessRequest {
    pub ip: Option<Address>,
    /// Needs `tenant`, since one id means different people to different tenants.
    pub user: Option<UserId>,
    pub account: Option<Account>,
    /// Without it: every tenant, and the dashboard's own sign-in.
    pub tenant: Option<Name>,
    /// Your own, such as a ticket number. It is logged, so it must not contain the identifier.
    pub reference: Label,
    /// The month for answering runs from then; by default from now.
    pub received_at: Option<Timestamp>,
}

/// Takes exactly one of `ip`, `user` and `account`.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EraseRequest {
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub account: Option<Account>,
    pub tenant: Option<Name>,
    pub reference: Label,
    pub received_at: Option<Timestamp>,
    /// Go ahead even if that ends a lockout or block.
    #[serde(default)]
    pub lift_lockouts: bool,
}

impl EraseRequest {
    pub fn into_parts(self) -> (AccessRequest, bool) {
        let Self { ip, user, account, tenant, reference, received_at, lift_lockouts } = self;
        (AccessRequest { ip, user, account, tenant, reference, received_at }, lift_lockouts)
    }
}

word_enum! {
    HeldKind {
        Counter = "counter",
        Penalty = "penalty",
        Lockout = "lockout",
        Block = "block",
        /// A place in the list of a limit's fullest counters.
        Ranking = "ranking",
    }
}

/// A store entry about the subject. It names nobody else.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct HeldCounter {
    pub tenant: Name,
    pub kind: HeldKind,
    pub class: DataClass,
    pub pseudonym: String,
    /// Null for a block, and for a limit that has since been removed.
    pub limit: Option<Name>,
    pub detail: String,
    /// The amount that is counted; for a lockout, how many there have been in a row.
    pub used: u64,
    /// Set while the entry makes Ebbgate refuse the subject.
    pub refuses_until: Option<Timestamp>,
    /// What else it counts per. Those values are left out.
    pub combined_with: Vec<Per>,
    pub expires_at: Timestamp,
}

impl HeldCounter {
    /// Whether removing it lets in someone who is being kept out for security's sake.
    pub fn locks_out(&self) -> bool {
        self.refuses_until.is_some()
            && (self.kind == HeldKind::Block || self.class == DataClass::Login)
    }
}

/// A 429 that names the subject, without the other pseudonyms in it.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct HeldDenial {
    pub tenant: Name,
    pub at: Timestamp,
    pub limit: Name,
    pub detail: String,
    pub route: Option<String>,
    pub retry_after: u64,
    pub shadow: bool,
    pub combined_with: Vec<Per>,
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Access {
    #[serde(flatten)]
    pub request: LoggedRequest,
    pub counters: Vec<HeldCounter>,
    /// The newest first.
    pub denials: Vec<HeldDenial>,
    pub information: Article15,
}

/// What Article 15 says must go with the data.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Article15 {
    pub controller: Contact,
    pub data_protection_officer: Contact,
    /// One line for each category of data, with its purpose, legal basis and storage period.
    pub categories: Vec<String>,
    pub recipients: Vec<String>,
    pub transfers: Vec<Transfer>,
    pub source: String,
    pub automated_decisions: String,
    pub rights: String,
    /// What to weigh before passing the reply on.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Receipt {
    #[serde(flatten)]
    pub request: LoggedRequest,
    /// Counters and denials together.
    pub erased: u64,
    pub counters: u64,
    pub denials: u64,
    pub lockouts_lifted: u64,
    /// The stores that were searched.
    pub stores: Vec<Name>,
    /// Copies that may still hold the subject's pseudonyms.
    pub not_reached: Vec<String>,
}

word_enum! {
    RequestKind {
        Access = "access",
        Erasure = "erasure",
    }
}

/// What is kept of a request: never the identifier.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct LoggedRequest {
    pub reference: Label,
    pub kind: RequestKind,
    /// `ip`, `user` or `account`.
    pub subject: Per,
    /// Null for all tenants.
    pub tenant: Option<Name>,
    pub received_at: Timestamp,
    /// One calendar month later.
    pub due_at: Timestamp,
    /// Null while no attempt has reached every store.
    pub handled_at: Option<Timestamp>,
    /// How many entries were shown or erased.
    pub entries: u64,
}
