//! Where counters and denials live. A store knows four kinds of counter and one kind of list,
//! and nothing of limits, tenants or people. Everything that it holds has an expiry.

mod cell;
mod embedded;
mod ranking;
mod redis;

pub use self::{
    cell::{
        Cell, Cells, Change, EntryName, Hold, Level, MAX_TOTAL, Mode, Outcome, Periods, Rate,
        Reading, Receipt, Slots, Step,
    },
    embedded::{EmbeddedStore, SnapshotError},
    ranking::{Position, Ranked, Ranking},
    redis::{RedisOptions, RedisStore},
};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum StoreError {
    /// The operation may or may not have been applied, and is never sent again.
    #[error("the store is not answering")]
    Unavailable,
    /// The operation was not applied.
    #[error("too many checks are waiting for the store")]
    Overloaded,
}

#[derive(Clone)]
pub enum Store {
    Embedded(EmbeddedStore),
    Redis(RedisStore),
}

impl Store {
    /// Reads every cell, and changes them only if all that enforce fit. Operations are applied in
    /// the order of their first poll. No two cells of one operation may have the same name.
    pub async fn apply(&self, cells: Cells) -> Result<Outcome, StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.apply(&cells)),
            Self::Redis(store) => store.apply(cells).await,
        }
    }

    /// Adds to lists. Doing it twice changes nothing more.
    pub async fn rank(&self, rankings: &[Ranking]) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => {
                store.rank(rankings);
                Ok(())
            }
            Self::Redis(store) => store.rank(rankings).await,
        }
    }

    /// Up to `count` entries from `from` on, highest score first, reading `lists` in turn.
    pub async fn top(
        &self,
        lists: &[EntryName],
        from: Position,
        count: usize,
    ) -> Result<Vec<Ranked>, StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.top(lists, from, count)),
            Self::Redis(store) => store.top(lists, from, count).await,
        }
    }

    pub fn is_answering(&self) -> bool {
        match self {
            Self::Embedded(_) => true,
            Self::Redis(store) => store.is_answering(),
        }
    }
}
