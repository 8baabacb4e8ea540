//! What keeps limits from being exact, or has lately.

use std::sync::atomic::Ordering;

use ebbgate_limiter::store::Store;
use ebbgate_model::{Finding, FindingKind, Name, Range, TenantId, words};

use crate::{Result, Service, usage::DEGRADED};

impl Service {
    /// Finds the tenants that have taken their share of a store. To be called often.
    pub async fn take_census(&self) {
        self.limiter.take_census(self.tuning.store_capacity).await;
    }

    pub(crate) fn crowded_findings(&self) -> impl Iterator<Item = Finding> {
        let tenants = self.resolve_all(self.limiter.crowded().into_iter().collect());
        tenants.into_iter().map(|found| {
            let (slug, store) = (&found.tenant.policy.slug, &found.tenant.policy.store);
            let finding = Finding::warning(
                FindingKind::TenantCrowded,
                format!("the tenant {slug} has filled its share of the store {store}"),
                "Each node counts its new addresses and users alone, until some counters expire. \
                 If this is no flood, raise --store-capacity or Redis's maxmemory.",
            );
            Finding { tenant: Some(slug.clone()), ..finding }
        })
    }

    /// For the overview.
    pub(crate) async fn notices(&self) -> Result<Vec<String>> {
        let mut notices: Vec<_> = self.limiter.stores().iter().filter_map(fault).collect();
        notices.extend(self.store_trouble.lock().iter().cloned());
        let hours = self.series(TenantId::INSTALLATION, Some(DEGRADED), Range::Day).await?;
        let degraded = hours.iter().map(|hour| hour.totals.allowed + hour.totals.refused).sum();
        notices.extend((degraded > 0).then(|| {
            format!(
                "In the last 24 hours, nodes have made {} alone, marked as degraded.",
                words::count(degraded, "decision")
            )
        }));
        let failing = self.alerts.failing.load(Ordering::Relaxed);
        notices.extend((failing > 0).then(|| {
            format!(
                "Alerts are not reaching {}. An administrator can see why under Alerts.",
                words::count(failing, "webhook")
            )
        }));
        Ok(notices)
    }

    /// Keeps those of a review's findings that belong among the notices.
    pub(crate) fn note_trouble(&self, findings: &[Finding]) {
        let shown = |finding: &&Finding| {
            finding.kind.is_store_trouble() && finding.kind != FindingKind::StoreUnreachable
        };
        let notice = |finding: &Finding| format!("{}. {}", finding.title, finding.detail);
        *self.store_trouble.lock() = findings.iter().filter(shown).take(5).map(notice).collect();
    }
}

fn fault((name, store): (&Name, &Store)) -> Option<String> {
    let cause = store.fault()?;
    Some(match store {
        Store::Embedded(_) => {
            format!("The counters are not being saved, and a restart would set them back: {cause}.")
        }
        Store::Redis(_) => format!(
            "No answer from the store {name}: {cause}. Each limit there follows its rule for a store failure, \
             and replies are marked as degraded."
        ),
    })
}
