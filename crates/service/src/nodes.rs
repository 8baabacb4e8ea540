//! The running nodes: how many there are, what they are connected to, and whether they have
//! written out what they hold in memory.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::Ordering,
    time::Duration,
};

use ebbgate_limiter::store::Store;
use ebbgate_model::{Health, Name, PlaceKind, Span, TenantId, Timestamp};
use serde::{Deserialize, Serialize};
use sqlx::{AnyConnection, AnyExecutor};
use tokio::time::{Instant, sleep};

use crate::{Database, Error, Result, Service, change::Change, database::millis, directory::Known};

/// A node that has not been heard of for this long is gone.
const SILENT_FOR: Span = Span::seconds(30);
const AWAITED_FOR: Duration = Duration::from_secs(3);
/// Denials older than this may have missed an erasure that counted this node as gone.
const LATE: Duration = Duration::from_secs(10);
const LOCAL: &str = "local ";

/// A node's name, and the addresses that it has been given.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct NodeInfo {
    pub(crate) name: Name,
    database: String,
    pub(crate) stores: BTreeMap<Name, String>,
}

impl NodeInfo {
    /// `folder` is where the embedded store is.
    pub fn new(
        name: Name,
        folder: &str,
        database: &Database,
        stores: &BTreeMap<Name, Store>,
    ) -> Self {
        let address = |store: &Store| match store {
            Store::Embedded(_) => format!("{LOCAL}{folder} on {name}"),
            Store::Redis(store) => store.address(),
        };
        let stores = stores.iter().map(|(name, store)| (name.clone(), address(store))).collect();
        let database = database.address.clone().unwrap_or_else(|| format!("{LOCAL}file on {name}"));
        Self { name, database, stores }
    }

    pub(crate) fn address(&self, kind: PlaceKind, name: &Name) -> Option<String> {
        match kind {
            PlaceKind::Store => self.stores.get(name).cloned(),
            PlaceKind::Database => Some(self.database.clone()),
            PlaceKind::Node => None,
        }
    }

    fn embedded(&self) -> Option<&String> {
        self.stores.values().find(|address| address.starts_with(LOCAL))
    }
}

pub(crate) async fn running(sql: impl AnyExecutor<'_>, now: Timestamp) -> Result<Vec<NodeInfo>> {
    let rows: Vec<String> = sqlx::query_scalar("SELECT addresses FROM nodes WHERE seen_at >= $1")
        .bind(millis(now - SILENT_FOR))
        .fetch_all(sql)
        .await?;
    rows.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}

/// By which the running nodes reach a place.
pub(crate) async fn addresses(
    sql: impl AnyExecutor<'_>,
    now: Timestamp,
    kind: PlaceKind,
    name: &Name,
) -> Result<BTreeSet<String>> {
    Ok(running(sql, now).await?.iter().filter_map(|node| node.address(kind, name)).collect())
}

impl Service {
    /// Says that this node is here, and counts the others. To be called every few seconds.
    pub async fn heartbeat(&self) -> Result<()> {
        let sql = &mut *self.database.pool.acquire().await?;
        self.announce_presence(sql).await?;
        sqlx::query("DELETE FROM nodes WHERE seen_at < $1")
            .bind(millis(self.now() - SILENT_FOR))
            .execute(&mut *sql)
            .await?;
        let nodes: i64 = sqlx::query_scalar("SELECT COUNT(*) FROM nodes").fetch_one(sql).await?;
        self.limiter.set_nodes(nodes.cast_unsigned());
        Ok(())
    }

    pub(crate) async fn announce_presence(&self, sql: &mut AnyConnection) -> Result<()> {
        sqlx::query(
            "INSERT INTO nodes (id, name, addresses, settled, seen_at) VALUES ($1, $2, $3, $4, $5)
             ON CONFLICT (id) DO UPDATE SET seen_at = $5",
        )
        .bind(&self.node_id)
        .bind(&*self.node.name)
        .bind(serde_json::to_string(&self.node)?)
        .bind(self.settled.load(Ordering::Relaxed))
        .bind(millis(self.now()))
        .execute(sql)
        .await?;
        Ok(())
    }

    /// An embedded store is one node's alone.
    pub(crate) async fn ensure_no_rival(&self, change: &mut Change) -> Result<()> {
        // This node holds the folder's lock, so an earlier one with the same folder has died.
        if self.node.embedded().is_some() {
            sqlx::query("DELETE FROM nodes WHERE addresses = $1")
                .bind(serde_json::to_string(&self.node)?)
                .execute(change.sql())
                .await?;
        }
        let others = running(change.sql(), self.now()).await?;
        match others.iter().find(|other| other.embedded() != self.node.embedded()) {
            Some(other) => Err(Error::Conflict(format!(
                "the node {} runs on this database, and with an embedded store each node would grant its own allowance; \
                 stop it, or give both the same --redis-url (a node that was killed counts as gone after 30 s)",
                other.name
            ))),
            None => Ok(()),
        }
    }

    pub async fn running_nodes(&self) -> Result<Vec<Name>> {
        Ok(running(&self.database.pool, self.now())
            .await?
            .into_iter()
            .map(|node| node.name)
            .collect())
    }

    /// Writes the denials that have gathered in memory, and forgets what an erasure could not
    /// reach there. Then it tells the other nodes which revision it has done that for.
    pub async fn flush_denials(&self) {
        let _turn = self.flushing.lock().await;
        if self.limiter.journal_age() > LATE && self.refresh().await.is_err() {
            return;
        }
        let (revision, erasures) = self.directory.take_erasures();
        let erasing =
            |tenant: TenantId| erasures.contains(&None) || erasures.contains(&Some(tenant));
        if !erasures.is_empty() {
            self.limiter.forget_journal_older_than(LATE, &erasing);
            self.limiter.forget_fallback_people(&erasing);
        }
        self.limiter.flush_journal(&|id| self.policy_of(id), &erasing).await;

        if revision > self.settled.load(Ordering::Relaxed) {
            let told = sqlx::query("UPDATE nodes SET settled = $1 WHERE id = $2")
                .bind(revision)
                .bind(&self.node_id);
            // The regular refresh reports a database that fails.
            if let Ok(Ok(_)) =
                tokio::time::timeout(Duration::from_secs(1), told.execute(&self.database.pool))
                    .await
            {
                self.settled.store(revision, Ordering::Relaxed);
            }
        }
    }

    /// Waits a little for every node to have flushed since `revision`. Returns those that have not.
    pub(crate) async fn await_nodes(&self, revision: i64) -> Result<Vec<String>> {
        let deadline = Instant::now() + AWAITED_FOR;
        loop {
            if self.directory.read(Known::revision) < revision {
                self.refresh().await?;
            }
            self.flush_denials().await;
            let behind: Vec<String> = sqlx::query_scalar(
                "SELECT DISTINCT name FROM nodes WHERE settled < $1 AND seen_at >= $2",
            )
            .bind(revision)
            .bind(millis(self.now() - SILENT_FOR))
            .fetch_all(&self.database.pool)
            .await?;
            if behind.is_empty() || Instant::now() > deadline {
                return Ok(behind);
            }
            sleep(Duration::from_millis(40)).await;
        }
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

    pub(crate) fn ensure_answering<'a>(
        &self,
        mut stores: impl Iterator<Item = &'a Name>,
    ) -> Result<()> {
        match stores.find(|name| !self.limiter.store(name).is_ok_and(Store::is_answering)) {
            Some(name) => Err(Error::Unreachable(format!("the store `{name}` is not answering"))),
            None => Ok(()),
        }
    }
}
