//! Removes entries that have outlived their retention, and leaves a signed gap in their place.

use ebbgate_model::{ActorId, TenantId, Timestamp};
use sqlx::{AssertSqlSafe, FromRow};

use super::{AuditRow, Chain};
use crate::{Result, Service, change::Change, database::millis};

#[derive(FromRow)]
pub(super) struct Gap {
    pub first_position: i64,
    pub last_position: i64,
    proof: String,
}

impl Gap {
    pub fn is_genuine(&self, chain: &Chain) -> bool {
        self.proof == proof(chain, self.first_position, self.last_position)
    }
}

fn proof(chain: &Chain, first: i64, last: i64) -> String {
    chain.sign(&("gap", first, last))
}

impl Service {
    /// An edited entry goes too, but gets no gap, so it still shows as a fault.
    pub(crate) async fn trim_audit_log(
        &self,
        tenant: Option<TenantId>,
        before: Timestamp,
    ) -> Result<()> {
        let of_tenant = if tenant.is_some() { "tenant_id = $2" } else { "$2 = ''" };
        let expired = || {
            let query = format!(
                "SELECT * FROM audit_log WHERE at <= $1 AND {of_tenant} ORDER BY at, position LIMIT 1000"
            );
            let tenant = tenant.map(|id| id.to_string()).unwrap_or_default();
            sqlx::query_as::<_, AuditRow>(AssertSqlSafe(query)).bind(millis(before)).bind(tenant)
        };
        while expired().fetch_optional(&self.database.pool).await?.is_some() {
            let mut change = self.database.change(ActorId::System).await?;
            let rows = expired().fetch_all(change.sql()).await?;
            let mut judged: Vec<_> =
                rows.iter().map(|row| (row.position, self.chain.is_intact(row))).collect();
            judged.sort_unstable();
            for run in judged.chunk_by(|one, next| *next == (one.0 + 1, one.1)) {
                let ((first, intact), (last, _)) = (run[0], run[run.len() - 1]);
                sqlx::query("DELETE FROM audit_log WHERE position >= $1 AND position <= $2")
                    .bind(first)
                    .bind(last)
                    .execute(change.sql())
                    .await?;
                if intact {
                    record_gap(&mut change, &self.chain, first, last).await?;
                }
            }
            change.commit().await?;
        }
        Ok(())
    }
}

/// Takes in the gaps on either side.
async fn record_gap(
    change: &mut Change,
    chain: &Chain,
    mut first: i64,
    mut last: i64,
) -> Result<()> {
    let neighbours: Vec<Gap> = sqlx::query_as(
        "DELETE FROM audit_gaps WHERE last_position >= $1 AND first_position <= $2 RETURNING *",
    )
    .bind(first - 1)
    .bind(last + 1)
    .fetch_all(change.sql())
    .await?;
    for gap in neighbours.iter().filter(|gap| gap.is_genuine(chain)) {
        (first, last) = (first.min(gap.first_position), last.max(gap.last_position));
    }
    sqlx::query(
        "INSERT INTO audit_gaps (first_position, last_position, proof) VALUES ($1, $2, $3)",
    )
    .bind(first)
    .bind(last)
    .bind(proof(chain, first, last))
    .execute(change.sql())
    .await?;
    Ok(())
}
