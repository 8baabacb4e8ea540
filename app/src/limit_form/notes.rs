//! What follows from a limit that its sentence does not say.

use ebbgate_model::{Algorithm, DataClass, Limit, Name, Per, Purpose, Retention, words};

use super::Scope;
use crate::widgets::Glyph;

pub fn of(limit: &Limit, Scope { purpose, retention, .. }: Scope) -> Vec<(Glyph, String)> {
    let mut notes = vec![(Glyph::Hourglass, kept(limit, purpose, &retention))];
    let mut note =
        |applies: bool, glyph, text: &str| notes.extend(applies.then(|| (glyph, text.to_owned())));
    let counts = |per| limit.per.contains(&per);
    let requests = purpose == Purpose::Requests;

    note(
        counts(Per::Ip) && !counts(Per::User) && !counts(Per::Account),
        Glyph::Warning,
        "Everyone behind one address, such as an office or a mobile carrier's NAT, shares this budget.",
    );
    let needed = [
        (counts(Per::Ip), "ip"),
        (counts(Per::User), "user"),
        (counts(Per::Route) || !limit.routes.is_empty(), "path"),
    ];
    let needed: Vec<_> =
        needed.into_iter().filter_map(|(needed, field)| needed.then_some(field)).collect();
    note(
        requests && !needed.is_empty() && !limit.optional && !limit.shadow,
        Glyph::Info,
        &format!(
            "Checks must send {}, or they get a 400, unless you tick Optional.",
            words::list(&needed)
        ),
    );
    note(
        limit.unit != Name::REQUESTS,
        Glyph::Info,
        &format!("Counts only what checks send as cost.{}.", limit.unit),
    );
    note(
        requests && !limit.applies_at_gateways(),
        Glyph::Info,
        "Applies to /v1/check only. A gateway knows no user, token cost or lease, so forward-auth skips it.",
    );
    note(
        limit.algorithm == Algorithm::LeakyBucket,
        Glyph::Info,
        "A check that offers no max_wait passes only when the bucket is empty.",
    );
    note(
        limit.penalty.is_some() && limit.per.is_empty(),
        Glyph::Warning,
        "The whole tenant shares this counter, so one impatient client lengthens everyone's wait.",
    );
    note(
        limit.shadow,
        Glyph::Eye,
        "A shadow limit records what it would refuse, and refuses nothing.",
    );
    notes
}

fn kept(limit: &Limit, purpose: Purpose, retention: &Retention) -> String {
    let (classes, life) = (
        limit.classes(purpose),
        words::roughly(limit.counter_life().max(limit.penalty.unwrap_or_default())),
    );
    let longest = |classes| words::exactly(retention.longest(classes));
    match classes.main() {
        None => "Its counters are about no person.".to_owned(),
        Some(DataClass::Login) => format!(
            "Keeps a pseudonym for {life} after the last attempt, and for {} after a lockout.",
            longest(classes)
        ),
        Some(_) => format!(
            "Keeps a pseudonym for at most {life} after the last request, and for {} with a 429.",
            longest(classes.with(DataClass::Denials))
        ),
    }
}
