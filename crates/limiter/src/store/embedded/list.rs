//! A bounded list, ordered like a Redis sorted set.

use std::collections::BTreeSet;

use ebbgate_model::Timestamp;
use foldhash::HashSet;
use serde::{Deserialize, Serialize};

use crate::store::{Ranked, Ranking};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct List {
    expires: u64,
    entries: BTreeSet<Ranked>,
}

impl List {
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires > now.millis()
    }

    pub fn add(&mut self, ranking: &Ranking, now: Timestamp) {
        if !self.is_live(now) {
            *self = Self { expires: u64::MAX, entries: BTreeSet::new() };
        }
        self.expires = self.expires.min(ranking.expires_at.millis());
        let replaced: HashSet<_> = ranking.entries.iter().map(|entry| &entry.member).collect();
        self.entries.retain(|entry| !replaced.contains(&entry.member));
        self.entries.extend(ranking.entries.iter().cloned());
        while self.entries.len() > ranking.keep {
            self.entries.pop_first();
        }
    }

    pub fn down_from(&self, score: u64) -> impl Iterator<Item = &Ranked> {
        self.entries.range(..Ranked { score: score + 1, member: Vec::new() }).rev()
    }
}
