//! The retention policy, and keeping it consistent with the limits that it bounds.

use ebbgate_model::{
    Actor, Invalid, Limit, Lives, Name, PlanSettings, Purpose, Retention, Right, Tenant, TenantId,
    TenantSettings, Timestamp, words,
};
use futures_util::TryStreamExt;
use sqlx::AnyConnection;

use crate::{Error, Result, Service, change::Change, database::millis, plans};

const OBSTACLES_SHOWN: usize = 20;

impl Service {
    /// The installation's, or that which applies to one tenant.
    pub async fn retention(&self, actor: &Actor, slug: Option<&Name>) -> Result<Retention> {
        match slug {
            Some(slug) => {
                Ok(self.authorise(actor, slug, Right::Read).await?.tenant.policy.retention)
            }
            None => Ok(self.read_rulebook(actor).await?.retention),
        }
    }

    /// A shorter life is refused while a limit needs more, and otherwise applied at once to what
    /// is already stored.
    pub async fn change_retention(&self, actor: &Actor, lives: &Lives) -> Result<Retention> {
        let (mut change, rulebook) = self.govern(actor).await?;
        let after = write(&mut change, &rulebook.retention, lives).await?;
        if after != rulebook.retention {
            check_installation(&mut change, &rulebook.retention, &after).await?;
            self.commit_and_review(change).await?;
        }
        Ok(after)
    }
}

/// Returns the whole policy, which has yet to pass [`check_installation`].
pub(crate) async fn write(
    change: &mut Change,
    before: &Retention,
    lives: &Lives,
) -> Result<Retention> {
    lives.validate()?;
    let after = before.replaced(lives);
    if after != *before {
        change.amend("retention", "retention.update", before, &after).await?;
        // Each node works every tenant's policy out again.
        sqlx::query("UPDATE tenants SET revision = $1")
            .bind(change.revision)
            .execute(change.sql())
            .await?;
    }
    Ok(after)
}

/// Refuses a shorter policy while limits are in its way.
pub(crate) async fn check_installation(
    change: &mut Change,
    before: &Retention,
    after: &Retention,
) -> Result<()> {
    if after.shortens(before) {
        let mut obstacles = Obstacles::new(*after, change.now);
        obstacles.in_everything(change.sql()).await?;
        obstacles.refuse()?;
        change.shortens_retention = true;
    }
    Ok(())
}

/// Refuses a tenant whose own lives are longer than the installation's, or too short for the limits
/// of its plan and keys.
pub(crate) async fn check_tenant(
    change: &mut Change,
    settings: &TenantSettings,
    before: Option<&Tenant>,
    installation: &Retention,
) -> Result<()> {
    let Some(own) = settings.retention.as_ref().filter(|own| !own.0.is_empty()) else {
        return Ok(());
    };
    let earlier = before.and_then(|tenant| tenant.settings.retention.as_ref());
    own.validate().map_err(|invalid| invalid.within("retention"))?;
    for (class, life) in &own.0 {
        // One that the installation has since undercut may stay: the shorter applies.
        let unchanged = earlier.is_some_and(|earlier| earlier.0.get(class) == Some(life));
        if *life > installation.of(*class) && !unchanged {
            let reason = format!("must be at most the installation's {}", installation.of(*class));
            return Err(Invalid::new(class.as_str(), reason).within("retention").into());
        }
    }

    let mut obstacles = Obstacles::new(installation.tightened(Some(own)), change.now);
    let sql = change.sql();
    if let Some(plan) = &settings.plan {
        let limits = plans::find_settings(&mut *sql, plan).await?.unwrap_or_default().limits;
        obstacles.note(&format!("the plan {plan}"), &limits, Purpose::Requests);
    }
    if let Some(tenant) = before.filter(|_| earlier != Some(own)) {
        // Those that are being added or edited are refused at their own field.
        let kept = |now: &[Limit], then: &[Limit]| {
            now.iter().filter(|limit| then.contains(limit)).cloned().collect::<Vec<_>>()
        };
        let whose = format!("the tenant {}", tenant.slug);
        obstacles.note(&whose, &kept(&settings.limits, &tenant.settings.limits), Purpose::Requests);
        obstacles.note(
            &whose,
            &kept(&settings.login_limits, &tenant.settings.login_limits),
            Purpose::Logins,
        );
        obstacles.in_keys(sql, Some(tenant.id)).await?;
    }
    obstacles.refuse()
}

