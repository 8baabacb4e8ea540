//! One counter of any kind. `redis/lua` does the same for Redis, and must give the same answers.

use ebbgate_model::Timestamp;
use serde::{Deserialize, Serialize};

use super::{drain::Drain, ledger::Ledger};
use crate::store::{Change, Hold, Level, MAX_TOTAL, Reading, Step};

/// Times are milliseconds since the epoch, which keeps snapshots small.
#[derive(Debug, Serialize, Deserialize)]
pub enum Counter {
    Tally { total: u64, born: u64, expires: u64 },
    Ledger(Ledger),
    Drain(Drain),
    Hold { until: u64, strikes: u64, mark: u64, expires: u64 },
}

impl Counter {
    const GONE: Self = Self::Hold { until: 0, strikes: 0, mark: 0, expires: 0 };

    /// The counter that `step` finds where there is none.
    pub fn blank(step: &Step) -> Self {
        match step {
            Step::Tally(..) => Self::Tally { total: 0, born: 0, expires: 0 },
            Step::Ledger(..) => Self::Ledger(Ledger::default()),
            Step::Drain(..) => Self::Drain(Drain::default()),
            Step::Hold(_) | Step::Clear => Self::GONE,
        }
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        let expires = match self {
            Self::Tally { expires, .. } | Self::Hold { expires, .. } => *expires,
            Self::Ledger(ledger) => ledger.expires(),
            Self::Drain(drain) => drain.expires,
        };
        expires > now.millis()
    }

    /// Lets time pass, then adopts the step's settings. True if those had changed.
    pub fn catch_up(&mut self, step: &Step, now: Timestamp) -> bool {
        match (self, step) {
            (Self::Tally { total: 1.., expires, .. }, Step::Tally(periods, _)) => {
                let end = periods.end_after(now).millis();
                std::mem::replace(expires, end) != end
            }
            (Self::Ledger(ledger), Step::Ledger(slots, _)) => ledger.catch_up(*slots, now.millis()),
            (Self::Drain(drain), Step::Drain(rate, _)) => drain.catch_up(*rate, now.millis()),
            _ => false,
        }
    }

    pub fn fits(&self, step: &Step, now: Timestamp) -> bool {
        match (self, step) {
            (Self::Hold { until, .. }, Step::Hold(Hold::Check)) => *until <= now.millis(),
            (_, Step::Hold(Hold::Claim { deadline })) => !self.is_live(now) && now < *deadline,
            _ => ceiling(step).is_none_or(|ceiling| self.level() <= ceiling),
        }
    }

    /// True if anything changed.
    pub fn change(&mut self, step: &Step, now: Timestamp) -> bool {
        let was_live = self.is_live(now);
        match (&mut *self, *step) {
            (Self::Tally { total, born, expires }, Step::Tally(periods, change)) => {
                let before = *total;
                match change {
                    Change::Charge { cost, .. } => *total = MAX_TOTAL.min(*total + cost),
                    Change::Refund { amount, of }
                        if of.at.millis() >= *born && periods.end_after(of.at) > now =>
                    {
                        *total = total.saturating_sub(amount);
                    }
                    Change::Refund { .. } => {}
                }
                if before == 0 {
                    *born = now.millis();
                }
                *expires = if *total > 0 { periods.end_after(now).millis() } else { 0 };
                *total != before
            }
            (Self::Ledger(ledger), Step::Ledger(slots, change)) => {
                ledger.change(slots, change, now.millis())
            }
            (Self::Drain(drain), Step::Drain(rate, change)) => {
                drain.change(rate, change, now.millis())
            }
            (Self::Hold { until, strikes, mark, expires }, Step::Hold(hold)) => match hold {
                Hold::Check => false,
                Hold::Raise { hold_for, keep_for, strikes: at_least, mark_in } => {
                    *until = (now + hold_for).millis().max(*until);
                    *mark = (now + mark_in).millis().max(*mark);
                    *expires = (now + keep_for).millis().max(*expires);
                    *strikes = at_least.max(*strikes);
                    true
                }
                Hold::Claim { deadline } => {
                    (*until, *expires) = (deadline.millis(), deadline.millis());
                    true
                }
            },
            (_, Step::Clear) => {
                *self = Self::GONE;
                was_live
            }
            _ => unreachable!("a counter's name fixes its kind"),
        }
    }

    pub fn read(&self, step: &Step, fits: bool, now: Timestamp) -> Reading {
        let (ready_at, extra) = match (self, step) {
            (_, Step::Clear) => return Reading { fits, ..Reading::default() },
            (_, Step::Tally(periods, _)) => (periods.end_after(now).millis(), 0),
            (Self::Ledger(ledger), _) => (ledger.ready_at(ceiling(step).filter(|_| !fits)), 0),
            (Self::Drain(drain), _) => (drain.expires, drain.refunded),
            (Self::Hold { until, mark, .. }, _) => (*until, *mark),
            (Self::Tally { .. }, _) => unreachable!("a counter's name fixes its kind"),
        };
        Reading { fits, level: self.level(), ready_at: Timestamp::from_millis(ready_at), extra }
    }

    fn level(&self) -> Level {
        match self {
            Self::Tally { total: whole, .. } | Self::Hold { strikes: whole, .. } => {
                Level::whole(*whole)
            }
            Self::Ledger(ledger) => Level::whole(ledger.total),
            Self::Drain(drain) => drain.level,
        }
    }
}

fn ceiling(step: &Step) -> Option<Level> {
    match step {
        Step::Tally(_, change) | Step::Ledger(_, change) | Step::Drain(_, change) => match change {
            Change::Charge { ceiling, .. } => Some(*ceiling),
            Change::Refund { .. } => None,
        },
        Step::Hold(_) | Step::Clear => None,
    }
}
