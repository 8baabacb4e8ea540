//! For each limit with many counters, short lists of the fullest, so that the dashboard can show
//! one without walking the store.
//!
//! A list must expire with the first counter that it names. So counters are listed with others that
//! expire at about the same time, and stay listed for most of their life.

use std::cmp::Reverse;

use ebbgate_model::{Algorithm, DataClass, Span, TenantId, Timestamp};

use crate::{
    decide::Verdict,
    names::Tag,
    rule::Rule,
    store::{ANY_SCORE, EntryName, Lapse, Ranked, Ranking, Store, StoreError},
};

const LISTS_PER_LIFE: u64 = 8;
pub(crate) const LISTED: usize = 5;
/// With more in use than this, a flush lists the fullest counters.
const COUNTERS_PER_FLUSH: usize = 128;

/// One of a limit's fullest counters since the last flush.
pub(super) struct Busiest {
    limit: Tag,
    stem: EntryName,
    counter: EntryName,
    used: u64,
    capacity: u64,
    life: Span,
    /// The counter lives at least until then.
    expires_at: Timestamp,
}

/// How far apart the expiries in one list can be.
fn spread(life: Span) -> Span {
    Span::from_millis(life.millis().div_ceil(LISTS_PER_LIFE))
}

pub(super) fn note(busiest: &mut Vec<Busiest>, tenant: TenantId, verdict: &Verdict, allowed: bool) {
    for (demand, standing) in verdict.all().filter(|_| !verdict.degraded()) {
        let rule = demand.rule;
        if rule.limit.per.is_empty() || rule.classes.has(DataClass::Login) || standing.used == 0 {
            continue;
        }
        let rivals = || busiest.iter().enumerate().filter(|(_, known)| known.limit == rule.tag);
        let emptiest =
            rivals().min_by_key(|(_, known)| known.used).filter(|_| rivals().count() == LISTED);
        if emptiest.is_some_and(|(_, known)| standing.used <= known.used) {
            continue;
        }
        let known = rivals()
            .find(|(_, known)| known.counter == demand.counter)
            .or(emptiest)
            .map(|(index, _)| index);
        let (charged, life) =
            (allowed && standing.fits && demand.cost > 0, rule.limit.counter_life());
        let expires_at = match rule.limit.algorithm {
            Algorithm::SlidingWindow if charged => verdict.now + life,
            Algorithm::Concurrency if charged => verdict.now + demand.lease,
            _ => standing.reading.ready_at.min(verdict.now + life),
        };
        let fullest = Busiest {
            limit: rule.tag,
            stem: rule.stem(tenant),
            counter: demand.counter.clone(),
            used: standing.used,
            capacity: rule.limit.capacity(),
            life,
            expires_at,
        };
        match known {
            Some(index) => busiest[index] = fullest,
            None => busiest.push(fullest),
        }
    }
}

pub(super) fn rankings<'a>(all: impl Iterator<Item = &'a Busiest>) -> Vec<Ranking> {
    let mut all: Vec<_> = all.collect();
    all.sort_unstable_by_key(|busiest| {
        Reverse(busiest.used.min(busiest.capacity) * 1000 / busiest.capacity)
    });
    let ranking = |busiest: &Busiest| Ranking {
        name: busiest.stem.clone().busiest(busiest.expires_at.floor(spread(busiest.life))),
        entries: vec![Ranked { score: busiest.used, member: busiest.counter.to_vec() }],
        keep: LISTED,
        expires_at: busiest.expires_at,
        lapse: Lapse::Earliest,
    };
    all.into_iter().take(COUNTERS_PER_FLUSH).map(ranking).collect()
}

/// The counters that are listed for a rule at `now`, which is the store's time.
pub(crate) async fn counters(
    store: &Store,
    tenant: TenantId,
    rule: &Rule,
    now: Timestamp,
) -> Result<Vec<EntryName>, StoreError> {
    let spread = spread(rule.limit.counter_life());
    let lists: Vec<_> = (0..=LISTS_PER_LIFE)
        .map(|list| rule.stem(tenant).busiest(now.floor(spread) + spread.times(list)))
        .collect();
    let entries = store.top(&lists, ANY_SCORE, LISTED * lists.len()).await?;
    let mut counters: Vec<_> = entries.into_iter().map(|entry| entry.member).collect();
    counters.sort_unstable();
    counters.dedup();
    Ok(counters.iter().map(|name| EntryName::from(&**name)).collect())
}
