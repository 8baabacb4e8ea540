//! The store inside the process.

mod counter;
mod drain;
mod ledger;
mod list;
mod snapshot;

use std::{
    hash::BuildHasher,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use foldhash::{HashMap, fast::RandomState};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

pub use self::snapshot::SnapshotError;
use self::{counter::Counter, list::List};
use super::{Cell, EntryName, Mode, Outcome, Position, Ranked, Ranking};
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
}

impl EmbeddedStore {
    pub fn new(clock: Clock) -> Self {
        Self(Arc::new(Inner {
            clock,
            sharder: RandomState::default(),
            shards: Mutex::new((0..SHARDS).map(|_| Shard::default()).collect()),
            lists: Mutex::default(),
            changed: false.into(),
        }))
    }

    pub fn apply(&self, cells: &[Cell]) -> Outcome {
        let mut shards = self.0.shards.lock();
        let now = self.0.clock.now();
        let mut changed = false;

        let mut readings = SmallVec::with_capacity(cells.len());
        for Cell { name, step, .. } in cells {
            let mut blank = Counter::blank(step);
            let stored = shards[self.shard_of(name)].get_mut(&**name);
            let counter = stored.filter(|counter| counter.is_live(now)).unwrap_or(&mut blank);
            changed |= counter.catch_up(step, now);
            readings.push(counter.read(step, counter.fits(step, now), now));
        }

        let mut outcome = Outcome { now, readings };
        let refuses =
            |(cell, reading): (&Cell, &super::Reading)| cell.mode == Mode::Enforce && !reading.fits;
        if !cells.iter().zip(&outcome.readings).any(refuses) {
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
                        shard.insert(Box::from(&**name), counter);
                    }
                }
            }
        }
        self.note(changed);
        outcome
    }

    pub fn rank(&self, rankings: &[Ranking]) {
        let now = self.0.clock.now();
        for ranking in rankings {
            self.0.lists.lock().entry(ranking.name.clone()).or_default().add(ranking, now);
        }
        self.note(!rankings.is_empty());
    }

    pub fn top(&self, names: &[EntryName], from: Position, count: usize) -> Vec<Ranked> {
        let (lists, now) = (self.0.lists.lock(), self.0.clock.now());
        let live = |name| lists.get(name).filter(|list: &&List| list.is_live(now));
        let entries = names.iter().enumerate().flat_map(|(index, name)| {
            let skip = if index == 0 { from.skip } else { 0 };
            live(name).into_iter().flat_map(|list| list.down_from(from.score)).skip(skip)
        });
        entries.take(count).cloned().collect()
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

    fn shard_of(&self, name: &[u8]) -> usize {
        self.0.sharder.hash_one(name) as usize % SHARDS
    }

    fn note(&self, changed: bool) {
        if changed {
            self.0.changed.store(true, Ordering::Relaxed);
        }
    }
}
