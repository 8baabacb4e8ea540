//! Numbered marks that can each be claimed once.

use serde::{Deserialize, Serialize};

use super::words::WORD_BITS;
use crate::store::Claim;

const WORDS: usize = (Claim::MARKS / WORD_BITS) as usize;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Marks {
    /// The latest deadline of any claim, in this turn or an earlier one.
    pub(super) expires: u64,
    pub(super) turn: u64,
    claimed: Box<[u64; WORDS]>,
}

impl Marks {
    pub(super) fn fits(&self, claim: Claim, now: u64) -> bool {
        let (word, bit) = place(claim);
        let free =
            claim.turn > self.turn || (claim.turn == self.turn && self.claimed[word] & bit == 0);
        free && now < claim.deadline.millis()
    }

    pub(super) fn claim(&mut self, claim: Claim) {
        if std::mem::replace(&mut self.turn, claim.turn) != claim.turn {
            self.claimed.fill(0);
        }
        let (word, bit) = place(claim);
        self.claimed[word] |= bit;
        self.expires = self.expires.max(claim.deadline.millis());
    }

    pub(super) fn count(&self) -> u64 {
        self.claimed.iter().map(|word| u64::from(word.count_ones())).sum()
    }

    pub(super) fn to_words(&self) -> Vec<u64> {
        [&[self.expires, self.turn][..], &*self.claimed].concat()
    }

    pub(super) fn from_words(words: &[u64]) -> Option<Self> {
        let (&[expires, turn], claimed) = words.split_first_chunk()?;
        Some(Self { expires, turn, claimed: Box::new(claimed.try_into().ok()?) })
    }
}

fn place(claim: Claim) -> (usize, u64) {
    ((claim.mark / WORD_BITS) as usize, 1 << (claim.mark % WORD_BITS))
}
