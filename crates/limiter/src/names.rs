//! The names of store entries: `{tenant}:class:what:subject:subject`.
//!
//! The braces keep a tenant's entries in one Redis Cluster slot, and each subject has a part of its
//! own, so that one person's entries can be found. No part holds text that a client chose.

use ebbgate_model::{DataClass, KeyId, Per, TenantId, Timestamp};

use crate::{
    pseudonym::Pseudonym,
    secret::abbreviate,
    store::{Cell, EntryName},
};

/// Stands for a limit or a route pattern.
pub(crate) type Tag = [u8; 8];

pub(crate) fn tag(identity: &[u8]) -> Tag {
    abbreviate(blake3::hash(identity).as_bytes())
}

/// One of the things that a counter counts.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Part {
    Key(KeyId),
    Account(Pseudonym),
    Ip(Pseudonym),
    User(Pseudonym),
    Device(Pseudonym),
    Path(Pseudonym),
    Pattern(Tag),
}

/// How each part begins, and what it stands for.
const PARTS: [(u8, Per); 6] = [
    (b'k', Per::Key),
    (b'a', Per::Account),
    (b'i', Per::Ip),
    (b'u', Per::User),
    (b'p', Per::Route),
    (b'r', Per::Route),
];

impl EntryName {
    fn of(tenant: TenantId, class: DataClass, what: &[u8]) -> Self {
        let class = match class {
            DataClass::Tenant => b"}:t:",
            DataClass::User => b"}:u:",
            DataClass::Ip => b"}:i:",
            DataClass::Login => b"}:l:",
        };
        Self::default().and(b"{").and(tenant.as_str().as_bytes()).and(class).and(what)
    }

    /// A limit's counter for the whole tenant, and the stem of all its others.
    pub(crate) fn counter(tenant: TenantId, class: DataClass, limit: &Tag) -> Self {
        Self::of(tenant, class, limit)
    }

    pub(crate) fn with(self, part: Part) -> Self {
        let (letter, text): (_, &[u8]) = match &part {
            Part::Key(id) => (b":k", id.as_str().as_bytes()),
            Part::Account(pseudonym) => (b":a", &pseudonym.0),
            Part::Ip(pseudonym) => (b":i", &pseudonym.0),
            Part::User(pseudonym) => (b":u", &pseudonym.0),
            Part::Device(pseudonym) => (b":d", &pseudonym.0),
            Part::Path(pseudonym) => (b":p", &pseudonym.0),
            Part::Pattern(tag) => (b":r", tag),
        };
        self.and(letter).and(text)
    }

    /// What [`Self::with`] added to a counter's name, for showing to people.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Per, &[u8])> {
        self.split(|byte| *byte == b':').skip(3).filter_map(|part| {
            let (letter, text) = part.split_first()?;
            PARTS.iter().find(|(known, _)| known == letter).map(|(_, per)| (*per, text))
        })
    }

    pub(crate) fn key(&self) -> Option<KeyId> {
        let (_, id) = self.parts().find(|(per, _)| *per == Per::Key)?;
        str::from_utf8(id).ok()?.parse().ok()
    }

    /// The penalty or lockout that belongs to this counter.
    pub(crate) fn hold(&self) -> Self {
        self.clone().and(b":h")
    }

    /// The cells that remove this counter, with its penalty or lockout.
    pub(crate) fn clearing(self) -> [Cell; 2] {
        [self.hold(), self].map(Cell::clear)
    }

    /// The twin of an account's counter that its known devices spend.
    pub(crate) fn known_devices(self) -> Self {
        self.and(b":d")
    }

    /// The list of the fullest counters with this stem that expire about then.
    pub(crate) fn busiest(self, expiry: Timestamp) -> Self {
        self.and(format!(":top:{}", expiry.millis()).as_bytes())
    }

    pub(crate) fn block(tenant: TenantId, subject: Part) -> Self {
        Self::of(tenant, subject.class(), b"block").with(subject)
    }

    /// Marks a reservation as settled.
    pub(crate) fn settled(tenant: TenantId, nonce: &[u8; 12]) -> Self {
        Self::of(tenant, DataClass::Tenant, b"settled:").and(&abbreviate::<16>(nonce))
    }

    /// Written to see whether a store takes writes.
    pub(crate) fn probe() -> Self {
        Self::of(TenantId::INSTALLATION, DataClass::Tenant, b"probe")
    }

    pub(crate) fn denials(tenant: TenantId, hour: Timestamp) -> Self {
        Self::default().and(format!("{{{tenant}}}:d:{}", hour.millis() / 1000).as_bytes())
    }

    /// The tenants that were last `what` in an hour.
    pub(crate) fn recent_tenants(what: &str, hour: Timestamp) -> Self {
        let what = format!("{what}:{}", hour.millis() / 1000);
        Self::of(TenantId::INSTALLATION, DataClass::Tenant, what.as_bytes())
    }
}

impl Part {
    pub fn class(self) -> DataClass {
        match self {
            Self::Account(_) | Self::Device(_) => DataClass::Login,
            Self::Ip(_) => DataClass::Ip,
            Self::User(_) | Self::Path(_) => DataClass::User,
            Self::Key(_) | Self::Pattern(_) => DataClass::Tenant,
        }
    }
}

/// Who a check or login is about.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Subjects {
    pub key: Option<KeyId>,
    pub account: Option<Pseudonym>,
    pub ip: Option<Pseudonym>,
    pub user: Option<Pseudonym>,
}

impl Subjects {
    pub fn part(&self, per: Per) -> Option<Part> {
        match per {
            Per::Key => self.key.map(Part::Key),
            Per::Account => self.account.map(Part::Account),
            Per::Ip => self.ip.map(Part::Ip),
            Per::User => self.user.map(Part::User),
            Per::Route => None,
        }
    }

    /// The people among them.
    pub fn people(&self) -> impl Iterator<Item = Part> {
        [Per::Account, Per::Ip, Per::User].into_iter().filter_map(|per| self.part(per))
    }
}
