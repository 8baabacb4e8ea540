//! The contract between the limiter and a store's counters.

use std::{borrow::Borrow, ops::Deref};

use ebbgate_model::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// Totals stop here, well inside the integers that Lua holds exactly.
pub const MAX_TOTAL: u64 = 1 << 47;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct EntryName(Vec<u8>);

impl EntryName {
    /// The owner of the entries that are no tenant's.
    pub const STORE: &[u8] = b"{store}";

    /// Written to see whether the server that has this owner's entries takes writes.
    pub fn probe(owner: &[u8]) -> Self {
        Self::from(owner).and(b":t:probe")
    }

    /// The `{owner}` that it begins with.
    pub fn owner_part(&self) -> &[u8] {
        owner_part(self)
    }

    /// With room for most names, so that building one allocates once.
    pub fn empty() -> Self {
        Self(Vec::with_capacity(64))
    }

    #[inline]
    pub fn and(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    /// The entry whose presence stops all writes to the names that begin with the same `{owner}`.
    pub fn fence(&self) -> Self {
        Self::empty().and(self.owner_part()).and(b":t:fence")
    }
}

pub(super) fn owner_part(name: &[u8]) -> &[u8] {
    name.split_inclusive(|byte| *byte == b'}').next().unwrap_or_default()
}

impl From<&[u8]> for EntryName {
    fn from(bytes: &[u8]) -> Self {
        Self(bytes.to_vec())
    }
}

impl Deref for EntryName {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl Borrow<[u8]> for EntryName {
    fn borrow(&self) -> &[u8] {
        self
    }
}

pub type Cells = Vec<Cell>;

/// One counter's share in an operation.
#[derive(Debug, Clone)]
pub struct Cell {
    pub name: EntryName,
    pub mode: Mode,
    pub step: Step,
}

impl Cell {
    /// Makes a hold last at least this long.
    pub fn hold_for(name: EntryName, span: Span) -> Self {
        let hold = Hold::Raise { hold_for: span, keep_for: span, strikes: 0, mark_in: Span::ZERO };
        Self { name, mode: Mode::Enforce, step: Step::Hold(hold) }
    }

    pub fn clear(name: EntryName) -> Self {
        Self { name, mode: Mode::Enforce, step: Step::Clear }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// If it does not fit, no cell changes.
    Enforce,
    /// If it does not fit, it alone does not change.
    Shadow,
    /// It only reads.
    Peek,
}

/// The kind of counter, its current settings and the change. A counter adopts changed settings
/// whenever it is read, and keeps what was used.
#[derive(Debug, Clone, Copy)]
pub enum Step {
    /// One total, which lapses when its period ends.
    Tally(Periods, Change),
    /// Amounts that each lapse in their own time.
    Ledger(Slots, Change),
    /// A level that falls at a steady rate.
    Drain(Rate, Change),
    /// Refuses until a time.
    Hold(Hold),
    /// Numbered marks that can each be claimed once.
    Claim(Claim),
    /// Removes a counter of any kind.
    Clear,
}

#[derive(Debug, Clone, Copy)]
pub enum Change {
    /// Fits while the level is at most `ceiling`.
    Charge { cost: u64, ceiling: Level },
    /// Takes back up to `amount` of what is left of a charge. A counter that has been empty since,
    /// by time or by a reset, has nothing left of it.
    Refund { amount: u64, of: Receipt },
}

/// What a refund needs to know of its charge.
#[derive(Debug, Clone, Copy)]
pub struct Receipt {
    pub at: Timestamp,
    pub cost: u64,
    /// The reading's whole `level` plus its `extra`, just after the charge.
    pub height: u64,
}

/// An amount. Only a drain has a `part`, which counts in `1 / window` of a unit, so that no
/// rounding ever adds up.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Level {
    pub whole: u64,
    pub part: u64,
}

impl Level {
    pub const fn whole(whole: u64) -> Self {
        Self { whole, part: 0 }
    }

    pub fn from_parts(parts: u128, window: Span) -> Self {
        let window = u128::from(window.millis());
        Self { whole: (parts / window) as u64, part: (parts % window) as u64 }
    }

    pub fn in_parts(self, window: Span) -> u128 {
        u128::from(self.whole) * u128::from(window.millis()) + u128::from(self.part)
    }
}

/// A period from `start` to `end`, one before it, and after it periods of `next_length`.
#[derive(Debug, Clone, Copy)]
pub struct Periods {
    pub start: Timestamp,
    pub end: Timestamp,
    pub next_length: Span,
}

impl Periods {
    /// Periods of one length, counted from the Unix epoch.
    pub fn every(length: Span) -> Self {
        Self { start: Timestamp::default(), end: Timestamp::default(), next_length: length }
    }

    pub fn end_after(self, time: Timestamp) -> Timestamp {
        if time < self.start {
            self.start
        } else if time < self.end {
            self.end
        } else {
            let passed = self.end.until(time).millis() / self.next_length.millis();
            self.end + self.next_length.times(passed + 1)
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Slots {
    /// How long a charge counts.
    pub lasts: Span,
    /// When this changes, every entry's lapse moves by as much. Zero for leases, which keep theirs.
    pub window: Span,
}

impl Slots {
    /// Charges that lapse within one slot share an entry, which lapses with the latest of them.
    /// Widths are powers of two, so the slots of leases of different lengths nest.
    pub fn width(self) -> u64 {
        1 << (self.lasts.millis() / 45).max(1).ilog2()
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Rate {
    pub amount: u64,
    pub window: Span,
    /// The counter expires this long after a write, even if it has not drained.
    pub longest_life: Span,
}

#[derive(Debug, Clone, Copy)]
pub enum Hold {
    /// Fits unless the hold is in force.
    Check,
    /// Raises each field to at least this, counted from now, so concurrent raises agree.
    /// `strikes` and `mark` are only kept for the caller.
    Raise { hold_for: Span, keep_for: Span, strikes: u64, mark_in: Span },
}

/// Fits once, and not from `deadline` on. A later turn takes the counter over with all marks free,
/// and from then on no claim of an earlier one fits.
#[derive(Debug, Clone, Copy)]
pub struct Claim {
    pub turn: u64,
    /// Below [`Self::MARKS`].
    pub mark: u64,
    pub deadline: Timestamp,
}

impl Claim {
    /// In one counter.
    pub const MARKS: u64 = 1536;
}

/// A counter after an operation.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Reading {
    pub fits: bool,
    /// What is used; for a hold, its strikes.
    pub level: Level,
    /// For a tally or ledger, when the charge will fit or else when the next amount lapses.
    /// For a drain, its expiry. For a hold, its end.
    pub ready_at: Timestamp,
    /// For a hold, its mark. For a drain, the sum of its refunds. For marks, their turn.
    pub extra: u64,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Outcome {
    /// The store's time.
    pub now: Timestamp,
    /// One for each cell.
    pub readings: SmallVec<[Reading; 4]>,
    /// Some cell was counted by one node alone, for want of room in the store.
    pub diverted: bool,
}

impl Outcome {
    pub fn new(now: Timestamp, readings: SmallVec<[Reading; 4]>) -> Self {
        Self { now, readings, diverted: false }
    }

    /// Whether every one of `cells` that enforces fits.
    pub fn admits(&self, cells: &[Cell]) -> bool {
        cells
            .iter()
            .zip(&self.readings)
            .all(|(cell, reading)| cell.mode != Mode::Enforce || reading.fits)
    }
}
