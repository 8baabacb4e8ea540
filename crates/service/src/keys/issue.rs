//! New keys, and new keys in the place of old ones.

use ebbgate_model::{
    Actor, Invalid, IssuedKey, Key, KeyId, KeyStatus, Name, NewKey, Right, Rotation, Scope, Tenant,
    TenantId, future_expiry, words,
};

use super::edit::{self, ensure_no_longer, own_limits};
use crate::{
    Error, Result, Service,
    change::{Change, Entry, require},
    credential::{Digest, Kind, alphanumeric},
    database::millis,
    insert::Insert,
    plans, tenants,
};

/// Ended ones included, so that an owner cannot fill every node's memory.
const MAX_KEYS_FOR_OWNERS: i64 = 10_000;

impl Service {
    pub async fn create_key(
        &self,
        actor: &Actor,
        slug: &Name,
        mut new: NewKey,
    ) -> Result<IssuedKey> {
        self.authorise(actor, slug, Right::Manage).await?;
        if new.exempt {
            require(actor, Right::Administer)?;
        }
        let mut change = self.database.change(actor.id).await?;
        let tenant = tenants::get(change.sql(), slug).await?;
        future_expiry(new.expires_at, change.now)?;
        new.limits = own_limits(&mut change, actor, &tenant, new.limits, &[]).await?;
        ensure_not_too_many(&mut change, actor, tenant.id).await?;
        let room = Room::of(&mut change, &tenant).await?;
        room.ensure(1)?;

        let credential = Kind::Key.issue();
        let mut key = draft(&change, new, credential.hint())?;
        if room.most.is_some() && !actor.may(Right::Administer) {
            key.budget = vacant_budget(&mut change, tenant.id).await?.unwrap_or(key.id);
        }
        let id = key.id;
        let key = enter(&mut change, tenant.id, key, credential.digest(), "key.create")?;
        insert(&mut change, &[key]).await?;
        self.commit(change).await?;
        Ok(IssuedKey { id, key: credential.reveal() })
    }

    /// The new key has the old one's settings, and both spend one budget while the old one lasts.
    pub async fn rotate_key(
        &self,
        actor: &Actor,
        slug: &Name,
        id: KeyId,
        rotation: Rotation,
    ) -> Result<IssuedKey> {
        let tenant = self.authorise(actor, slug, Right::Manage).await?.id();
        let mut change = self.database.change(actor.id).await?;
        let now = change.now;
        let before = super::get(change.sql(), tenant, id, now).await?;
        edit::ensure_current(before.status, before.replaced_by.is_some(), "key")?;
        ensure_not_too_many(&mut change, actor, tenant).await?;
        let (old_expiry, expires_at) = rotation.expiries(before.expires_at, now)?;
        ensure_no_longer(actor, &before, expires_at)?;

        let credential = Kind::Key.issue();
        let (id, hint, revision) =
            (KeyId::generate(alphanumeric), credential.hint(), change.revision.cast_unsigned());
        let new = Key { id, hint, created_at: now, expires_at, revision, ..before.clone() };
        let new = enter(&mut change, tenant, new, credential.digest(), "key.create")?;
        insert(&mut change, &[new]).await?;
        let old = Key { expires_at: Some(old_expiry), replaced_by: Some(id), ..before.clone() };
        edit::save(&mut change, tenant, "key.rotate", &before, old).await?;
        self.commit(change).await?;
        Ok(IssuedKey { id, key: credential.reveal() })
    }
}

pub(crate) fn draft(change: &Change, new: NewKey, hint: String) -> Result<Key, Invalid> {
    let id = KeyId::generate(alphanumeric);
    Ok(Key {
        id,
        name: new.name,
        hint,
        status: KeyStatus::at(change.now, new.expires_at, false, false),
        scopes: Scope::tidy(new.scopes)?,
        limits: new.limits,
        exempt: new.exempt,
        budget: id,
        replaced_by: None,
        created_at: change.now,
        expires_at: new.expires_at,
        revoked_at: None,
        revision: change.revision.cast_unsigned(),
        activity: None,
    })
}

/// A key that is in the audit log, and has yet to be [inserted](insert).
pub(crate) struct Entered {
    tenant: TenantId,
    key: Key,
    digest: Digest,
    position: i64,
}

