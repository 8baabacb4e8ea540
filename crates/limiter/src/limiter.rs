use std::{
    collections::BTreeMap,
    sync::atomic::{AtomicU64, Ordering},
};

use ebbgate_model::{Name, TenantId};
use foldhash::{HashMap, HashSet};
use parking_lot::{Mutex, RwLock};

use crate::{
    Clock, MasterSecret, TenantPolicy,
    journal::{Journal, quotas::Quotas},
    privacy::moves,
    secret::Key,
    store::{Cells, EmbeddedStore, Outcome, Store, StoreError},
};

/// About 40 MB of counters.
const FALLBACK_HOLDS: usize = 225_000;

/// One node's way to its stores. Its operations are in the files named after them.
pub struct Limiter {
    pub(crate) clock: Clock,
    stores: BTreeMap<Name, Store>,
    /// Counts for stores that do not answer, or have no room.
    pub(crate) fallback: EmbeddedStore,
    pub(crate) crowded: RwLock<HashSet<TenantId>>,
    /// Tells this process from every other.
    pub(crate) node: u64,
    nodes: AtomicU64,
    pub(crate) reservations: Key,
    /// How many reservations it has made for each tenant.
    pub(crate) reserved: Mutex<HashMap<TenantId, u64>>,
    pub(crate) journal: Journal,
    pub(crate) quotas: Quotas,
}

impl Limiter {
    pub fn new(stores: BTreeMap<Name, Store>, secret: &MasterSecret, clock: Clock) -> Self {
        Self {
            stores,
            fallback: EmbeddedStore::holding(FALLBACK_HOLDS, clock.clone()),
            crowded: RwLock::default(),
            node: rand::random(),
            nodes: 1.into(),
            reservations: secret.derive("ebbgate 1 reservations", ""),
            reserved: Mutex::default(),
            journal: Journal::new(),
            quotas: Quotas::default(),
            clock,
        }
    }

    pub fn stores(&self) -> &BTreeMap<Name, Store> {
        &self.stores
    }

    /// How many nodes share the limits, for when they cannot count together.
    pub fn nodes(&self) -> u64 {
        self.nodes.load(Ordering::Relaxed)
    }

    pub fn set_nodes(&self, nodes: u64) {
        self.nodes.store(nodes.max(1), Ordering::Relaxed);
    }

    /// The counters of past outages, which are held to their retention like any others.
    pub fn fallback(&self) -> Store {
        Store::Embedded(self.fallback.clone())
    }

    /// A store that this node was not given is one that does not answer.
    pub fn store(&self, name: &Name) -> Result<&Store, StoreError> {
        self.stores.get(name).ok_or(StoreError::Unavailable)
    }

    pub(crate) fn store_of(&self, tenant: &TenantPolicy) -> Result<&Store, StoreError> {
        self.store(&tenant.store)
    }

    /// One operation on a tenant's counters. During a move, it first fetches those that it needs.
    pub(crate) async fn apply(
        &self,
        tenant: &TenantPolicy,
        cells: Cells,
    ) -> Result<Outcome, StoreError> {
        let store = self.store_of(tenant)?;
        if let Some(previous) = &tenant.moving_from {
            let names: Vec<_> = cells.iter().map(|cell| cell.name.clone()).collect();
            Box::pin(moves::carry_counters(self.store(previous)?, store, &names)).await?;
        }
        store.apply(cells).await
    }

    /// Like [`Self::apply`], for an operation that a client causes, and so can cause in floods.
    pub(crate) async fn apply_within_room(
        &self,
        tenant: &TenantPolicy,
        cells: Cells,
        exactly: bool,
    ) -> Result<Outcome, StoreError> {
        if tenant.moving_from.is_none() && self.crowded.read().contains(&tenant.id) {
            return Box::pin(self.apply_crowded(self.store_of(tenant)?, cells, exactly)).await;
        }
        self.apply(tenant, cells).await
    }
}
