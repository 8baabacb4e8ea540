//! Sessions in SQL. Only the hash of a session's id is stored, so a backup signs nobody in.

use std::fmt;

use async_trait::async_trait;
use ebbgate_model::{
    AccountId, Actor, ActorId, DataClass, Label, Member, OpenSession, SessionId, Span,
};
use serde::{Deserialize, Serialize};
use sqlx::{FromRow, Row};
use tower_sessions::{
    session::{Id, Record},
    session_store::{self, Error},
};

use super::AccountRow;
use crate::{
    Result, Service,
    change::{Change, Entry},
    credential::{Digest, alphanumeric},
    database::{millis, time},
};

const IDLE_FOR: Span = Span::hours(1);
/// Activity is written no more often than this.
const NOTED_EVERY: Span = Span::minutes(1);

/// What a new session's record must hold, under [`Self::KEY`].
#[derive(Serialize, Deserialize)]
pub struct SessionOwner {
    pub account: AccountId,
    pub browser: String,
}

impl SessionOwner {
    pub const KEY: &str = "owner";
}

/// The person behind a session.
#[derive(Debug, Clone)]
pub struct SignedIn {
    pub actor: Actor,
    pub member: Member,
    pub tenant_name: Option<Label>,
    pub session: SessionId,
}

impl Service {
    pub fn session_store(&self) -> SessionStore {
        SessionStore(self.clone())
    }

    /// Read for each request, so that a change to the account applies to its open sessions. Only
    /// what the person does themselves is `active`, and not a page that refreshes.
    pub async fn signed_in(&self, cookie: &Id, active: bool) -> Result<Option<SignedIn>> {
        let (pool, now) = (&self.database.pool, self.now());
        let row = sqlx::query(
            "SELECT accounts.*, slug, sessions.id AS session, active_at FROM sessions
             JOIN accounts ON accounts.id = account_id LEFT JOIN tenants ON tenants.id = tenant_id
             WHERE hash = $1 AND expires_at > $2 AND active_at > $3",
        );
        let row = row
            .bind(hash(cookie))
            .bind(millis(now))
            .bind(millis(now - IDLE_FOR))
            .fetch_optional(pool)
            .await?;
        let Some(row) = row else { return Ok(None) };
        if active && time(row.try_get("active_at")?) + NOTED_EVERY <= now {
            sqlx::query("UPDATE sessions SET active_at = $1 WHERE hash = $2")
                .bind(millis(now))
                .bind(hash(cookie))
                .execute(pool)
                .await?;
        }
        let account = AccountRow::from_row(&row)?;
        let (member, tenant) = (account.read()?, account.tenant()?);
        Ok(Some(SignedIn {
            actor: Actor { id: ActorId::Account(member.id), role: member.role, tenant },
            tenant_name: tenant.and_then(|id| {
                self.directory.read(|known| Some(known.by_id(id)?.tenant.name.clone()))
            }),
            session: row.try_get::<String, _>("session")?.parse()?,
            member,
        }))
    }

    /// The actor's own, the latest first.
    pub async fn sessions(&self, actor: &Actor) -> Result<Vec<OpenSession>> {
        self.sessions_of(AccountRow::of(&self.database.pool, actor).await?.id.parse()?).await
    }

    /// One of the actor's own.
    pub async fn end_session(&self, actor: &Actor, session: SessionId) -> Result<()> {
        let mut change = self.database.change(actor.id).await?;
        let row = AccountRow::of(change.sql(), actor).await?;
        let end = sqlx::query("DELETE FROM sessions WHERE id = $1 AND account_id = $2")
            .bind(session.as_str())
            .bind(&row.id);
        if end.execute(change.sql()).await?.rows_affected() == 0 {
            return Err(crate::Error::NotFound("session"));
        }
        change.audit(Entry::new("account.sign_out", row.tenant()?, &row.id))?;
        change.commit().await
    }

