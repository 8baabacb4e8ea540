//! Tenants: the customers that decisions belong to.

use ebbgate_limiter::Zone;
use ebbgate_model::{
    Actor, Invalid, Name, Page, PageRequest, Retention, Right, Tenant, TenantId, TenantSettings,
    words,
};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    credential::{alphanumeric, random_text},
    database::{millis, one_more_than, page, time},
    plans,
};

#[derive(FromRow)]
pub(crate) struct TenantRow {
    id: String,
    slug: String,
    settings: String,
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
            slug: self.slug.parse()?,
            settings: serde_json::from_str(&self.settings)?,
            suspended: self.suspended != 0,
            created_at: time(self.created_at),
            revision: self.edited.cast_unsigned(),
        })
    }
}

async fn find(sql: impl AnyExecutor<'_>, slug: &Name) -> Result<Option<Tenant>> {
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
    /// In order of slug. `search` finds a part of the name or slug, in any letter case.
    pub async fn tenants(
        &self,
        actor: &Actor,
        search: &str,
        request: &PageRequest,
    ) -> Result<Page<Tenant>> {
        require(actor, Right::Oversee)?;
        let (size, after) = (request.size()?, request.position::<Name>()?);
        let search = search.trim().to_lowercase().replace(char::is_control, " ");
        let literal = search.replace('!', "!!").replace('%', "!%").replace('_', "!_");
        let rows: Vec<TenantRow> =
            sqlx::query_as("SELECT * FROM tenants WHERE slug > $1 AND search_text LIKE $2 ESCAPE '!' ORDER BY slug LIMIT $3")
                .bind(after.as_deref().unwrap_or_default())
                .bind(format!("%{literal}%"))
                .bind(one_more_than(size))
                .fetch_all(&self.database.pool)
                .await?;
        page(rows, size, |row| row.slug.clone(), |row| row.read())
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
        mut settings: TenantSettings,
        expect: Expect,
    ) -> Result<Tenant> {
        let mut change = self.administer(actor).await?;
        let before = find(change.sql(), slug).await?;
        expect.check("tenant", before.as_ref().map(|tenant| tenant.revision))?;
        settings.validate(&Retention::STANDARD)?;
        Zone::named(&settings.timezone)?;
        settings.store = Some(self.place(settings.store.take(), before.as_ref())?);
        if let Some(plan) = &settings.plan
            && plans::find_settings(change.sql(), plan).await?.is_none()
        {
            return Err(Invalid::new("plan", "does not exist").into());
        }

        let revision = change.revision.cast_unsigned();
        let (action, tenant) = match &before {
            Some(unchanged) if unchanged.settings == settings => return Ok(unchanged.clone()),
            Some(before) => ("tenant.update", Tenant { settings, revision, ..before.clone() }),
            None => {
                let (id, slug) = (TenantId::generate(alphanumeric), slug.clone());
                (
                    "tenant.create",
                    Tenant {
                        id,
                        slug,
                        settings,
                        suspended: false,
                        created_at: change.now,
                        revision,
                    },
                )
            }
        };
        save(&mut change, &tenant).await?;
        let before = before.as_ref().map(|tenant| &tenant.settings);
        change
            .audit(Entry::new(action, Some(tenant.id), slug).states(before, Some(&tenant.settings)))
            .await?;
        self.commit(change).await?;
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
        change.audit(Entry::new(action, Some(tenant.id), slug)).await?;
        self.commit(change).await?;
        Ok(tenant)
    }

    /// Its keys and usage totals go with it. Its counters and denials can no longer be read or
    /// tied to anyone, since its salt is gone, and expire in their time.
    pub async fn delete_tenant(&self, actor: &Actor, slug: &Name) -> Result<()> {
        let mut change = self.administer(actor).await?;
        let tenant = get(change.sql(), slug).await?;
        for statement in
            ["DELETE FROM tenants WHERE id = $1", "DELETE FROM usage_totals WHERE tenant_id = $1"]
        {
            sqlx::query(statement).bind(tenant.id.as_str()).execute(change.sql()).await?;
        }
        change.announce_deletion("tenant", tenant.id.as_str()).await?;
        change
            .audit(
                Entry::new("tenant.delete", Some(tenant.id), slug)
                    .states(Some(&tenant.settings), None),
            )
            .await?;
        self.commit(change).await
    }

    /// The store that a tenant gets or keeps.
    fn place(&self, asked: Option<Name>, before: Option<&Tenant>) -> Result<Name, Invalid> {
        match (asked, before.and_then(|tenant| tenant.settings.store.clone())) {
            (Some(asked), Some(current)) if asked != current => Err(Invalid::new(
                "store",
                format_args!(
                    "must stay `{current}`, which holds this tenant's counters and denials"
                ),
            )),
            (_, Some(current)) => Ok(current),
            (None, None) => Ok(Name::DEFAULT_STORE),
            (Some(asked), None) if self.limiter.stores().contains_key(&asked) => Ok(asked),
            (Some(_), None) => Err(Invalid::new(
                "store",
                format_args!("does not exist; there is {}", words::list(&self.store_names())),
            )),
        }
    }
}

async fn save(change: &mut Change, tenant: &Tenant) -> Result<()> {
    let settings = &tenant.settings;
    sqlx::query(
        "INSERT INTO tenants (id, slug, settings, plan, store, search_text, salt, suspended, created_at, edited, revision)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $10)
         ON CONFLICT (id) DO UPDATE
         SET settings = excluded.settings, plan = excluded.plan, search_text = excluded.search_text,
             suspended = excluded.suspended, edited = excluded.edited, revision = excluded.revision",
    )
    .bind(tenant.id.as_str())
    .bind(&*tenant.slug)
    .bind(serde_json::to_string(settings)?)
    .bind(settings.plan.as_deref())
    .bind(settings.store.as_deref())
    .bind(format!("{}\n{}", tenant.slug, settings.name.to_lowercase()))
    .bind(random_text(22))
    .bind(i64::from(tenant.suspended))
    .bind(millis(tenant.created_at))
    .bind(tenant.revision.cast_signed())
    .execute(change.sql())
    .await?;
    Ok(())
}
