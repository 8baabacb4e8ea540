//! Plans: named sets of limits that tenants share.

use ebbgate_model::{Actor, Name, Page, PageRequest, Plan, PlanSettings, Right, words};
use sqlx::{AnyExecutor, FromRow};

use crate::{
    Error, Expect, Result, Service,
    change::{Change, Entry, require},
    database::{one_more_than, page},
    privacy::{Rulebook, retention},
};

macro_rules! select_plans {
    ($rest:literal) => {
        concat!(
            "SELECT name, settings, revision, (SELECT COUNT(*) FROM tenants WHERE plan = plans.name) AS tenants
             FROM plans ",
            $rest
        )
    };
}

#[derive(FromRow)]
struct PlanRow {
    name: String,
    settings: String,
    revision: i64,
    tenants: i64,
}

impl PlanRow {
    fn read(self) -> Result<Plan> {
        Ok(Plan {
            name: self.name.parse()?,
            settings: serde_json::from_str(&self.settings)?,
            tenants: self.tenants.cast_unsigned(),
            revision: self.revision.cast_unsigned(),
        })
    }
}

async fn find(sql: impl AnyExecutor<'_>, name: &Name) -> Result<Option<Plan>> {
    let row =
        sqlx::query_as(select_plans!("WHERE name = $1")).bind(&**name).fetch_optional(sql).await?;
    row.map(PlanRow::read).transpose()
}

/// Without counting the plan's tenants.
pub(crate) async fn find_settings(
    sql: impl AnyExecutor<'_>,
    name: &Name,
) -> Result<Option<PlanSettings>> {
    let settings: Option<String> = sqlx::query_scalar("SELECT settings FROM plans WHERE name = $1")
        .bind(&**name)
        .fetch_optional(sql)
        .await?;
    Ok(settings.as_deref().map(serde_json::from_str).transpose()?)
}

impl Service {
    /// In order of name.
    pub async fn plans(&self, actor: &Actor, request: &PageRequest) -> Result<Page<Plan>> {
        require(actor, Right::Oversee)?;
        let (size, after) = (request.size()?, request.position::<Name>()?);
        let rows: Vec<PlanRow> =
            sqlx::query_as(select_plans!("WHERE name > $1 ORDER BY name LIMIT $2"))
                .bind(after.as_deref().unwrap_or_default())
                .bind(one_more_than(size))
                .fetch_all(&self.database.pool)
                .await?;
        page(rows, size, |row| row.name.clone(), PlanRow::read)
    }

    pub async fn plan(&self, actor: &Actor, name: &Name) -> Result<Plan> {
        require(actor, Right::Oversee)?;
        find(&self.database.pool, name).await?.ok_or(Error::NotFound("plan"))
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
        expect.check("plan", before.as_ref().map(|plan| plan.revision))?;
        let (changed, revision) =
            (write(&mut change, name, &settings).await?, change.revision.cast_unsigned());
        match before {
            Some(unchanged) if !changed => Ok(unchanged),
            before => {
                self.commit(change).await?;
                Ok(Plan {
                    name: name.clone(),
                    settings,
                    tenants: before.map_or(0, |plan| plan.tenants),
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
    let plan = find(change.sql(), name).await?.ok_or(Error::NotFound("plan"))?;
    if plan.tenants > 0 {
        let tenants = words::count(plan.tenants, "tenant");
        return Err(Error::Conflict(format!(
            "this plan still has {tenants}; move them to another first"
        )));
    }
    sqlx::query("DELETE FROM plans WHERE name = $1").bind(&**name).execute(change.sql()).await?;
    change.announce_deletion("plan", name).await?;
    change.audit(Entry::new("plan.delete", None, name).states(Some(&plan.settings), None)).map(drop)
}
