//! One counter of any kind. `redis/lua` does the same for Redis, and must give the same answers.

use ebbgate_model::Timestamp;
use serde::{Deserialize, Serialize};

use super::{drain::Drain, ledger::Ledger, marks::Marks};
use crate::store::{Change, Hold, Level, MAX_TOTAL, Reading, Step};

/// Times are milliseconds since the epoch, which keeps snapshots small.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Counter {
    Tally { total: u64, born: u64, expires: u64 },
    Ledger(Ledger),
    Drain(Drain),
    Hold { until: u64, strikes: u64, mark: u64, expires: u64 },
    Marks(Marks),
}

impl Counter {
    const GONE: Self = Self::Hold { until: 0, strikes: 0, mark: 0, expires: 0 };

    /// The counter that `step` finds where there is none.
    pub(super) fn blank(step: &Step) -> Self {
        match step {
            Step::Tally(..) => Self::Tally { total: 0, born: 0, expires: 0 },
            Step::Ledger(..) => Self::Ledger(Ledger::default()),
            Step::Drain(..) => Self::Drain(Drain::default()),
            Step::Claim(_) => Self::Marks(Marks::default()),
            Step::Hold(_) | Step::Clear => Self::GONE,
        }
    }

    pub(in crate::store) fn hold_until(until: Timestamp) -> Self {
        Self::Hold { until: until.millis(), strikes: 0, mark: 0, expires: until.millis() }
    }

    pub fn expires(&self) -> Timestamp {
        Timestamp::from_millis(match self {
            Self::Tally { expires, .. } | Self::Hold { expires, .. } => *expires,
            Self::Ledger(ledger) => ledger.expires(),
            Self::Drain(drain) => drain.expires,
            Self::Marks(marks) => marks.expires,
        })
    }

    pub fn is_live(&self, now: Timestamp) -> bool {
        self.expires() > now
    }

    /// What still counts at `now`, rounded up; for a hold, its strikes.
    pub fn used(&self, now: Timestamp) -> u64 {
        let mut counter = self.clone();
        match &mut counter {
            Self::Ledger(ledger) => ledger.drop_lapsed(now.millis()),
            Self::Drain(drain) => drain.drain(now.millis()),
            Self::Marks(marks) => return marks.count(),
            Self::Tally { .. } | Self::Hold { .. } => {}
        }
        counter.level().whole + u64::from(counter.level().part > 0)
    }

    /// The end of a hold.
    pub fn holds_until(&self) -> Option<Timestamp> {
        match self {
            Self::Hold { until, .. } => Some(Timestamp::from_millis(*until)),
            _ => None,
        }
    }

    /// Forgets by `end` whatever it would have kept longer.
    pub(in crate::store) fn end_by(&mut self, end: Timestamp) {
        let times = match self {
            Self::Tally { expires, .. }
            | Self::Drain(Drain { expires, .. })
            | Self::Marks(Marks { expires, .. }) => vec![expires],
            Self::Ledger(ledger) => ledger.lapses().collect(),
            Self::Hold { until, mark, expires, .. } => vec![until, mark, expires],
        };
        for time in times {
            *time = end.millis().min(*time);
        }
    }

    /// Lets time pass, then adopts the step's settings. True if those had changed.
    pub(super) fn catch_up(&mut self, step: &Step, now: Timestamp) -> bool {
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

    pub(super) fn fits(&self, step: &Step, now: Timestamp) -> bool {
        match (self, step) {
            (Self::Hold { until, .. }, Step::Hold(Hold::Check)) => *until <= now.millis(),
            (Self::Marks(marks), Step::Claim(claim)) => marks.fits(*claim, now.millis()),
            _ => ceiling(step).is_none_or(|ceiling| self.level() <= ceiling),
        }
    }

    /// True if anything changed.
    pub(super) fn change(&mut self, step: &Step, now: Timestamp) -> bool {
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
            },
            (Self::Marks(marks), Step::Claim(claim)) => {
                marks.claim(claim);
                true
            }
            (_, Step::Clear) => {
                *self = Self::GONE;
                was_live
            }
            _ => unreachable!("a counter's name fixes its kind"),
        }
    }

    pub(super) fn read(&self, step: &Step, fits: bool, now: Timestamp) -> Reading {
        let (ready_at, extra) = match (self, step) {
            (_, Step::Clear) => return Reading { fits, ..Reading::default() },
            (_, Step::Tally(periods, _)) => (periods.end_after(now).millis(), 0),
            (Self::Ledger(ledger), _) => (ledger.ready_at(ceiling(step).filter(|_| !fits)), 0),
            (Self::Drain(drain), _) => (drain.expires, drain.refunded),
            (Self::Hold { until, mark, .. }, _) => (*until, *mark),
            (Self::Marks(marks), _) => (0, marks.turn),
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
            Self::Marks(_) => Level::default(),
        }
    }
}

fn ceiling(step: &Step) -> Option<Level> {
    match step {
        Step::Tally(_, change) | Step::Ledger(_, change) | Step::Drain(_, change) => match change {
            Change::Charge { ceiling, .. } => Some(*ceiling),
            Change::Refund { .. } => None,
        },
        Step::Hold(_) | Step::Claim(_) | Step::Clear => None,
    }
}
