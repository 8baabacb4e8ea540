//! Keeps one tenant's flood from filling a store that others need.
//!
//! A tenant is crowded once it has as many entries as the store has room left, so it can take half
//! of what the others leave. The counters that it has go on being exact. Those that it would add
//! are kept by each node alone, in the fallback store, which forgets rather than grows.

use ebbgate_model::{TenantId, Timestamp};
use foldhash::{HashMap, HashSet};

use crate::{
    EntryKind, Limiter,
    store::{
        Cell, Cells, Change, EntryName, Fill, Hold, Level, Mode, Outcome, Reading, Receipt, Step,
        Store, StoreError,
    },
};

/// Fewer entries are no flood, however full the store is.
const FEW: u64 = 1000;

impl Limiter {
    /// To be called often. While a store does not answer, none of its tenants is crowded.
    pub async fn take_census(&self, capacity: u64) {
        let stores = self.stores().values().map(|store| store.fills(capacity));
        let fills = futures_util::future::join_all(stores).await;
        *self.crowded.write() = fills.iter().flatten().flatten().flat_map(crowded).collect();
    }

    pub fn crowded(&self) -> HashSet<TenantId> {
        self.crowded.read().clone()
    }

    /// With `exactly`, it fails rather than count anything alone.
    pub(crate) async fn apply_crowded(
        &self,
        store: &Store,
        cells: Cells,
        exactly: bool,
    ) -> Result<Outcome, StoreError> {
        let peeking = |cell: &Cell| Cell { mode: Mode::Peek, ..cell.clone() };
        let mut outcome = store.apply(cells.iter().map(peeking).collect()).await?;
        let new: Vec<_> = cells
            .iter()
            .zip(&outcome.readings)
            .map(|(cell, reading)| is_new(cell, reading))
            .collect();
        let pick = |wanted: &dyn Fn(&Cell, bool) -> bool| -> Cells {
            cells
                .iter()
                .zip(&new)
                .filter(|(cell, new)| wanted(cell, **new))
                .map(|(cell, _)| cell.clone())
                .collect()
        };
        // A reading does not tell where there is something to clear.
        let (mut near, far) =
            (pick(&|_, new| new), pick(&|cell, new| !new || matches!(cell.step, Step::Clear)));
        outcome.diverted =
            near.iter().any(|cell| !matches!(cell.step, Step::Hold(Hold::Check) | Step::Clear));
        if outcome.diverted && exactly {
            return Err(StoreError::Crowded);
        }
        let admitted = outcome.admits(&cells);
        if !admitted {
            near = near.iter().map(peeking).collect();
        }
        let local = self.fallback.apply(&near)?;
        let admitted = admitted && local.admits(&near);
        let stored =
            if admitted && !far.is_empty() { Some(store.apply(far.clone()).await) } else { None };
        if stored
            .as_ref()
            .is_some_and(|stored| !stored.as_ref().is_ok_and(|stored| stored.admits(&far)))
        {
            let refunds = near
                .iter()
                .zip(&local.readings)
                .filter_map(|(cell, reading)| refund(cell, reading, local.now));
            self.fallback.apply(&refunds.collect::<Cells>())?;
        }
        let mut local = local.readings.into_iter();
        let mut stored = stored.transpose()?.into_iter().flat_map(|stored| stored.readings);
        for ((reading, cell), new) in outcome.readings.iter_mut().zip(&cells).zip(new) {
            let far = (!new || matches!(cell.step, Step::Clear)).then(|| stored.next()).flatten();
            *reading = new.then(|| local.next()).flatten().or(far).unwrap_or(*reading);
        }
        Ok(outcome)
    }
}

/// Takes back what `cell` has charged.
fn refund(cell: &Cell, reading: &Reading, at: Timestamp) -> Option<Cell> {
    let mut cell = cell.clone();
    let (Step::Tally(_, change) | Step::Ledger(_, change) | Step::Drain(_, change)) =
        &mut cell.step
    else {
        return None;
    };
    let Change::Charge { cost, .. } = *change else { return None };
    *change = Change::Refund {
        amount: cost,
        of: Receipt { at, cost, height: reading.level.whole + reading.extra },
    };
    reading.fits.then_some(cell)
}

/// Whether the store lacks the entry, and clients can cause any number of its kind.
fn is_new(cell: &Cell, reading: &Reading) -> bool {
    let unbounded = matches!(cell.name.kind(), Some(EntryKind::Counter | EntryKind::Hold))
        && cell.name.is_personal();
    let holds = matches!(cell.step, Step::Hold(_)) && reading.ready_at.millis() > 0;
    unbounded && reading.level == Level::default() && !holds
}

fn crowded(Fill { entries, room, sample }: &Fill) -> impl Iterator<Item = TenantId> {
    let mut drawn = HashMap::<_, u64>::default();
    for tenant in sample.iter().filter_map(EntryName::tenant) {
        *drawn.entry(tenant).or_default() += 1;
    }
    let holds_enough =
        move |(_, drawn): &(_, u64)| entries * drawn / sample.len() as u64 >= FEW.max(*room);
    drawn.into_iter().filter(holds_enough).map(|(tenant, _)| tenant)
}
