//! The store inside the process.

mod counter;
mod drain;
mod ledger;
mod list;
mod marks;
mod shedding;
mod snapshot;
mod upkeep;
mod words;

use std::{
    hash::BuildHasher,
    ops::RangeInclusive,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use ebbgate_model::Timestamp;
use foldhash::{HashMap, fast::RandomState};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use self::list::List;
pub use self::{counter::Counter, snapshot::SnapshotError};
use super::{Cell, EntryName, Mode, Outcome, Ranked, Ranking, StoreError};
use crate::Clock;

/// Sweeps, snapshots and the growth of a table hold the lock for one shard at a time.
const SHARDS: usize = 256;

type Shard = HashMap<Box<[u8]>, Counter>;

#[derive(Clone)]
pub struct EmbeddedStore(Arc<Inner>);

struct Inner {
    clock: Clock,
    sharder: RandomState,
    shards: Mutex<Vec<Shard>>,
    lists: Mutex<HashMap<EntryName, List>>,
    /// Since the last snapshot.
    changed: AtomicBool,
    /// Why the last one failed.
    unsaved: Mutex<Option<String>>,
    /// A shard with this many counters sheds some.
    shed_at: usize,
    /// Where snapshots go. Held while one is written.
    file: Mutex<Option<PathBuf>>,
}

impl EmbeddedStore {
    pub fn new(clock: Clock) -> Self {
        Self::holding(usize::MAX, clock)
    }

    /// To stay within `counters`, it forgets the emptiest of whoever has the most.
    pub fn holding(counters: usize, clock: Clock) -> Self {
        Self(Arc::new(Inner {
            clock,
            unsaved: Mutex::default(),
            shed_at: counters / SHARDS,
            sharder: RandomState::default(),
            shards: Mutex::new((0..SHARDS).map(|_| Shard::default()).collect()),
            lists: Mutex::default(),
            changed: false.into(),
            file: Mutex::default(),
        }))
    }

    pub fn apply(&self, cells: &[Cell]) -> Result<Outcome, StoreError> {
        let mut shards = self.0.shards.lock();
        let now = self.0.clock.now();
        if cells.first().is_some_and(|cell| self.is_fenced(&shards, &cell.name, now)) {
            return Err(StoreError::Fenced);
        }
        let mut changed = false;

        let mut readings = SmallVec::with_capacity(cells.len());
        for Cell { name, step, .. } in cells {
            let mut blank = Counter::blank(step);
            let stored = shards[self.shard_of(name)].get_mut(&**name);
            let counter = stored.filter(|counter| counter.is_live(now)).unwrap_or(&mut blank);
            changed |= counter.catch_up(step, now);
            readings.push(counter.read(step, counter.fits(step, now), now));
        }

        let mut outcome = Outcome::new(now, readings);
        if outcome.admits(cells) {
            for (Cell { name, mode, step }, reading) in cells.iter().zip(&mut outcome.readings) {
                if *mode == Mode::Peek || !reading.fits {
                    continue;
                }
                let shard = &mut shards[self.shard_of(name)];
                if let Some(counter) = shard.get_mut(&**name).filter(|counter| counter.is_live(now))
                {
                    changed |= counter.change(step, now);
                    *reading = counter.read(step, true, now);
                } else {
                    let mut counter = Counter::blank(step);
                    if counter.change(step, now) {
                        changed = true;
                        *reading = counter.read(step, true, now);
                        if shard.len() >= self.0.shed_at {
                            shedding::shed(shard, now);
                        }
                        shard.insert(Box::from(&**name), counter);
                    }
                }
            }
        }
        self.note(changed);
        Ok(outcome)
    }

    pub(super) fn rank(&self, rankings: &[Ranking]) -> Vec<EntryName> {
        let (now, mut fenced) = (self.0.clock.now(), Vec::new());
        for ranking in rankings {
            // Taken first, so that whoever raises a fence and then walks the lists sees this one.
            let (shards, mut lists) = (self.0.shards.lock(), self.0.lists.lock());
            if self.is_fenced(&shards, &ranking.name, now) {
                fenced.push(ranking.name.clone());
                continue;
            }
            drop(shards);
            lists.entry(ranking.name.clone()).or_default().add(ranking, now);
        }
        self.note(!rankings.is_empty());
        fenced
    }

    pub(super) fn top(
        &self,
        names: &[EntryName],
        scores: RangeInclusive<u64>,
        count: usize,
    ) -> Vec<Ranked> {
        let (lists, now) = (self.0.lists.lock(), self.0.clock.now());
        let live = names.iter().filter_map(|name| lists.get(name)).filter(|list| list.is_live(now));
        let mut entries: Vec<_> =
            live.flat_map(|list| list.down(scores.clone()).take(count)).collect();
        entries.sort_unstable_by(|one, other| other.cmp(one));
        entries.into_iter().take(count).cloned().collect()
    }

    /// Frees what has expired. Reads never see it anyway.
    pub fn sweep(&self) {
        let now = self.0.clock.now();
        for index in 0..SHARDS {
            let mut shards = self.0.shards.lock();
            let shard = &mut shards[index];
            let before = shard.len();
            shard.retain(|_, counter| counter.is_live(now));
            self.note(shard.len() < before);
            if shard.len() < shard.capacity() / 4 {
                shard.shrink_to_fit();
            }
            MutexGuard::unlock_fair(shards);
        }
        let mut lists = self.0.lists.lock();
        let before = lists.len();
        lists.retain(|_, list| list.is_live(now));
        self.note(lists.len() < before);
    }

    /// How many counters and lists it holds, those that await the next sweep included.
    pub fn entries(&self) -> usize {
        let counters: usize = self.0.shards.lock().iter().map(HashMap::len).sum();
        counters + self.0.lists.lock().len()
    }

    fn is_fenced(&self, shards: &[Shard], name: &EntryName, now: Timestamp) -> bool {
        let fence = name.fence();
        shards[self.shard_of(&fence)].get(&*fence).is_some_and(|fence| fence.is_live(now))
    }

    fn shard_of(&self, name: &[u8]) -> usize {
        self.0.sharder.hash_one(name) as usize % SHARDS
    }

    fn note(&self, changed: bool) {
        if changed {
            self.0.changed.store(true, Ordering::Relaxed);
        }
    }
}
