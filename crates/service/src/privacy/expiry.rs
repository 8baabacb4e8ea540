//! Holds the database, and this node's memory, to the retention policy.

use ebbgate_limiter::{Pace, Rest, Survey};
use ebbgate_model::{ClassEvidence, DataClass, Retention, Span, TenantId, Timestamp};
use sqlx::AssertSqlSafe;

use crate::{
    Result, Service,
    database::{millis, time},
};

/// Rows are deleted once a minute, so one is late only after this.
const GRACE: Span = Span::minutes(5);

impl Service {
    /// To be called every minute.
    pub async fn forget_expired(&self) -> Result<()> {
        self.forget_at(&mut self.limiter.pace(Rest::WhileBusy)).await
    }

    async fn forget_at(&self, pace: &mut Pace<'_>) -> Result<()> {
        let (retention, now) = (self.rulebook().retention, self.now());
        let (fallback, tenants) = (self.limiter.fallback(), |id| self.policy_of(id));
        self.limiter.survey(&fallback, &tenants, &retention, pace, &mut Survey::default()).await?;

        self.expire(None, &retention).await?;
        for tenant in self.all_tenants() {
            let own = &tenant.policy.retention;
            if DataClass::ALL
                .iter()
                .any(|class| !class.is_in_stores() && own.of(*class) < retention.of(*class))
            {
                self.expire(Some(tenant.policy.id), own).await?;
            }
        }
        for (statement, before) in [
            ("DELETE FROM links WHERE expires_at <= $1", now),
            ("DELETE FROM alert_marks WHERE until <= $1", now),
            ("DELETE FROM usage_receipts WHERE at <= $1", now - Span::days(30)),
            ("DELETE FROM deliveries WHERE at <= $1", now - Span::days(7)),
            // An invitation that was never accepted leaves no address behind.
            (
                "DELETE FROM accounts WHERE password_hash IS NULL AND created_at <= $1 AND id NOT IN (SELECT account_id FROM links WHERE account_id IS NOT NULL)",
                now,
            ),
            ("DELETE FROM retention_checks WHERE at <= $1", now - retention.of(DataClass::Audit)),
        ] {
            sqlx::query(statement).bind(millis(before)).execute(&self.database.pool).await?;
        }
        self.database.scrub().await
    }

    /// One tenant's rows, or all.
    async fn expire(&self, tenant: Option<TenantId>, retention: &Retention) -> Result<()> {
        let before = |class| self.now() - retention.of(class);
        let of_tenant = if tenant.is_some() { "tenant_id = $2" } else { "$2 = ''" };
        let sessions = format!("account_id IN (SELECT id FROM accounts WHERE {of_tenant})");
        let session_life = retention.of(DataClass::Sessions).millis().cast_signed();
        for (statement, number) in [
            (
                format!(
                    "UPDATE sessions SET expires_at = created_at + $1 WHERE expires_at > created_at + $1 AND {sessions}"
                ),
                session_life,
            ),
            (
                format!("DELETE FROM sessions WHERE expires_at <= $1 AND {sessions}"),
                millis(self.now()),
            ),
            (
                format!("DELETE FROM usage_totals WHERE hour <= $1 AND {of_tenant}"),
                millis(before(DataClass::Usage)),
            ),
            (
                format!("DELETE FROM subject_requests WHERE handled_at <= $1 AND {of_tenant}"),
                millis(before(DataClass::Audit)),
            ),
        ] {
            let tenant = tenant.map(|id| id.to_string()).unwrap_or_default();
            sqlx::query(AssertSqlSafe(statement))
                .bind(number)
                .bind(tenant)
                .execute(&self.database.pool)
                .await?;
        }
        self.trim_audit_log(tenant, before(DataClass::Audit)).await
    }

    /// Counts the rows of each class, and deletes those that should have gone.
    pub(super) async fn survey_database(
        &self,
        pace: &mut Pace<'_>,
        survey: &mut Survey,
    ) -> Result<()> {
        let before = self.count_rows(pace).await?;
        self.forget_at(pace).await?;
        let (after, now) = (self.count_rows(pace).await?, self.now());
        for (key @ (class, tenant), (rows, oldest, _)) in &before {
            let policy = tenant
                .and_then(|id| self.policy_of(id))
                .filter(|policy| policy.id != TenantId::INSTALLATION);
            let life = policy
                .as_ref()
                .map_or(self.rulebook().retention, |policy| policy.retention)
                .of(*class);
            let (entries, _, newest) = after.get(key).copied().unwrap_or_default();
            let over_policy =
                if *oldest + life + GRACE < now { rows.saturating_sub(entries) } else { 0 };
            let found = ClassEvidence {
                entries,
                longest_life: now.until(newest + life).min(life),
                without_expiry: 0,
                over_policy,
            };
            survey.entry(policy.map(|policy| policy.id)).or_default().of(Some(*class)).add(found);
        }
        Ok(())
    }

    /// By class and tenant: how many, and the times of the oldest and the newest.
    async fn count_rows(
        &self,
        pace: &mut Pace<'_>,
    ) -> Result<foldhash::HashMap<(DataClass, Option<TenantId>), (u64, Timestamp, Timestamp)>> {
        let mut counts = foldhash::HashMap::default();
        for (class, rows, began) in [
            (DataClass::Usage, "usage_totals", "hour"),
            (DataClass::Audit, "audit_log", "at"),
            (
                DataClass::Sessions,
                "sessions JOIN accounts ON accounts.id = account_id",
                "sessions.created_at",
            ),
        ] {
            let query = format!(
                "SELECT tenant_id, COUNT(*), MIN({began}), MAX({began}) FROM {rows} GROUP BY tenant_id"
            );
            let found: Vec<(Option<String>, i64, i64, i64)> =
                sqlx::query_as(AssertSqlSafe(query)).fetch_all(&self.database.pool).await?;
            for (tenant, count, oldest, newest) in found {
                let tenant = tenant.and_then(|id| id.parse().ok());
                counts.insert((class, tenant), (count.cast_unsigned(), time(oldest), time(newest)));
            }
            pace.rest().await;
        }
        Ok(counts)
    }
}
