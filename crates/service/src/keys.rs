//! API keys: what a tenant's clients present.

use ebbgate_model::{
    Actor, Invalid, IssuedKey, Key, KeyChange, KeyId, KeyStatus, Limit, Name, NewKey, Page,
    PageRequest, Purpose, Retention, Right, Tenant, TenantId, Timestamp, validate_limits, words,
};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    credential::{Kind, alphanumeric},
    database::{millis, one_more_than, page, time},
    plans, tenants,
};

#[derive(FromRow)]
pub(crate) struct KeyRow {
    id: String,
    pub tenant_id: String,
    pub hash: String,
    hint: String,
    name: String,
    limits: String,
    exempt: i64,
    position: i64,
    created_at: i64,
    expires_at: Option<i64>,
    revoked_at: Option<i64>,
    revision: i64,
}

impl KeyRow {
    pub fn read(&self, now: Timestamp) -> Result<Key> {
        let (expires_at, revoked_at) = (self.expires_at.map(time), self.revoked_at.map(time));
        Ok(Key {
            id: self.id.parse()?,
            name: self.name.parse()?,
            hint: self.hint.clone(),
            status: KeyStatus::at(now, expires_at, revoked_at.is_some()),
            limits: serde_json::from_str(&self.limits)?,
            exempt: self.exempt != 0,
            created_at: time(self.created_at),
            expires_at,
            revoked_at,
            revision: self.revision.cast_unsigned(),
        })
    }
}

async fn get(
    sql: impl AnyExecutor<'_>,
    tenant: TenantId,
    id: KeyId,
    now: Timestamp,
) -> Result<Key> {
    let row: Option<KeyRow> =
        sqlx::query_as("SELECT * FROM api_keys WHERE tenant_id = $1 AND id = $2")
            .bind(tenant.as_str())
            .bind(id.as_str())
            .fetch_optional(sql)
            .await?;
    row.ok_or(Error::NotFound("key"))?.read(now)
}

impl Service {
    /// The newest first, revoked and expired ones included.
    pub async fn keys(
        &self,
        actor: &Actor,
        slug: &Name,
        request: &PageRequest,
    ) -> Result<Page<Key>> {
        let tenant = self.authorise(actor, slug, Right::Read).await?.id();
        let size = request.size()?;
        let rows: Vec<KeyRow> =
            sqlx::query_as("SELECT * FROM api_keys WHERE tenant_id = $1 AND position < $2 ORDER BY position DESC LIMIT $3")
                .bind(tenant.as_str())
                .bind(request.position()?.unwrap_or(i64::MAX))
                .bind(one_more_than(size))
                .fetch_all(&self.database.pool)
                .await?;
        page(rows, size, |row| row.position.to_string(), |row| row.read(self.now()))
    }

    pub async fn key(&self, actor: &Actor, slug: &Name, id: KeyId) -> Result<Key> {
        let tenant = self.authorise(actor, slug, Right::Read).await?.id();
        get(&self.database.pool, tenant, id, self.now()).await
    }

    pub async fn create_key(&self, actor: &Actor, slug: &Name, new: NewKey) -> Result<IssuedKey> {
        self.authorise(actor, slug, Right::ManageKeys).await?;
        // Both can lift a limit.
        if new.exempt || !new.limits.is_empty() {
            require(actor, Right::Administer)?;
        }
        let mut change = self.database.change(actor.id).await?;
        let tenant = tenants::get(change.sql(), slug).await?;
        if new.expires_at.is_some_and(|expiry| expiry <= change.now) {
            return Err(Invalid::new("expires_at", "must be in the future").into());
        }
        ensure_room_for_a_key(&mut change, &tenant).await?;

        let credential = Kind::Key.issue();
        let key = Key {
            id: KeyId::generate(alphanumeric),
            name: new.name,
            hint: credential.hint(),
            status: KeyStatus::Active,
            limits: own_limits(new.limits)?,
            exempt: new.exempt,
            created_at: change.now,
            expires_at: new.expires_at,
            revoked_at: None,
            revision: change.revision.cast_unsigned(),
        };
        let entry =
            Entry::new("key.create", Some(tenant.id), key.id.as_str()).states(None, Some(&key));
        let position = change.audit(entry).await?;
        sqlx::query(
            "INSERT INTO api_keys (id, tenant_id, hash, hint, name, limits, exempt, position, created_at, expires_at, revision)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
        )
        .bind(key.id.as_str())
        .bind(tenant.id.as_str())
        .bind(credential.digest().to_hex())
        .bind(&key.hint)
        .bind(&*key.name)
        .bind(serde_json::to_string(&key.limits)?)
        .bind(i64::from(key.exempt))
        .bind(position)
        .bind(millis(key.created_at))
        .bind(key.expires_at.map(millis))
        .bind(change.revision)
        .execute(change.sql())
        .await?;
        self.commit(change).await?;
        Ok(IssuedKey { id: key.id, key: credential.reveal() })
    }