pub(crate) fn enter(
    change: &mut Change,
    tenant: TenantId,
    key: Key,
    digest: Digest,
    action: &'static str,
) -> Result<Entered> {
    let position =
        change.audit(Entry::new(action, Some(tenant), key.id.as_str()).states(None, Some(&key)))?;
    Ok(Entered { tenant, key, digest, position })
}

pub(crate) async fn insert(change: &mut Change, keys: &[Entered]) -> Result<()> {
    let columns = "id, tenant_id, hash, hint, name, limits, exempt, scopes, disabled, budget, position, created_at, expires_at, revision, revoked_at";
    Insert::into("api_keys", columns)
        .all(change.sql(), keys, |values, Entered { tenant, key, digest, position }| {
            Ok(values
                .bind(key.id.as_str())
                .bind(tenant.as_str())
                .bind(digest.to_hex())
                .bind(&key.hint)
                .bind(&*key.name)
                .bind(serde_json::to_string(&key.limits)?)
                .bind(i64::from(key.exempt))
                .bind(serde_json::to_string(&key.scopes)?)
                .bind(i64::from(key.status == KeyStatus::Disabled))
                .bind(key.budget.as_str())
                .bind(position)
                .bind(millis(key.created_at))
                .bind(key.expires_at.map(millis))
                .bind(key.revision.cast_signed())
                .bind(key.revoked_at.map(millis)))
        })
        .await
}

/// How many keys a tenant's plan allows, and how many it has. A disabled key counts, and keys that
/// share a budget count once.
pub(crate) struct Room {
    most: Option<u32>,
    taken: i64,
}

impl Room {
    pub async fn of(change: &mut Change, tenant: &Tenant) -> Result<Self> {
        let plan = match &tenant.settings.plan {
            Some(plan) => plans::find_settings(change.sql(), plan).await?,
            None => None,
        };
        let Some(most) = plan.and_then(|plan| plan.max_keys) else {
            return Ok(Self { most: None, taken: 0 });
        };
        let taken = sqlx::query_scalar(
            "SELECT COUNT(DISTINCT budget) FROM api_keys WHERE tenant_id = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)",
        );
        Ok(Self {
            most: Some(most),
            taken: taken
                .bind(tenant.id.as_str())
                .bind(millis(change.now))
                .fetch_one(change.sql())
                .await?,
        })
    }

    pub fn ensure(&self, more: i64) -> Result<()> {
        match self.most {
            Some(most) if self.taken + more > most.into() => Err(Error::Conflict(format!(
                "the tenant's plan allows {}; revoke one first",
                words::count(most.into(), "active key")
            ))),
            _ => Ok(()),
        }
    }
}

/// The budget of an ended key. Taking it on keeps an owner from getting a fresh one by revoking a
/// key and making another.
async fn vacant_budget(change: &mut Change, tenant: TenantId) -> Result<Option<KeyId>> {
    let budget: Option<String> = sqlx::query_scalar(
        "SELECT budget FROM api_keys WHERE tenant_id = $1 GROUP BY budget
         HAVING MAX(CASE WHEN revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2) THEN 1 ELSE 0 END) = 0
         ORDER BY MAX(CASE WHEN expires_at < revoked_at THEN expires_at ELSE COALESCE(revoked_at, expires_at) END) DESC, MAX(position) DESC LIMIT 1",
    )
    .bind(tenant.as_str())
    .bind(millis(change.now))
    .fetch_optional(change.sql())
    .await?;
    Ok(budget.as_deref().map(str::parse).transpose()?)
}

async fn ensure_not_too_many(change: &mut Change, actor: &Actor, tenant: TenantId) -> Result<()> {
    let count = sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM api_keys WHERE tenant_id = $1")
        .bind(tenant.as_str());
    if !actor.may(Right::Administer) && count.fetch_one(change.sql()).await? >= MAX_KEYS_FOR_OWNERS
    {
        let keys = words::count(MAX_KEYS_FOR_OWNERS.cast_unsigned(), "key");
        return Err(Error::Conflict(format!(
            "this tenant has had {keys}, and only an administrator can issue more"
        )));
    }
    Ok(())
}
