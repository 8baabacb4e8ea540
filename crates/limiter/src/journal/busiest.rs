//! For each limit with many counters, a short list of the fullest, so that the dashboard can show
//! one without walking the store. A list expires no later than the first counter that it names.

use std::cmp::Reverse;

use ebbgate_model::{DataClass, TenantId, Timestamp};

use crate::{
    Limiter, TenantPolicy,
    decide::Verdict,
    names::Tag,
    rule::Rule,
    store::{EntryName, Position, Ranked, Ranking, StoreError},
};

const LISTED: usize = 8;
/// With more limits in use than this, a flush updates the lists of the fullest.
const LISTS_PER_FLUSH: usize = 64;

/// A limit's fullest counter since the last flush.
pub(super) struct Busiest {
    limit: Tag,
    list: EntryName,
    counter: EntryName,
    used: u64,
    capacity: u64,
    expires_at: Timestamp,
}

pub(super) fn note(busiest: &mut Vec<Busiest>, tenant: TenantId, verdict: &Verdict) {
    for (demand, standing) in verdict.all().filter(|_| !verdict.degraded()) {
        let rule = demand.rule;
        let known = busiest.iter().position(|known| known.limit == rule.tag);
        if rule.limit.per.is_empty()
            || rule.class == DataClass::Login
            || standing.used <= known.map_or(0, |index| busiest[index].used)
        {
            continue;
        }
        let fullest = Busiest {
            limit: rule.tag,
            list: rule.stem(tenant).busiest(),
            counter: demand.counter.clone(),
            used: standing.used,
            capacity: rule.limit.capacity(),
            // Something in the counter lives until then.
            expires_at: standing.reading.ready_at,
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
        name: busiest.list.clone(),
        entries: vec![Ranked { score: busiest.used, member: busiest.counter.to_vec() }],
        keep: LISTED,
        expires_at: busiest.expires_at,
    };
    all.into_iter().take(LISTS_PER_FLUSH).map(ranking).collect()
}

impl Limiter {
    pub(crate) async fn busiest_counters(
        &self,
        tenant: &TenantPolicy,
        rule: &Rule,
    ) -> Result<Vec<EntryName>, StoreError> {
        let entries = self
            .store_of(tenant)?
            .top(&[rule.stem(tenant.id).busiest()], Position::TOP, LISTED)
            .await?;
        Ok(entries.iter().map(|entry| EntryName::default().and(&entry.member)).collect())
    }
}
