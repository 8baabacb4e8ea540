//! The tenants in each order that they are listed in, and counted, so that no page reads them all.

use std::{collections::BTreeMap, ops::Bound, sync::Arc};

use compact_str::{CompactString, format_compact};
use ebbgate_model::{Invalid, Name, Page, PageRequest, TenantId, TenantOrder, TenantQuery};

use super::KnownTenant;

/// What a tenant is sorted by, and its slug.
type Position = (CompactString, Name);

/// A search passes over most tenants by the [`sketch`] of their slug and name alone.
struct Listed {
    sketch: u64,
    tenant: Arc<KnownTenant>,
}

/// The dashboard's own sign-in is not on it.
#[derive(Default)]
pub(crate) struct Roll {
    orders: [BTreeMap<Position, Listed>; TenantOrder::ALL.len()],
    per_store: BTreeMap<Name, u64>,
    per_plan: BTreeMap<Option<Name>, u64>,
    outbound: BTreeMap<Name, TenantId>,
}

impl Roll {
    pub(super) fn add(&mut self, tenant: &Arc<KnownTenant>) {
        if tenant.is_sign_in() {
            return;
        }
        let policy = &tenant.policy;
        let sketch = sketch(&policy.slug) | sketch(&tenant.name.to_lowercase());
        for order in TenantOrder::ALL {
            let listed = Listed { sketch, tenant: tenant.clone() };
            self.orders[*order as usize].insert(position(tenant, *order), listed);
        }
        *self.per_store.entry(policy.store.clone()).or_default() += 1;
        *self.per_plan.entry(tenant.plan.clone()).or_default() += 1;
        self.outbound.extend(policy.outbound.then(|| (policy.slug.clone(), policy.id)));
    }

    pub(super) fn remove(&mut self, tenant: &KnownTenant) {
        if tenant.is_sign_in() {
            return;
        }
        for order in TenantOrder::ALL {
            self.orders[*order as usize].remove(&position(tenant, *order));
        }
        self.per_store.entry(tenant.policy.store.clone()).and_modify(|count| *count -= 1);
        self.per_plan.entry(tenant.plan.clone()).and_modify(|count| *count -= 1);
        self.outbound.remove(&tenant.policy.slug);
    }

    pub fn in_store(&self, store: &Name) -> u64 {
        self.per_store.get(store).copied().unwrap_or(0)
    }

    pub fn on_plan(&self, plan: &Name) -> u64 {
        self.per_plan.get(&Some(plan.clone())).copied().unwrap_or(0)
    }

    /// In order of slug.
    pub fn outbound(&self) -> Vec<TenantId> {
        self.outbound.values().copied().collect()
    }

    /// A cursor is a slug, and after a space what its tenant is sorted by.
    pub fn page(
        &self,
        query: &TenantQuery,
        request: &PageRequest,
    ) -> Result<Page<TenantId>, Invalid> {
        let size = request.size()?;
        let cursor =
            request.cursor.as_deref().map(|cursor| cursor.split_once(' ').unwrap_or((cursor, "")));
        let (slug, key) = cursor.unzip();
        let slug = PageRequest { cursor: slug.map(str::to_owned), limit: None }.position()?;
        let after = key.map(Into::into).zip(slug).map_or(Bound::Unbounded, Bound::Excluded);

        let search = query.search.trim().to_lowercase();
        let sought = sketch(&search);
        let found = self.orders[query.sort as usize].range((after, Bound::Unbounded)).filter(
            |((_, slug), Listed { sketch, tenant })| {
                sketch & sought == sought
                    && (query.plan.is_none() || query.plan == tenant.plan)
                    && (slug.contains(&search) || tenant.name.to_lowercase().contains(&search))
            },
        );
        let Page { items, next } =
            Page::cut(found.take(size + 1).collect(), size, |((key, slug), _)| match &**key {
                "" => slug.to_string(),
                _ => format!("{slug} {key}"),
            });
        Ok(Page { items: items.iter().map(|(_, listed)| listed.tenant.policy.id).collect(), next })
    }
}

fn position(tenant: &KnownTenant, order: TenantOrder) -> Position {
    let key = match order {
        TenantOrder::Slug => CompactString::default(),
        TenantOrder::Name => tenant.name.to_lowercase().into(),
        TenantOrder::Newest => format_compact!("{:016x}", !tenant.created_at.millis()),
    };
    (key, tenant.policy.slug.clone())
}

/// A bit for each pair of neighbouring bytes. A text has all the bits of any part of it.
fn sketch(text: &str) -> u64 {
    let bit = |pair: &[u8]| 1 << ((31 * u32::from(pair[0]) + u32::from(pair[1])) % 61);
    text.as_bytes().windows(2).fold(0, |sketch, pair| sketch | bit(pair))
}
