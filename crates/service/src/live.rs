//! Budgets and denials as they are right now.

use std::cmp::Reverse;

use ebbgate_limiter::store::StoreError;
use ebbgate_model::{
    Actor, Budget, Denial, DenialList, KeyId, KeyStatus, Label, LimitUse, Name, NamedDenial,
    Overview, Page, PageRequest, Per, Pressure, Right, TenantActivity, TenantId,
};
use futures_util::future::join_all;

use crate::{
    Result, Service,
    change::require,
    directory::{Known, Resolved},
};

/// Rows in a list that shares its page with others.
const AT_A_GLANCE: usize = 8;

impl Service {
    /// The whole tenant's budgets on the first page, then those of its active keys, `limit` keys
    /// to a page.
    pub async fn budgets(
        &self,
        actor: &Actor,
        slug: &Name,
        request: &PageRequest,
    ) -> Result<Page<Budget>> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        let Page { items, next } = self.keys(actor, slug, request).await?;
        let active = || items.iter().filter(|key| key.status == KeyStatus::Active);
        let policies = self.directory.find(|known| {
            active()
                .map(|key| Some(known.key_of(found.id(), key.id)?.policy.clone()))
                .collect::<Option<Vec<_>>>()
        });
        let policies = policies.await.unwrap_or_default();
        let items =
            self.limiter.budgets(found.policy(), request.cursor.is_none(), &policies).await?;
        Ok(Page { items, next })
    }

    /// The newest first.
    pub async fn denials(
        &self,
        actor: &Actor,
        slug: &Name,
        request: &PageRequest,
    ) -> Result<Page<Denial>> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        Ok(self.limiter.denials(&found.tenant.policy, request.position()?, request.size()?).await?)
    }

    /// One tenant's denials, or without a slug the newest of all tenants, which have no further pages.
    pub async fn denial_list(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        request: &PageRequest,
    ) -> Result<DenialList> {
        let size = request.size()?;
        let mut list =
            DenialList { now: self.now(), items: Vec::new(), next: None, incomplete: false };
        let (tenants, cursor) = match slug {
            Some(slug) => {
                (vec![self.authorise(actor, slug, Right::Read).await?], request.position()?)
            }
            None => {
                require(actor, Right::Oversee)?;
                list.incomplete = !self.health().silent_stores.is_empty();
                (self.resolve_all(self.limiter.recently_refused().await), None)
            }
        };
        // Tenants come by their latest denial, so one whose latest is too old ends the search.
        for found in &tenants {
            let Ok(page) = self.limiter.denials(&found.tenant.policy, cursor, size).await else {
                list.incomplete = true;
                continue;
            };
            let cut_off = list.items.get(size - 1).map(|oldest| oldest.denial.at);
            if page.items.first().is_some_and(|latest| Some(latest.at) < cut_off) {
                break;
            }
            list.next = page.next.filter(|_| slug.is_some());
            list.items.extend(page.items.into_iter().map(|denial| self.name_denial(found, denial)));
            list.items.sort_by_key(|item| Reverse(item.denial.at));
            list.items.truncate(size);
        }
        Ok(list)
    }

    pub async fn tenant_activity(&self, actor: &Actor, slug: &Name) -> Result<TenantActivity> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        Ok(TenantActivity {
            usage: self.last_day(found.id()).await?,
            limits: self.limit_use(&found).await.ok(),
            denials: self.denial_list(actor, Some(slug), &PageRequest::first(AT_A_GLANCE)).await?,
        })
    }

    pub async fn overview(&self, actor: &Actor) -> Result<Overview> {
        require(actor, Right::Oversee)?;
        let active = self.resolve_all(self.limiter.recently_active().await);
        let pressure = active.iter().map(|found| async {
            let uses = self.limit_use(found).await.ok()?;
            let tightest =
                uses.into_iter().filter(|used| !used.limit.shadow).max_by_key(LimitUse::fill)?;
            Some(Pressure {
                slug: found.tenant.policy.slug.clone(),
                tenant: found.tenant.name.clone(),
                tightest,
            })
        });
        let mut pressure: Vec<_> = join_all(pressure).await.into_iter().flatten().collect();
        pressure.sort_by_key(|pressure| (Reverse(pressure.tightest.fill()), pressure.slug.clone()));
        pressure.truncate(5);
        Ok(Overview {
            health: self.health(),
            tenants: self.directory.read(Known::tenant_count),
            usage: self.last_day(TenantId::INSTALLATION).await?,
            pressure,
            denials: self.denial_list(actor, None, &PageRequest::first(AT_A_GLANCE)).await?,
        })
    }

    async fn limit_use(&self, found: &Resolved) -> Result<Vec<LimitUse>, StoreError> {
        let key =
            |id| self.directory.read(|known| Some(known.key_of(found.id(), id)?.policy.clone()));
        let mut uses = self.limiter.limit_use(found.policy(), key).await?;
        for (_, who) in
            uses.iter_mut().flat_map(|used| &mut used.busiest).filter(|(per, _)| *per == Per::Key)
        {
            if let Some(name) = who.parse().ok().and_then(|id| self.key_name(found.id(), id)) {
                *who = name.to_string();
            }
        }
        Ok(uses)
    }

    fn name_denial(&self, found: &Resolved, denial: Denial) -> NamedDenial {
        NamedDenial {
            slug: found.tenant.policy.slug.clone(),
            tenant: found.tenant.name.clone(),
            key: denial.key.and_then(|id| self.key_name(found.id(), id)),
            denial,
        }
    }

    fn key_name(&self, tenant: TenantId, id: KeyId) -> Option<Label> {
        self.directory.read(|known| Some(known.key_of(tenant, id)?.name.clone()))
    }

    fn resolve_all(&self, tenants: Vec<TenantId>) -> Vec<Resolved> {
        self.directory.read(|known| tenants.into_iter().filter_map(|id| known.by_id(id)).collect())
    }
}
