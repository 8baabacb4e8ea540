//! A level that falls at a steady rate: token and leaky buckets.

use ebbgate_model::Span;
use serde::{Deserialize, Serialize};

use crate::store::{Change, Level, MAX_TOTAL, Rate, Receipt};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Drain {
    pub level: Level,
    pub expires: u64,
    /// When it was last charged while empty, and the sum of its refunds since.
    born: u64,
    pub refunded: u64,
    /// When it had that level.
    at: u64,
    /// The rate since then, which an edit replaces only from the next check on.
    amount: u64,
    window: u64,
}

impl Drain {
    pub fn to_words(&self) -> [u64; 8] {
        let Self { level, expires, born, refunded, at, amount, window } = *self;
        [expires, level.whole, level.part, born, refunded, at, amount, window]
    }

    pub fn from_words(words: [u64; 8]) -> Option<Self> {
        let [expires, whole, part, born, refunded, at, amount, window] = words;
        let level = Level { whole, part };
        (window > 0).then_some(Self { level, expires, born, refunded, at, amount, window })
    }

    /// Lets time pass at the rate that it has.
    pub fn drain(&mut self, now: u64) {
        let window = Span::from_millis(self.window.max(1));
        let drained = u128::from(now.saturating_sub(self.at)) * u128::from(self.amount);
        self.level = Level::from_parts(self.level.in_parts(window).saturating_sub(drained), window);
        self.at = now;
    }

    pub fn catch_up(&mut self, rate: Rate, now: u64) -> bool {
        if self.level == Level::default() {
            return false;
        }
        self.drain(now);
        let window = Span::from_millis(self.window);
        if self.level == Level::default() {
            *self = Self::default();
            return false;
        }
        if (self.amount, window) == (rate.amount, rate.window) {
            return false;
        }
        if window != rate.window {
            // In floating point, as Lua does it.
            let part =
                (self.level.part as f64 / self.window as f64 * rate.window.millis() as f64).ceil();
            let parts = Level::whole(self.level.whole).in_parts(rate.window) + part as u128;
            self.level = Level::from_parts(parts, rate.window);
        }
        self.restart(rate, now);
        true
    }

    pub fn change(&mut self, rate: Rate, change: Change, now: u64) -> bool {
        let before = self.level;
        match change {
            Change::Charge { cost, .. } => {
                self.level.whole = MAX_TOTAL.min(self.level.whole + cost)
            }
            Change::Refund { amount, of } => self.refund(rate, amount, of, now),
        }
        if self.level == before {
            return false;
        }
        if before == Level::default() {
            self.born = now;
        }
        self.restart(rate, now);
        true
    }

    /// What has drained of a charge is back in the bucket already. It began to drain once what was
    /// ahead of it had gone, and every refund since may have been of something ahead of it.
    fn refund(&mut self, rate: Rate, amount: u64, of: Receipt, now: u64) {
        if self.expires == 0 || of.at.millis() < self.born {
            return;
        }
        let parts = |whole| Level::whole(whole).in_parts(rate.window);
        let drained = u128::from(now.saturating_sub(of.at.millis())) * u128::from(rate.amount);
        let left =
            parts(of.cost.max(of.height.saturating_sub(self.refunded))).saturating_sub(drained);
        let taken = left.min(parts(amount));
        self.level =
            Level::from_parts(self.level.in_parts(rate.window).saturating_sub(taken), rate.window);
        let taken = taken.div_ceil(parts(1)) as u64;
        self.refunded =
            if self.level == Level::default() { 0 } else { MAX_TOTAL.min(self.refunded + taken) };
    }

    fn restart(&mut self, rate: Rate, now: u64) {
        (self.at, self.amount, self.window) = (now, rate.amount, rate.window.millis());
        // In floating point, as Lua does it; the extra millisecond covers the rounding.
        let parts = self.level.whole as f64 * self.window as f64 + self.level.part as f64;
        let life =
            ((parts / self.amount as f64).ceil() + 1.0).min(rate.longest_life.millis() as f64);
        self.expires = if parts > 0.0 { now + life as u64 } else { 0 };
    }
}
