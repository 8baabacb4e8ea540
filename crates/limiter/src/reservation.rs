//! Charge an estimate now, and settle the real cost later, on any node.
//!
//! A reservation is signed and held by the caller. The store learns of it only when it is settled,
//! through a mark that fits once. Each node numbers a tenant's reservations, so a mark is one bit,
//! and the places for them are used in turns: no rate of settlements makes them take more room.

use ebbgate_model::{
    Algorithm, Costs, Invalid, KeyId, MAX_AMOUNT, Settlement, Span, TenantId, Timestamp, Unsettled,
};
use serde::{Deserialize, Serialize};

use crate::{
    Error, Limiter, Policy, TenantPolicy,
    decide::{Fallback, Verdict},
    names::Tag,
    rule::Rule,
    store::{
        Cell, Cells, Change, Claim, EntryName, Level, MAX_TOTAL, Mode, Receipt, Step, StoreError,
    },
};

const CONTEXT: &[u8] = b"check";
/// Of marks, for one tenant and node. A turn through them takes 25 million reservations.
const PLACES: u64 = 16_384;

#[derive(Debug, Serialize, Deserialize)]
pub struct Reservation {
    pub tenant: TenantId,
    pub key: Option<KeyId>,
    node: u64,
    serial: u64,
    charged_at: u64,
    lasts: u64,
    /// Set if it was charged to that node's own memory and not to the store.
    fallback: Option<Fallback>,
    pub(crate) charges: Vec<Charge>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Charge {
    pub counter: EntryName,
    pub limit: Tag,
    cost: u64,
    weight: u64,
    height: u64,
    lease: u64,
}

impl Reservation {
    fn mark(&self) -> (EntryName, Claim) {
        let (page, mark) = (self.serial / Claim::MARKS, self.serial % Claim::MARKS);
        let deadline = Timestamp::from_millis(self.charged_at + self.lasts);
        let name = EntryName::settled(self.tenant, self.node, page % PLACES);
        (name, Claim { turn: page / PLACES, mark, deadline })
    }

    /// The cell that brings `charge` to `cost`; `None` if it is that already.
    pub(crate) fn correction(
        &self,
        tenant: &TenantPolicy,
        rule: &Rule,
        charge: &Charge,
        cost: u64,
        now: Timestamp,
    ) -> Option<Cell> {
        let change = match cost.checked_sub(charge.cost) {
            Some(0) => return None,
            Some(debt) => Change::Charge { cost: debt, ceiling: Level::whole(MAX_TOTAL + 1) },
            None => Change::Refund {
                amount: charge.cost - cost,
                of: Receipt {
                    at: Timestamp::from_millis(self.charged_at),
                    cost: charge.cost,
                    height: charge.height,
                },
            },
        };
        let quota = rule.quota(Fallback::nodes(self.fallback));
        let step = rule.step(quota, Span::from_millis(charge.lease), change, tenant.at(now));
        Some(Cell { name: charge.counter.clone(), mode: Mode::Enforce, step })
    }
}

impl Limiter {
    pub(crate) fn reservation(
        &self,
        tenant: TenantId,
        key: Option<KeyId>,
        verdict: &Verdict,
        lasts: Span,
    ) -> Reservation {
        let charged = verdict.all().filter(|(_, standing)| standing.fits);
        let charges = charged.map(|(demand, standing)| Charge {
            counter: demand.counter.clone(),
            limit: demand.rule.tag,
            cost: demand.cost,
            weight: demand.weight(),
            height: MAX_TOTAL.min(standing.reading.level.whole + standing.reading.extra),
            lease: demand.lease.millis(),
        });
        let mut reserved = self.reserved.lock();
        let next = reserved.entry(tenant).or_default();
        Reservation {
            tenant,
            key,
            node: self.node,
            serial: std::mem::replace(next, *next + 1),
            charged_at: verdict.now.millis(),
            lasts: lasts.millis(),
            fallback: verdict.fallback,
            charges: charges.collect(),
        }
    }

