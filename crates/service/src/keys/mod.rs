//! API keys: what a tenant's clients present.

pub(crate) mod edit;
mod find;
pub(crate) mod issue;

use ebbgate_model::{
    Actor, Key, KeyId, KeyStatus, Name, Page, PageRequest, Right, TenantId, Timestamp,
};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Error, Result, Service,
    database::{one_more_than, page, time},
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
    scopes: String,
    disabled: i64,
    budget: String,
    replaced_by: Option<String>,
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
            status: KeyStatus::at(now, expires_at, self.disabled != 0, revoked_at.is_some()),
            scopes: serde_json::from_str(&self.scopes)?,
            limits: serde_json::from_str(&self.limits)?,
            exempt: self.exempt != 0,
            budget: self.budget.parse()?,
            replaced_by: self.replaced_by.as_deref().map(str::parse).transpose()?,
            created_at: time(self.created_at),
            expires_at,
            revoked_at,
            revision: self.revision.cast_unsigned(),
            activity: None,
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
        let mut keys = self.bare_keys(tenant, request).await?;
        let ids: Vec<_> = keys.items.iter().map(|key| key.id).collect();
        for (key, activity) in keys.items.iter_mut().zip(self.activity(tenant, &ids).await?) {
            key.activity = Some(activity);
        }
        Ok(keys)
    }

    pub async fn key(&self, actor: &Actor, slug: &Name, id: KeyId) -> Result<Key> {
        let tenant = self.authorise(actor, slug, Right::Read).await?.id();
        let key = get(&self.database.pool, tenant, id, self.now()).await?;
        Ok(Key { activity: self.activity(tenant, &[id]).await?.pop(), ..key })
    }

    /// For choosing one: those that have not ended, each with its id and a name that tells it apart.
    pub async fn key_names(
        &self,
        actor: &Actor,
        slug: &Name,
        request: &PageRequest,
    ) -> Result<Vec<(KeyId, String)>> {
        let keys = self
            .bare_keys(self.authorise(actor, slug, Right::Read).await?.id(), request)
            .await?
            .items;
        let keys = keys.into_iter().filter(|key| !key.status.has_ended());
        Ok(keys.map(|key| (key.id, format!("{} (••••{})", key.name, key.hint))).collect())
    }

    /// Without their activity.
    pub(crate) async fn bare_keys(
        &self,
        tenant: TenantId,
        request: &PageRequest,
    ) -> Result<Page<Key>> {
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
}
