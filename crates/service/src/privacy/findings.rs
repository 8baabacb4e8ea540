//! What is wrong, worked out afresh from the settings and the latest measurements.

use std::{collections::BTreeSet, sync::Arc};

use ebbgate_model::{
    Actor, Backups, Capacity, Day, Finding, FindingKind as Kind, Jurisdiction, LoggedRequest, Name,
    PageRequest, Place, PlaceKind, PrivacyStatus, Retention, RetentionCheck, Right, Severity, Span,
    StoreHealth, Timestamp, default_login_limits, words,
};

use super::{Rulebook, check::CHECK_EVERY, report};
use crate::{
    Result, Service,
    change::require,
    directory::{Known, KnownTenant},
};

const EVICTION_SHOWN_FOR: Span = Span::days(7);
const INTERRUPTION_SHOWN_FOR: Span = Span::days(1);
const TABLE_OLD_AFTER: Span = Span::days(365);

/// The state of privacy at one moment.
pub(crate) struct Review {
    pub places: Vec<Place>,
    pub check: Option<RetentionCheck>,
    /// The critical ones first.
    pub findings: Vec<Finding>,
}

/// Working them out reads every tenant, so they are kept for as long as what they follow from.
#[derive(Default)]
pub(crate) struct TenantFindings {
    /// The revision, the day, which can end an adequacy decision, and the places.
    basis: Option<(i64, Day, Vec<Name>)>,
    findings: Vec<Finding>,
}

impl Service {
    pub async fn findings(&self, actor: &Actor) -> Result<Vec<Finding>> {
        require(actor, Right::Oversee)?;
        Ok(self.review().await?.findings)
    }

    /// As of the last review, which is a few seconds old at most.
    pub fn privacy_status(&self, actor: &Actor) -> Option<PrivacyStatus> {
        actor.may(Right::Oversee).then(|| self.privacy_status.lock().clone())
    }

    /// To be called every few seconds.
    pub async fn watch_privacy(&self) -> Result<()> {
        self.database.seal_audit_log().await?;
        self.alert_findings(&self.review().await?.findings).await
    }

    pub(crate) async fn review(&self) -> Result<Review> {
        self.refresh().await?;
        // Read first, so that nothing is older than it says.
        let revision = self.directory.read(Known::revision);
        let (places, now, rulebook) = (self.survey_places().await?, self.now(), self.rulebook());
        let check = self.past_checks(&PageRequest::first(1)).await?.items.pop();

        let mut findings: Vec<_> =
            places.iter().flat_map(|place| of_place(place, &rulebook, now)).collect();
        findings.extend(self.of_tenants(revision, &places, &rulebook, now));
        findings.extend(of_check(check.as_ref(), now));
        findings.extend(self.open_requests().await?.iter().map(|request| of_request(request, now)));
        findings.extend(of_rulebook(&rulebook, now).chain(self.crowded_findings()));
        findings.sort_by(|one, other| {
            (one.severity, one.kind, &one.title).cmp(&(other.severity, other.kind, &other.title))
        });

        self.note_trouble(&findings);

        let stores = places.iter().filter(|place| place.kind == PlaceKind::Store);
        let countries: BTreeSet<_> = stores
            .filter_map(|store| Some(store.declaration.as_ref()?.country.to_string()))
            .collect();
        *self.privacy_status.lock() = PrivacyStatus {
            checked_at: check.as_ref().map(|check| check.at),
            entries: check.as_ref().map_or(0, |check| check.evidence.total().entries),
            passed: check.as_ref().is_some_and(RetentionCheck::passed),
            countries: countries.into_iter().collect(),
            findings: findings.len() as u64,
            critical: findings
                .iter()
                .filter(|finding| finding.severity == Severity::Critical)
                .count() as u64,
        };
        Ok(Review { places, check, findings })
    }

