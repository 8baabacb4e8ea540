//! The contract for a store's lists: denials by time, and the fullest counters by amount.

use std::ops::RangeInclusive;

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
    pub expires_at: Timestamp,
    pub lapse: Lapse,
}

/// Which of the expiries that a list was ever given ends it, as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lapse {
    /// Its scores only rise, so the order in which nodes write does not matter.
    Earliest,
    /// Only for a list that names no person.
    Latest,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ranked {
    pub score: u64,
    pub member: Vec<u8>,
}

pub const ANY_SCORE: RangeInclusive<u64> = 0..=1 << 52;
