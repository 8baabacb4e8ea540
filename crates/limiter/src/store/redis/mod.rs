//! The store on Redis or Valkey.

mod health;
mod lists;
mod upkeep;
mod wire;
mod worker;

use std::{sync::Arc, time::Duration};

use ebbgate_model::{Name, Span};
use parking_lot::RwLock;
use redis::{
    AsyncConnectionConfig, Client, FromRedisValue, RedisResult, Script, ScriptInvocation,
    aio::MultiplexedConnection,
};
use tokio::sync::{mpsc, oneshot};

use super::{Cell, Cells, EntryName, Hold, Mode, Outcome, Step, StoreError};
use crate::Clock;

/// Operations that may wait for one store.
const QUEUE: usize = 65_536;

#[derive(Debug, Clone)]
pub struct RedisOptions {
    /// For the log.
    pub name: Name,
    /// Begins every key, and keeps installations that share a Redis apart.
    pub prefix: String,
    /// How long a call may take before the store counts as not answering.
    pub deadline: Duration,
    /// Unless this clock is a given one, time is Redis's own, and so the same for all nodes.
    pub clock: Clock,
}

#[derive(Clone)]
pub struct RedisStore {
    queue: mpsc::Sender<Job>,
    link: Arc<Link>,
}

/// Dropping a job tells its caller that the store is unavailable.
struct Job {
    cells: Cells,
    reply: oneshot::Sender<Result<Outcome, StoreError>>,
}

impl Job {
    fn fence(&self) -> Option<EntryName> {
        self.cells.first().map(|cell| cell.name.fence())
    }
}

struct Link {
    client: Client,
    options: RedisOptions,
    /// `None` while Redis does not answer, so that no check waits to find that out again.
    connection: RwLock<Option<MultiplexedConnection>>,
}

impl RedisStore {
    /// Fails unless Redis answers and runs the script now. After that it reconnects by itself.
    pub async fn connect(url: &str, options: RedisOptions) -> RedisResult<Self> {
        let link =
            Arc::new(Link { client: Client::open(url)?, options, connection: RwLock::default() });
        let connection = link.connect().await?;
        let (queue, jobs) = mpsc::channel(QUEUE);
        tokio::spawn(worker::run(link.clone(), connection, jobs));
        Ok(Self { queue, link })
    }

    pub async fn apply(&self, cells: Cells) -> Result<Outcome, StoreError> {
        if !self.is_answering() {
            return Err(StoreError::Unavailable);
        }
        let (reply, outcome) = oneshot::channel();
        self.queue.try_send(Job { cells, reply }).map_err(|_| StoreError::Overloaded)?;
        outcome.await.map_err(|_| StoreError::Unavailable)?
    }

    pub fn is_answering(&self) -> bool {
        self.link.connection.read().is_some()
    }

    /// Host, port and database, without any password.
    pub fn address(&self) -> String {
        let info = self.link.client.get_connection_info();
        format!("{}/{}", info.addr(), info.redis_settings().db())
    }

    /// A connection for work that no check waits for.
    fn patient(&self) -> Result<MultiplexedConnection, StoreError> {
        let mut connection = self.link.connection.read().clone().ok_or(StoreError::Unavailable)?;
        connection.set_response_timeout(self.link.options.patience());
        Ok(connection)
    }

    async fn invoke<T: FromRedisValue>(
        &self,
        call: &ScriptInvocation<'_>,
    ) -> Result<T, StoreError> {
        self.checked(call.invoke_async(&mut self.patient()?).await)
    }

    fn checked<T>(&self, result: RedisResult<T>) -> Result<T, StoreError> {
        result.map_err(|error| {
            // Its detail may quote the command, and so a pseudonym.
            let (store, cause) =
                (&self.link.options.name, error.code().unwrap_or(error.category()));
            tracing::warn!(%store, cause, "a call to the store failed");
            StoreError::Unavailable
        })
    }

    fn key(&self, name: &[u8]) -> Vec<u8> {
        self.link.options.key(name).into_vec()
    }
}

fn with_clock(script: &str) -> Script {
    Script::new(&[include_str!("lua/clock.lua"), script].concat())
}

impl Link {
    async fn connect(&self) -> RedisResult<MultiplexedConnection> {
        let patience = self.options.patience();
        let config = AsyncConnectionConfig::new()
            .set_connection_timeout(Some(patience))
            .set_response_timeout(Some(patience));
        let mut connection =
            self.client.get_multiplexed_async_connection_with_config(&config).await?;
        // It writes, since a Redis that is full or read-only still answers reads.
        let moment = Span::seconds(1);
        let step = Step::Hold(Hold::Raise {
            hold_for: moment,
            keep_for: moment,
            strikes: 0,
            mark_in: moment,
        });
        let probe = Cell { name: EntryName::probe(), mode: Mode::Enforce, step };
        wire::call(
            &mut connection,
            &self.options,
            &[Job { cells: vec![probe], reply: oneshot::channel().0 }],
        )
        .await?;
        connection.set_response_timeout(self.options.deadline);
        *self.connection.write() = Some(connection.clone());
        Ok(connection)
    }
}

impl RedisOptions {
    fn patience(&self) -> Duration {
        self.deadline.max(Duration::from_secs(2))
    }

    /// Every script's first argument: the given time, or 0 for Redis's own.
    fn time(&self) -> u64 {
        self.clock.given().map_or(0, ebbgate_model::Timestamp::millis)
    }

    fn key(&self, name: &[u8]) -> smallvec::SmallVec<[u8; 96]> {
        let mut key = smallvec::SmallVec::from_slice(self.prefix.as_bytes());
        key.extend_from_slice(name);
        key
    }
}
