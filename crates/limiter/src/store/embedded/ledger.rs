//! Amounts that each lapse in their own time: sliding windows and leases.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::store::{Change, Level, MAX_TOTAL, Slots};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ledger {
    pub total: u64,
    window: u64,
    /// When it was last charged while empty.
    born: u64,
    /// The earliest lapse first. Most counters only ever have one.
    entries: SmallVec<[Entry; 1]>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct Entry {
    lapses: u64,
    amount: u64,
}

impl Ledger {
    pub fn expires(&self) -> u64 {
        self.entries.last().map_or(0, |entry| entry.lapses)
    }

    pub fn catch_up(&mut self, slots: Slots, now: u64) -> bool {
        self.drop_lapsed(now);
        let window = slots.window.millis();
        if self.entries.is_empty() || self.window == window {
            return false;
        }
        for entry in &mut self.entries {
            entry.lapses = (entry.lapses + window).saturating_sub(self.window);
        }
        self.window = window;
        self.drop_lapsed(now);
        true
    }

    pub fn change(&mut self, slots: Slots, change: Change, now: u64) -> bool {
        let before = self.total;
        match change {
            Change::Charge { cost, .. } => self.add(slots, cost.min(MAX_TOTAL - self.total), now),
            Change::Refund { amount, of } => {
                let lapses = (of.at + slots.lasts).millis();
                if lapses > now && of.at.millis() >= self.born {
                    self.take_back(amount, lapses, lapses + 2 * slots.width());
                }
            }
        }
        self.total != before
    }

    /// When the total will be down to `ceiling`, or without one when it next falls.
    pub fn ready_at(&self, ceiling: Option<Level>) -> u64 {
        let mut total = self.total;
        let enough = self.entries.iter().find(|entry| {
            total -= entry.amount;
            ceiling.is_none_or(|ceiling| total <= ceiling.whole)
        });
        enough.map_or(0, |entry| entry.lapses)
    }

    pub fn lapses(&mut self) -> impl Iterator<Item = &mut u64> {
        self.entries.iter_mut().map(|entry| &mut entry.lapses)
    }

    pub fn to_words(&self) -> Vec<u64> {
        let entries = self.entries.iter().flat_map(|entry| [entry.lapses, entry.amount]);
        [self.expires(), self.total, self.born, self.window].into_iter().chain(entries).collect()
    }

    pub fn from_words(words: &[u64]) -> Option<Self> {
        let (&[_, _, born, window], entries) = words.split_first_chunk()?;
        let entries =
            entries.as_chunks().0.iter().map(|&[lapses, amount]| Entry { lapses, amount });
        let entries: SmallVec<[Entry; 1]> = entries.collect();
        Some(Self { total: entries.iter().map(|entry| entry.amount).sum(), window, born, entries })
    }

    pub fn drop_lapsed(&mut self, now: u64) {
        let lapsed = self.entries.iter().take_while(|entry| entry.lapses <= now).count();
        if lapsed > 0 {
            self.total -= self.entries.drain(..lapsed).map(|entry| entry.amount).sum::<u64>();
        }
    }

    fn add(&mut self, slots: Slots, amount: u64, now: u64) {
        if amount == 0 {
            return;
        }
        let (lapses, width) = (now + slots.lasts.millis(), slots.width());
        let slot_start = lapses - lapses % width;
        let after = self.entries.partition_point(|entry| entry.lapses < slot_start + width);
        match self.entries[..after].last_mut() {
            Some(entry) if entry.lapses >= slot_start => {
                *entry = Entry { lapses: lapses.max(entry.lapses), amount: entry.amount + amount };
            }
            _ => self.entries.insert(after, Entry { lapses, amount }),
        }
        if self.total == 0 {
            self.born = now;
        }
        self.total += amount;
        self.window = slots.window.millis();
    }

    /// Later charges may have put off the lapse of the entry that the charge joined.
    fn take_back(&mut self, mut amount: u64, earliest: u64, latest: u64) {
        for entry in
            self.entries.iter_mut().filter(|entry| (earliest..=latest).contains(&entry.lapses))
        {
            let taken = amount.min(entry.amount);
            entry.amount -= taken;
            self.total -= taken;
            amount -= taken;
        }
        self.entries.retain(|entry| entry.amount > 0);
    }
}
