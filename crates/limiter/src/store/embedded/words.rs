//! A counter as the numbers that the Redis script stores, so that it can pass between stores.

use super::{Counter, drain::Drain, ledger::Ledger, marks::Marks};

/// A value is a byte for its kind, and then numbers of this many little-endian bytes.
const WORD: usize = 6;
pub(super) const WORD_BITS: u64 = 8 * WORD as u64;

impl Counter {
    pub(in crate::store) fn to_redis(&self) -> Vec<u8> {
        let (kind, words) = match *self {
            Self::Tally { total, born, expires } => (1, vec![expires, total, born]),
            Self::Ledger(ref ledger) => (2, ledger.to_words()),
            Self::Drain(ref drain) => (3, drain.to_words().to_vec()),
            Self::Hold { until, strikes, mark, expires } => {
                (4, vec![expires, strikes, until, mark])
            }
            Self::Marks(ref marks) => (5, marks.to_words()),
        };
        let bytes = words.into_iter().flat_map(|word| word.to_le_bytes().into_iter().take(WORD));
        [kind].into_iter().chain(bytes).collect()
    }

    pub(in crate::store) fn from_redis(value: &[u8]) -> Option<Self> {
        let (kind, rest) = value.split_first()?;
        let (words, []) = rest.as_chunks::<WORD>() else { return None };
        let word = |&[a, b, c, d, e, f]: &[u8; WORD]| u64::from_le_bytes([a, b, c, d, e, f, 0, 0]);
        match (kind, &*words.iter().map(word).collect::<Vec<_>>()) {
            (1, &[expires, total, born]) => Some(Self::Tally { total, born, expires }),
            (2, words) => Ledger::from_words(words).map(Self::Ledger),
            (3, words) => Drain::from_words(words.try_into().ok()?).map(Self::Drain),
            (4, &[expires, strikes, until, mark]) => {
                Some(Self::Hold { until, strikes, mark, expires })
            }
            (5, words) => Marks::from_words(words).map(Self::Marks),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #[test]
        fn a_value_is_refused_or_reads_back(kind in 0..7_u8, words in proptest::collection::vec(proptest::array::uniform6(0..3_u8), 0..10)) {
            if let Some(counter) = Counter::from_redis(&[&[kind], words.as_flattened()].concat()) {
                let value = counter.to_redis();
                assert_eq!(Counter::from_redis(&value).unwrap().to_redis(), value);
            }
        }
    }
}