    fn of_tenants(
        &self,
        revision: i64,
        places: &[Place],
        rulebook: &Rulebook,
        now: Timestamp,
    ) -> Vec<Finding> {
        let names = places.iter().map(|place| place.name.clone());
        let basis = Some((revision, now.day(), names.collect()));
        let mut kept = self.tenant_findings.lock();
        if kept.basis != basis {
            let tenants = self.all_tenants();
            let findings =
                tenants.iter().flat_map(|tenant| of_tenant(tenant, places, rulebook, now));
            *kept = TenantFindings { basis, findings: findings.collect() };
        }
        kept.findings.clone()
    }
}

/// Their texts name no tenant, since each tenant's report shows those of its own places.
fn of_place(place: &Place, rulebook: &Rulebook, now: Timestamp) -> Vec<Finding> {
    let name = place.kind.describe(&place.name);
    let mut findings =
        place.health.as_ref().map(|health| of_health(&name, health, now)).unwrap_or_default();
    match &place.declaration {
        None => findings.push(Finding::warning(
            Kind::Undeclared,
            format!("{name} has no declared location"),
            "Declare its country and provider. A store or database whose address changes is undeclared again.",
        )),
        Some(declared) => {
            let missing = [
                (declared.agreement.is_none(), "processor agreement"),
                (declared.backup_location.is_none() && place.kind != PlaceKind::Node, "backup location"),
            ];
            let missing: Vec<_> = missing.into_iter().filter_map(|(missing, what)| missing.then_some(what)).collect();
            findings.extend((!missing.is_empty()).then(|| Finding::warning(
                Kind::DeclarationIncomplete,
                format!("the declaration of {name} has no {}", missing.join(" and no ")),
                "Add what is missing. The report shows it as missing until then.",
            )));
        }
    }
    let transfers = report::transfers(std::slice::from_ref(place), &rulebook.adequacy, now);
    findings.extend(transfers.iter().filter(|transfer| transfer.safeguard.is_none()).map(|transfer| Finding::warning(
        Kind::TransferUnsafeguarded,
        format!("{} is in {}, a third country, with no safeguard", transfer.place, transfer.country.name()),
        "Declare the safeguard that covers the transfer, such as standard contractual clauses, or that the provider qualifies under an adequacy decision.",
    )));
    findings.extend((place.leaving > 0).then(|| {
        Finding::warning(
            Kind::DataLeaving,
            format!("{name} still holds entries that are being moved or deleted"),
            "This goes on by itself for as long as the stores answer, also after a restart.",
        )
    }));
    let store = (place.kind == PlaceKind::Store).then(|| place.name.clone());
    findings.into_iter().map(|finding| Finding { store: store.clone(), ..finding }).collect()
}

fn of_health(name: &str, health: &StoreHealth, now: Timestamp) -> Vec<Finding> {
    if !health.answering {
        let detail =
            "It cannot be checked, and no subject request can be completed, until it is back.";
        return vec![Finding::critical(
            Kind::StoreUnreachable,
            format!("{name} is not answering"),
            detail,
        )];
    }
    let mut findings = Vec::new();
    findings.extend(health.evicts().map(|policy| Finding::critical(
        Kind::StoreEvicts,
        format!("{name} can evict live counters"),
        format!("Its maxmemory-policy is {policy}, so limits stop applying when memory runs short. Set it to noeviction."),
    )));
    findings.extend(health.evicted_at.filter(|at| now < *at + EVICTION_SHOWN_FOR).map(|at| Finding::critical(
        Kind::KeysEvicted,
        format!("{name} has evicted keys"),
        format!("This was last seen on {}; counters may have restarted. Set maxmemory-policy to noeviction, and give it more memory. The finding stays for a week.", at.day()),
    )));
    findings.extend(health.interrupted_at.filter(|at| now < *at + INTERRUPTION_SHOWN_FOR).map(|at| {
        Finding::warning(
            Kind::CountersLost,
            format!("{name} may have lost counters"),
            format!(
                "It was restarted, failed over or flushed shortly before {at}. What it had not saved or replicated \
                 is gone, so budgets may be fuller than they should be, and blocks lifted. This stays for a day."
            ),
        )
    }));
    let (present, unknown) = copies(health);
    findings.extend((!present.is_empty()).then(|| Finding::warning(
        Kind::FurtherCopies,
        format!("{name} has further copies: {}", words::list(&present)),
        "Expired and erased pseudonyms stay in a file until Redis rewrites it, and a replica may be in another country. Cover them in your record, or turn them off.",
    )));
    let hidden = [
        health.eviction_policy.is_none().then_some("the eviction policy"),
        health.evicted_keys.is_none().then_some("evicted keys"),
    ];
    let unknown: Vec<_> = hidden.into_iter().flatten().chain(unknown).collect();
    findings.extend((!unknown.is_empty()).then(|| {
        Finding::warning(
            Kind::StoreUnknown,
            format!("{name} hides some settings"),
            format!(
                "Unknown: {}. Ask its host, or allow Ebbgate the commands INFO and CONFIG GET.",
                words::list(&unknown)
            ),
        )
    }));
    findings
}

