//! The information that goes with the reply to an access request.

use std::collections::BTreeSet;

use ebbgate_model::{
    Article15, Capacity, DataClass, HeldCounter, HeldDenial, Per, Place, PlaceKind, words,
};

use super::{inventory, report, request_log::Case};
use crate::Service;

pub(super) fn information(
    service: &Service,
    case: &Case,
    counters: &[HeldCounter],
    denials: &[HeldDenial],
    places: &[Place],
) -> Article15 {
    let rulebook = service.rulebook();
    let record = &rulebook.record;
    let retention =
        case.tenant.as_ref().map_or(rulebook.retention, |found| found.tenant.policy.retention);

    // The actual recipients: those of the stores that hold something of theirs.
    let holders: BTreeSet<_> = counters
        .iter()
        .map(|held| &held.tenant)
        .chain(denials.iter().map(|held| &held.tenant))
        .collect();
    let holders: Vec<_> = service
        .all_tenants()
        .into_iter()
        .filter(|tenant| holders.contains(&tenant.policy.slug))
        .collect();
    let involved = |place: &&Place| match place.kind {
        PlaceKind::Store => holders.iter().any(|tenant| tenant.policy.store == place.name),
        PlaceKind::Node => !holders.is_empty(),
        PlaceKind::Database => false,
    };
    let places: Vec<_> = places.iter().filter(involved).cloned().collect();
    let mut recipients = report::recipients(record, &places);
    let tenants = holders.iter().filter(|tenant| !tenant.is_sign_in());
    recipients.extend(
        tenants
            .map(|tenant| format!("{}, which can see pseudonyms but no identifier", tenant.name)),
    );

    let classes: BTreeSet<_> = counters
        .iter()
        .map(|held| held.class)
        .chain(case.subject.class())
        .chain([DataClass::Denials])
        .collect();
    let category = |class: DataClass| {
        let (grounds, life) = (record.grounds(class), words::exactly(retention.of(class)));
        let (title, data, basis) =
            (class.title(), inventory::describe(class).1, grounds.legal_basis.title());
        format!(
            "{title}: {data}. Purpose: {}. Legal basis: {basis}. Kept for at most {life}.",
            grounds.purpose
        )
    };

    let controller = match (record.acting_as, &case.tenant) {
        (Some(Capacity::Processor), Some(found)) => found.tenant.controller.clone(),
        (Some(Capacity::Processor), None) => Default::default(),
        _ => record.operator.clone(),
    };
    let mut notes = vec![match case.subject {
        Per::Ip => {
            "An address, and even more an IPv6 network, may be shared. These entries may stem from other people behind it."
        }
        Per::User => {
            "Counters per path are kept under a pseudonym of the whole path, so a user id inside a path is not found."
        }
        _ => {
            "Anyone can type an account's name into a login form. These entries may stem from other people's attempts."
        }
    }];
    notes.extend(
        (record.acting_as == Some(Capacity::Processor))
            .then_some("The operator is a processor, so each tenant's controller owes the reply."),
    );

    Article15 {
        controller,
        data_protection_officer: record.data_protection_officer.clone(),
        categories: classes.into_iter().map(category).collect(),
        recipients,
        transfers: report::transfers(&places, &rulebook.adequacy, service.now()),
        source: "The requests and login attempts that the operator's gateway or backend asked about.".to_owned(),
        automated_decisions: "A request or login is refused automatically when a counter has reached its limit, or during a \
            lockout or block. The refusal ends by itself at the stated time. No profile is made."
            .to_owned(),
        rights: "You may ask the controller to rectify or erase this data or to restrict its processing, and you may object \
            to the processing. You may complain to a supervisory authority."
            .to_owned(),
        notes: notes.into_iter().map(str::to_owned).collect(),
    }
}