    /// A check that takes a lease gets a reservation even if it asked for none, to free it with.
    pub(crate) fn reserve(
        &self,
        policy: Policy,
        verdict: &Verdict,
        asked: Option<Span>,
    ) -> Option<String> {
        let leases = verdict
            .demands
            .iter()
            .filter(|demand| demand.rule.limit.algorithm == Algorithm::Concurrency);
        let lasts = asked.or_else(|| leases.map(|demand| demand.lease).max())?;
        let reservation =
            self.reservation(policy.tenant.id, policy.key.map(|key| key.id), verdict, lasts);
        Some(self.reservations.seal(CONTEXT, &reservation))
    }

    pub fn open_reservation(&self, sealed: &str) -> Result<Reservation, Invalid> {
        let reservation = self.reservations.open(CONTEXT, sealed);
        reservation
            .ok_or_else(|| Invalid::new("reservation", "was not issued by this installation"))
    }

    /// Refunds what was reserved and not used, charges what was used beyond it, and frees leases.
    pub async fn settle(
        &self,
        policy: Policy<'_>,
        reservation: &Reservation,
        costs: &Costs,
    ) -> Result<Settlement, Error> {
        costs.validate()?;
        let now = self.clock.now();
        let corrections = reservation.charges.iter().filter_map(|charge| {
            // A limit that has been removed or restarted since has no such counter to correct.
            let rule = policy.rule_tagged(charge.limit, now)?;
            let cost = match rule.limit.algorithm {
                Algorithm::Concurrency => 0,
                _ => costs.0.get(&rule.limit.unit)?.saturating_mul(charge.weight).min(MAX_AMOUNT),
            };
            reservation.correction(policy.tenant, rule, charge, cost, now)
        });
        Ok(self.settle_once(policy.tenant, reservation, corrections.collect()).await?.into())
    }

    /// Applies `cells` unless the reservation has been settled or has expired.
    pub(crate) async fn settle_once(
        &self,
        tenant: &TenantPolicy,
        reservation: &Reservation,
        mut cells: Cells,
    ) -> Result<Option<Unsettled>, StoreError> {
        if reservation.fallback.is_some() && reservation.node != self.node {
            return Ok(Some(Unsettled::OtherNode));
        }
        let (name, claim) = reservation.mark();
        cells.push(Cell { name, mode: Mode::Enforce, step: Step::Claim(claim) });
        let outcome = self.follow_up(tenant, reservation.fallback.is_some(), cells).await?;
        Ok(match outcome.readings.last() {
            Some(marks) if marks.fits => None,
            Some(marks) if marks.extra > claim.turn => Some(Unsettled::Expired),
            _ if outcome.now >= claim.deadline => Some(Unsettled::Expired),
            _ => Some(Unsettled::AlreadySettled),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Clock, store::EmbeddedStore};

    const TURN: u64 = PLACES * Claim::MARKS;

    /// Whether the reservation with this number and life settles now.
    fn settles(store: &EmbeddedStore, serial: u64, lasts: Span) -> bool {
        let (name, claim) = Reservation {
            tenant: TenantId::INSTALLATION,
            key: None,
            node: 7,
            serial,
            charged_at: 0,
            lasts: lasts.millis(),
            fallback: None,
            charges: Vec::new(),
        }
        .mark();
        let cell = Cell { name, mode: Mode::Enforce, step: Step::Claim(claim) };
        store.apply(&[cell]).unwrap().readings[0].fits
    }

    #[test]
    fn any_number_of_settlements_fits_in_the_same_places() {
        let store = EmbeddedStore::new(Clock::starting_at(Timestamp::default()));
        assert!((0..3 * TURN).step_by(1009).all(|serial| settles(&store, serial, Span::days(1))));
        assert_eq!(store.entries() as u64, PLACES);
    }

    #[test]
    fn a_mark_whose_place_has_been_taken_over_does_not_fit_again() {
        let clock = Clock::starting_at(Timestamp::default());
        let store = EmbeddedStore::new(clock.clone());
        let settles = |serial, lasts| settles(&store, serial, lasts);
        assert!(settles(25_000_000, Span::days(1)) && settles(5, Span::days(1)));
        assert!(settles(TURN + 5, Span::seconds(1)) && !settles(TURN + 5, Span::seconds(1)));
        clock.advance(Span::hours(1));
        assert!(!settles(5, Span::days(1)));
    }
}