    pub async fn change_key(
        &self,
        actor: &Actor,
        slug: &Name,
        id: KeyId,
        edit: KeyChange,
        expect: Expect,
    ) -> Result<Key> {
        if edit.limits.is_some() || edit.exempt.is_some() {
            require(actor, Right::Administer)?;
        }
        self.edit_key(actor, slug, id, "key.update", |key, _| {
            expect.check("key", Some(key.revision))?;
            Ok(Key {
                name: edit.name.unwrap_or(key.name),
                limits: edit.limits.map(own_limits).transpose()?.unwrap_or(key.limits),
                exempt: edit.exempt.unwrap_or(key.exempt),
                ..key
            })
        })
        .await
    }

    /// For good. The key stays in the list, and revoking it again changes nothing.
    pub async fn revoke_key(&self, actor: &Actor, slug: &Name, id: KeyId) -> Result<Key> {
        self.edit_key(actor, slug, id, "key.revoke", |key, now| {
            Ok(Key { status: KeyStatus::Revoked, revoked_at: key.revoked_at.or(Some(now)), ..key })
        })
        .await
    }

    async fn edit_key(
        &self,
        actor: &Actor,
        slug: &Name,
        id: KeyId,
        action: &'static str,
        edit: impl FnOnce(Key, Timestamp) -> Result<Key>,
    ) -> Result<Key> {
        let tenant = self.authorise(actor, slug, Right::ManageKeys).await?.id();
        let mut change = self.database.change(actor.id).await?;
        let now = change.now;
        let before = get(change.sql(), tenant, id, now).await?;
        let mut key = edit(before.clone(), now)?;
        if key == before {
            return Ok(key);
        }
        key.revision = change.revision.cast_unsigned();
        sqlx::query("UPDATE api_keys SET name = $1, limits = $2, exempt = $3, revoked_at = $4, revision = $5 WHERE id = $6")
            .bind(&*key.name)
            .bind(serde_json::to_string(&key.limits)?)
            .bind(i64::from(key.exempt))
            .bind(key.revoked_at.map(millis))
            .bind(change.revision)
            .bind(id.as_str())
            .execute(change.sql())
            .await?;
        change
            .audit(Entry::new(action, Some(tenant), id.as_str()).states(Some(&before), Some(&key)))
            .await?;
        self.commit(change).await?;
        Ok(key)
    }
}

/// Stored as they apply: counting this key alone.
fn own_limits(limits: Vec<Limit>) -> Result<Vec<Limit>, Invalid> {
    let limits: Vec<_> = limits.into_iter().map(Limit::for_one_key).collect();
    validate_limits(&limits, Purpose::Requests, &Retention::STANDARD).map(|()| limits)
}

async fn ensure_room_for_a_key(change: &mut Change, tenant: &Tenant) -> Result<()> {
    let Some(plan) = &tenant.settings.plan else { return Ok(()) };
    let Some(most) = plans::find_settings(change.sql(), plan).await?.and_then(|plan| plan.max_keys)
    else {
        return Ok(());
    };
    let active: i64 = sqlx::query_scalar(
        "SELECT COUNT(*) FROM api_keys
         WHERE tenant_id = $1 AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2)",
    )
    .bind(tenant.id.as_str())
    .bind(millis(change.now))
    .fetch_one(change.sql())
    .await?;
    if active >= most.into() {
        let keys = words::count(most.into(), "active key");
        return Err(Error::Conflict(format!("the plan `{plan}` allows {keys}; revoke one first")));
    }
    Ok(())
}