/// Refuses limits that a tenant on the plan could not keep.
pub(crate) async fn check_plan(
    sql: &mut AnyConnection,
    plan: &Name,
    settings: &PlanSettings,
    installation: &Retention,
) -> Result<()> {
    settings.validate(installation)?;
    let stricter: Vec<(String, String)> = sqlx::query_as(
        "SELECT slug, retention FROM tenants WHERE plan = $1 AND retention IS NOT NULL",
    )
    .bind(&**plan)
    .fetch_all(sql)
    .await?;
    for (slug, own) in stricter {
        settings.validate(&installation.tightened(Some(&serde_json::from_str(&own)?))).map_err(
            |invalid| {
                Invalid::new(
                    invalid.field,
                    format_args!("{} for the tenant {slug}", invalid.reason),
                )
            },
        )?;
    }
    Ok(())
}

/// The limits that are in a policy's way.
struct Obstacles {
    retention: Retention,
    now: Timestamp,
    found: Vec<String>,
}

impl Obstacles {
    fn new(retention: Retention, now: Timestamp) -> Self {
        Self { retention, now, found: Vec::new() }
    }

    fn note(&mut self, whose: &str, limits: &[Limit], purpose: Purpose) {
        for limit in limits.iter().filter(|limit| limit.fits(purpose, &self.retention).is_err()) {
            let life = limit.counter_life().max(limit.penalty.unwrap_or_default());
            self.found.push(format!("`{}` of {whose} ({})", limit.name, words::roughly(life)));
        }
    }

    async fn in_everything(&mut self, sql: &mut AnyConnection) -> Result<()> {
        let plans: Vec<(String, String)> =
            sqlx::query_as("SELECT name, settings FROM plans ORDER BY name")
                .fetch_all(&mut *sql)
                .await?;
        for (name, settings) in plans {
            let settings: PlanSettings = serde_json::from_str(&settings)?;
            self.note(&format!("the plan {name}"), &settings.limits, Purpose::Requests);
        }
        let mut tenants = sqlx::query_as::<_, (String, String)>(
            "SELECT slug, settings FROM tenants ORDER BY slug",
        )
        .fetch(&mut *sql);
        while let Some((slug, settings)) = tenants.try_next().await? {
            let (settings, whose): (TenantSettings, _) =
                (serde_json::from_str(&settings)?, format!("the tenant {slug}"));
            self.note(&whose, &settings.limits, Purpose::Requests);
            self.note(&whose, &settings.login_limits, Purpose::Logins);
        }
        drop(tenants);
        self.in_keys(sql, None).await
    }

    async fn in_keys(&mut self, sql: &mut AnyConnection, tenant: Option<TenantId>) -> Result<()> {
        let keys: Vec<(String, String, String)> = sqlx::query_as(
            "SELECT api_keys.id, slug, limits FROM api_keys JOIN tenants ON tenants.id = tenant_id
             WHERE limits <> '[]' AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > $2) AND ($1 = '' OR tenant_id = $1)",
        )
        .bind(tenant.map(|id| id.to_string()).unwrap_or_default())
.bind(millis(self.now))
        .fetch_all(sql)
        .await?;
        for (id, slug, limits) in keys {
            let limits: Vec<Limit> = serde_json::from_str(&limits)?;
            self.note(&format!("the key {id} of {slug}"), &limits, Purpose::Requests);
        }
        Ok(())
    }

    fn refuse(self) -> Result<()> {
        if self.found.is_empty() {
            return Ok(());
        }
        Err(Error::Conflict(format!(
            "these limits need their counters for longer than that retention allows, so an administrator must shorten them first: {}",
            words::some_of(self.found, OBSTACLES_SHOWN)
        )))
    }
}
