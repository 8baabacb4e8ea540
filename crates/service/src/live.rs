//! Budgets, denials and lockouts as they are right now.

use std::{cmp::Reverse, time::Duration};

use ebbgate_limiter::{DENIALS_PER_LIST, store::StoreError};
use ebbgate_model::{
    Actor, Budget, Denial, DenialFilter, DenialList, KeyId, KeyStatus, Label, Limit, LimitUse,
    Lockout, LoginActivity, Name, NamedDenial, Overview, Page, PageRequest, Per, Pressure, Range,
    Right, TenantActivity, TenantId, UsagePoint,
};
use futures_util::future::join_all;
use tokio::time::Instant;

use crate::{
    Result, Service,
    change::require,
    directory::{Known, Resolved},
};

/// Rows in a list that shares its page with others.
const AT_A_GLANCE: usize = 6;
const LOCKOUTS_SHOWN: usize = 100;
const SHARED_FOR: Duration = Duration::from_millis(200);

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
        let Page { items, next } = self.bare_keys(found.id(), request).await?;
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

    /// Each limit of the tenant, or those that count one key, with its fullest counters.
    pub async fn limits_in_use(
        &self,
        actor: &Actor,
        slug: &Name,
        key: Option<KeyId>,
    ) -> Result<Vec<LimitUse>> {
        let found = self.with_key(self.authorise(actor, slug, Right::Read).await?, key).await?;
        Ok(self.limit_use(&found).await?)
    }

    /// What a tenant has from its plan, or with `for_key` what its keys have from both.
    pub async fn inherited_limits(
        &self,
        actor: &Actor,
        slug: &Name,
        for_key: bool,
    ) -> Result<Vec<Limit>> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        Ok(match for_key {
            true => found.policy().limits(self.now()).cloned().collect(),
            false => found.policy().plan_limits().cloned().collect(),
        })
    }

    /// The newest first.
    pub async fn denials(
        &self,
        actor: &Actor,
        slug: &Name,
        filter: &DenialFilter,
        request: &PageRequest,
    ) -> Result<Page<Denial>> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        Ok(self
            .limiter
            .denials(&found.tenant.policy, filter, request.position()?, request.size()?)
            .await?)
    }

    /// One tenant's denials, or without a slug the newest of all tenants, which have no further pages.
    pub async fn denial_list(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        filter: &DenialFilter,
        request: &PageRequest,
    ) -> Result<DenialList> {
        let (size, only) = (request.size()?, self.tenant_or_all(actor, slug).await?);
        let incomplete = only.is_none() && !self.health().silent_stores.is_empty();
        let mut list = DenialList {
            now: self.now(),
            items: Vec::new(),
            next: None,
            incomplete,
            capped: false,
        };
        let (tenants, cursor) = match only {
            Some(found) => (vec![found], request.position()?),
            None => (
                self.resolve_all(self.limiter.recently_refused(filter.logins == Some(true)).await),
                None,
            ),
        };
        let mut filter = filter.clone();
        for found in &tenants {
            let Ok(page) = self.limiter.denials(&found.tenant.policy, &filter, cursor, size).await
            else {
                list.incomplete = true;
                continue;
            };
            list.next = page.next.filter(|_| slug.is_some());
            list.items.extend(page.items.into_iter().map(|denial| self.name_denial(found, denial)));
            list.items.sort_by_key(|item| Reverse(item.denial.at));
            list.items.truncate(size);
            // The other tenants' older ones could not make the list.
            filter.from = filter.from.max(list.items.get(size - 1).map(|oldest| oldest.denial.at));
        }
        Ok(list)
    }

    /// Like [`Self::denial_list`], and says whether a flood has cut the list.
    pub async fn denial_page(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        filter: &DenialFilter,
        request: &PageRequest,
    ) -> Result<DenialList> {
        let list = self.denial_list(actor, slug, filter, request).await?;
        let tenant = self
            .tenant_or_all(actor, slug)
            .await?
            .map_or(TenantId::INSTALLATION, |found| found.id());
        let floods = |point: &UsagePoint| point.totals.refused > DENIALS_PER_LIST as u64;
        Ok(DenialList {
            capped: self.series(tenant, None, Range::Day).await?.iter().any(floods),
            ..list
        })
    }

    pub async fn tenant_activity(
        &self,
        actor: &Actor,
        slug: &Name,
        range: Range,
    ) -> Result<TenantActivity> {
        let found = self.authorise(actor, slug, Right::Read).await?;
        Ok(TenantActivity {
            usage: self.series(found.id(), None, range).await?,
            limits: self.limit_use(&found).await.ok(),
            outbound: if found.tenant.policy.outbound {
                Some(self.outbound_state(&found, range).await?)
            } else {
                None
            },
            denials: self
                .denial_list(
                    actor,
                    Some(slug),
                    &DenialFilter::default(),
                    &PageRequest::first(AT_A_GLANCE),
                )
                .await?,
        })
    }

    /// For pages that keep asking: all who may see it see the same, so they share one for a moment.
    pub async fn recent_overview(&self, actor: &Actor, range: Range) -> Result<Overview> {
        require(actor, Right::Oversee)?;
        let mut recent = self.overviews.lock().await;
        recent.retain(|(made, ..)| made.elapsed() < SHARED_FOR);
        if let Some((.., overview)) = recent.iter().find(|(_, of, _)| *of == range) {
            return Ok(overview.clone());
        }
        let overview = self.overview(actor, range).await?;
        recent.push((Instant::now(), range, overview.clone()));
        Ok(overview)
    }

    pub async fn overview(&self, actor: &Actor, range: Range) -> Result<Overview> {
        require(actor, Right::Oversee)?;
        let candidates = self.resolve_all(self.limiter.under_pressure().await);
        let pressure = candidates.iter().map(|found| async {
            let uses = self.limit_use(found).await.ok()?;
            let tightest =
                uses.into_iter().filter(|used| !used.limit.shadow).max_by_key(LimitUse::fill);
            self.limiter
                .note_fill(&found.tenant.policy, tightest.as_ref().map_or(0, LimitUse::fill))
                .await
                .ok()?;
            Some(Pressure {
                slug: found.tenant.policy.slug.clone(),
                tenant: found.tenant.name.clone(),
                outbound: found.tenant.policy.outbound,
                tightest: tightest?,
            })
        });
        let mut pressure: Vec<_> = join_all(pressure).await.into_iter().flatten().collect();
        pressure.sort_by_key(|pressure| (Reverse(pressure.tightest.fill()), pressure.slug.clone()));
        pressure.truncate(5);
        Ok(Overview {
            health: self.health(),
            privacy: self.privacy_status(actor).unwrap_or_default(),
            tenants: self.directory.read(Known::tenant_count),
            notices: self.notices().await?,
            usage: self.series(TenantId::INSTALLATION, None, range).await?,
            pressure,
            denials: self
                .denial_list(
                    actor,
                    None,
                    &DenialFilter::default(),
                    &PageRequest::first(AT_A_GLANCE),
                )
                .await?,
        })
    }

    /// One tenant's, or those of the tenants that last refused a login, and of the dashboard itself.
    pub async fn login_activity(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        range: Range,
    ) -> Result<LoginActivity> {
        require(actor, Right::Oversee)?;
        let (whose, tenants) = match self.tenant_or_all(actor, slug).await? {
            Some(found) => (found.id(), vec![found]),
            None => {
                let tenants =
                    [self.limiter.recently_refused(true).await, vec![TenantId::INSTALLATION]]
                        .concat();
                (TenantId::INSTALLATION, self.resolve_all(tenants))
            }
        };
        let mut activity = LoginActivity {
            history: self.login_history(whose, range).await?,
            lockouts: Vec::new(),
            incomplete: slug.is_none() && !self.health().silent_stores.is_empty(),
        };
        for found in &tenants {
            let (lockouts, more) = self
                .limiter
                .lockouts(found.policy(), LOCKOUTS_SHOWN)
                .await
                .unwrap_or((Vec::new(), true));
            activity.lockouts.extend(lockouts.into_iter().map(|(denial, until)| Lockout {
                refusal: self.name_denial(found, denial),
                until,
            }));
            activity.incomplete |= more;
        }
        activity.lockouts.sort_by_key(|lockout| Reverse(lockout.refusal.denial.at));
        activity.incomplete |= activity.lockouts.len() > LOCKOUTS_SHOWN;
        activity.lockouts.truncate(LOCKOUTS_SHOWN);
        Ok(activity)
    }

    pub(crate) async fn limit_use(&self, found: &Resolved) -> Result<Vec<LimitUse>, StoreError> {
        let key = |budget| {
            self.directory
                .read(|known| Some(known.key_with_budget(found.id(), budget)?.policy.clone()))
        };
        let mut uses = self.limiter.limit_use(found.policy(), key).await?;
        let parts =
            uses.iter_mut().flat_map(|used| &mut used.busiest).flat_map(|busy| &mut busy.of);
        for (_, who) in parts.filter(|(per, _)| *per == Per::Key) {
            if let Some(name) =
                who.parse().ok().and_then(key).and_then(|key| self.key_name(found.id(), key.id))
            {
                *who = name.to_string();
            }
        }
        Ok(uses)
    }

    pub(crate) fn name_denial(&self, found: &Resolved, denial: Denial) -> NamedDenial {
        NamedDenial {
            slug: found.tenant.policy.slug.clone(),
            tenant: found.tenant.name.clone(),
            key: denial.key.and_then(|id| self.key_name(found.id(), id)),
            denial,
        }
    }

    pub(crate) fn key_name(&self, tenant: TenantId, id: KeyId) -> Option<Label> {
        self.directory.read(|known| Some(known.key_of(tenant, id)?.name.clone()))
    }

    pub(crate) fn resolve_all(&self, tenants: Vec<TenantId>) -> Vec<Resolved> {
        self.directory.read(|known| tenants.into_iter().filter_map(|id| known.by_id(id)).collect())
    }
}
