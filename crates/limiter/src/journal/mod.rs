//! What decisions leave behind for people to see: denials, the fullest counters, and which
//! tenants were active. It is gathered in memory and written to the stores off the decision path.

pub(crate) mod busiest;
mod denials;
mod recent;

use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};

use ebbgate_model::{Name, Refusal, Retention, Span, TenantId, Timestamp};
use foldhash::HashMap;
use parking_lot::Mutex;

pub use self::denials::{DENIALS_PER_HOUR, DenialCursor};
use self::{busiest::Busiest, denials::Record};
use crate::{Limiter, TenantPolicy, decide::Verdict, names::Subjects, store::Ranking};

/// Denials and recent tenants are listed by the hour, and each list goes with its oldest entry.
const HOUR: Span = Span::hours(1);
const LIFE: Span = Retention::STANDARD.denials;
/// In a flood, denials beyond these between two flushes are counted in the totals but not listed.
const WAITING_PER_TENANT: usize = 1000;
const WAITING: usize = 10_000;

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
    denials: usize,
}

/// One tenant's, since the last flush.
struct Notes {
    store: Name,
    last_active: Timestamp,
    denials: Vec<Record>,
    busiest: Vec<Busiest>,
}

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
        let Pending { tenants, denials } = &mut *self.pending.lock();
        let notes = tenants.entry(tenant.id).or_insert_with(|| Notes::new(tenant.store.clone()));
        notes.last_active = verdict.now;
        busiest::note(&mut notes.busiest, tenant.id, verdict, refusal.is_none());
        // Each tenant's first is always listed, so one tenant's flood hides no other.
        if notes.denials.is_empty()
            || (notes.denials.len() < WAITING_PER_TENANT && *denials < WAITING)
        {
            let serial = || self.serial.fetch_add(1, Ordering::Relaxed);
            let before = notes.denials.len();
            notes.denials.extend(Record::all(subjects, verdict, refusal, serial));
            *denials += notes.denials.len() - before;
        }
    }

    /// Keeps denials that could not be written for the next flush, for as long as they may live.
    fn put_back(&self, unwritten: Vec<(TenantId, Notes)>, now: Timestamp) {
        let Pending { tenants, denials } = &mut *self.pending.lock();
        for (tenant, mut earlier) in unwritten {
            earlier.denials.retain(|record| record.expires_at() > now);
            if !earlier.denials.is_empty() {
                let notes = tenants.entry(tenant).or_insert_with(|| Notes::new(earlier.store));
                earlier.denials.truncate(WAITING_PER_TENANT.saturating_sub(notes.denials.len()));
                *denials += earlier.denials.len();
                notes.denials.append(&mut earlier.denials);
            }
        }
    }
}

impl Notes {
    fn new(store: Name) -> Self {
        Self { store, last_active: Timestamp::default(), denials: Vec::new(), busiest: Vec::new() }
    }
}

impl Limiter {
    /// Writes what has gathered since the last call, each tenant's to its own store.
    pub async fn flush_journal(&self) {
        let _turn = self.journal.flushing.lock().await;
        let pending = std::mem::take(&mut *self.journal.pending.lock());
        let mut by_store = BTreeMap::<_, Vec<_>>::new();
        for (tenant, notes) in pending.tenants {
            by_store.entry(notes.store.clone()).or_default().push((tenant, notes));
        }
        for (name, tenants) in by_store {
            let written = match self.stores().get(&name).filter(|store| store.is_answering()) {
                Some(store) => store.rank(&rankings(&tenants)).await.is_ok(),
                None => false,
            };
            if !written {
                self.journal.put_back(tenants, self.clock.now());
            }
        }
    }
}

fn rankings(tenants: &[(TenantId, Notes)]) -> Vec<Ranking> {
    let mut rankings = busiest::rankings(tenants.iter().flat_map(|(_, notes)| &notes.busiest));
    rankings.extend(recent::rankings(tenants));
    for (tenant, notes) in tenants {
        rankings.extend(denials::rankings(*tenant, &notes.denials));
    }
    rankings
}

/// The hours whose lists may hold something at `now`, the latest first. The store's clock may be
/// ahead of this node's, so the coming hour is among them.
fn hours(now: Timestamp) -> impl Iterator<Item = Timestamp> {
    let latest = (now + HOUR).floor(HOUR);
    (0..)
        .map(move |back| latest - HOUR.times(back))
        .take_while(move |hour| *hour + LIFE > now)
        .take(26)
}
