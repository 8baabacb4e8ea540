//! Tenants: the customers that decisions belong to.

use ebbgate_limiter::Zone;
use ebbgate_model::{
    Actor, Invalid, Name, Page, PageRequest, Right, Tenant, TenantId, TenantPrivacy, TenantQuery,
    TenantSettings,
};
use foldhash::HashMap;
use sqlx::{AnyExecutor, AssertSqlSafe, FromRow};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    credential::{alphanumeric, random_text},
    database::{millis, time},
    plans,
    privacy::{Rulebook, moves::Departure, retention},
};

#[derive(FromRow)]
pub(crate) struct TenantRow {
    id: String,
    slug: String,
    settings: String,
    moving_from: Option<String>,
    pub salt: String,
    suspended: i64,
    pub blocks_until: i64,
    created_at: i64,
    edited: i64,
}

impl TenantRow {
    pub fn read(&self) -> Result<Tenant> {
        Ok(Tenant {
            id: self.id.parse()?,
            slug: if self.slug.is_empty() { Name::SIGN_IN } else { self.slug.parse()? },
            moving_from: self.moving_from.as_deref().map(str::parse).transpose()?,
            settings: serde_json::from_str(&self.settings)?,
            suspended: self.suspended != 0,
            created_at: time(self.created_at),
            revision: self.edited.cast_unsigned(),
        })
    }
}

pub(crate) async fn find(sql: impl AnyExecutor<'_>, slug: &Name) -> Result<Option<Tenant>> {
    let row = sqlx::query_as("SELECT * FROM tenants WHERE slug = $1")
        .bind(&**slug)
        .fetch_optional(sql)
        .await?;
    row.as_ref().map(TenantRow::read).transpose()
}

pub(crate) async fn get(sql: impl AnyExecutor<'_>, slug: &Name) -> Result<Tenant> {
    find(sql, slug).await?.ok_or(Error::NotFound("tenant"))
}

impl Service {
    pub async fn tenants(
        &self,
        actor: &Actor,
        query: &TenantQuery,
        request: &PageRequest,
    ) -> Result<Page<Tenant>> {
        require(actor, Right::Oversee)?;
        self.refresh().await?;
        let Page { items: ids, next } =
            self.directory.read(|known| known.roll.page(query, request))?;
        let list: String = (1..=ids.len()).map(|number| format!("${number}, ")).collect();
        let all = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT * FROM tenants WHERE id IN ({list}NULL)"
        )));
        let all = ids.iter().fold(all, |all, id| all.bind(id.as_str()));
        let rows: Vec<TenantRow> = all.fetch_all(&self.database.pool).await?;
        let rows: HashMap<_, _> = rows.iter().map(|row| (&*row.id, row)).collect();
        let items = ids.iter().filter_map(|id| Some(rows.get(id.as_str())?.read()));
        Ok(Page { items: items.collect::<Result<_>>()?, next })
    }

    pub async fn tenant(&self, actor: &Actor, slug: &Name) -> Result<Tenant> {
        self.authorise(actor, slug, Right::Read).await?;
        get(&self.database.pool, slug).await
    }

    /// Creates the tenant or replaces its settings.
    pub async fn put_tenant(
        &self,
        actor: &Actor,
        slug: &Name,
        settings: TenantSettings,
        expect: Expect,
    ) -> Result<Tenant> {
        let mut change = self.administer(actor).await?;
        let (rulebook, before) =
            (Rulebook::load(change.sql()).await?, find(change.sql(), slug).await?);
        expect.check("tenant", before.as_ref().map(|tenant| tenant.revision))?;
        let tenant = self.write_tenant(&mut change, &rulebook, slug, settings, before).await?;
        self.commit_tenant(change, tenant).await
    }

    /// The settings that a compliance officer may change.
    pub async fn change_tenant_privacy(
        &self,
        actor: &Actor,
        slug: &Name,
        privacy: TenantPrivacy,
        expect: Expect,
    ) -> Result<Tenant> {
        let (mut change, rulebook) = self.govern(actor).await?;
        let before = get(change.sql(), slug).await?;
        expect.check("tenant", Some(before.revision))?;
        let settings = before.settings.clone().with_privacy(privacy);
        let tenant =
            self.write_tenant(&mut change, &rulebook, slug, settings, Some(before)).await?;
        self.commit_tenant(change, tenant).await
    }

    pub(crate) async fn write_tenant(
        &self,
        change: &mut Change,
        rulebook: &Rulebook,
        slug: &Name,
        settings: TenantSettings,
        before: Option<Tenant>,
    ) -> Result<Tenant> {
        if *slug == Name::SIGN_IN {
            return Err(Invalid::new("slug", "is reserved for the dashboard's own sign-in").into());
        }
        let earlier = before.as_ref().map(|tenant| &tenant.settings);
        let asked = settings.privacy();
        let unless_asked = TenantPrivacy {
            store: Some(rulebook.default_store.clone()),
            ..TenantPrivacy::default()
        };
        let settings = settings
            .with_privacy(earlier.map_or(unless_asked, TenantSettings::privacy))
            .with_privacy(asked);
        if let Some(unchanged) = before.as_ref().filter(|tenant| tenant.settings == settings) {
            return Ok(unchanged.clone());
        }

        if let Some(plan) = &settings.plan
            && plans::find_settings(change.sql(), plan).await?.is_none()
        {
            return Err(Invalid::new("plan", "does not exist").into());
        }
        retention::check_tenant(change, &settings, before.as_ref(), &rulebook.retention).await?;
        let retention =
            |settings: &TenantSettings| rulebook.retention.tightened(settings.retention.as_ref());
        settings.validate(&retention(&settings))?;
        Zone::named(&settings.timezone)?;
        self.check_placement(change, rulebook, &settings, earlier).await?;
        change.shortens_retention |=
            earlier.is_some_and(|earlier| retention(&settings).shortens(&retention(earlier)));

        let revision = change.revision.cast_unsigned();
        let (action, mut tenant) = match &before {
            Some(before) => ("tenant.update", Tenant { settings, revision, ..before.clone() }),
            None => {
                let (id, slug, created_at) =
                    (TenantId::generate(alphanumeric), slug.clone(), change.now);
                (
                    "tenant.create",
                    Tenant {
                        id,
                        slug,
                        settings,
                        suspended: false,
                        moving_from: None,
                        created_at,
                        revision,
                    },
                )
            }
        };
        self.resettle(change, &mut tenant, before.as_ref()).await?;
        change.audit(
            Entry::new(action, Some(tenant.id), slug).states(earlier, Some(&tenant.settings)),
        )?;
        Ok(tenant)
    }

    async fn commit_tenant(&self, change: Change, mut tenant: Tenant) -> Result<Tenant> {
        if tenant.revision == change.revision.cast_unsigned() {
            self.commit(change).await?;
            tenant.moving_from =
                self.policy_of(tenant.id).and_then(|policy| policy.moving_from.clone());
        }
        Ok(tenant)
    }

    /// While it is suspended, its checks and logins are answered with 403.
    pub async fn set_suspended(
        &self,
        actor: &Actor,
        slug: &Name,
        suspended: bool,
    ) -> Result<Tenant> {
        let mut change = self.administer(actor).await?;
        let before = get(change.sql(), slug).await?;
        if before.suspended == suspended {
            return Ok(before);
        }
        let tenant = Tenant { suspended, revision: change.revision.cast_unsigned(), ..before };
        save(&mut change, &tenant).await?;
        let action = if suspended { "tenant.suspend" } else { "tenant.resume" };
        change.audit(Entry::new(action, Some(tenant.id), slug))?;
        self.commit(change).await?;
        Ok(tenant)
    }

    pub async fn delete_tenant(&self, actor: &Actor, slug: &Name) -> Result<()> {
        let mut change = self.administer(actor).await?;
        remove(&mut change, slug).await?;
        self.commit(change).await?;
        self.database.scrub().await
    }
}

