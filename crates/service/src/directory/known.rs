//! The settings as of one revision, indexed for decisions.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use ebbgate_limiter::{KeyPolicy, Policy, Rules, TenantPolicy};
use ebbgate_model::{
    Actor, ActorId, Contact, Country, Declaration, KeyId, KeyStatus, Label, Name, Residency, Role,
    Scope, TenantId, Timestamp, TokenId,
};
use foldhash::HashMap;

use super::{feed::Changes, roll::Roll};
use crate::{credential::Digest, privacy::Rulebook};

#[derive(Default)]
pub(crate) struct Known {
    revision: i64,
    pub rulebook: Arc<Rulebook>,
    /// Where this node is declared to be.
    here: Option<Declaration>,
    /// The tenants, or `None` for all, with an erasure that this node has yet to act on.
    pub(super) erasures: Vec<Option<TenantId>>,
    plans: HashMap<Name, Rules>,
    tenants: HashMap<TenantId, Arc<KnownTenant>>,
    slugs: HashMap<Name, TenantId>,
    pub roll: Roll,
    keys: HashMap<Digest, KnownKey>,
    key_digests: HashMap<KeyId, Digest>,
    /// The newest key of each budget.
    budgets: HashMap<KeyId, KeyId>,
    tokens: HashMap<Digest, KnownToken>,
}

pub(crate) struct KnownTenant {
    pub policy: Arc<TenantPolicy>,
    pub name: Label,
    pub plan: Option<Name>,
    pub suspended: bool,
    pub residency: Residency,
    pub controller: Contact,
    pub has_login_limits: bool,
    pub created_at: Timestamp,
}

impl KnownTenant {
    pub fn is_sign_in(&self) -> bool {
        self.policy.id == TenantId::INSTALLATION
    }
}

pub(crate) struct KnownKey {
    pub policy: Arc<KeyPolicy>,
    pub tenant: TenantId,
    pub name: Label,
    pub scopes: Vec<Scope>,
    pub expires_at: Option<Timestamp>,
    /// Disabled or revoked.
    pub stopped: bool,
}

pub(crate) struct KnownToken {
    pub id: TokenId,
    pub role: Role,
    pub expires_at: Option<Timestamp>,
    /// Disabled or revoked.
    pub stopped: bool,
    /// Since they were last taken, and the time of the latest.
    pub calls: (AtomicU64, AtomicU64),
}

impl KnownToken {
    pub fn admit(&self, now: Timestamp) -> Option<Actor> {
        (KeyStatus::at(now, self.expires_at, self.stopped, false) == KeyStatus::Active).then(|| {
            self.calls.1.store(now.millis(), Ordering::Relaxed);
            self.calls.0.fetch_add(1, Ordering::Release);
            Actor { id: ActorId::Token(self.id), role: self.role, tenant: None }
        })
    }
}

impl KnownKey {
    pub fn is_active(&self, now: Timestamp) -> bool {
        KeyStatus::at(now, self.expires_at, self.stopped, false) == KeyStatus::Active
    }
}

/// A tenant with its plan and perhaps a key, held apart from the directory's lock.
pub(crate) struct Resolved {
    pub tenant: Arc<KnownTenant>,
    pub key: Option<Arc<KeyPolicy>>,
    plan: Option<Rules>,
}

impl Resolved {
    pub fn id(&self) -> TenantId {
        self.tenant.policy.id
    }

    pub fn policy(&self) -> Policy<'_> {
        Policy { plan: self.plan.as_ref(), tenant: &self.tenant.policy, key: self.key.as_deref() }
    }
}

impl Known {
    pub fn revision(&self) -> i64 {
        self.revision
    }

    pub fn tenant_count(&self) -> u64 {
        self.tenants.len().saturating_sub(1) as u64
    }

    pub fn tenants(&self) -> Vec<Arc<KnownTenant>> {
        self.tenants.values().cloned().collect()
    }

    pub fn policy_of(&self, id: TenantId) -> Option<Arc<TenantPolicy>> {
        Some(self.tenants.get(&id)?.policy.clone())
    }

