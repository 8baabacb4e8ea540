//! Reads a name back: whose entry it is, of what kind, and in which classes.

use ebbgate_model::{Classes, DataClass, KeyId, Per, TenantId, Timestamp};

use super::{CLASS_LETTERS, Tag};
use crate::store::EntryName;

/// Every kind of entry that Ebbgate writes to a store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum EntryKind {
    Counter,
    /// A penalty or lockout.
    Hold,
    Block,
    Busiest,
    Denials,
    DenialIndex,
    Settled,
    Pause,

    Fence,
    Probe,
    Recent,
}

impl EntryKind {
    pub(crate) fn is_list(self) -> bool {
        matches!(self, Self::Busiest | Self::Denials | Self::DenialIndex | Self::Recent)
    }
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
    /// `None` for a name that Ebbgate does not write.
    pub fn kind(&self) -> Option<EntryKind> {
        let (classes, what) = (self.classes()?, self.segment(2)?);
        Some(match (what, self.segment(3), self.rsplit(|byte| *byte == b':').next()) {
            _ if classes.has(DataClass::Denials) => EntryKind::Denials,
            (b"block", ..) => EntryKind::Block,
            (b"denials", None, _) => EntryKind::DenialIndex,
            (b"settled", ..) => EntryKind::Settled,
            (b"pause", None, _) => EntryKind::Pause,
            (b"fence", None, _) => EntryKind::Fence,
            (b"probe", None, _) => EntryKind::Probe,
            (b"recent", ..) => EntryKind::Recent,
            _ if self.limit().is_none() => return None,
            (_, Some(b"top"), _) => EntryKind::Busiest,
            (.., Some(b"h")) => EntryKind::Hold,
            _ => EntryKind::Counter,
        })
    }

    pub(crate) fn tenant(&self) -> Option<TenantId> {
        text(self.segment(0)?.strip_prefix(b"{")?.strip_suffix(b"}")?)
    }

    pub(crate) fn classes(&self) -> Option<Classes> {
        let class = |letter| {
            CLASS_LETTERS.iter().find(|(known, _)| known == letter).map(|(_, class)| *class)
        };
        match self.segment(1)? {
            b"t" => Some(Classes::NONE),
            b"" => None,
            letters => letters.iter().map(class).collect(),
        }
    }

    /// Whether it may be about a person.
    pub(crate) fn is_personal(&self) -> bool {
        self.classes().is_none_or(|classes| classes.iter().any(|class| class != DataClass::Denials))
    }

    pub(crate) fn limit(&self) -> Option<Tag> {
        self.segment(2)?.try_into().ok()
    }

    /// When a list of denials begins.
    pub(crate) fn start(&self) -> Option<Timestamp> {
        text(self.segment(2)?).map(Timestamp::from_millis)
    }

    /// What [`Self::with`] added to a counter's name.
    pub(crate) fn parts(&self) -> impl Iterator<Item = (Per, &[u8])> {
        self.split(|byte| *byte == b':').skip(3).filter_map(|part| {
            let (letter, text) = part.split_first()?;
            PARTS.iter().find(|(known, _)| known == letter).map(|(_, per)| (*per, text))
        })
    }

    pub(crate) fn key(&self) -> Option<KeyId> {
        text(self.parts().find(|(per, _)| *per == Per::Key)?.1)
    }

    fn segment(&self, index: usize) -> Option<&[u8]> {
        self.split(|byte| *byte == b':').nth(index)
    }
}

fn text<T: std::str::FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}
