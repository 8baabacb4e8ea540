//! Plans: named sets of limits that tenants share.

use ebbgate_model::{Actor, Name, Page, PageRequest, Plan, PlanSettings, Right, words};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    database::{one_more_than, page},
    privacy::{Rulebook, retention},
};

#[derive(FromRow)]
struct PlanRow {
    name: String,
    settings: String,
    revision: i64,
}

async fn find(sql: impl AnyExecutor<'_>, name: &Name) -> Result<Option<PlanRow>> {
    Ok(sqlx::query_as("SELECT * FROM plans WHERE name = $1")
        .bind(&**name)
        .fetch_optional(sql)
        .await?)
}

pub(crate) async fn find_settings(
    sql: impl AnyExecutor<'_>,
    name: &Name,
) -> Result<Option<PlanSettings>> {
    Ok(find(sql, name).await?.map(|row| serde_json::from_str(&row.settings)).transpose()?)
}

impl Service {
    /// In order of name.
    pub async fn plans(&self, actor: &Actor, request: &PageRequest) -> Result<Page<Plan>> {
        require(actor, Right::Oversee)?;
        let (size, after) = (request.size()?, request.position::<Name>()?);
        self.refresh().await?;
        let rows: Vec<PlanRow> =
            sqlx::query_as("SELECT * FROM plans WHERE name > $1 ORDER BY name LIMIT $2")
                .bind(after.as_deref().unwrap_or_default())
                .bind(one_more_than(size))
                .fetch_all(&self.database.pool)
                .await?;
        page(rows, size, |row| row.name.clone(), |row| self.read_plan(row))
    }

    pub async fn plan(&self, actor: &Actor, name: &Name) -> Result<Plan> {
        require(actor, Right::Oversee)?;
        self.refresh().await?;
        self.read_plan(find(&self.database.pool, name).await?.ok_or(Error::NotFound("plan"))?)
    }

    fn read_plan(&self, row: PlanRow) -> Result<Plan> {
        let name = row.name.parse()?;
        Ok(Plan {
            tenants: self.directory.read(|known| known.roll.on_plan(&name)),
            name,
            settings: serde_json::from_str(&row.settings)?,
            revision: row.revision.cast_unsigned(),
        })
    }

    /// Creates the plan or replaces its settings.
    pub async fn put_plan(
        &self,
        actor: &Actor,
        name: &Name,
        settings: PlanSettings,
        expect: Expect,
    ) -> Result<Plan> {
        let mut change = self.administer(actor).await?;
        let rulebook = Rulebook::load(change.sql()).await?;
        retention::check_plan(change.sql(), name, &settings, &rulebook.retention).await?;
        let before = find(change.sql(), name).await?;
        expect.check("plan", before.as_ref().map(|plan| plan.revision.cast_unsigned()))?;
        let (changed, revision) =
            (write(&mut change, name, &settings).await?, change.revision.cast_unsigned());
        match before {
            Some(unchanged) if !changed => self.read_plan(unchanged),
            _ => {
                self.commit(change).await?;
                Ok(Plan {
                    name: name.clone(),
                    settings,
                    tenants: self.directory.read(|known| known.roll.on_plan(name)),
                    revision,
                })
            }
        }
    }

    pub async fn delete_plan(&self, actor: &Actor, name: &Name) -> Result<()> {
        let mut change = self.administer(actor).await?;
        remove(&mut change, name).await?;
        self.commit(change).await
    }
}

/// False if it has these settings already.
pub(crate) async fn write(
    change: &mut Change,
    name: &Name,
    settings: &PlanSettings,
) -> Result<bool> {
    let before = find_settings(change.sql(), name).await?;
    if before.as_ref() == Some(settings) {
        return Ok(false);
    }
    sqlx::query(
        "INSERT INTO plans (name, settings, revision) VALUES ($1, $2, $3)
         ON CONFLICT (name) DO UPDATE SET settings = excluded.settings, revision = excluded.revision",
    )
    .bind(&**name)
    .bind(serde_json::to_string(settings)?)
    .bind(change.revision)
    .execute(change.sql())
    .await?;
    let action = if before.is_some() { "plan.update" } else { "plan.create" };
    change.audit(Entry::new(action, None, name).states(before.as_ref(), Some(settings)))?;
    Ok(true)
}

/// Refused while a tenant is on the plan, whose limits would silently stop applying.
pub(crate) async fn remove(change: &mut Change, name: &Name) -> Result<()> {
    let settings = find_settings(change.sql(), name).await?.ok_or(Error::NotFound("plan"))?;
    let count = sqlx::query_scalar("SELECT COUNT(*) FROM tenants WHERE plan = $1").bind(&**name);
    let tenants: i64 = count.fetch_one(change.sql()).await?;
    if tenants > 0 {
        let tenants = words::count(tenants.cast_unsigned(), "tenant");
        return Err(Error::Conflict(format!(
            "this plan still has {tenants}; move them to another first"
        )));
    }
    sqlx::query("DELETE FROM plans WHERE name = $1").bind(&**name).execute(change.sql()).await?;
    change.announce_deletion("plan", name).await?;
    change.audit(Entry::new("plan.delete", None, name).states(Some(&settings), None)).map(drop)
}