/// Those that Redis is known to keep, and those that it does not tell of.
fn copies(health: &StoreHealth) -> (Vec<&'static str>, Vec<&'static str>) {
    let copies = [
        ("RDB snapshots", health.snapshots.map(|kept| kept && !health.embedded)),
        ("an append-only file (AOF)", health.append_only_file),
        ("replicas", health.replicas.map(|replicas| replicas > 0)),
    ];
    let with = |state| copies.iter().filter(|copy| copy.1 == state).map(|copy| copy.0).collect();
    (with(Some(true)), with(None))
}

/// For an erasure's receipt.
pub(super) fn copies_out_of_reach(store: &Place) -> Vec<String> {
    let health = store.health.clone().unwrap_or_default();
    let (present, unknown) = copies(&health);
    let mut lines: Vec<_> = present.into_iter().map(str::to_owned).collect();
    lines.extend(
        unknown.into_iter().map(|copy| format!("{copy}, if there is such (its host does not say)")),
    );
    lines.extend((!health.embedded).then(|| "the slow log, if it has recorded a call".to_owned()));
    lines.extend(match store.declaration.as_ref().and_then(|declared| declared.backup_location) {
        Some(Backups::None) => None,
        Some(Backups::In(country)) => Some(format!("backups in {}", country.name())),
        None => Some("backups, if there are any (none is declared or ruled out)".to_owned()),
    });
    lines.into_iter().map(|line| format!("Store {}: {line}", store.name)).collect()
}

fn of_tenant(
    tenant: &Arc<KnownTenant>,
    places: &[Place],
    rulebook: &Rulebook,
    now: Timestamp,
) -> Vec<Finding> {
    let (policy, rule, mut findings) = (&tenant.policy, &tenant.residency, Vec::new());
    let slug = &policy.slug;
    for place in places.iter().filter(|_| !rule.0.is_empty()) {
        let (name, declared) = (&place.name, place.declaration.as_ref());
        if place.kind == PlaceKind::Store
            && (*name == policy.store || Some(name) == policy.moving_from.as_ref())
        {
            findings.extend(rule.objection(declared, &rulebook.adequacy, now).map(|reason| Finding {
                store: Some(name.clone()),
                ..Finding::critical(
                    Kind::ResidencyBreach,
                    format!("the tenant {slug} is in breach of its residency rule"),
                    format!("The rule is {rule}, and the store {name} {reason}. Move the tenant, or correct the declaration or the rule."),
                )
            }));
        } else if let Some(declared) = declared.filter(|_| place.kind == PlaceKind::Node)
            && !rule.allows(declared.country, place.jurisdiction.unwrap_or(Jurisdiction::Third))
        {
            findings.push(Finding::warning(
                Kind::NodeOutsideRule,
                format!("the node {name} refuses to decide for the tenant {slug}"),
                format!("The rule is {rule}, and the node is in {}. Send this tenant's checks to other nodes.", declared.country),
            ));
        }
    }
    if rulebook.record.acting_as == Some(Capacity::Processor)
        && !tenant.is_sign_in()
        && !tenant.controller.is_complete()
    {
        findings.push(Finding::warning(
            Kind::RecordIncomplete,
            format!("the tenant {slug} has no controller on record"),
            "A processor's record needs the name and address of each controller that it serves.",
        ));
    }
    if policy.retention != rulebook.retention && !tenant.has_login_limits {
        findings.extend(of_login_limits(
            &policy.retention,
            &rulebook.retention,
            &format!("the tenant {slug}"),
        ));
    }
    findings.into_iter().map(|finding| Finding { tenant: Some(slug.clone()), ..finding }).collect()
}

