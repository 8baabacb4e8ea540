//! Walks a store, and holds every entry to its retention.

use ebbgate_model::{ClassEvidence, Classes, DataClass, Evidence, Retention, TenantId, Timestamp};
use foldhash::HashMap;

use crate::{
    EntryKind, Limiter, Pace, Tenants,
    store::{EntryName, Expiry, Store, StoreError},
};

/// What was found, by tenant. A store's own entries and strangers count as `None`.
pub type Survey = HashMap<Option<TenantId>, Evidence>;

impl Limiter {
    /// Repairs as it goes, and adds to `survey` even if the store fails on the way. `retention` is
    /// for entries of no known tenant. Returns how many entries there are.
    pub async fn survey(
        &self,
        store: &Store,
        tenants: Tenants<'_>,
        retention: &Retention,
        pace: &mut Pace<'_>,
        survey: &mut Survey,
    ) -> Result<u64, StoreError> {
        let (mut walk, mut count) = (store.walk(EntryName::default()), 0);
        while let Some(names) = walk.next().await? {
            let (now, expiries) = store.expiries(&names).await?;
            let denials: Vec<_> = names
                .iter()
                .filter(|name| name.kind() == Some(EntryKind::Denials))
                .cloned()
                .collect();
            let sizes: HashMap<_, _> = denials.iter().zip(store.sizes(&denials).await?).collect();
            let mut repairs = Vec::new();
            for (name, expiry) in names.into_iter().zip(expiries) {
                let tenant = name.tenant().and_then(tenants);
                let retention = tenant.as_ref().map_or(retention, |tenant| &tenant.retention);
                let latest = latest_end(&name, retention, now);
                let entries = sizes.get(&name).copied().unwrap_or(1).max(1);
                let (end, without_expiry, over_policy) = match expiry {
                    Expiry::Gone => continue,
                    Expiry::Never => (latest, entries, 0),
                    Expiry::At(end) if end > latest => (latest, 0, entries),
                    Expiry::At(end) => (end, 0, 0),
                };
                let found = ClassEvidence {
                    entries,
                    longest_life: now.until(end),
                    without_expiry,
                    over_policy,
                };
                let evidence = survey.entry(tenant.map(|tenant| tenant.id)).or_default();
                evidence.of(classes(&name).main()).add(found);
                repairs.extend((found.repaired() > 0).then_some((name, latest)));
                count += entries;
            }
            store.shorten(&repairs).await?;
            pace.rest().await;
        }
        store.persist().await?;
        Ok(count)
    }
}

/// A name that cannot be read may be about anyone.
fn classes(name: &EntryName) -> Classes {
    let any = || [DataClass::Ip, DataClass::Login, DataClass::User].into_iter().collect();
    name.classes().unwrap_or_else(any)
}

fn latest_end(name: &EntryName, retention: &Retention, now: Timestamp) -> Timestamp {
    let life = retention.longest(classes(name));
    match name.kind() {
        Some(EntryKind::Denials) => name.start().unwrap_or(now) + life,
        _ => now + life,
    }
}
