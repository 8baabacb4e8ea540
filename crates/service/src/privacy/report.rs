//! Builds the compliance report from the live settings and the latest measurements.

use std::sync::Arc;

use ebbgate_model::{
    Actor, Adequacy, Capacity, ClassReport, DataClass, Evidence, Finding, FindingKind,
    Jurisdiction, Name, PageRequest, Place, PlaceKind, Placement, Record, Report, ReportFormat,
    ReportedTenant, RetentionCheck, ServedController, StoreHealth, Timestamp, Transfer,
};

use super::{
    INVENTORY,
    findings::{self, Review},
    inventory,
};
use crate::{
    Result, Service,
    audit::Head,
    change::Entry,
    directory::{Known, KnownTenant, Resolved},
};

/// A week's, if none was asked for.
const CHECKS_SHOWN: usize = 168;

const BUILT_IN_MEASURES: [&str; 6] = [
    "IP addresses, user ids and login names are replaced by keyed pseudonyms in memory, with a separate key for each tenant",
    "The master secret is written to neither the database nor a store",
    "Every store entry is written together with its expiry, which an hourly check verifies",
    "API keys, tokens and session ids are stored as SHA-256 hashes, and passwords as Argon2id hashes",
    "Access is by role, and a tenant's members see only their tenant",
    "Changes, sign-ins, look-ups, erasures and exports go to an audit log that is chained with a key",
];

impl Service {
    /// For the installation or one tenant, as an export that the audit log records.
    pub async fn report(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        format: ReportFormat,
    ) -> Result<Report> {
        let tenant = self.tenant_or_all(actor, slug).await?;
        let mut change = self.database.change(actor.id).await?;
        change.audit(Entry::new(
            "export.report",
            tenant.as_ref().map(Resolved::id),
            format.as_str(),
        ))?;
        change.commit().await?;
        self.privacy(actor, slug).await
    }

    /// The same facts, for a page that shows a part of them.
    pub async fn privacy(&self, actor: &Actor, slug: Option<&Name>) -> Result<Report> {
        self.compile(actor, slug, Known::tenants).await
    }

    /// Those of the installation, without the lists of its tenants.
    pub async fn privacy_in_brief(&self, actor: &Actor) -> Result<Report> {
        self.compile(actor, None, |_| Vec::new()).await
    }

    /// Without a `slug`, `listed` gives the tenants to list.
    async fn compile(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        listed: fn(&Known) -> Vec<Arc<KnownTenant>>,
    ) -> Result<Report> {
        let mut review = self.review().await?;
        let tenant = self.tenant_or_all(actor, slug).await?;
        let (rulebook, now) = (self.rulebook(), self.now());
        let record = &rulebook.record;
        let (checks, reported, served) = match &tenant {
            Some(found) => {
                self.narrow(&mut review, found).await?;
                let reported = ReportedTenant {
                    slug: found.tenant.policy.slug.clone(),
                    name: found.tenant.name.clone(),
                    residency: found.tenant.residency.clone(),
                    history: self.history(found.id()).await?,
                };
                (review.check.iter().cloned().collect(), Some(reported), vec![found.tenant.clone()])
            }
            None => (
                self.past_checks(&PageRequest::first(CHECKS_SHOWN)).await?.items,
                None,
                self.directory.read(listed),
            ),
        };
        let retention =
            tenant.as_ref().map_or(rulebook.retention, |found| found.tenant.policy.retention);
        let class = |class: &DataClass| {
            let (people, data) = inventory::describe(*class);
            let evidence = review
                .check
                .as_ref()
                .filter(|check| check.unreachable.is_empty() || !class.is_in_stores())
                .map(|check| check.evidence.classes.get(class).copied().unwrap_or_default());
            ClassReport {
                class: *class,
                people,
                data,
                grounds: record.grounds(*class),
                longest_life: retention.of(*class),
                evidence,
            }
        };
        let mut placements: Vec<_> = served
            .iter()
            .filter(|tenant| !tenant.is_sign_in())
            .map(|tenant| Placement {
                tenant: tenant.policy.slug.clone(),
                store: tenant.policy.store.clone(),
                residency: tenant.residency.clone(),
            })
            .collect();
        placements.sort_by(|one, other| one.tenant.cmp(&other.tenant));
        let served = served
            .iter()
            .filter(|tenant| record.acting_as == Some(Capacity::Processor) && !tenant.is_sign_in());
        let mut controllers: Vec<_> = served
            .map(|tenant| ServedController {
                tenant: tenant.policy.slug.clone(),
                controller: tenant.controller.clone(),
            })
            .collect();
        controllers.sort_by(|one, other| one.tenant.cmp(&other.tenant));

        Ok(Report {
            generated_at: now,
            tenant: reported,
            acting_as: record.acting_as,
            operator: record.operator.clone(),
            representative: record.representative.clone(),
            data_protection_officer: record.data_protection_officer.clone(),
            controllers,
            retention: DataClass::ALL.iter().map(class).collect(),
            recipients: recipients(record, &review.places),
            security_measures: BUILT_IN_MEASURES
                .map(str::to_owned)
                .into_iter()
                .chain(record.security_measures.iter().map(ToString::to_string))
                .collect(),
            checks,
            adequacy_as_of: rulebook.adequacy.as_of,
            transfers: transfers(&review.places, &rulebook.adequacy, now),
            locations: review.places,
            placements,
            findings: review.findings,
            requests: self.requests_of(tenant.as_ref().map(Resolved::id)).await?,
            inventory: INVENTORY.to_vec(),
            audit_head: Head::load(&self.database.pool).await?.into(),
        })
    }