    /// This node's country, if the rule does not allow it.
    pub fn barred_by(&self, rule: &Residency, now: Timestamp) -> Option<Country> {
        let Declaration { country, qualifies, .. } = *self.here.as_ref()?;
        (!rule.allows(country, self.rulebook.adequacy.class(country, qualifies, now)))
            .then_some(country)
    }

    pub fn by_id(&self, id: TenantId) -> Option<Resolved> {
        let tenant = self.tenants.get(&id)?.clone();
        let plan = tenant.plan.as_ref().and_then(|plan| self.plans.get(plan)).cloned();
        Some(Resolved { tenant, key: None, plan })
    }

    pub fn by_slug(&self, slug: &Name) -> Option<Resolved> {
        self.by_id(*self.slugs.get(slug).filter(|id| **id != TenantId::INSTALLATION)?)
    }

    pub fn with_key(&self, key: &KnownKey) -> Option<Resolved> {
        Some(Resolved { key: Some(key.policy.clone()), ..self.by_id(key.tenant)? })
    }

    pub fn key(&self, digest: &Digest) -> Option<&KnownKey> {
        self.keys.get(digest)
    }

    pub fn key_of(&self, tenant: TenantId, id: KeyId) -> Option<&KnownKey> {
        self.key(self.key_digests.get(&id)?).filter(|key| key.tenant == tenant)
    }

    pub fn key_with_budget(&self, tenant: TenantId, budget: KeyId) -> Option<&KnownKey> {
        self.key_of(tenant, *self.budgets.get(&budget)?)
    }

    pub fn token(&self, digest: &Digest) -> Option<&KnownToken> {
        self.tokens.get(digest)
    }

    /// Of each token that has been used since the last call: how often, and when last.
    pub fn take_token_calls(&self) -> Vec<(TokenId, u64, Timestamp)> {
        let calls = self.tokens.values().map(|KnownToken { id, calls, .. }| {
            (
                *id,
                calls.0.swap(0, Ordering::Acquire),
                Timestamp::from_millis(calls.1.load(Ordering::Relaxed)),
            )
        });
        calls.filter(|(_, count, _)| *count > 0).collect()
    }

    /// Deletions come first, as a name may have been used again since.
    pub(super) fn apply(&mut self, changes: Changes) {
        for plan in &changes.deleted_plans {
            self.plans.remove(plan);
        }
        let deleted = changes.deleted_tenants.iter().filter_map(|id| self.tenants.remove(id));
        let deleted = deleted.inspect(|tenant| self.roll.remove(tenant));
        if deleted.filter_map(|tenant| self.slugs.remove(&tenant.policy.slug)).count() > 0 {
            self.keys.retain(|_, key| self.tenants.contains_key(&key.tenant));
            self.key_digests.retain(|_, digest| self.keys.contains_key(digest));
            self.budgets.retain(|_, key| self.key_digests.contains_key(key));
        }

        self.plans.extend(changes.plans);
        for tenant in changes.tenants.into_iter().map(Arc::new) {
            if let Some(earlier) = self.tenants.get(&tenant.policy.id) {
                self.roll.remove(earlier);
            }
            self.roll.add(&tenant);
            self.slugs.insert(tenant.policy.slug.clone(), tenant.policy.id);
            self.tenants.insert(tenant.policy.id, tenant);
        }
        for (digest, key) in changes.keys {
            if self.key_digests.insert(key.policy.id, digest).is_none() {
                self.budgets.insert(key.policy.budget, key.policy.id);
            }
            self.keys.insert(digest, key);
        }
        for (digest, token) in changes.tokens {
            let calls =
                self.tokens.remove(&digest).map(|earlier| earlier.calls).unwrap_or_default();
            self.tokens.insert(digest, KnownToken { calls, ..token });
        }
        self.erasures.extend(changes.erasures);
        (self.revision, self.rulebook, self.here) =
            (changes.revision, Arc::new(changes.rulebook), changes.here);
    }
}
