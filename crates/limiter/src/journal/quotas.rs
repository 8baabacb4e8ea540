//! Notes the quotas that checks find nearly or wholly spent, for alerts.

use ebbgate_model::{Algorithm, KeyId, Limit, Span, TenantId, Timestamp};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{Limiter, decide::Verdict, store::EntryName};

/// In thousandths.
const NEAR: u64 = 800;

#[derive(Default)]
pub(crate) struct Quotas(Mutex<HashMap<(EntryName, bool), QuotaMark>>);

pub struct QuotaMark {
    pub tenant: TenantId,
    /// The budget of the key that it counts.
    pub key: Option<KeyId>,
    pub limit: Limit,
    pub used: u64,
    pub exhausted: bool,
    /// When the period ends, or for a limit without periods the stretch of one window's length.
    pub until: Timestamp,
}

impl Quotas {
    pub fn note(&self, tenant: TenantId, verdict: &Verdict) {
        for (demand, standing) in
            verdict.enforced().filter(|(demand, _)| demand.rule.is_quota && !verdict.degraded())
        {
            let (limit, window) = (&demand.rule.limit, demand.rule.window());
            if limit.fill(standing.used) < NEAR {
                continue;
            }
            let exhausted = !standing.fits || standing.used >= limit.capacity();
            self.0.lock().entry((demand.counter.clone(), exhausted)).or_insert_with(|| QuotaMark {
                tenant,
                key: demand.counter.key(),
                limit: limit.clone(),
                used: standing.used,
                exhausted,
                until: match limit.algorithm {
                    Algorithm::FixedWindow | Algorithm::Calendar => standing.reading.ready_at,
                    _ => verdict.now.floor(window) + window,
                },
            });
        }
    }
}

/// A limit on a tenant or its keys, over an hour or more.
pub(crate) fn is_quota(limit: &Limit) -> bool {
    limit.per.iter().all(|per| per.class().is_none())
        && limit.window.longest() >= Span::hours(1)
        && limit.algorithm != Algorithm::Concurrency
}

impl Limiter {
    /// Those seen since the last call.
    pub fn take_quota_marks(&self) -> Vec<QuotaMark> {
        std::mem::take(&mut *self.quotas.0.lock()).into_values().collect()
    }
}
