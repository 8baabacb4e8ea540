//! The record of each 429.

use std::{collections::BTreeMap, fmt, str::FromStr, sync::Arc};

use ebbgate_model::{Denial, KeyId, Name, Page, Refusal, TenantId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{HOUR, LIFE, hours};
use crate::{
    Limiter, TenantPolicy,
    decide::Verdict,
    names::Subjects,
    pseudonym::Pseudonym,
    store::{EntryName, Position, Ranked, Ranking, StoreError},
};

/// Of one tenant's denials in one hour, the newest this many are kept.
pub const DENIALS_PER_HOUR: usize = 5000;

pub(super) struct Record {
    pub at: Timestamp,
    stored: Stored,
}

/// A list's member, whose score is the time. A change of format is a new variant.
#[derive(Serialize, Deserialize)]
enum Stored {
    V1 {
        serial: [u8; 8],
        limit: Name,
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
    pub fn all(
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
            let Subjects { key, account, ip, user } = *subjects;
            let (serial, limit) = (serial().to_be_bytes(), limit.clone());
            let stored = Stored::V1 {
                serial,
                limit,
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

    pub fn expires_at(&self) -> Timestamp {
        self.at.floor(HOUR) + LIFE
    }

    fn read(entry: &Ranked) -> Option<Self> {
        Some(Self {
            at: Timestamp::from_millis(entry.score),
            stored: postcard::from_bytes(&entry.member).ok()?,
        })
    }
}

impl From<Record> for Denial {
    fn from(record: Record) -> Self {
        let (at, expires_at) = (record.at, record.expires_at());
        let Stored::V1 {
            limit, detail, retry_after, shadow, key, route, ip, user, account, ..
        } = record.stored;
        let [ip, user, account] = [ip, user, account].map(|pseudonym| pseudonym.map(String::from));
        let (detail, route) = (detail.to_string(), route.as_deref().map(str::to_owned));
        Self { at, expires_at, limit, detail, retry_after, shadow, key, route, ip, user, account }
    }
}

pub(super) fn rankings(tenant: TenantId, records: &[Record]) -> impl Iterator<Item = Ranking> {
    let mut by_hour = BTreeMap::<_, Vec<_>>::new();
    for record in records {
        let member = postcard::to_stdvec(&record.stored).expect("a denial is plain data");
        by_hour
            .entry(record.at.floor(HOUR))
            .or_default()
            .push(Ranked { score: record.at.millis(), member });
    }
    by_hour.into_iter().map(move |(hour, entries)| Ranking {
        name: EntryName::denials(tenant, hour),
        entries,
        keep: DENIALS_PER_HOUR,
        expires_at: hour + LIFE,
    })
}

/// A millisecond, and how many of its denials earlier pages have shown.
#[derive(Debug, Clone, Copy)]
pub struct DenialCursor(Position);

impl FromStr for DenialCursor {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let (time, skip) = text.split_once('-').ok_or(())?;
        let score = Timestamp::from_millis(time.parse().map_err(drop)?).millis();
        Ok(Self(Position { score, skip: skip.parse::<u16>().map_err(drop)?.into() }))
    }
}

impl fmt::Display for DenialCursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.0.score, self.0.skip)
    }
}

impl Limiter {
    /// The newest first.
    pub async fn denials(
        &self,
        tenant: &TenantPolicy,
        cursor: Option<DenialCursor>,
        size: usize,
    ) -> Result<Page<Denial>, StoreError> {
        let from = cursor.map_or(Position::TOP, |cursor| cursor.0);
        let lists: Vec<_> = hours(self.clock.now())
            .filter(|hour| hour.millis() <= from.score)
            .map(|hour| EntryName::denials(tenant.id, hour))
            .collect();
        let entries = self.store_of(tenant)?.top(&lists, from, size + 1).await?;

        let shown = &entries[..entries.len().min(size)];
        let next = shown.last().filter(|_| entries.len() > size).map(|last| {
            let earlier = if last.score == from.score { from.skip } else { 0 };
            let skip = earlier + shown.iter().filter(|entry| entry.score == last.score).count();
            DenialCursor(Position { score: last.score, skip }).to_string()
        });
        Ok(Page { items: shown.iter().filter_map(Record::read).map(Denial::from).collect(), next })
    }
}