pub(crate) async fn save(change: &mut Change, tenant: &Tenant) -> Result<()> {
    let settings = &tenant.settings;
    let retention = settings.retention.as_ref().filter(|own| !own.0.is_empty());
    sqlx::query(
        "INSERT INTO tenants (id, slug, settings, plan, store, retention, moving_from, salt, suspended, created_at, edited, revision)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $11)
         ON CONFLICT (id) DO UPDATE SET settings = $3, plan = $4, store = $5, retention = $6, moving_from = $7,
             suspended = $9, edited = $11, revision = $11",
    )
    .bind(tenant.id.as_str())
    .bind(&*tenant.slug)
    .bind(serde_json::to_string(settings)?)
    .bind(settings.plan.as_deref())
    .bind(settings.store.as_deref())
    .bind(retention.map(serde_json::to_string).transpose()?)
    .bind(tenant.moving_from.as_deref())
    .bind(random_text(22))
    .bind(i64::from(tenant.suspended))
    .bind(millis(tenant.created_at))
    .bind(tenant.revision.cast_signed())
    .execute(change.sql())
    .await?;
    Ok(())
}

/// Its keys, members, usage totals, counters and denials go with it. Its audit entries stay.
pub(crate) async fn remove(change: &mut Change, slug: &Name) -> Result<()> {
    let tenant = get(change.sql(), slug).await?;
    for statement in [
        "DELETE FROM tenants WHERE id = $1",
        "DELETE FROM usage_totals WHERE tenant_id = $1",
        "DELETE FROM tenant_evidence WHERE tenant_id = $1",
    ] {
        sqlx::query(statement).bind(tenant.id.as_str()).execute(change.sql()).await?;
    }
    // Nothing is left to show or erase.
    sqlx::query("UPDATE subject_requests SET handled_at = $1, tag = NULL WHERE tenant_id = $2 AND handled_at IS NULL")
            .bind(millis(change.now))
            .bind(tenant.id.as_str())
            .execute(change.sql())
            .await?;
    change.announce_deletion("tenant", tenant.id.as_str()).await?;
    change.announce_erasure(Some(tenant.id)).await?;
    for store in
        tenant.settings.store.iter().chain(&tenant.moving_from).cloned().collect::<Vec<_>>()
    {
        change.depart(Departure { tenant: tenant.id, store, target: None }).await?;
    }
    change.audit(
        Entry::new("tenant.delete", Some(tenant.id), slug).states(Some(&tenant.settings), None),
    )?;
    Ok(())
}
