//! The record of each 429.
//!
//! A list holds the denials of one set of classes from a 24th of their life, and expires with the
//! oldest that it could hold. An index, which names nobody, lists the lists.

use std::{collections::BTreeMap, sync::Arc};

use ebbgate_model::{
    Classes, DataClass, Denial, DenialId, KeyId, Name, Refusal, Retention, Span, Timestamp,
};
use serde::{Deserialize, Serialize};

use crate::{
    TenantPolicy,
    decide::Verdict,
    names::Subjects,
    pseudonym::Pseudonym,
    store::{EntryName, Lapse, Ranked, Ranking},
};

/// A list keeps the newest this many.
pub const DENIALS_PER_LIST: usize = 5000;
const LISTS_PER_LIFE: u64 = 24;
/// Enough for every set of classes, across a change of policy.
pub(crate) const LISTS_PER_INDEX: usize = 512;

pub(crate) struct Record {
    pub at: Timestamp,
    stored: Stored,
}

/// A list's member, whose score is the time. A change of format is a new variant.
#[derive(Clone, Serialize, Deserialize)]
enum Stored {
    V1 {
        serial: [u8; 8],
        /// Under the policy when it was written.
        expires: u64,
        limit: Name,
        /// None for a block.
        counter: Option<EntryName>,
        detail: Arc<str>,
        retry_after: u64,
        shadow: bool,
        key: Option<KeyId>,
        route: Option<Arc<str>>,
        ip: Option<Pseudonym>,
        user: Option<Pseudonym>,
        account: Option<Pseudonym>,
    },
}

impl Record {
    /// One for a refusal. Without one, one for each shadow limit that would have refused.
    pub(super) fn all(
        subjects: &Subjects,
        verdict: &Verdict,
        refusal: Option<&Refusal>,
        serial: impl Fn() -> u64,
    ) -> impl Iterator<Item = Self> {
        let record = move |limit: &Name, detail: Arc<str>, retry_after: u64, shadow: bool| {
            // The pattern that the refusing limit matched, or else one that another limit did.
            let matched = verdict.demands.iter().filter(|demand| demand.route.is_some());
            let route =
                matched.min_by_key(|demand| demand.rule.limit.name != *limit).and_then(|demand| {
                    Some(demand.rule.limit.routes[demand.route?].pattern.text().clone())
                });
            let demands = verdict.all().filter(|(demand, _)| demand.rule.limit.name == *limit);
            let counter = demands
                .min_by_key(|(_, standing)| standing.fits)
                .map(|(demand, _)| demand.counter.clone());
            let Subjects { key, account, ip, user } = *subjects;
            let (serial, limit, expires) = (serial().to_be_bytes(), limit.clone(), u64::MAX);
            let stored = Stored::V1 {
                serial,
                expires,
                limit,
                counter,
                detail,
                retry_after,
                shadow,
                key,
                route,
                ip,
                user,
                account,
            };
            Self { at: verdict.now, stored }
        };
        let refused = refusal.map(|refusal| {
            record(
                &refusal.violated_policies[0],
                (*refusal.problem.detail).into(),
                refusal.retry_after,
                false,
            )
        });
        let shadowed =
            verdict.shadowed().filter(move |_| refusal.is_none()).map(move |(demand, standing)| {
                record(
                    &demand.rule.limit.name,
                    demand.rule.sentence.clone(),
                    standing.wait.whole_seconds(),
                    true,
                )
            });
        refused.into_iter().chain(shadowed)
    }

    pub fn read(entry: &Ranked) -> Option<Self> {
        Some(Self {
            at: Timestamp::from_millis(entry.score),
            stored: postcard::from_bytes(&entry.member).ok()?,
        })
    }

    pub fn id(&self) -> DenialId {
        let Stored::V1 { serial, .. } = self.stored;
        DenialId { at: self.at, serial: u64::from_be_bytes(serial) }
    }

    pub fn counter(&self) -> Option<&EntryName> {
        let Stored::V1 { counter, .. } = &self.stored;
        counter.as_ref()
    }

    pub fn subjects(&self) -> Subjects {
        let Stored::V1 { key, account, ip, user, .. } = self.stored;
        Subjects { key, account, ip, user }
    }

    pub fn expires_at(&self, retention: &Retention) -> Timestamp {
        let (Stored::V1 { expires, .. }, life) = (&self.stored, self.life(retention));
        Timestamp::from_millis(*expires).min(self.at.floor(width(life)) + life)
    }

    pub fn into_denial(self, retention: &Retention) -> Denial {
        let (id, at, expires_at) = (self.id(), self.at, self.expires_at(retention));
        let Stored::V1 {
            limit, detail, retry_after, shadow, key, route, ip, user, account, ..
        } = self.stored;
        let [ip, user, account] = [ip, user, account].map(|pseudonym| pseudonym.map(String::from));
        let (detail, route) = (detail.to_string(), route.as_deref().map(str::to_owned));
        Denial {
            id,
            at,
            expires_at,
            limit,
            detail,
            retry_after,
            shadow,
            key,
            route,
            ip,
            user,
            account,
        }
    }

    fn classes(&self) -> Classes {
        let counter = self.counter().and_then(EntryName::classes).unwrap_or_default();
        self.subjects().classes().iter().chain(counter.iter()).chain([DataClass::Denials]).collect()
    }

    fn life(&self, retention: &Retention) -> Span {
        retention.longest(self.classes())
    }

    fn entry(&self, retention: &Retention) -> Ranked {
        let mut stored = self.stored.clone();
        let Stored::V1 { expires, .. } = &mut stored;
        *expires = self.expires_at(retention).millis();
        Ranked {
            score: self.at.millis(),
            member: postcard::to_stdvec(&stored).expect("a denial is plain data"),
        }
    }
}

fn width(life: Span) -> Span {
    Span::from_millis(life.millis().div_ceil(LISTS_PER_LIFE))
}

/// The lists that `records` go to, and the index.
pub(super) fn rankings(tenant: &TenantPolicy, records: &[Record]) -> Vec<Ranking> {
    let mut lists = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        let start = record.at.floor(width(record.life(&tenant.retention)));
        lists.entry((record.classes(), start)).or_default().push(record.entry(&tenant.retention));
    }
    let (mut rankings, mut index) = (Vec::new(), Vec::new());
    for ((classes, start), entries) in lists {
        let life = tenant.retention.longest(classes);
        let end = start + width(life);
        let name = EntryName::denials(tenant.id, classes, start, end);
        index.push(Ranked { score: end.millis(), member: name.to_vec() });
        let (keep, expires_at) = (DENIALS_PER_LIST, start + life);
        rankings.push(Ranking { name, entries, keep, expires_at, lapse: Lapse::Earliest });
    }
    if let Some(expires_at) = rankings.iter().map(|list| list.expires_at).max() {
        let name = EntryName::denial_index(tenant.id);
        rankings.push(Ranking {
            name,
            entries: index,
            keep: LISTS_PER_INDEX,
            expires_at,
            lapse: Lapse::Latest,
        });
    }
    rankings
}
