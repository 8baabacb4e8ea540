//! The settings as of one revision, indexed for decisions.

use std::sync::Arc;

use ebbgate_limiter::{KeyPolicy, Policy, Rules, TenantPolicy};
use ebbgate_model::{Actor, KeyId, KeyStatus, Label, Name, TenantId, Timestamp};
use foldhash::HashMap;

use super::feed::Changes;
use crate::credential::Digest;

#[derive(Default)]
pub(crate) struct Known {
    revision: i64,
    plans: HashMap<Name, Rules>,
    tenants: HashMap<TenantId, Arc<KnownTenant>>,
    slugs: HashMap<Name, TenantId>,
    keys: HashMap<Digest, KnownKey>,
    key_digests: HashMap<KeyId, Digest>,
    /// `None` for a revoked one.
    tokens: HashMap<Digest, Option<Actor>>,
}

pub(crate) struct KnownTenant {
    pub policy: TenantPolicy,
    pub name: Label,
    pub plan: Option<Name>,
    pub suspended: bool,
}

pub(crate) struct KnownKey {
    pub policy: Arc<KeyPolicy>,
    pub tenant: TenantId,
    pub name: Label,
    pub expires_at: Option<Timestamp>,
    pub revoked: bool,
}

impl KnownKey {
    pub fn is_active(&self, now: Timestamp) -> bool {
        KeyStatus::at(now, self.expires_at, self.revoked) == KeyStatus::Active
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
        self.tenants.len() as u64
    }

    pub fn by_id(&self, id: TenantId) -> Option<Resolved> {
        let tenant = self.tenants.get(&id)?.clone();
        let plan = tenant.plan.as_ref().and_then(|plan| self.plans.get(plan)).cloned();
        Some(Resolved { tenant, key: None, plan })
    }

    pub fn by_slug(&self, slug: &Name) -> Option<Resolved> {
        self.by_id(*self.slugs.get(slug)?)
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

    /// `Some(None)` for a revoked one.
    pub fn token(&self, digest: &Digest) -> Option<Option<Actor>> {
        self.tokens.get(digest).copied()
    }

    /// Deletions come first, as a name may have been used again since.
    pub(super) fn apply(&mut self, changes: Changes) {
        for plan in &changes.deleted_plans {
            self.plans.remove(plan);
        }
        let deleted = changes.deleted_tenants.iter().filter_map(|id| self.tenants.remove(id));
        if deleted.filter_map(|tenant| self.slugs.remove(&tenant.policy.slug)).count() > 0 {
            self.keys.retain(|_, key| self.tenants.contains_key(&key.tenant));
            self.key_digests.retain(|_, digest| self.keys.contains_key(digest));
        }

        self.plans.extend(changes.plans);
        for tenant in changes.tenants {
            self.slugs.insert(tenant.policy.slug.clone(), tenant.policy.id);
            self.tenants.insert(tenant.policy.id, Arc::new(tenant));
        }
        for (digest, key) in changes.keys {
            self.key_digests.insert(key.policy.id, digest);
            self.keys.insert(digest, key);
        }
        self.tokens.extend(changes.tokens);
        self.revision = changes.revision;
    }
}
