//! The log of subject requests: references and deadlines, never identifiers.

use ebbgate_model::{
    Actor, Label, LoggedRequest, Page, PageRequest, Per, RequestKind, Right, TenantId, Timestamp,
};
use sqlx::FromRow;

use crate::{
    Error, Result, Service,
    change::{Change, Entry, require},
    database::{millis, one_more_than, page, time},
    directory::Resolved,
};

#[derive(FromRow)]
struct RequestRow {
    reference: String,
    kind: String,
    subject: String,
    tenant: Option<String>,
    position: i64,
    received_at: i64,
    handled_at: Option<i64>,
    entries: i64,
}

impl RequestRow {
    fn read(self) -> Result<LoggedRequest> {
        Ok(LoggedRequest {
            reference: self.reference.parse()?,
            kind: self.kind.parse()?,
            subject: self.subject.parse()?,
            tenant: self.tenant.as_deref().map(str::parse).transpose()?,
            received_at: time(self.received_at),
            due_at: time(self.received_at).a_month_later(),
            handled_at: self.handled_at.map(time),
            entries: self.entries.cast_unsigned(),
        })
    }
}

/// A request that is being worked on. Repeating one that is still open continues its line in the log.
pub(super) struct Case {
    pub kind: RequestKind,
    pub reference: Label,
    pub subject: Per,
    pub tenant: Option<Resolved>,
    pub received_at: Option<Timestamp>,
    /// Tells two identifiers under one reference apart, while the request is open.
    pub tag: String,
}

impl Case {
    /// From here on its deadline is watched, whatever becomes of the attempt.
    pub async fn open(&self, change: &mut Change) -> Result<i64> {
        let action = match self.kind {
            RequestKind::Access => "subject.access",
            RequestKind::Erasure => "subject.request_erasure",
        };
        let position = self.audit(change, action, serde_json::json!({"subject": self.subject}))?;
        sqlx::query(
            "INSERT INTO subject_requests (reference, kind, subject, tenant_id, tenant, position, received_at, entries, tag)
             VALUES ($1, $2, $3, $4, $5, $6, COALESCE($7, (SELECT MIN(received_at) FROM subject_requests WHERE reference = $1), $8), 0, $9)
             ON CONFLICT (reference, kind, subject, tenant_id, tag) DO UPDATE SET position = $6, received_at = excluded.received_at",
        )
        .bind(&*self.reference)
        .bind(self.kind.as_str())
        .bind(self.subject.as_str())
        .bind(self.tenant_id().map(|id| id.to_string()).unwrap_or_default())
        .bind(self.tenant.as_ref().map(|found| &*found.tenant.policy.slug))
        .bind(position)
        .bind(self.received_at.map(millis))
        .bind(millis(change.now))
        .bind(&self.tag)
        .execute(change.sql())
        .await?;
        Ok(change.revision)
    }

    pub async fn close(&self, change: &mut Change, entries: u64) -> Result<LoggedRequest> {
        let row: Option<RequestRow> = sqlx::query_as(
            "UPDATE subject_requests SET handled_at = $1, entries = $2, tag = NULL
             WHERE reference = $3 AND kind = $4 AND subject = $5 AND tenant_id = $6 AND tag = $7 RETURNING *",
        )
        .bind(millis(change.now))
        .bind(entries.cast_signed())
        .bind(&*self.reference)
        .bind(self.kind.as_str())
        .bind(self.subject.as_str())
        .bind(self.tenant_id().map(|id| id.to_string()).unwrap_or_default())
        .bind(&self.tag)
        .fetch_optional(change.sql())
        .await?;
        row.ok_or_else(|| Error::Conflict("someone else has just handled this request".to_owned()))?
            .read()
    }

    pub fn audit(
        &self,
        change: &mut Change,
        action: &'static str,
        details: serde_json::Value,
    ) -> Result<i64> {
        change.audit(
            Entry::new(action, self.tenant_id(), &self.reference).states(None, Some(&details)),
        )
    }

    pub fn tenant_id(&self) -> Option<TenantId> {
        self.tenant.as_ref().map(Resolved::id)
    }
}

impl Service {
    /// The latest first.
    pub async fn subject_requests(
        &self,
        actor: &Actor,
        request: &PageRequest,
    ) -> Result<Page<LoggedRequest>> {
        require(actor, Right::Oversee)?;
        let size = request.size()?;
        let rows = sqlx::query_as(
            "SELECT * FROM subject_requests WHERE position < $1 ORDER BY position DESC LIMIT $2",
        )
        .bind(request.position()?.unwrap_or(i64::MAX))
        .bind(one_more_than(size))
        .fetch_all(&self.database.pool)
        .await?;
        page(rows, size, |row: &RequestRow| row.position.to_string(), RequestRow::read)
    }

    pub(super) async fn requests_of(&self, tenant: Option<TenantId>) -> Result<Vec<LoggedRequest>> {
        let rows = sqlx::query_as(
            "SELECT * FROM subject_requests WHERE $1 = '' OR tenant_id = $1 ORDER BY position DESC",
        )
        .bind(tenant.map(|id| id.to_string()).unwrap_or_default())
        .fetch_all(&self.database.pool)
        .await?;
        rows.into_iter().map(RequestRow::read).collect()
    }

    pub(super) async fn open_requests(&self) -> Result<Vec<LoggedRequest>> {
        let query = sqlx::query_as(
            "SELECT * FROM subject_requests WHERE handled_at IS NULL ORDER BY received_at",
        );
        query.fetch_all(&self.database.pool).await?.into_iter().map(RequestRow::read).collect()
    }
}
