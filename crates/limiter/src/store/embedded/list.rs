//! A bounded list, ordered like a Redis sorted set.

use std::{collections::BTreeSet, ops::RangeInclusive};

use ebbgate_model::Timestamp;
use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::store::{Lapse, Ranked, Ranking};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct List {
    pub expires: u64,
    entries: BTreeSet<Ranked>,
}

impl List {
    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires > now.millis()
    }

    pub fn size(&self) -> usize {
        self.entries.len()
    }

    pub fn add(&mut self, ranking: &Ranking, now: Timestamp) {
        let expires = ranking.expires_at.millis();
        if !self.is_live(now) {
            *self = Self { expires, entries: BTreeSet::new() };
        }
        self.expires = match ranking.lapse {
            Lapse::Earliest => self.expires.min(expires),
            Lapse::Latest => self.expires.max(expires),
        };
        let mut new: HashMap<_, _> =
            ranking.entries.iter().map(|entry| (&entry.member, entry)).collect();
        self.entries.retain(|old| match new.get(&old.member) {
            Some(entry) if ranking.lapse == Lapse::Earliest && entry.score < old.score => {
                new.remove(&old.member).is_some()
            }
            replacement => replacement.is_none(),
        });
        self.entries.extend(new.into_values().cloned());
        while self.entries.len() > ranking.keep {
            self.entries.pop_first();
        }
    }

    pub fn remove<'a>(&mut self, members: impl Iterator<Item = &'a Vec<u8>>) {
        let members: HashSet<_> = members.collect();
        self.entries.retain(|entry| !members.contains(&entry.member));
    }

    pub fn down(&self, scores: RangeInclusive<u64>) -> impl Iterator<Item = &Ranked> {
        let first_with = |score| Ranked { score, member: Vec::new() };
        self.entries.range(first_with(*scores.start())..first_with(scores.end() + 1)).rev()
    }
}
