//! Notices that Redis has gone or been replaced, and finds the way back to it.

use std::{
    sync::{Arc, Weak, atomic::Ordering},
    time::Duration,
};

use ebbgate_model::Span;
use futures_util::future::join_all;
use rand::seq::IteratorRandom;
use redis::{RedisError, RedisResult};
use tokio::time::sleep;

use super::{
    Link, cause,
    lanes::Job,
    line::{Connection, Lane},
    wire,
};
use crate::store::{Cell, EntryName};

const EVERY: Duration = Duration::from_millis(250);
/// A lost shard silences a lane for each of its tenants.
const PROBES_AT_ONCE: usize = 64;

/// Runs until every handle on the store is gone.
pub(super) async fn run(link: Weak<Link>) {
    for round in 1_u64.. {
        sleep(EVERY).await;
        let Some(link) = link.upgrade() else { return };
        if !link.is_answering() {
            match link.recover(link.options.deadline).await {
                Ok(()) => {
                    tracing::info!(store = %link.options.name, "the store is answering again")
                }
                Err(error) => link.lanes.lock().cause = cause(&error),
            }
        } else if round % 4 == 0 {
            link.look().await;
        }
    }
}

impl Link {
    pub fn fall_silent(&self, lane: Lane, owner: &[u8], error: &RedisError) {
        let (store, cause, mut lanes) = (&self.options.name, cause(error), self.lanes.lock());
        if lanes.silent.is_empty() {
            tracing::error!(%store, cause, "the store is not answering; limits follow `on_store_failure`");
        }
        lanes.silent.insert(lane, EntryName::probe(owner));
        lanes.cause = cause;
    }

    /// So that a dead connection is found before a check needs it.
    async fn look(self: &Arc<Self>) {
        let (connection, patience) = (self.connection.read().clone(), self.options.patience());
        if let Some(connection) = connection
            && self.topology.has_replaced(&connection, patience).await
            && let Ok(connection) = self.topology.dial(patience).await
        {
            tracing::warn!(store = %self.options.name, "the Sentinels have named a new master");
            self.replace(connection);
        }
        let _ = self.apply(Vec::new()).await;
    }

    /// Dials anew, and opens each lane that takes a write `within` that time.
    pub async fn recover(&self, within: Duration) -> RedisResult<()> {
        // The old connection may be good even so, as when only the Sentinels are away.
        let dialled =
            self.topology.dial(self.options.patience()).await.map(|new| self.replace(new));
        while !self.is_answering() {
            let silent = self
                .lanes
                .lock()
                .silent
                .clone()
                .into_iter()
                .sample(&mut rand::rng(), PROBES_AT_ONCE);
            let probes =
                join_all(silent.into_iter().map(|(lane, entry)| self.probe(lane, entry, within)))
                    .await;
            if probes.iter().all(Result::is_err) {
                return dialled.and(probes.into_iter().collect());
            }
        }
        Ok(())
    }

    fn replace(&self, connection: Connection) {
        self.dials.fetch_add(1, Ordering::Relaxed);
        *self.connection.write() = Some(connection);
    }

    /// It writes, since a Redis that is full or read-only still answers reads.
    async fn probe(&self, lane: Lane, entry: EntryName, within: Duration) -> RedisResult<()> {
        let (job, _) = Job::new(vec![Cell::hold_for(entry, Span::seconds(1))]);
        wire::call(&mut self.line(lane, within)?, &self.options, &[job]).await?;
        self.lanes.lock().silent.remove(&lane);
        Ok(())
    }
}
