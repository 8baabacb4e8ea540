//! Where counters and denials live. A store knows five kinds of counter and one kind of list,
//! and nothing of limits, tenants or people. Everything that it holds has an expiry.

mod cell;
mod embedded;
mod ranking;
mod redis;
mod upkeep;

use std::ops::RangeInclusive;

pub use self::{
    cell::{
        Cell, Cells, Change, Claim, EntryName, Hold, Level, MAX_TOTAL, Mode, Outcome, Periods,
        Rate, Reading, Receipt, Slots, Step,
    },
    embedded::{Counter, EmbeddedStore, SnapshotError},
    ranking::{ANY_SCORE, Lapse, Ranked, Ranking},
    redis::{RedisOptions, RedisStore},
    upkeep::{Expiry, Fill, Walk},
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The operation may or may not have been applied, and is never sent again.
    #[error("the store is not answering")]
    Unavailable,
    /// The operation was not applied.
    #[error("too many checks are waiting for the store")]
    Overloaded,
    /// The operation was not applied.
    #[error("the tenant is moving to another store; try again in a moment")]
    Fenced,
    /// The operation was not applied.
    #[error("the tenant has as many counters as its store has room for")]
    Crowded,
    /// A walk may have missed entries.
    #[error("the Redis Cluster is moving a slot")]
    Resharding,
    #[error("the embedded store could not be saved: {0}")]
    Unsaved(String),
}

#[derive(Clone)]
pub enum Store {
    Embedded(EmbeddedStore),
    Redis(RedisStore),
}

impl Store {
    /// Reads every cell, and changes them only if all that enforce fit. Operations are applied in
    /// the order of their first poll. The cells of one operation have different names, and
    /// are behind one [fence](EntryName::fence).
    pub async fn apply(&self, cells: Cells) -> Result<Outcome, StoreError> {
        match self {
            Self::Embedded(store) => store.apply(&cells),
            Self::Redis(store) => store.apply(cells).await,
        }
    }

    /// Adds to lists, and returns those that a fence refused. Doing it twice changes nothing more.
    pub async fn rank(&self, rankings: &[Ranking]) -> Result<Vec<EntryName>, StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.rank(rankings)),
            Self::Redis(store) => store.rank(rankings).await,
        }
    }

    /// The `count` highest entries of all `lists`, the highest first. It is quickest if the lists
    /// with high scores come first. The lists have one owner.
    pub async fn top(
        &self,
        lists: &[EntryName],
        scores: RangeInclusive<u64>,
        count: usize,
    ) -> Result<Vec<Ranked>, StoreError> {
        let mut entries = match self {
            _ if scores.is_empty() || lists.is_empty() => Vec::new(),
            Self::Embedded(store) => store.top(lists, scores, count),
            Self::Redis(store) => store.top(lists, scores, count).await?,
        };
        entries.sort_unstable_by(|one, other| other.cmp(one));
        entries.truncate(count);
        Ok(entries)
    }

    /// Why it does not answer, or cannot be saved.
    pub fn fault(&self) -> Option<String> {
        match self {
            Self::Embedded(store) => store.fault(),
            Self::Redis(store) => store.fault(),
        }
    }

    pub fn is_answering(&self) -> bool {
        match self {
            Self::Embedded(_) => true,
            Self::Redis(store) => store.is_answering(),
        }
    }
}
