//! How many nodes there are, which a node needs to know once it cannot count with the others.

use ebbgate_model::{Health, Span};

use crate::{Result, Service, database::millis};

/// A node that has not been heard of for this long is gone.
const SILENT_FOR: Span = Span::seconds(30);

impl Service {
    /// Says that this node is here, and counts the others. To be called every few seconds.
    pub async fn heartbeat(&self) -> Result<()> {
        let (pool, now) = (&self.database.pool, self.now());
        sqlx::query("INSERT INTO nodes (id, seen_at) VALUES ($1, $2) ON CONFLICT (id) DO UPDATE SET seen_at = $2")
            .bind(&self.node_id)
            .bind(millis(now))
            .execute(pool)
            .await?;
        sqlx::query("DELETE FROM nodes WHERE seen_at < $1")
            .bind(millis(now - SILENT_FOR))
            .execute(pool)
            .await?;
        let nodes: i64 = sqlx::query_scalar("SELECT COUNT(*) FROM nodes").fetch_one(pool).await?;
        self.limiter.set_nodes(nodes.cast_unsigned());
        Ok(())
    }

    pub(crate) async fn leave(&self) -> Result<()> {
        sqlx::query("DELETE FROM nodes WHERE id = $1")
            .bind(&self.node_id)
            .execute(&self.database.pool)
            .await?;
        Ok(())
    }

    pub fn health(&self) -> Health {
        let silent = self.limiter.stores().iter().filter(|(_, store)| !store.is_answering());
        Health {
            nodes: self.limiter.nodes(),
            silent_stores: silent.map(|(name, _)| name.clone()).collect(),
        }
    }
}
