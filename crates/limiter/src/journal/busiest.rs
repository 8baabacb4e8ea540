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
    store::{EntryName, Position, Ranked, Ranking, Store, StoreError},
};

const LISTS_PER_LIFE: u64 = 8;
const LISTED: usize = 2;
/// With more limits in use than this, a flush lists the counters of the fullest.
const LIMITS_PER_FLUSH: usize = 64;

/// A limit's fullest counter since the last flush.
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
        let known = busiest.iter().position(|known| known.limit == rule.tag);
        if rule.limit.per.is_empty()
            || rule.class == DataClass::Login
            || standing.used <= known.map_or(0, |index| busiest[index].used)
        {
            continue;
        }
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
    };
    all.into_iter().take(LIMITS_PER_FLUSH).map(ranking).collect()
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
    let entries = store.top(&lists, Position::TOP, LISTED * lists.len()).await?;
    let mut counters: Vec<_> = entries.into_iter().map(|entry| entry.member).collect();
    counters.sort_unstable();
    counters.dedup();
    Ok(counters.iter().map(|name| EntryName::default().and(name)).collect())
}
