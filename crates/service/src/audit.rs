//! Reads the audit log. [`Change`](crate::change::Change) writes it.

use ebbgate_model::{Actor, AuditEntry, Page, PageRequest, Right};
use sqlx::FromRow;

use crate::{
    Result, Service,
    change::require,
    database::{one_more_than, page, time},
};

#[derive(FromRow)]
struct AuditRow {
    position: i64,
    revision: i64,
    at: i64,
    actor: String,
    action: String,
    tenant_id: Option<String>,
    target: String,
    state_before: Option<String>,
    state_after: Option<String>,
}

impl AuditRow {
    fn read(self) -> Result<AuditEntry> {
        let json = |state: Option<String>| state.as_deref().map(serde_json::from_str).transpose();
        Ok(AuditEntry {
            position: self.position.cast_unsigned(),
            revision: self.revision.cast_unsigned(),
            at: time(self.at),
            actor: self.actor,
            action: self.action,
            tenant: self.tenant_id.as_deref().map(str::parse).transpose()?,
            target: self.target,
            before: json(self.state_before)?,
            after: json(self.state_after)?,
        })
    }
}

impl Service {
    /// The newest first.
    pub async fn audit_log(
        &self,
        actor: &Actor,
        request: &PageRequest,
    ) -> Result<Page<AuditEntry>> {
        require(actor, Right::Oversee)?;
        let size = request.size()?;
        let rows: Vec<AuditRow> = sqlx::query_as(
            "SELECT * FROM audit_log WHERE position < $1 ORDER BY position DESC LIMIT $2",
        )
        .bind(request.position()?.unwrap_or(i64::MAX))
        .bind(one_more_than(size))
        .fetch_all(&self.database.pool)
        .await?;
        page(rows, size, |row| row.position.to_string(), AuditRow::read)
    }
}
