//! The names of store entries: `{tenant}:classes:what:subject:subject`.
//!
//! The braces keep a tenant's entries in one Redis Cluster slot, and each subject has a part of its
//! own, so that one person's entries can be found. No part holds text that a client chose.

mod read;

use ebbgate_model::{Classes, DataClass, KeyId, Per, TenantId, Timestamp};

pub use self::read::EntryKind;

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

/// A name has the letter of each of its classes, or `t` if it is about no person.
const CLASS_LETTERS: [(u8, DataClass); 4] = [
    (b'd', DataClass::Denials),
    (b'l', DataClass::Login),
    (b'i', DataClass::Ip),
    (b'u', DataClass::User),
];

impl EntryName {
    /// What all of a tenant's names begin with.
    pub(crate) fn owner(tenant: TenantId) -> Self {
        Self::empty().and(b"{").and(tenant.as_str().as_bytes()).and(b"}")
    }

    /// With a limit's tag: its counter for the whole tenant, and the stem of all its others.
    pub(crate) fn of(tenant: TenantId, classes: Classes, what: &[u8]) -> Self {
        let name = Self::owner(tenant).and(if classes == Classes::NONE { b":t" } else { b":" });
        let letters = CLASS_LETTERS.iter().filter(|(_, class)| classes.has(*class));
        letters.fold(name, |name, (letter, _)| name.and(&[*letter])).and(b":").and(what)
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

    /// The penalty or lockout that belongs to this counter.
    pub(crate) fn hold(&self) -> Self {
        Self::empty().and(self).and(b":h")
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
        Self::of(tenant, subject.classes(), b"block").with(subject)
    }

    pub(crate) fn pause(tenant: TenantId) -> Self {
        Self::of(tenant, Classes::NONE, b"pause")
    }

    /// One of the places that say which of a node's reservations have been settled.
    pub(crate) fn settled(tenant: TenantId, node: u64, place: u64) -> Self {
        Self::of(tenant, Classes::NONE, format!("settled:{node}:{place}").as_bytes())
    }

    /// The denials of these classes between two times.
    pub(crate) fn denials(
        tenant: TenantId,
        classes: Classes,
        start: Timestamp,
        end: Timestamp,
    ) -> Self {
        let span = format!("{}:{}", start.millis(), end.millis());
        Self::of(tenant, classes.with(DataClass::Denials), span.as_bytes())
    }

    /// The list of a tenant's lists of denials.
    pub(crate) fn denial_index(tenant: TenantId) -> Self {
        Self::of(tenant, Classes::NONE, b"denials")
    }

    /// A list of this store's tenants.
    pub(crate) fn recent_tenants(what: &str) -> Self {
        Self::from(Self::STORE).and(b":t:recent:").and(what.as_bytes())
    }
}

impl Part {
    pub fn classes(self) -> Classes {
        match self {
            Self::Account(_) | Self::Device(_) => Classes::NONE.with(DataClass::Login),
            Self::Ip(_) => Classes::NONE.with(DataClass::Ip),
            Self::User(_) | Self::Path(_) => Classes::NONE.with(DataClass::User),
            Self::Key(_) | Self::Pattern(_) => Classes::NONE,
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

    pub fn pseudonym(&self, per: Per) -> Option<Pseudonym> {
        match per {
            Per::Account => self.account,
            Per::Ip => self.ip,
            Per::User => self.user,
            Per::Key | Per::Route => None,
        }
    }

    pub fn classes(&self) -> Classes {
        self.people().flat_map(|person| person.classes().iter()).collect()
    }

    /// The people among them.
    pub fn people(&self) -> impl Iterator<Item = Part> {
        [Per::Account, Per::Ip, Per::User].into_iter().filter_map(|per| self.part(per))
    }
}
