//! Puts a request's demands to the store as one operation, or does without the store.

use ebbgate_model::{Name, OnStoreFailure, Refusal, Span, Timestamp, Violation};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{
    Limiter, TenantPolicy,
    names::Subjects,
    rule::{Demand, Quota, When},
    standing::Standing,
    store::{Cell, Cells, EntryName, Hold, Mode, Outcome, Step, StoreError},
};

pub(crate) type Demands<'a> = SmallVec<[Demand<'a>; 4]>;

/// What the store made of a request.
pub(crate) struct Verdict<'a> {
    /// The store's time.
    pub now: Timestamp,
    pub demands: Demands<'a>,
    /// One for each demand.
    pub standings: SmallVec<[Standing; 4]>,
    /// By a block, or for an outbound budget by a pause.
    pub blocked_for: Option<Span>,
    outbound: bool,
    diverted: bool,
    /// Set if the store did not answer.
    pub fallback: Option<Fallback>,
}

/// One node counting alone, as one of `nodes`.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Fallback {
    nodes: u64,
}

impl Fallback {
    /// Among how many a limit is split.
    pub fn nodes(fallback: Option<Self>) -> u64 {
        fallback.map_or(1, |fallback| fallback.nodes)
    }
}

impl Limiter {
    /// Charges every demand or none.
    pub(crate) async fn decide<'a>(
        &self,
        tenant: &TenantPolicy,
        subjects: &Subjects,
        mut demands: Demands<'a>,
        peek: bool,
        now: Timestamp,
    ) -> Result<Verdict<'a>, StoreError> {
        let mut cells = cells_for(&demands, 1, peek, tenant.at(now));
        if tenant.outbound {
            cells.push(hold_check(EntryName::pause(tenant.id), peek));
        } else if now < tenant.blocks_until + BLOCK_MARGIN {
            let blocks = subjects.people().map(|subject| EntryName::block(tenant.id, subject));
            cells.extend(blocks.map(|name| hold_check(name, peek)));
        }
        if cells.is_empty() {
            return Ok(Verdict::new(demands, Outcome::new(now, SmallVec::new()), None));
        }
        let exactly = demands.iter().any(needs_store);
        match self.apply_within_room(tenant, cells, exactly).await {
            Ok(outcome) => {
                Ok(Verdict { outbound: tenant.outbound, ..Verdict::new(demands, outcome, None) })
            }
            Err(StoreError::Unavailable) if !exactly => {
                demands.retain(|demand| {
                    !demand.rule.limit.shadow
                        && demand.rule.limit.on_store_failure == OnStoreFailure::Local
                });
                let nodes = self.nodes();
                let outcome =
                    self.fallback.apply(&cells_for(&demands, nodes, peek, tenant.at(now)))?;
                Ok(Verdict::new(demands, outcome, Some(Fallback { nodes })))
            }
            Err(error) => Err(error),
        }
    }

    /// A further operation on the counters that an earlier one touched, wherever those are.
    pub(crate) async fn follow_up(
        &self,
        tenant: &TenantPolicy,
        degraded: bool,
        cells: Cells,
    ) -> Result<Outcome, StoreError> {
        match degraded {
            true => self.fallback.apply(&cells),
            false => self.apply_within_room(tenant, cells, false).await,
        }
    }
}

/// `blocks_until` is by one node's clock and read by another's.
const BLOCK_MARGIN: Span = Span::minutes(10);

fn needs_store(demand: &Demand) -> bool {
    !demand.rule.limit.shadow && demand.rule.limit.on_store_failure == OnStoreFailure::Deny
}

/// Each demand's counter, followed by its hold if it has one.
fn cells_for(demands: &[Demand], nodes: u64, peek: bool, when: When) -> Cells {
    let mut cells = Cells::with_capacity(demands.len());
    for demand in demands {
        let mode = match (peek, demand.rule.limit.shadow) {
            (true, _) => Mode::Peek,
            (false, true) => Mode::Shadow,
            (false, false) => Mode::Enforce,
        };
        let step = demand.step(demand.rule.quota(nodes), when);
        cells.push(Cell { name: demand.counter.clone(), mode, step });
        if demand.rule.has_hold() {
            cells.push(hold_check(demand.counter.hold(), peek));
        }
    }
    cells
}

