//! Puts a log back in time order. Servers write a request when it ends, with the time it began.

use std::collections::{BTreeMap, btree_map::OccupiedEntry};

use ebbgate_model::{Span, Timestamp};

use super::line::Entry;

pub struct Reorder {
    window: Span,
    /// By time, and then by line.
    waiting: BTreeMap<(Timestamp, u64), Entry>,
    /// The times of the last two lines. Going by the earlier of them, one line with a wild date
    /// does not hurry the others out.
    recent: [Timestamp; 2],
}

impl Reorder {
    pub fn new(window: Span) -> Self {
        Self { window, waiting: BTreeMap::new(), recent: Default::default() }
    }

    pub fn push(&mut self, entry: Entry) {
        self.recent = [self.recent[1], entry.at];
        self.waiting.insert((entry.at, entry.line), entry);
    }

    /// The earliest entry, once no line within the window can come before it.
    pub fn pop_due(&mut self) -> Option<Entry> {
        let due = self.recent[0].min(self.recent[1]) - self.window;
        self.waiting.first_entry().filter(|first| first.key().0 <= due).map(OccupiedEntry::remove)
    }

    pub fn pop(&mut self) -> Option<Entry> {
        self.waiting.pop_first().map(|(_, entry)| entry)
    }
}
