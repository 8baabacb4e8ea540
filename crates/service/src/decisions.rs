//! Checks and settlements. Nothing here waits for SQL, unless it meets a key or tenant that this
//! node has not heard of yet.

use std::time::Duration;

use ebbgate_limiter::store::StoreError;
use ebbgate_model::{Actor, Check, Decision, Invalid, Name, Right, SettleRequest, Settlement};
use futures_util::future::join_all;
use secrecy::ExposeSecret;
use tokio::time::Instant;

use crate::{
    Error, Result, Service,
    change::require,
    credential::{Digest, Kind},
    directory::Resolved,
};

const MOVE_AWAITED_FOR: Duration = Duration::from_secs(1);

/// Why a check has no tenant.
struct Unresolved {
    error: Error,
    /// Another node may have just made the key or tenant.
    may_be_new: bool,
}

impl Service {
    pub async fn check(&self, actor: &Actor, check: &Check) -> Result<Decision> {
        require(actor, Right::Decide)?;
        let mut resolved = self.resolve(check);
        if resolved.as_ref().is_err_and(|miss| miss.may_be_new) {
            self.directory.catch_up().await;
            resolved = self.resolve(check);
        }
        self.decide(resolved, check).await
    }

    /// Each check is decided alone, in order. One that could not be read is its own error.
    pub async fn check_batch(
        &self,
        actor: &Actor,
        checks: Vec<Result<Check, Invalid>>,
    ) -> Result<Vec<Result<Decision>>> {
        require(actor, Right::Decide)?;
        let resolve_all =
            || checks.iter().flatten().map(|check| self.resolve(check)).collect::<Vec<_>>();
        let mut resolved = resolve_all();
        if resolved.iter().any(|one| one.as_ref().is_err_and(|miss| miss.may_be_new)) {
            self.directory.catch_up().await;
            resolved = resolve_all();
        }
        // Each reaches its store's queue when first polled, and `join_all` starts them in order.
        let decisions = resolved
            .into_iter()
            .zip(checks.iter().flatten())
            .map(|(one, check)| self.decide(one, check));
        let mut decisions = join_all(decisions.collect::<Vec<_>>()).await.into_iter();
        let results = checks.into_iter().filter_map(|check| match check {
            Ok(_) => decisions.next(),
            Err(invalid) => Some(Err(invalid.into())),
        });
        Ok(results.collect())
    }

    /// A key that has been revoked or a tenant suspended since the check still settles.
    pub async fn settle(&self, actor: &Actor, request: &SettleRequest) -> Result<Settlement> {
        require(actor, Right::Decide)?;
        let reservation = self.limiter.open_reservation(&request.reservation)?;
        let settle = || async {
            let resolved = self.directory.find(|known| match reservation.key {
                Some(key) => known.with_key(known.key_of(reservation.tenant, key)?),
                None => known.by_id(reservation.tenant),
            });
            let resolved = resolved.await.ok_or_else(|| {
                Invalid::new("reservation", "is for a tenant that has been deleted")
            })?;
            self.ensure_within_residency(&resolved)?;
            Ok(self.limiter.settle(resolved.policy(), &reservation, &request.cost).await?)
        };
        self.following_moves(settle).await
    }

    async fn decide(
        &self,
        resolved: Result<Resolved, Unresolved>,
        check: &Check,
    ) -> Result<Decision> {
        let decided = match self.decide_once(resolved, check).await {
            Err(Error::Store(StoreError::Fenced)) => {
                Box::pin(self.following_moves(|| self.decide_once(self.resolve(check), check)))
                    .await
            }
            decided => decided,
        };
        self.checks.count(decided.as_ref().map(|decision| (decision.allowed, decision.degraded)));
        decided
    }

    /// Tries again while a fence says that this node has not yet heard of a tenant's move.
    pub(crate) async fn following_moves<T, F: Future<Output = Result<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Result<T> {
        let deadline = Instant::now() + MOVE_AWAITED_FOR;
        loop {
            match attempt().await {
                Err(Error::Store(StoreError::Fenced)) if Instant::now() < deadline => {
                    self.directory.catch_up().await
                }
                outcome => return outcome,
            }
        }
    }

    pub(crate) fn ensure_open(&self, found: &Resolved) -> Result<()> {
        if found.tenant.suspended {
            Err(Error::Suspended)
        } else {
            self.ensure_within_residency(found)
        }
    }

    /// Refuses to see the subjects of a tenant whose rule does not allow this node's country.
    pub(crate) fn ensure_within_residency(&self, found: &Resolved) -> Result<()> {
        let rule = &found.tenant.residency;
        let barred = (!rule.0.is_empty())
            .then(|| self.directory.read(|known| known.barred_by(rule, self.now())));
        barred.flatten().map_or(Ok(()), |country| Err(Error::OutsideResidency(country)))
    }

    async fn decide_once(
        &self,
        resolved: Result<Resolved, Unresolved>,
        check: &Check,
    ) -> Result<Decision> {
        let resolved = resolved.map_err(|miss| miss.error)?;
        self.ensure_open(&resolved)?;
        let decision = self.limiter.check(resolved.policy(), check).await?;
        let (tenant, Decision { key_id, refusal, at, .. }) = (resolved.id(), &decision);
        if decision.degraded {
            self.usage.count_degraded(decision.allowed, *at);
        }
        match resolved.tenant.policy.outbound {
            _ if check.peek => {}
            false => self.usage.count(tenant, *key_id, refusal.as_ref(), *at),
            true if decision.allowed => self.usage.count_outbound(tenant, *key_id, true, *at),
            true => {}
        }
        Ok(decision)
    }

    fn resolve(&self, check: &Check) -> Result<Resolved, Unresolved> {
        let Some(key) = check.key.as_ref().map(ExposeSecret::expose_secret) else {
            if !check.scopes.is_empty() {
                return Err(Unresolved { error: Error::InvalidKey, may_be_new: false });
            }
            let (slug, reason) = match &check.tenant {
                Some(slug) => (slug.clone(), "does not exist"),
                None => {
                    (Name::PUBLIC_TENANT, "or `key` is required, as there is no tenant `public`")
                }
            };
            let unknown =
                || Unresolved { error: Invalid::new("tenant", reason).into(), may_be_new: true };
            return self.directory.read(|known| known.by_slug(&slug)).ok_or_else(unknown);
        };

        let digest = Digest::of(key);
        let refuse = |may_be_new| Unresolved { error: Error::InvalidKey, may_be_new };
        self.directory.read(|known| {
            let found = known.key(&digest).ok_or_else(|| refuse(Kind::Key.is_well_formed(key)))?;
            let resolved = known.with_key(found).filter(|_| found.is_active(self.now()));
            let is_meant = |found: &Resolved| {
                check.tenant.as_ref().is_none_or(|slug| *slug == found.tenant.policy.slug)
            };
            let resolved = resolved.filter(is_meant).ok_or_else(|| refuse(false))?;
            match check.scopes.iter().find(|scope| !found.scopes.contains(scope)) {
                Some(scope) => Err(Unresolved {
                    error: Error::InsufficientScope(scope.clone()),
                    may_be_new: false,
                }),
                None => Ok(resolved),
            }
        })
    }
}
