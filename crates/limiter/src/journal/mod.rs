//! What decisions leave behind for people to see: denials, the fullest counters, and which
//! tenants were active. It is gathered in memory and written to the stores off the decision path.

pub(crate) mod busiest;
pub(crate) mod denials;
mod listing;
pub(crate) mod quotas;
pub(crate) mod recent;
mod refused;

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use ebbgate_model::{DataClass, Refusal, Span, TenantId, Timestamp};
use foldhash::{HashMap, HashSet};
use parking_lot::Mutex;
use tokio::time::Instant;

use self::{busiest::Busiest, denials::Record};
pub use self::{
    denials::DENIALS_PER_LIST, listing::DenialCursor, quotas::QuotaMark, refused::Refused,
};
use crate::{
    Limiter, TenantPolicy, Tenants,
    decide::Verdict,
    names::Subjects,
    store::{EntryName, Ranking},
};

/// Between two flushes a tenant can fill one list. While it keeps doing that, only this many of its
/// denials are listed each time, and the rest only counted in the totals.
const WAITING_IN_A_FLOOD: usize = 250;
const WAITING: usize = 20_000;
/// Decisions between two flushes, if every node makes as many as this one.
const BUSY: u64 = 1000;

pub(crate) struct Journal {
    pending: Mutex<Pending>,
    /// One flush at a time, so that none returns while an earlier one is still writing.
    flushing: tokio::sync::Mutex<()>,
    /// Keeps equal denials of one millisecond apart, and in order.
    serial: AtomicU64,
}

#[derive(Default)]
struct Pending {
    tenants: HashMap<TenantId, Notes>,
    decisions: u64,
    /// Between the last two flushes.
    earlier_decisions: u64,
    denials: usize,
    /// Those that had more than their room before the last flush.
    flooding: HashSet<TenantId>,
}

/// One tenant's, since the last flush.
struct Notes {
    since: Instant,
    last_active: Timestamp,
    /// For how long the tenant is listed as active.
    life: Span,
    /// How full its fullest limit was, in thousandths.
    fill: u64,
    /// For denials.
    room: usize,
    denials: Vec<Record>,
    busiest: Vec<Busiest>,
}

/// Picks the tenants for which someone has asked to be erased.
pub type Erasing<'a> = &'a (dyn Fn(TenantId) -> bool + Sync);

impl Journal {
    pub fn new() -> Self {
        Self {
            pending: Mutex::default(),
            flushing: tokio::sync::Mutex::default(),
            serial: (rand::random::<u64>() >> 1).into(),
        }
    }

    pub fn record(
        &self,
        tenant: &TenantPolicy,
        subjects: &Subjects,
        verdict: &Verdict,
        refusal: Option<&Refusal>,
    ) {
        let Pending { tenants, decisions, denials, flooding, .. } = &mut *self.pending.lock();
        *decisions += 1;
        let notes = tenants.entry(tenant.id).or_insert_with(|| Notes::new(tenant, flooding));
        notes.last_active = verdict.now;
        notes.fill = notes.fill.max(recent::fill(verdict));
        busiest::note(&mut notes.busiest, tenant.id, verdict, refusal.is_none());
        // Each tenant's first is always listed, so one tenant's flood hides no other.
        if notes.denials.is_empty() || (notes.denials.len() < notes.room && *denials < WAITING) {
            let serial = || self.serial.fetch_add(1, Ordering::Relaxed);
            let before = notes.denials.len();
            notes.denials.extend(Record::all(subjects, verdict, refusal, serial));
            *denials += notes.denials.len() - before;
        }
    }

