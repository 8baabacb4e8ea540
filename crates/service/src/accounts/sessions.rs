//! Sessions in SQL. Only the hash of a session's id is stored, so a backup signs nobody in.

use std::fmt;

use async_trait::async_trait;
use ebbgate_model::Retention;
use tower_sessions::{
    session::{Id, Record},
    session_store::{self, Error},
};

use crate::{
    Database, Service,
    credential::Digest,
    database::{millis, time},
};

#[derive(Clone)]
pub struct SessionStore(Database);

impl Service {
    pub fn session_store(&self) -> SessionStore {
        SessionStore(self.database.clone())
    }
}

impl fmt::Debug for SessionStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SessionStore")
    }
}

#[async_trait]
impl session_store::SessionStore for SessionStore {
    /// A session ends a fixed time after it begins, whatever its record says.
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        sqlx::query("INSERT INTO sessions (hash, data, expires_at) VALUES ($1, $2, $3)")
            .bind(hash(&record.id))
            .bind(serde_json::to_string(&record.data).map_err(failure)?)
            .bind(millis(self.0.clock.now() + Retention::STANDARD.sessions))
            .execute(&self.0.pool)
            .await
            .map_err(failure)?;
        Ok(())
    }

    /// Never an insert: a request that was under way must not revive a session that has ended.
    async fn save(&self, record: &Record) -> session_store::Result<()> {
        sqlx::query("UPDATE sessions SET data = $1 WHERE hash = $2")
            .bind(serde_json::to_string(&record.data).map_err(failure)?)
            .bind(hash(&record.id))
            .execute(&self.0.pool)
            .await
            .map_err(failure)?;
        Ok(())
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let row: Option<(String, i64)> = sqlx::query_as(
            "SELECT data, expires_at FROM sessions WHERE hash = $1 AND expires_at > $2",
        )
        .bind(hash(id))
        .bind(millis(self.0.clock.now()))
        .fetch_optional(&self.0.pool)
        .await
        .map_err(failure)?;
        let Some((data, expires_at)) = row else { return Ok(None) };
        let data = serde_json::from_str(&data).map_err(failure)?;
        Ok(Some(Record { id: *id, data, expiry_date: time(expires_at).to_datetime() }))
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        sqlx::query("DELETE FROM sessions WHERE hash = $1")
            .bind(hash(id))
            .execute(&self.0.pool)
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
