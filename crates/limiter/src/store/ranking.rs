//! The contract for a store's lists: denials by time, and the fullest counters by amount.

use ebbgate_model::Timestamp;
use serde::{Deserialize, Serialize};

use super::EntryName;

/// Entries to add to a list. A member that is already there takes the new score.
#[derive(Debug, Clone)]
pub struct Ranking {
    pub name: EntryName,
    pub entries: Vec<Ranked>,
    /// How many of the highest entries to keep.
    pub keep: usize,
    /// The list goes as a whole at the earliest expiry that it was ever given.
    pub expires_at: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ranked {
    pub score: u64,
    pub member: Vec<u8>,
}

/// Where to start reading: at `score`, after `skip` entries of the first list.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Position {
    pub score: u64,
    pub skip: usize,
}

impl Position {
    pub const TOP: Self = Self { score: 1 << 52, skip: 0 };
}
