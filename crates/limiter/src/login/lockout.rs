//! Lockouts that grow each time a login limit is run into again.

use ebbgate_model::Span;

use crate::{
    rule::{Demand, When},
    standing::Standing,
    store::Hold,
};

/// The first time, the limit's own wait is all. The second time it is two windows, then four, up
/// to the retention of login counters. The hold's mark is the end of the latest wait: refusals
/// before it belong to the same strike.
pub(super) fn lengthen(
    demand: &Demand,
    standing: &Standing,
    When { now, retention, .. }: When,
) -> Option<Hold> {
    let hold = standing.hold.filter(|hold| !standing.fits && now.millis() >= hold.extra)?;
    let earlier = hold.level.whole;
    let keep_for = retention.longest(demand.rule.classes);
    let hold_for = match earlier {
        0 => Span::ZERO,
        _ => demand.rule.window().times(1 << earlier.min(32)).min(keep_for),
    };
    Some(Hold::Raise {
        hold_for,
        keep_for,
        strikes: earlier + 1,
        mark_in: hold_for.max(standing.wait),
    })
}