fn of_login_limits(retention: &Retention, otherwise: &Retention, whose: &str) -> Option<Finding> {
    (default_login_limits(retention) != default_login_limits(otherwise)).then(|| Finding::warning(
        Kind::LoginProtectionShortened,
        format!("the retention of {whose} cuts the default login limits short"),
        "Failed logins are forgotten in under an hour, so more guesses may get through. Keep login and IP counters for at least 1h.",
    ))
}

pub(super) fn of_check(check: Option<&RetentionCheck>, now: Timestamp) -> Vec<Finding> {
    let mut findings = Vec::new();
    if check
        .is_none_or(|check| check.at + CHECK_EVERY.times(3) < now || !check.unreachable.is_empty())
    {
        findings.push(Finding::warning(
            Kind::CheckOverdue,
            "there is no recent, complete retention check",
            "A running node makes one every hour. Run one now, once every store answers.",
        ));
    }
    let Some(check) = check else { return findings };
    findings.extend((check.faults() > 0).then(|| Finding::warning(
        Kind::EntriesRepaired,
        format!("the last retention check repaired {} with no expiry or too long a life", words::count(check.faults(), "entry")),
        "Something other than Ebbgate may have written to a store, a backup was restored, or no node was running. The next check without repairs ends this finding.",
    )));
    findings.extend((!check.audit_faults.is_empty()).then(|| {
        Finding::critical(
            Kind::AuditChainBroken,
            "the audit log has been tampered with",
            format!(
                "{}. Compare it with a backup, and find out who can write to the database.",
                words::capitalised(&check.audit_faults.join("; "))
            ),
        )
    }));
    findings
}

fn of_request(request: &LoggedRequest, now: Timestamp) -> Finding {
    let finding = Finding::warning(
        Kind::RequestOpen,
        format!(
            "the {} request {} is open, and due on {}",
            request.kind,
            request.reference,
            request.due_at.day()
        ),
        "Its last attempt was not completed. Repeat it with the same reference.",
    );
    let severity = if now > request.due_at { Severity::Critical } else { Severity::Warning };
    Finding { severity, tenant: request.tenant.clone(), ..finding }
}

fn of_rulebook(rulebook: &Rulebook, now: Timestamp) -> impl Iterator<Item = Finding> {
    let Rulebook { record, adequacy, retention, .. } = rulebook;
    let incomplete = (record.acting_as.is_none() || !record.operator.is_complete()).then(|| {
        Finding::warning(
            Kind::RecordIncomplete,
            "the Article 30 record does not say who processes the data",
            "State whether you act as controller or processor, with your name and address.",
        )
    });
    let old = (adequacy.as_of.start() + TABLE_OLD_AFTER < now).then(|| {
        Finding::warning(
            Kind::AdequacyTableOld,
            format!("the adequacy table dates from {}", adequacy.as_of),
            "Compare it with the European Commission's decisions, and save it with today's date.",
        )
    });
    [incomplete, old, of_login_limits(retention, &Retention::STANDARD, "the installation")]
        .into_iter()
        .flatten()
}