    /// Keeps denials that could not be written for the next flush, for as long as they may live.
    fn put_back(&self, tenant: &TenantPolicy, mut earlier: Notes, now: Timestamp) {
        earlier.denials.retain(|record| record.expires_at(&tenant.retention) > now);
        if !earlier.denials.is_empty() {
            let Pending { tenants, denials, flooding, .. } = &mut *self.pending.lock();
            let notes = tenants.entry(tenant.id).or_insert_with(|| Notes::new(tenant, flooding));
            earlier.denials.truncate(DENIALS_PER_LIST.saturating_sub(notes.denials.len()));
            *denials += earlier.denials.len();
            notes.denials.append(&mut earlier.denials);
            (notes.since, notes.last_active) =
                (earlier.since, notes.last_active.max(earlier.last_active));
        }
    }
}

impl Pending {
    fn take(&mut self) -> HashMap<TenantId, Notes> {
        let full = self.tenants.iter().filter(|(_, notes)| notes.denials.len() >= notes.room);
        (self.flooding, self.denials) = (full.map(|(tenant, _)| *tenant).collect(), 0);
        self.earlier_decisions = std::mem::take(&mut self.decisions);
        std::mem::take(&mut self.tenants)
    }
}

impl Notes {
    fn new(tenant: &TenantPolicy, flooding: &HashSet<TenantId>) -> Self {
        Self {
            room: if flooding.contains(&tenant.id) { WAITING_IN_A_FLOOD } else { DENIALS_PER_LIST },
            since: Instant::now(),
            last_active: Timestamp::default(),
            life: tenant.retention.of(DataClass::Denials),
            fill: 0,
            denials: Vec::new(),
            busiest: Vec::new(),
        }
    }
}

impl Limiter {
    pub(crate) fn is_busy(&self) -> bool {
        let pending = self.journal.pending.lock();
        pending.decisions.max(pending.earlier_decisions) * self.nodes() >= BUSY
    }

    /// For how long the oldest unwritten note has waited.
    pub fn journal_age(&self) -> Duration {
        let pending = self.journal.pending.lock();
        pending.tenants.values().map(|notes| notes.since.elapsed()).max().unwrap_or_default()
    }

    /// Drops the notes that have waited for longer than `age`.
    pub fn forget_journal_older_than(&self, age: Duration, erasing: Erasing) {
        let Pending { tenants, denials, .. } = &mut *self.journal.pending.lock();
        tenants.retain(|tenant, notes| notes.since.elapsed() <= age || !erasing(*tenant));
        *denials = tenants.values().map(|notes| notes.denials.len()).sum();
    }

    /// Writes what has gathered since the last call, each tenant's to the store that it has now.
    /// What a store does not take is kept for the next call, unless an erasure would then miss it.
    pub async fn flush_journal(&self, tenants: Tenants<'_>, erasing: Erasing<'_>) {
        let _turn = self.journal.flushing.lock().await;
        let pending = self.journal.pending.lock().take();
        let mut by_store = BTreeMap::<_, Vec<_>>::new();
        for (tenant, notes) in pending {
            if let Some(tenant) = tenants(tenant) {
                by_store.entry(tenant.store.clone()).or_default().push((tenant, notes));
            }
        }
        for (name, noted) in by_store {
            let fenced = match self.store(&name).ok().filter(|store| store.is_answering()) {
                Some(store) => store.rank(&rankings(&noted)).await.ok(),
                None => None,
            };
            for (tenant, notes) in noted {
                let written =
                    |fenced: &Vec<_>| !fenced.contains(&EntryName::denial_index(tenant.id));
                if !erasing(tenant.id) && !fenced.as_ref().is_some_and(written) {
                    self.journal.put_back(&tenant, notes, self.clock.now());
                }
            }
        }
    }
}

fn rankings(noted: &[(Arc<TenantPolicy>, Notes)]) -> Vec<Ranking> {
    let mut rankings = busiest::rankings(noted.iter().flat_map(|(_, notes)| &notes.busiest));
    rankings.extend(recent::rankings(noted.iter().map(|(tenant, notes)| (tenant.id, notes))));
    for (tenant, notes) in noted {
        rankings.extend(denials::rankings(tenant, &notes.denials));
    }
    rankings
}
