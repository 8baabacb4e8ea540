//! What a counter's reading means for its limit: what is left, and when there will be more.

use ebbgate_model::{Algorithm, LimitState, Span, Timestamp};

use crate::{
    rule::{Demand, Quota},
    store::{Level, Reading},
};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Standing {
    pub fits: bool,
    pub used: u64,
    pub remaining: u64,
    /// Until the demand fits or, if it does, until there is more.
    pub wait: Span,
    pub reading: Reading,
    /// The penalty or lockout on its counter, if the limit has such.
    pub hold: Option<Reading>,
}

impl Standing {
    pub fn new(demand: &Demand, quota: Quota, reading: Reading, now: Timestamp) -> Self {
        let (fits, level) = (reading.fits && !demand.can_never_fit(), reading.level);
        let used = level.whole + u64::from(level.part > 0);
        let lapses_in = now.until(reading.ready_at);
        if !demand.rule.limit.algorithm.is_bucket() {
            let remaining = quota.capacity.saturating_sub(used);
            return Self { fits, used, remaining, wait: lapses_in, reading, hold: None };
        }

        let window = demand.rule.window();
        let [level, one, ceiling_for_one] =
            [level, Level::whole(1), demand.ceiling(quota, 1)].map(|level| level.in_parts(window));
        let remaining = ceiling_for_one.checked_sub(level).map_or(0, |room| room / one + 1);
        let target = match fits {
            true => ceiling_for_one.saturating_sub(remaining * one),
            false => demand.ceiling(quota, demand.cost).in_parts(window),
        };
        let millis = level.saturating_sub(target).div_ceil(quota.amount.into());
        let wait = Span::from_millis(millis.try_into().unwrap_or(u64::MAX)).min(lapses_in);
        Self { fits, used, remaining: remaining as u64, wait, reading, hold: None }
    }

    /// How long its penalty or lockout still lasts.
    pub fn held_for(&self, now: Timestamp) -> Span {
        self.hold.map_or(Span::ZERO, |hold| now.until(hold.ready_at))
    }

    /// How long the limit refuses this demand; `None` if it does not.
    pub fn refuses_for(&self, now: Timestamp) -> Option<Span> {
        let held = self.held_for(now);
        match self.fits {
            true => (held > Span::ZERO).then_some(held),
            false => Some(self.wait.max(held)),
        }
    }

    /// A leaky bucket's slot: how long what was in it before this demand takes to leave.
    pub fn slot(&self, demand: &Demand, quota: Quota, charged: bool) -> Option<u64> {
        (demand.rule.limit.algorithm == Algorithm::LeakyBucket).then(|| {
            let window = demand.rule.window();
            let own = Level::whole(if charged { demand.cost } else { 0 }).in_parts(window);
            (self.reading.level.in_parts(window).saturating_sub(own) / u128::from(quota.amount))
                as u64
        })
    }

    pub fn state(&self, demand: &Demand, window: Option<Span>, now: Timestamp) -> LimitState {
        let limit = &demand.rule.limit;
        LimitState {
            name: limit.name.clone(),
            limit: limit.limit,
            remaining: if self.held_for(now) > Span::ZERO { 0 } else { self.remaining },
            reset: self.refuses_for(now).unwrap_or(self.wait).whole_seconds(),
            window: window.map(Span::whole_seconds),
            cost: demand.cost,
            unit: limit.unit.clone(),
        }
    }
}
