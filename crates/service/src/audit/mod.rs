//! Reads the audit log. [`Change`](crate::change::Change) writes it.

mod chain;
mod trim;

use ebbgate_model::{Actor, AuditEntry, AuditFilter, Page, PageRequest, Right, Timestamp};
use sqlx::{AssertSqlSafe, FromRow};

pub(crate) use self::chain::{Chain, Head};
use crate::{
    Result, Service,
    change::require,
    database::{like, millis, one_more_than, page, time},
};

#[derive(FromRow)]
pub(crate) struct AuditRow {
    pub position: i64,
    pub revision: i64,
    pub at: i64,
    pub actor: String,
    pub action: String,
    pub tenant_id: Option<String>,
    pub target: String,
    pub state_before: Option<String>,
    pub state_after: Option<String>,
    pub previous: Option<String>,
    pub seal: Option<String>,
}

impl AuditRow {
    /// A row that has been tampered with is still shown, as far as it can be read.
    pub fn read(self) -> Result<AuditEntry> {
        let json = |state: Option<String>| {
            state.map(|text| serde_json::from_str(&text).unwrap_or(text.into()))
        };
        Ok(AuditEntry {
            position: self.position.cast_unsigned(),
            revision: self.revision.cast_unsigned(),
            at: time(self.at),
            actor: self.actor,
            action: self.action,
            tenant: self.tenant_id.and_then(|id| id.parse().ok()),
            target: self.target,
            before: json(self.state_before),
            after: json(self.state_after),
            seal: self.seal,
        })
    }
}

impl Service {
    /// The newest first.
    pub async fn audit_log(
        &self,
        actor: &Actor,
        filter: &AuditFilter,
        request: &PageRequest,
    ) -> Result<Page<AuditEntry>> {
        require(actor, Right::Oversee)?;
        let size = request.size()?;
        let tenant = self.tenant_or_all(actor, filter.tenant.as_ref()).await?;
        let of_tenant = if tenant.is_some() { "tenant_id = $6" } else { "$6 = ''" };
        // `+ 0` keeps SQLite off the index on time, with which it would sort the whole log for each page.
        let rows: Vec<AuditRow> = sqlx::query_as(AssertSqlSafe(format!(
            "SELECT * FROM audit_log
             WHERE position < $1 AND at + 0 BETWEEN $3 AND $4 AND action LIKE $5 ESCAPE '!' AND {of_tenant}
             ORDER BY position DESC LIMIT $2"
        )))
        .bind(request.position()?.unwrap_or(i64::MAX))
        .bind(one_more_than(size))
        .bind(filter.from.map_or(0, millis))
        .bind(millis(filter.to.unwrap_or(Timestamp::MAX)))
        .bind(like(filter.action.as_deref().unwrap_or_default()) + "%")
        .bind(tenant.map(|found| found.id().to_string()).unwrap_or_default())
        .fetch_all(&self.database.pool)
        .await?;
        page(rows, size, |row| row.position.to_string(), AuditRow::read)
    }
}
