//! A write to the settings: one transaction, one new revision, and its audit entries.

use ebbgate_model::{Actor, ActorId, Right, TenantId, Timestamp};
use serde::Serialize;
use sqlx::{Any, AnyConnection, Transaction};
use tokio::sync::OwnedMutexGuard;

use crate::{Database, Error, Result, database::millis};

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
    actor: ActorId,
    audit_position: i64,
    /// Rows that change take this revision, which is how other nodes find them.
    pub revision: i64,
    pub now: Timestamp,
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
        let (revision, audit_position) = sqlx::query_as(
            "UPDATE installation SET revision = revision + 1 RETURNING revision, audit_position",
        )
        .fetch_one(&mut *transaction)
        .await?;
        Ok(Change {
            transaction,
            actor,
            audit_position,
            revision,
            now: self.clock.now(),
            _turn: turn,
        })
    }
}

impl Change {
    pub fn sql(&mut self) -> &mut AnyConnection {
        &mut self.transaction
    }

    /// Returns the entry's position.
    pub async fn audit<T: Serialize + Sync>(&mut self, entry: Entry<'_, T>) -> Result<i64> {
        self.audit_position += 1;
        sqlx::query(
            "INSERT INTO audit_log (position, revision, at, actor, action, tenant_id, target, state_before, state_after)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        )
        .bind(self.audit_position)
        .bind(self.revision)
        .bind(millis(self.now))
        .bind(self.actor.to_string())
        .bind(entry.action)
        .bind(entry.tenant.map(|tenant| tenant.to_string()))
        .bind(entry.target)
        .bind(entry.before.map(serde_json::to_string).transpose()?)
        .bind(entry.after.map(serde_json::to_string).transpose()?)
        .execute(self.sql())
        .await?;
        Ok(self.audit_position)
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
        sqlx::query("UPDATE installation SET audit_position = $1")
            .bind(self.audit_position)
            .execute(self.sql())
            .await?;
        Ok(self.transaction.commit().await?)
    }
}
