//! Reads what has changed since a revision. From revision 0, that is everything.

use std::sync::Arc;

use ebbgate_limiter::{KeyPolicy, MasterSecret, Rules, TenantPolicy};
use ebbgate_model::{
    Actor, ActorId, Name, PlanSettings, Purpose, Tenant, TenantId, Timestamp, Token,
};
use futures_util::TryStreamExt;
use sqlx::{AnyConnection, FromRow, any::AnyRow};

use super::known::{KnownKey, KnownTenant};
use crate::{
    Database, Result, credential::Digest, database::time, keys::KeyRow, tenants::TenantRow,
    tokens::TokenRow,
};

pub(super) struct Changes {
    pub revision: i64,
    pub deleted_plans: Vec<Name>,
    pub deleted_tenants: Vec<TenantId>,
    pub plans: Vec<(Name, Rules)>,
    pub tenants: Vec<KnownTenant>,
    pub keys: Vec<(Digest, KnownKey)>,
    pub tokens: Vec<(Digest, Option<Actor>)>,
}

/// `None` if nothing has changed.
pub(super) async fn since(
    database: &Database,
    secret: &MasterSecret,
    seen: i64,
) -> Result<Option<Changes>> {
    let latest = || sqlx::query_scalar::<_, i64>("SELECT revision FROM installation");
    if latest().fetch_one(&database.pool).await? == seen {
        return Ok(None);
    }
    // In one snapshot, so that no tenant arrives without its plan, nor a key without its tenant.
    let mut snapshot = database.snapshot().await?;
    let revision = latest().fetch_one(&mut *snapshot).await?;
    let mut feed = Feed { sql: &mut snapshot, seen };
    let changes = Changes {
        revision,
        deleted_plans: feed
            .read("SELECT id FROM deletions WHERE revision > $1 AND kind = 'plan'", id)
            .await?,
        deleted_tenants: feed
            .read("SELECT id FROM deletions WHERE revision > $1 AND kind = 'tenant'", id)
            .await?,
        plans: feed.read("SELECT name, settings FROM plans WHERE revision > $1", plan).await?,
        tenants: feed
            .read("SELECT * FROM tenants WHERE revision > $1", |row| tenant(row, secret))
            .await?,
        keys: feed.read("SELECT * FROM api_keys WHERE revision > $1", key).await?,
        tokens: feed.read("SELECT * FROM tokens WHERE revision > $1", token).await?,
    };
    snapshot.commit().await?;
    Ok(Some(changes))
}

struct Feed<'a> {
    sql: &'a mut AnyConnection,
    seen: i64,
}

impl Feed<'_> {
    async fn read<R, T>(
        &mut self,
        query: &'static str,
        convert: impl Fn(R) -> Result<T>,
    ) -> Result<Vec<T>>
    where
        R: for<'r> FromRow<'r, AnyRow> + Send + Unpin,
    {
        let mut rows = sqlx::query_as(query).bind(self.seen).fetch(&mut *self.sql);
        let mut all = Vec::new();
        while let Some(row) = rows.try_next().await? {
            all.push(convert(row)?);
        }
        Ok(all)
    }
}

fn id<T: std::str::FromStr<Err = ebbgate_model::Malformed>>((id,): (String,)) -> Result<T> {
    Ok(id.parse()?)
}

fn plan((name, settings): (String, String)) -> Result<(Name, Rules)> {
    let settings: PlanSettings = serde_json::from_str(&settings)?;
    Ok((name.parse()?, Rules::new(settings.limits, Purpose::Requests)))
}

fn tenant(row: TenantRow, secret: &MasterSecret) -> Result<KnownTenant> {
    let Tenant { id, slug, settings, suspended, .. } = row.read()?;
    let (name, plan) = (settings.name.clone(), settings.plan.clone());
    let mut policy = TenantPolicy::new(id, slug, settings, secret, &row.salt)?;
    policy.blocks_until = time(row.blocks_until);
    Ok(KnownTenant { policy, name, plan, suspended })
}

fn key(row: KeyRow) -> Result<(Digest, KnownKey)> {
    let key = row.read(Timestamp::default())?;
    let known = KnownKey {
        policy: Arc::new(KeyPolicy::new(key.id, key.limits, key.exempt)),
        tenant: row.tenant_id.parse()?,
        name: key.name,
        expires_at: key.expires_at,
        revoked: key.revoked_at.is_some(),
    };
    Ok((row.hash.parse()?, known))
}

fn token(row: TokenRow) -> Result<(Digest, Option<Actor>)> {
    let Token { id, role, revoked_at, .. } = row.read()?;
    let actor = Actor { id: ActorId::Token(id), role, tenant: None };
    Ok((row.hash.parse()?, revoked_at.is_none().then_some(actor)))
}