    /// Takes out everything that is about, or counts, another tenant.
    async fn narrow(&self, review: &mut Review, found: &Resolved) -> Result<()> {
        let policy = &found.tenant.policy;
        let is_own =
            |store: &Name| *store == policy.store || Some(store) == policy.moving_from.as_ref();
        review.places.retain(|place| place.kind != PlaceKind::Store || is_own(&place.name));
        for place in &mut review.places {
            (place.addresses, place.tenants, place.leaving, place.for_new_tenants) =
                (Vec::new(), None, 0, false);
            place.health =
                place.health.take().map(|health| StoreHealth { evicted_keys: None, ..health });
        }

        let own: Option<String> =
            sqlx::query_scalar("SELECT evidence FROM tenant_evidence WHERE tenant_id = $1")
                .bind(policy.id.as_str())
                .fetch_optional(&self.database.pool)
                .await?;
        let evidence: Evidence =
            own.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default();
        review.check = review.check.take().map(|mut check| {
            check.unreachable.retain(is_own);
            RetentionCheck { evidence, stores: Default::default(), ..check }
        });

        let concerns = |finding: &Finding| match (finding.kind, &finding.tenant) {
            (_, Some(slug)) => *slug == policy.slug,
            (
                FindingKind::RequestOpen
                | FindingKind::EntriesRepaired
                | FindingKind::CheckOverdue
                | FindingKind::AuditChainBroken,
                _,
            ) => false,
            (FindingKind::DataLeaving, _) => finding.store == policy.moving_from,
            _ => finding.store.as_ref().is_none_or(is_own),
        };
        review.findings.retain(concerns);
        review.findings.extend(findings::of_check(review.check.as_ref(), self.now()));
        review.findings.sort_by_key(|finding| (finding.severity, finding.kind));
        Ok(())
    }
}

pub(super) fn recipients(record: &Record, places: &[Place]) -> Vec<String> {
    let provider = |place: &Place| {
        let name = place.kind.describe(&place.name);
        match &place.declaration {
            Some(declared) => {
                format!("{}, which hosts {name} in {}", declared.provider, declared.country.name())
            }
            None => format!("Missing: the provider of {name}"),
        }
    };
    places.iter().map(provider).chain(record.recipients.iter().map(ToString::to_string)).collect()
}

pub(super) fn transfers(places: &[Place], adequacy: &Adequacy, now: Timestamp) -> Vec<Transfer> {
    let mut transfers = Vec::new();
    for (place, declared) in
        places.iter().filter_map(|place| Some((place, place.declaration.as_ref()?)))
    {
        for country in declared.countries() {
            let jurisdiction = adequacy.class(country, declared.qualifies, now);
            let safeguard = match jurisdiction {
                Jurisdiction::Eea => continue,
                Jurisdiction::Adequate => Some("Adequacy decision, Art. 45".to_owned()),
                Jurisdiction::Third => declared.safeguard.as_ref().map(ToString::to_string),
            };
            let name = place.kind.describe(&place.name);
            let place =
                if country == declared.country { name } else { format!("the backup of {name}") };
            transfers.push(Transfer {
                place,
                country,
                jurisdiction,
                provider: declared.provider.clone(),
                safeguard,
            });
        }
    }
    transfers
}