fn hold_check(name: EntryName, peek: bool) -> Cell {
    Cell {
        name,
        mode: if peek { Mode::Peek } else { Mode::Enforce },
        step: Step::Hold(Hold::Check),
    }
}

impl<'a> Verdict<'a> {
    fn new(
        demands: Demands<'a>,
        Outcome { now, readings, diverted }: Outcome,
        fallback: Option<Fallback>,
    ) -> Self {
        let mut readings = readings.into_iter();
        let mut next = || readings.next().expect("a store gives a reading for each cell");
        let standings = demands
            .iter()
            .map(|demand| {
                let standing = Standing::new(
                    demand,
                    demand.rule.quota(Fallback::nodes(fallback)),
                    next(),
                    now,
                );
                Standing { hold: demand.rule.has_hold().then(&mut next), ..standing }
            })
            .collect();
        let blocked_for =
            readings.filter(|block| !block.fits).map(|block| now.until(block.ready_at)).max();
        Self { now, demands, standings, blocked_for, outbound: false, diverted, fallback }
    }

    pub fn paused(now: Timestamp, span: Span) -> Self {
        let nothing = Self::new(Demands::new(), Outcome::new(now, SmallVec::new()), None);
        Self { blocked_for: Some(span), outbound: true, ..nothing }
    }

    pub fn degraded(&self) -> bool {
        self.fallback.is_some() || self.diverted
    }

    pub fn quota(&self, demand: &Demand) -> Quota {
        demand.rule.quota(Fallback::nodes(self.fallback))
    }

    pub fn all(&self) -> impl Iterator<Item = (&Demand<'a>, &Standing)> {
        self.demands.iter().zip(&self.standings)
    }

    pub fn enforced(&self) -> impl Iterator<Item = (&Demand<'a>, &Standing)> {
        self.all().filter(|(demand, _)| !demand.rule.limit.shadow)
    }

    /// The shadow limits that would have refused.
    pub fn shadowed(&self) -> impl Iterator<Item = (&Demand<'a>, &Standing)> {
        self.all().filter(|(demand, standing)| demand.rule.limit.shadow && !standing.fits)
    }

    pub fn refusal(&self) -> Option<Refusal> {
        static BLOCKED: Name = Name::BLOCKED;
        static PAUSED: Name = Name::PAUSED;
        let limits = self.enforced().filter_map(|(demand, standing)| {
            let wait = standing.refuses_for(self.now)?;
            Some(Violation {
                limit: &demand.rule.limit.name,
                sentence: &demand.rule.sentence,
                wait,
            })
        });
        let (limit, sentence) = if self.outbound {
            (&PAUSED, "The upstream answered 429")
        } else {
            (&BLOCKED, "Blocked by an administrator")
        };
        let block = self.blocked_for.map(|wait| Violation { limit, sentence, wait });
        Refusal::of(block.into_iter().chain(limits).collect())
    }

    /// Raises the holds for which `raise` returns a step, and takes their new ends into account.
    /// If the store fails in between, the refusal stands as it was.
    pub async fn raise_holds(
        &mut self,
        limiter: &Limiter,
        tenant: &TenantPolicy,
        raise: fn(&Demand, &Standing, When) -> Option<Hold>,
    ) {
        let raised = self.all().enumerate().filter_map(|(index, (demand, standing))| {
            let step = Step::Hold(raise(demand, standing, tenant.at(self.now))?);
            Some((index, Cell { name: demand.counter.hold(), mode: Mode::Enforce, step }))
        });
        let (indices, cells): (Vec<_>, Cells) = raised.unzip();
        if !cells.is_empty()
            && let Ok(outcome) = limiter.follow_up(tenant, self.fallback.is_some(), cells).await
        {
            // The holds began a moment after the verdict; its waits count from then.
            let delay = self.now.until(outcome.now);
            for (index, mut hold) in indices.into_iter().zip(outcome.readings) {
                hold.ready_at = hold.ready_at - delay;
                self.standings[index].hold = Some(hold);
            }
        }
    }
}