    pub(super) async fn sessions_of(&self, account: AccountId) -> Result<Vec<OpenSession>> {
        let rows: Vec<(String, String, i64, i64, i64)> = sqlx::query_as(
            "SELECT id, browser, created_at, active_at, expires_at FROM sessions
             WHERE account_id = $1 AND expires_at > $2 AND active_at > $3 ORDER BY created_at DESC",
        )
        .bind(account.as_str())
        .bind(millis(self.now()))
        .bind(millis(self.now() - IDLE_FOR))
        .fetch_all(&self.database.pool)
        .await?;
        let session = |(id, browser, created, active, expires): (String, _, _, _, _)| {
            Ok(OpenSession {
                id: id.parse()?,
                browser,
                created_at: time(created),
                active_at: time(active),
                expires_at: time(expires),
            })
        };
        rows.into_iter().map(session).collect()
    }

    /// A session ends a fixed time after it begins, whatever its record says.
    async fn begin_session(&self, record: &Record) -> Result<()> {
        let owner = SessionOwner::deserialize(
            record.data.get(SessionOwner::KEY).unwrap_or(&serde_json::Value::Null),
        )?;
        let tenant = AccountRow::get(&self.database.pool, owner.account).await?.tenant()?;
        let retention = tenant
            .and_then(|id| self.policy_of(id))
            .map_or(self.rulebook().retention, |policy| policy.retention);
        sqlx::query(
            "INSERT INTO sessions (hash, id, account_id, browser, data, created_at, active_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $6, $7)",
        )
        .bind(hash(&record.id))
        .bind(SessionId::generate(alphanumeric).to_string())
        .bind(owner.account.as_str())
        .bind(owner.browser)
        .bind(serde_json::to_string(&record.data)?)
        .bind(millis(self.now()))
        .bind(millis(self.now() + retention.of(DataClass::Sessions)))
        .execute(&self.database.pool)
        .await?;
        Ok(())
    }
}

impl Change {
    pub(super) async fn end_sessions(
        &mut self,
        account: &str,
        kept: Option<SessionId>,
    ) -> Result<()> {
        sqlx::query("DELETE FROM sessions WHERE account_id = $1 AND id <> $2")
            .bind(account)
            .bind(kept.as_ref().map_or("", SessionId::as_str))
            .execute(self.sql())
            .await?;
        Ok(())
    }
}

#[derive(Clone)]
pub struct SessionStore(Service);

impl fmt::Debug for SessionStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SessionStore")
    }
}

#[async_trait]
impl session_store::SessionStore for SessionStore {
    /// A record without an owner is what is left of a session that ended during a request.
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        match record.data.contains_key(SessionOwner::KEY) {
            true => self.0.begin_session(record).await.map_err(failure),
            false => Ok(()),
        }
    }

    /// Never an insert: a request that was under way must not revive a session that has ended.
    async fn save(&self, record: &Record) -> session_store::Result<()> {
        sqlx::query("UPDATE sessions SET data = $1 WHERE hash = $2")
            .bind(serde_json::to_string(&record.data).map_err(failure)?)
            .bind(hash(&record.id))
            .execute(&self.0.database.pool)
            .await
            .map_err(failure)?;
        Ok(())
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let row: Option<(String, i64)> = sqlx::query_as(
            "SELECT data, expires_at FROM sessions WHERE hash = $1 AND expires_at > $2",
        )
        .bind(hash(id))
        .bind(millis(self.0.now()))
        .fetch_optional(&self.0.database.pool)
        .await
        .map_err(failure)?;
        let Some((data, expires_at)) = row else { return Ok(None) };
        let data = serde_json::from_str(&data).map_err(failure)?;
        Ok(Some(Record { id: *id, data, expiry_date: time(expires_at).to_datetime() }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        sqlx::query("DELETE FROM sessions WHERE hash = $1")
            .bind(hash(id))
            .execute(&self.0.database.pool)
            .await
            .map_err(failure)?;
        Ok(())
    }
}

fn hash(id: &Id) -> String {
    Digest::of(&id.to_string()).to_hex()
}

fn failure(error: impl fmt::Display) -> Error {
    Error::Backend(error.to_string())
}
