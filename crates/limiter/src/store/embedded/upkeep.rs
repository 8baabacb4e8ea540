//! The embedded side of [`upkeep`](crate::store::upkeep).

use ebbgate_model::{Span, Timestamp};

use super::{Counter, EmbeddedStore, SHARDS};
use crate::store::{EntryName, Expiry, Fill, StoreError};

const SAMPLE: usize = 2000;

impl EmbeddedStore {
    /// One shard at a time, and the lists last.
    pub(in crate::store) fn scan(&self, prefix: &[u8], shard: usize) -> Option<Vec<EntryName>> {
        let now = self.0.clock.now();
        if let Some(shard) = self.0.shards.lock().get(shard) {
            let found = shard
                .iter()
                .filter(|(name, counter)| name.starts_with(prefix) && counter.is_live(now));
            return Some(found.map(|(name, _)| EntryName::from(&**name)).collect());
        }
        let lists = self.0.lists.lock();
        let found =
            lists.iter().filter(|(name, list)| name.starts_with(prefix) && list.is_live(now));
        (shard == SHARDS).then(|| found.map(|(name, _)| name.clone()).collect())
    }

    pub(in crate::store) fn fill(&self, capacity: u64) -> Fill {
        let entries = self.entries() as u64;
        let mut fill = Fill { entries, room: capacity.saturating_sub(entries), sample: Vec::new() };
        if fill.is_tight() {
            // Their order is that of their hashes.
            let shards = self.0.shards.lock();
            let names = shards.iter().flat_map(|shard| shard.keys()).take(SAMPLE);
            fill.sample = names.map(|name| EntryName::from(&**name)).collect();
        }
        fill
    }

    pub(in crate::store) fn expiries(&self, names: &[EntryName]) -> (Timestamp, Vec<Expiry>) {
        let (shards, lists) = (self.0.shards.lock(), self.0.lists.lock());
        let now = self.0.clock.now();
        let expiry = |name: &EntryName| {
            let counter = shards[self.shard_of(name)].get(&**name).map(Counter::expires);
            let expires =
                counter.or_else(|| Some(Timestamp::from_millis(lists.get(name)?.expires)));
            expires.filter(|expires| *expires > now).map_or(Expiry::Gone, Expiry::At)
        };
        (now, names.iter().map(expiry).collect())
    }

    pub(in crate::store) fn sizes(&self, names: &[EntryName]) -> Vec<u64> {
        let lists = self.0.lists.lock();
        names.iter().map(|name| lists.get(name).map_or(0, |list| list.size() as u64)).collect()
    }

    pub(in crate::store) fn counters(&self, names: &[EntryName]) -> Vec<Option<Counter>> {
        let shards = self.0.shards.lock();
        names.iter().map(|name| shards[self.shard_of(name)].get(&**name).cloned()).collect()
    }

    pub(in crate::store) fn shorten(&self, entries: &[(EntryName, Timestamp)]) {
        let (mut shards, mut lists) = (self.0.shards.lock(), self.0.lists.lock());
        for (name, end) in entries {
            if let Some(counter) = shards[self.shard_of(name)].get_mut(&**name) {
                counter.end_by(*end);
            } else if let Some(list) = lists.get_mut(name) {
                list.expires = list.expires.min(end.millis());
            }
        }
        self.note(!entries.is_empty());
    }

    pub(in crate::store) fn restore(
        &self,
        counters: &[(EntryName, Counter)],
    ) -> Result<(), StoreError> {
        let (mut shards, now) = (self.0.shards.lock(), self.0.clock.now());
        if counters.iter().any(|(name, _)| self.is_fenced(&shards, name, now)) {
            return Err(StoreError::Fenced);
        }
        for (name, counter) in counters {
            let shard = &mut shards[self.shard_of(name)];
            if !shard.get(&**name).is_some_and(|present| present.is_live(now)) {
                shard.insert(Box::from(&**name), counter.clone());
            }
        }
        self.note(!counters.is_empty());
        Ok(())
    }

    pub(in crate::store) fn remove(&self, names: &[EntryName]) {
        let (mut shards, mut lists) = (self.0.shards.lock(), self.0.lists.lock());
        for name in names {
            self.note(
                shards[self.shard_of(name)].remove(&**name).is_some()
                    || lists.remove(name).is_some(),
            );
        }
    }

    pub(in crate::store) fn unlist(&self, list: &EntryName, members: &[Vec<u8>]) {
        if let Some(list) = self.0.lists.lock().get_mut(list) {
            list.remove(members.iter());
            self.note(true);
        }
    }

    pub(in crate::store) fn raise_fences(&self, fences: &[EntryName], span: Span) {
        let (mut shards, until) = (self.0.shards.lock(), self.0.clock.now() + span);
        for fence in fences {
            shards[self.shard_of(fence)].insert(Box::from(&**fence), Counter::hold_until(until));
        }
        self.note(true);
    }

    /// Removes the counters whose names `unwanted` picks.
    pub(crate) fn discard(&self, unwanted: impl Fn(&EntryName) -> bool) {
        for index in 0..SHARDS {
            self.0.shards.lock()[index].retain(|name, _| !unwanted(&EntryName::from(&**name)));
        }
    }
}
