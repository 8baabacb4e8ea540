//! The opt-in penalty for clients that ignore `Retry-After`.

use ebbgate_model::Span;

use crate::{
    rule::{Demand, When},
    standing::Standing,
    store::Hold,
};

/// Requests that were already under way when a refusal was sent have ignored nothing.
const GRACE: Span = Span::from_millis(250);

/// The first refusal holds the client to the wait that it is told. Each return before that is over
/// doubles what is left, up to the limit's `penalty`.
pub(crate) fn lengthen(
    demand: &Demand,
    standing: &Standing,
    When { now, .. }: When,
) -> Option<Hold> {
    let (longest, hold) = (demand.rule.limit.penalty?, standing.hold?);
    let told = Span::seconds(standing.refuses_for(now)?.whole_seconds());
    let wait = match hold.fits {
        true => told,
        false if now.millis() >= hold.extra => told.times(2),
        false => return None,
    };
    let hold_for = wait.min(longest);
    Some(Hold::Raise { hold_for, keep_for: hold_for, strikes: 0, mark_in: GRACE })
}
