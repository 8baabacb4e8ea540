//! A write to the settings: one transaction, one new revision, and its audit entries.

use ebbgate_model::{Actor, ActorId, Right, TenantId, Timestamp};
use serde::Serialize;
use sqlx::{Any, AnyConnection, FromRow, Row, Transaction};
use tokio::sync::OwnedMutexGuard;

use crate::{
    Database, Error, Result,
    audit::{AuditRow, Chain, Head},
    database::millis,
    insert::Insert,
    privacy::moves::Departure,
};

pub(crate) fn require(actor: &Actor, right: Right) -> Result<()> {
    if actor.may(right) { Ok(()) } else { Err(Error::Forbidden) }
}

/// What an edit assumes of the thing that it replaces, so that it overwrites nobody's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Revision(u64),
}

impl Expect {
    pub(crate) fn check(self, what: &str, found: Option<u64>) -> Result<()> {
        let conflict = match (self, found) {
            (Self::Absent, Some(_)) => "already exists",
            (Self::Revision(_), None) => "has been deleted",
            (Self::Revision(expected), Some(found)) if expected != found => {
                "has been changed by someone else"
            }
            _ => return Ok(()),
        };
        Err(Error::Conflict(format!("this {what} {conflict}")))
    }
}

/// Dropping it undoes everything.
pub(crate) struct Change {
    transaction: Transaction<'static, Any>,
    pub actor: ActorId,
    audit_position: i64,
    chain: Option<Chain>,
    head: Head,
    /// Written at the commit.
    entries: Vec<AuditRow>,
    /// Rows that change take this revision, which is how other nodes find them.
    pub revision: i64,
    pub now: Timestamp,
    /// What must be done to the stores once it is committed.
    pub departures: Vec<Departure>,
    pub shortens_retention: bool,
    _turn: OwnedMutexGuard<()>,
}

/// An audit entry: what was done to what.
pub(crate) struct Entry<'a, T = ()> {
    pub action: &'static str,
    pub tenant: Option<TenantId>,
    pub target: &'a str,
    pub before: Option<&'a T>,
    pub after: Option<&'a T>,
}

impl<'a> Entry<'a> {
    pub fn new(action: &'static str, tenant: Option<TenantId>, target: &'a str) -> Self {
        Self { action, tenant, target, before: None, after: None }
    }

    pub fn states<T>(self, before: Option<&'a T>, after: Option<&'a T>) -> Entry<'a, T> {
        Entry { action: self.action, tenant: self.tenant, target: self.target, before, after }
    }
}

impl Database {
    /// Bumping the revision comes first: its lock orders all writers, on both databases.
    pub(crate) async fn change(&self, actor: ActorId) -> Result<Change> {
        let turn = self.writer.clone().lock_owned().await;
        let mut transaction = self.pool.begin().await?;
        let row = sqlx::query("UPDATE installation SET revision = revision + 1 RETURNING *")
            .fetch_one(&mut *transaction)
            .await?;
        let mut change = Change {
            transaction,
            actor,
            audit_position: row.try_get("audit_position")?,
            chain: self.chain.clone(),
            head: Head::from_row(&row)?,
            revision: row.try_get("revision")?,
            now: self.clock.now(),
            entries: Vec::new(),
            departures: Vec::new(),
            shortens_retention: false,
            _turn: turn,
        };
        change.seal_pending().await?;
        Ok(change)
    }

    /// Seals what a command has written without the secret.
    pub(crate) async fn seal_audit_log(&self) -> Result<()> {
        let pending =
            sqlx::query("SELECT id FROM installation WHERE audit_position > audit_sealed");
        match pending.fetch_optional(&self.pool).await? {
            Some(_) => self.change(ActorId::System).await?.commit().await,
            None => Ok(()),
        }
    }
}

impl Change {
    pub fn sql(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    /// Returns the entry's position.
    pub fn audit<T: Serialize>(&mut self, entry: Entry<'_, T>) -> Result<i64> {
        self.audit_position += 1;
        let mut row = AuditRow {
            position: self.audit_position,
            revision: self.revision,
            at: millis(self.now),
            actor: self.actor.to_string(),
            action: entry.action.to_owned(),
            tenant_id: entry.tenant.map(|tenant| tenant.to_string()),
            target: entry.target.to_owned(),
            state_before: entry.before.map(serde_json::to_string).transpose()?,
            state_after: entry.after.map(serde_json::to_string).transpose()?,
            previous: None,
            seal: None,
        };
        if let Some(chain) = &self.chain {
            chain.append(&mut self.head, &mut row);
        }
        self.entries.push(row);
        Ok(self.audit_position)
    }

    async fn seal_pending(&mut self) -> Result<()> {
        let Some(chain) =
            self.chain.clone().filter(|_| self.audit_position > self.head.audit_sealed)
        else {
            return Ok(());
        };
        let rows: Vec<AuditRow> = sqlx::query_as(
            "SELECT * FROM audit_log WHERE position > $1 AND position <= $2 ORDER BY position",
        )
        .bind(self.head.audit_sealed)
        .bind(self.audit_position)
        .fetch_all(self.sql())
        .await?;
        for mut row in rows {
            chain.append(&mut self.head, &mut row);
            sqlx::query("UPDATE audit_log SET previous = $1, seal = $2 WHERE position = $3")
                .bind(row.previous)
                .bind(row.seal)
                .bind(row.position)
                .execute(self.sql())
                .await?;
        }
        // Past any that are missing, which then show as removed.
        self.head.audit_sealed = self.audit_position;
        Ok(())
    }

    /// Tells the other nodes to keep nobody of this tenant, or of any, in their memory.
    pub async fn announce_erasure(&mut self, tenant: Option<TenantId>) -> Result<()> {
        self.announce_deletion("people", tenant.as_ref().map_or("*", TenantId::as_str)).await
    }

    /// Tells the other nodes that a row is gone.
    pub async fn announce_deletion(&mut self, kind: &'static str, id: &str) -> Result<()> {
        sqlx::query("INSERT INTO deletions (revision, kind, id) VALUES ($1, $2, $3)")
            .bind(self.revision)
            .bind(kind)
            .bind(id)
            .execute(self.sql())
            .await?;
        Ok(())
    }

    pub async fn commit(mut self) -> Result<()> {
        let columns = "position, revision, at, actor, action, tenant_id, target, state_before, state_after, previous, seal";
        Insert::into("audit_log", columns)
            .all(&mut self.transaction, &self.entries, |values, row| {
                Ok(values
                    .bind(row.position)
                    .bind(row.revision)
                    .bind(row.at)
                    .bind(&row.actor)
                    .bind(&row.action)
                    .bind(&row.tenant_id)
                    .bind(&row.target)
                    .bind(&row.state_before)
                    .bind(&row.state_after)
                    .bind(&row.previous)
                    .bind(&row.seal))
            })
            .await?;
        sqlx::query("UPDATE installation SET audit_position = $1, audit_sealed = $2, audit_seal = $3, audit_proof = $4")
            .bind(self.audit_position)
            .bind(self.head.audit_sealed)
            .bind(&self.head.audit_seal)
            .bind(&self.head.audit_proof)
            .execute(&mut *self.transaction)
            .await?;
        Ok(self.transaction.commit().await?)
    }
}
