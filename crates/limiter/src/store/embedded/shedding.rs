//! Makes room in a store that may forget.

use ebbgate_model::Timestamp;
use foldhash::HashMap;

use super::Shard;
use crate::store::cell::owner_part;

/// A flood leaves many counters that are nearly empty, all with one owner. Half of that owner's go,
/// and the fuller half, where anyone who is being refused is, stays.
pub(super) fn shed(shard: &mut Shard, now: Timestamp) {
    let mut by_owner = HashMap::<_, Vec<_>>::default();
    for (name, counter) in &*shard {
        let worth = counter.is_live(now).then(|| (counter.used(now), counter.expires()));
        by_owner.entry(owner_part(name)).or_default().push((worth, name));
    }
    let mut most = by_owner.into_values().max_by_key(Vec::len).unwrap_or_default();
    most.sort_unstable();
    let unwanted: Vec<_> =
        most[..most.len().div_ceil(2)].iter().map(|(_, name)| (*name).clone()).collect();
    for name in unwanted {
        shard.remove(&name);
    }
}

#[cfg(test)]
mod tests {
    use ebbgate_model::Span;

    use super::*;
    use crate::{
        Clock,
        store::{Cell, Change, EmbeddedStore, Level, Mode, Periods, Step},
    };

    #[test]
    fn a_flood_costs_neither_another_owner_nor_a_fuller_counter_anything() {
        let store = EmbeddedStore::holding(4096, Clock::starting_at(Timestamp::default()));
        let charge = |name: &str| {
            let step = Step::Tally(
                Periods::every(Span::hours(1)),
                Change::Charge { cost: 1, ceiling: Level::whole(9) },
            );
            let cell = Cell { name: name.as_bytes().into(), mode: Mode::Enforce, step };
            store.apply(&[cell]).unwrap().readings[0].level.whole
        };
        let earlier = ["{quiet}:one", "{flooded}:busy", "{flooded}:busy"].map(charge);
        (0..50_000).for_each(|number| _ = charge(&format!("{{flooded}}:{number}")));
        assert!(store.entries() <= 4096);
        assert_eq!((earlier, ["{quiet}:one", "{flooded}:busy"].map(charge)), ([1, 1, 2], [2, 3]));
    }
}
