//! Changes to a key. Nothing that an owner can do here lifts a limit.

use ebbgate_model::{
    Actor, Invalid, Key, KeyChange, KeyId, KeyStatus, Limit, Name, Purpose, Right, Scope, Tenant,
    TenantId, Timestamp, future_expiry, validate_limits,
};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    database::millis,
    privacy::Rulebook,
    tenants,
};

impl Service {
    pub async fn change_key(
        &self,
        actor: &Actor,
        slug: &Name,
        id: KeyId,
        edit: KeyChange,
        expect: Expect,
    ) -> Result<Key> {
        self.authorise(actor, slug, Right::Manage).await?;
        let mut change = self.database.change(actor.id).await?;
        let (tenant, now) = (tenants::get(change.sql(), slug).await?, change.now);
        let before = super::get(change.sql(), tenant.id, id, now).await?;
        expect.check("key", Some(before.revision))?;
        ensure_current(before.status, false, "key")?;

        let mut key = before.clone();
        key.name = edit.name.unwrap_or(key.name);
        key.scopes = edit.scopes.map_or(Ok(key.scopes), Scope::tidy)?;
        if let Some(exempt) = edit.exempt.filter(|exempt| *exempt != key.exempt) {
            require(actor, Right::Administer)?;
            key.exempt = exempt;
        }
        if let Some(limits) = edit.limits {
            key.limits = own_limits(&mut change, actor, &tenant, limits, &before.limits).await?;
        }
        if let Some(expires_at) = edit.expires_at.filter(|expiry| *expiry != key.expires_at) {
            ensure_no_longer(actor, &before, expires_at)?;
            key.expires_at = future_expiry(expires_at, now)?;
        }
        if let Some(disabled) = edit.disabled {
            key.status = KeyStatus::at(now, key.expires_at, disabled, false);
        }
        let action = match (before.status, key.status) {
            (KeyStatus::Active, KeyStatus::Disabled) => "key.disable",
            (KeyStatus::Disabled, KeyStatus::Active) => "key.enable",
            _ => "key.update",
        };
        let key = save(&mut change, tenant.id, action, &before, key).await?;
        self.commit(change).await.map(|()| key)
    }

    /// For good. The key stays in the list, and revoking it again changes nothing.
    pub async fn revoke_key(&self, actor: &Actor, slug: &Name, id: KeyId) -> Result<Key> {
        let tenant = self.authorise(actor, slug, Right::Manage).await?.id();
        let mut change = self.database.change(actor.id).await?;
        let now = change.now;
        let before = super::get(change.sql(), tenant, id, now).await?;
        let key = Key {
            status: KeyStatus::Revoked,
            revoked_at: before.revoked_at.or(Some(now)),
            ..before.clone()
        };
        let key = save(&mut change, tenant, "key.revoke", &before, key).await?;
        self.commit(change).await.map(|()| key)
    }
}

pub(super) async fn save(
    change: &mut Change,
    tenant: TenantId,
    action: &'static str,
    before: &Key,
    mut key: Key,
) -> Result<Key> {
    if key == *before {
        return Ok(key);
    }
    key.revision = change.revision.cast_unsigned();
    sqlx::query(
        "UPDATE api_keys SET name = $1, scopes = $2, disabled = $3, replaced_by = $4, expires_at = $5, revoked_at = $6, revision = $7 WHERE id = $8",
    )
    .bind(&*key.name)
    .bind(serde_json::to_string(&key.scopes)?)
    .bind(i64::from(key.status == KeyStatus::Disabled))
    .bind(key.replaced_by.as_ref().map(KeyId::as_str))
    .bind(key.expires_at.map(millis))
    .bind(key.revoked_at.map(millis))
    .bind(change.revision)
    .bind(key.id.as_str())
    .execute(change.sql())
    .await?;
    if (&key.limits, key.exempt) != (&before.limits, before.exempt) {
        // Keys that share counters must agree on the limits.
        sqlx::query(
            "UPDATE api_keys SET limits = $1, exempt = $2, revision = $3
             WHERE budget = $4 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $5)",
        )
        .bind(serde_json::to_string(&key.limits)?)
        .bind(i64::from(key.exempt))
        .bind(change.revision)
        .bind(key.budget.as_str())
        .bind(millis(change.now))
        .execute(change.sql())
        .await?;
    }
    if key.expires_at != before.expires_at && key.replaced_by.is_none() {
        // No key outlives the one that replaced it.
        sqlx::query("UPDATE api_keys SET expires_at = $1, revision = $2 WHERE budget = $3 AND replaced_by IS NOT NULL AND expires_at > $1")
            .bind(key.expires_at.map(millis))
            .bind(change.revision)
            .bind(key.budget.as_str())
            .execute(change.sql())
            .await?;
    }
    change.audit(
        Entry::new(action, Some(tenant), key.id.as_str()).states(Some(before), Some(&key)),
    )?;
    Ok(key)
}

/// Stored as they apply: counting this key alone. An owner's get names that override nothing, and
/// those that an administrator has set must stay as they are.
pub(super) async fn own_limits(
    change: &mut Change,
    actor: &Actor,
    tenant: &Tenant,
    limits: Vec<Limit>,
    before: &[Limit],
) -> Result<Vec<Limit>> {
    let mut limits: Vec<_> = limits.into_iter().map(Limit::for_one_key).collect();
    if !actor.may(Right::Administer) {
        if before.iter().any(|limit| !limit.is_self_imposed() && !limits.contains(limit)) {
            return Err(Error::Forbidden);
        }
        for limit in
            limits.iter_mut().filter(|limit| !limit.is_self_imposed() && !before.contains(limit))
        {
            let name = format!("{}{}", Limit::SELF_IMPOSED, limit.name);
            limit.name = name.parse().map_err(|error| Invalid::new("name", error))?;
        }
    }
    let retention =
        Rulebook::load(change.sql()).await?.retention.tightened(tenant.settings.retention.as_ref());
    validate_limits(&limits, Purpose::Requests, &retention)?;
    Ok(limits)
}

/// What an administrator has granted a key for a time, an owner cannot keep for longer.
pub(super) fn ensure_no_longer(
    actor: &Actor,
    key: &Key,
    expires_at: Option<Timestamp>,
) -> Result<(), Invalid> {
    let has_grants = key.exempt || key.limits.iter().any(|limit| !limit.is_self_imposed());
    let end = |expiry: Option<Timestamp>| expiry.unwrap_or(Timestamp::MAX);
    let is_put_off = !actor.may(Right::Administer) && end(expires_at) > end(key.expires_at);
    if is_put_off && key.replaced_by.is_some() {
        return Err(Invalid::new("expires_at", "cannot be put off, as this key has been rotated"));
    }
    match has_grants && is_put_off {
        true => Err(Invalid::new(
            "expires_at",
            "can be put off only by an administrator, who has given this key limits of its own",
        )),
        false => Ok(()),
    }
}

pub(crate) fn ensure_current(status: KeyStatus, replaced: bool, what: &str) -> Result<()> {
    match status {
        _ if status.has_ended() => {
            Err(Error::Conflict(format!("this {what} is {status}, for good; make a new one")))
        }
        _ if replaced => Err(Error::Conflict(format!(
            "this {what} has been rotated already; rotate the one that replaced it"
        ))),
        _ => Ok(()),
    }
}
