//! The retention check: one walk through every store and the database, kept as evidence.

use ebbgate_limiter::{Rest, Survey};
use ebbgate_model::{
    Actor, ActorId, Evidence, Page, PageRequest, RetentionCheck, Right, Span, TenantId,
};

use crate::{
    Result, Service,
    change::{Entry, require},
    database::{millis, one_more_than, page},
    insert::Insert,
};

pub(super) const CHECK_EVERY: Span = Span::hours(1);

impl Service {
    /// It goes on if the caller stops waiting.
    pub async fn check_retention(&self, actor: &Actor) -> Result<RetentionCheck> {
        require(actor, Right::Govern)?;
        let (service, asked_by) = (self.clone(), actor.id);
        let turn = self.checking.clone().lock_owned().await;
        let check = tokio::spawn(async move {
            let _turn = turn;
            service.run_check(Some(asked_by), Rest::WhileBusy, false).await
        });
        check.await.expect("a retention check does not panic")
    }

    /// Runs it if it is due and no other node has taken it. To be called every second or so.
    pub async fn check_retention_when_due(&self) -> Result<()> {
        let (pool, now) = (&self.database.pool, self.now());
        let due = self.next_check().await?;
        if due > millis(now) {
            return Ok(());
        }
        let taken = sqlx::query(
            "UPDATE installation SET next_retention_check = $1 WHERE next_retention_check = $2",
        )
        .bind(millis(now + CHECK_EVERY))
        .bind(due)
        .execute(pool)
        .await?;
        if taken.rows_affected() == 1 {
            self.run_check(None, if due == 0 { Rest::WhileBusy } else { Rest::Always }, false)
                .await?;
        }
        Ok(())
    }

    pub async fn is_retention_check_due(&self) -> Result<bool> {
        Ok(self.next_check().await? <= millis(self.now()))
    }

    async fn next_check(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT next_retention_check FROM installation")
            .fetch_one(&self.database.pool)
            .await?)
    }

    /// Has a running node begin a check at once.
    pub async fn request_retention_check(&self) -> Result<()> {
        sqlx::query("UPDATE installation SET next_retention_check = 0")
            .execute(&self.database.pool)
            .await?;
        Ok(())
    }

    /// The newest first.
    pub async fn retention_checks(
        &self,
        actor: &Actor,
        request: &PageRequest,
    ) -> Result<Page<RetentionCheck>> {
        require(actor, Right::Oversee)?;
        self.past_checks(request).await
    }

    pub(super) async fn past_checks(&self, request: &PageRequest) -> Result<Page<RetentionCheck>> {
        let size = request.size()?;
        let rows: Vec<(i64, String)> =
            sqlx::query_as("SELECT position, result FROM retention_checks WHERE position < $1 ORDER BY position DESC LIMIT $2")
                .bind(request.position()?.unwrap_or(i64::MAX))
                .bind(one_more_than(size))
                .fetch_all(&self.database.pool)
                .await?;
        page(rows, size, |row| row.0.to_string(), |row| Ok(serde_json::from_str(&row.1)?))
    }

    /// Applies the policy of `revision` to what is stored, once no node writes by an older one.
    pub(crate) async fn apply_shortening(&self, revision: i64) -> Result<()> {
        self.await_nodes(revision).await?;
        self.run_check(None, Rest::WhileBusy, true).await.map(drop)
    }

    async fn run_check(
        &self,
        asked_by: Option<ActorId>,
        rest: Rest,
        after_shortening: bool,
    ) -> Result<RetentionCheck> {
        self.refresh().await?;
        let pace = &mut self.limiter.pace(rest);
        let mut check = RetentionCheck {
            at: self.now(),
            after_shortening,
            evidence: Evidence::default(),
            stores: Default::default(),
            unreachable: Vec::new(),
            audit_faults: self.chain.faults(&self.database, pace).await?,
        };
        let (mut survey, retention, tenants) =
            (Survey::default(), self.rulebook().retention, |id| self.policy_of(id));
        for (name, store) in self.limiter.stores() {
            match self.limiter.survey(store, &tenants, &retention, pace, &mut survey).await {
                Ok(entries) => drop(check.stores.insert(name.clone(), entries)),
                Err(_) => check.unreachable.push(name.clone()),
            }
        }
        self.survey_database(pace, &mut survey).await?;
        survey.values().for_each(|evidence| check.evidence.add(evidence));

        let mut change = self.database.change(asked_by.unwrap_or(ActorId::System)).await?;
        sqlx::query("INSERT INTO retention_checks (position, at, result) VALUES ($1, $2, $3)")
            .bind(change.revision)
            .bind(millis(check.at))
            .bind(serde_json::to_string(&check)?)
            .execute(change.sql())
            .await?;
        sqlx::query("DELETE FROM tenant_evidence").execute(change.sql()).await?;
        let shares: Vec<(TenantId, _)> =
            survey.iter().filter_map(|(tenant, evidence)| Some(((*tenant)?, evidence))).collect();
        Insert::into("tenant_evidence", "tenant_id, evidence")
            .all(change.sql(), &shares, |row, (tenant, evidence)| {
                Ok(row.bind(tenant.as_str()).bind(serde_json::to_string(evidence)?))
            })
            .await?;
        if asked_by.is_some() || check.evidence.total().repaired() > 0 {
            change.audit(
                Entry::new("retention.check", None, "stores")
                    .states(None, Some(&check.evidence.total())),
            )?;
        }
        change.commit().await?;
        pace.rest().await;
        self.review().await.map(|_| check)
    }
}
