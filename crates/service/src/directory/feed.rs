//! Reads what has changed since a revision. From revision 0, that is everything.

use std::time::Duration;

use std::sync::Arc;

use ebbgate_limiter::{KeyPolicy, MasterSecret, Rules, TenantPolicy};
use ebbgate_model::{
    Declaration, KeyStatus, Name, PlaceKind, PlanSettings, Purpose, Retention, Tenant, TenantId,
    Timestamp, Token,
};
use futures_util::TryStreamExt;
use sqlx::{AnyConnection, FromRow, any::AnyRow};

use super::known::{KnownKey, KnownTenant, KnownToken};
use crate::{
    Database, Result,
    credential::Digest,
    database::time,
    database::within,
    keys::KeyRow,
    privacy::{Rulebook, places},
    tenants::TenantRow,
    tokens::TokenRow,
};

pub(super) struct Changes {
    pub revision: i64,
    pub rulebook: Rulebook,
    pub here: Option<Declaration>,
    pub erasures: Vec<Option<TenantId>>,
    pub deleted_plans: Vec<Name>,
    pub deleted_tenants: Vec<TenantId>,
    pub plans: Vec<(Name, Rules)>,
    pub tenants: Vec<KnownTenant>,
    pub keys: Vec<(Digest, KnownKey)>,
    pub tokens: Vec<(Digest, KnownToken)>,
}

const ASKED_WITHIN: Duration = Duration::from_secs(10);

/// `None` if nothing has changed.
pub(super) async fn since(
    database: &Database,
    secret: &MasterSecret,
    node: &Name,
    seen: i64,
) -> Result<Option<Changes>> {
    let latest = || sqlx::query_scalar::<_, i64>("SELECT revision FROM installation");
    if within(ASKED_WITHIN, latest().fetch_one(&database.pool)).await? == seen {
        return Ok(None);
    }
    // In one snapshot, so that no tenant arrives without its plan, nor a key without its tenant.
    let mut snapshot = database.snapshot().await?;
    let revision = latest().fetch_one(&mut *snapshot).await?;
    let rulebook = Rulebook::load(&mut *snapshot).await?;
    let here = places::declaration(&mut *snapshot, PlaceKind::Node, node).await?;
    let mut feed = Feed { sql: &mut snapshot, seen };
    let changes = Changes {
        revision,
        here,
        erasures: feed
            .read(
                "SELECT DISTINCT id FROM deletions WHERE revision > $1 AND kind = 'people'",
                |row| Ok(id(row).ok()),
            )
            .await?,
        deleted_plans: feed
            .read("SELECT id FROM deletions WHERE revision > $1 AND kind = 'plan'", id)
            .await?,
        deleted_tenants: feed
            .read("SELECT id FROM deletions WHERE revision > $1 AND kind = 'tenant'", id)
            .await?,
        plans: feed.read("SELECT name, settings FROM plans WHERE revision > $1", plan).await?,
        tenants: feed
            .read("SELECT * FROM tenants WHERE revision > $1", |row| {
                tenant(row, &rulebook.retention, secret)
            })
            .await?,
        keys: feed
            .read("SELECT * FROM api_keys WHERE revision > $1 ORDER BY position", key)
            .await?,
        tokens: feed.read("SELECT * FROM tokens WHERE revision > $1", token).await?,
        rulebook,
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

fn tenant(row: TenantRow, retention: &Retention, secret: &MasterSecret) -> Result<KnownTenant> {
    let Tenant { id, slug, settings, suspended, moving_from, created_at, .. } = row.read()?;
    let mut policy = TenantPolicy::new(id, slug, settings.clone(), retention, secret, &row.salt)?;
    (policy.blocks_until, policy.moving_from) = (time(row.blocks_until), moving_from);
    Ok(KnownTenant {
        policy: Arc::new(policy),
        name: settings.name,
        plan: settings.plan,
        suspended,
        residency: settings.residency.unwrap_or_default(),
        controller: settings.controller.unwrap_or_default(),
        has_login_limits: !settings.login_limits.is_empty(),
        created_at,
    })
}

fn key(row: KeyRow) -> Result<(Digest, KnownKey)> {
    let key = row.read(Timestamp::default())?;
    let known = KnownKey {
        policy: Arc::new(KeyPolicy::new(key.id, key.budget, key.limits, key.exempt)),
        tenant: row.tenant_id.parse()?,
        name: key.name,
        expires_at: key.expires_at,
        scopes: key.scopes,
        stopped: key.status != KeyStatus::Active,
    };
    Ok((row.hash.parse()?, known))
}

fn token(row: TokenRow) -> Result<(Digest, KnownToken)> {
    let Token { id, role, status, expires_at, .. } = row.read(Timestamp::default())?;
    Ok((
        row.hash.parse()?,
        KnownToken {
            id,
            role,
            expires_at,
            stopped: status != KeyStatus::Active,
            calls: Default::default(),
        },
    ))
}
