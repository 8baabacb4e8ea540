//! What a store offers off the decision path: walking, shortening, removing and moving entries.
//! Each call does a bounded piece of work, so checks pass between two calls.

use ebbgate_model::{Span, StoreHealth, Timestamp};

use super::{Counter, EntryName, Store, StoreError, redis::Scan};

/// Visits every entry that exists from its start to its end, and may visit one twice.
pub struct Walk<'a> {
    store: &'a Store,
    prefix: EntryName,
    shard: usize,
    scan: Scan,
}

impl Walk<'_> {
    /// A few hundred names, or `None` at the end.
    pub async fn next(&mut self) -> Result<Option<Vec<EntryName>>, StoreError> {
        loop {
            let names = match self.store {
                Store::Embedded(store) => {
                    tokio::task::yield_now().await;
                    self.shard += 1;
                    store.scan(&self.prefix, self.shard - 1)
                }
                Store::Redis(store) => store.scan(&self.prefix, &mut self.scan).await?,
            };
            if names.as_ref().is_none_or(|names| !names.is_empty()) {
                return Ok(names);
            }
        }
    }
}

/// How full one server is.
pub struct Fill {
    pub entries: u64,
    /// For further entries.
    pub room: u64,
    /// Drawn at random, if it is tight. Another installation's entry has an empty name.
    pub sample: Vec<EntryName>,
}

impl Fill {
    /// Whether anyone can hold as much as there is room for.
    pub(super) fn is_tight(&self) -> bool {
        self.entries >= self.room
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expiry {
    At(Timestamp),
    /// Something other than Ebbgate has written it.
    Never,
    Gone,
}

impl Store {
    /// Over this installation's entries whose names begin with `prefix`.
    pub fn walk(&self, prefix: EntryName) -> Walk<'_> {
        Walk { store: self, prefix, shard: 0, scan: Scan::default() }
    }

    /// Of each server, which is to hold `capacity` entries at most.
    pub async fn fills(&self, capacity: u64) -> Result<Vec<Fill>, StoreError> {
        match self {
            Self::Embedded(store) => Ok(vec![store.fill(capacity)]),
            Self::Redis(store) => store.fills(capacity).await,
        }
    }

    /// The store's time, and when each entry goes.
    pub async fn expiries(
        &self,
        names: &[EntryName],
    ) -> Result<(Timestamp, Vec<Expiry>), StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.expiries(names)),
            Self::Redis(store) => store.expiries(names).await,
        }
    }

    /// How many members each list has.
    pub async fn sizes(&self, lists: &[EntryName]) -> Result<Vec<u64>, StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.sizes(lists)),
            Self::Redis(store) => store.sizes(lists).await,
        }
    }

    /// `None` where a name is not a counter's.
    pub async fn counters(&self, names: &[EntryName]) -> Result<Vec<Option<Counter>>, StoreError> {
        match self {
            Self::Embedded(store) => Ok(store.counters(names)),
            Self::Redis(store) => store.counters(names).await,
        }
    }

    /// Makes each entry go by its time at the latest. A hold ends by then too.
    pub async fn shorten(&self, entries: &[(EntryName, Timestamp)]) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => {
                store.shorten(entries);
                Ok(())
            }
            Self::Redis(store) => store.shorten(entries).await,
        }
    }

    /// Writes each counter unless the store has one of that name. A fence refuses them all.
    pub async fn restore(&self, counters: &[(EntryName, Counter)]) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => store.restore(counters),
            Self::Redis(store) => store.restore(counters).await,
        }
    }

    /// Entries of any kind, fences included.
    pub async fn remove(&self, names: &[EntryName]) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => {
                store.remove(names);
                Ok(())
            }
            Self::Redis(store) => store.remove(names).await,
        }
    }

    pub async fn unlist(&self, list: &EntryName, members: &[Vec<u8>]) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => {
                store.unlist(list, members);
                Ok(())
            }
            Self::Redis(store) => store.unlist(list, members).await,
        }
    }

    /// From its return on, and for `span`, nothing is written behind these fences.
    pub async fn raise_fences(&self, fences: &[EntryName], span: Span) -> Result<(), StoreError> {
        match self {
            Self::Embedded(store) => {
                store.raise_fences(fences, span);
                Ok(())
            }
            Self::Redis(store) => store.raise_fences(fences, span).await,
        }
    }

    /// Brings the embedded store's file up to date. Redis keeps its files by its own rules.
    pub async fn persist(&self) -> Result<(), StoreError> {
        let Self::Embedded(store) = self.clone() else { return Ok(()) };
        let saved = tokio::task::spawn_blocking(move || store.save()).await;
        let saved = saved.map_err(|error| StoreError::Unsaved(error.to_string()))?;
        saved.map_err(|error| StoreError::Unsaved(error.to_string()))
    }

    pub async fn health(&self) -> StoreHealth {
        match self {
            Self::Embedded(_) => StoreHealth {
                answering: true,
                embedded: true,
                software: Some("Embedded".to_owned()),
                eviction_policy: Some("noeviction".to_owned()),
                evicted_keys: Some(0),

                snapshots: Some(true),
                append_only_file: Some(false),
                replicas: Some(0),
                ..StoreHealth::default()
            },
            Self::Redis(store) => store.health().await,
        }
    }
}
