//! The store on Redis or Valkey.

mod health;
mod lanes;
mod line;
mod lists;
mod shards;
mod topology;
mod upkeep;
mod watch;
mod wire;

use std::{
    sync::{Arc, atomic::AtomicU64},
    time::Duration,
};

use ebbgate_model::Name;
use foldhash::HashMap;
use futures_util::future::try_join_all;
use parking_lot::{Mutex, RwLock};
use redis::{ErrorKind, RedisError, RedisResult, Script, cluster_routing::Slot};

pub(super) use self::shards::Scan;
use self::{
    lanes::Lanes,
    line::{Connection, Lane, Line},
    topology::Topology,
};
use super::{Cells, EntryName, Outcome, StoreError};
use crate::Clock;

/// Keeps a call short, and its arguments well within what Lua can unpack.
const KEYS_PER_CALL: usize = 500;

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
    link: Arc<Link>,
}

struct Link {
    topology: Topology,
    options: RedisOptions,
    /// `None` until a dial has succeeded.
    connection: RwLock<Option<Connection>>,
    /// How many have.
    dials: AtomicU64,
    lanes: Mutex<Lanes>,
}

impl RedisStore {
    /// Fails only for a bad URL or password. If Redis does not answer, it keeps trying by itself.
    pub async fn connect(url: &str, options: RedisOptions) -> RedisResult<Self> {
        let topology = Topology::parse(url)?;
        let link = Arc::new(Link {
            topology,
            options,
            connection: RwLock::default(),
            dials: 0.into(),
            lanes: Mutex::default(),
        });
        let lane = link.lane_of(EntryName::STORE);
        link.lanes.lock().silent.insert(lane, EntryName::probe(EntryName::STORE));
        match link.recover(link.options.patience()).await {
            Err(error) if is_about_the_login(&error) => return Err(error),
            Err(error) => link.lanes.lock().cause = cause(&error),
            Ok(()) => {}
        }
        tokio::spawn(watch::run(Arc::downgrade(&link)));
        Ok(Self { link })
    }

    pub async fn apply(&self, cells: Cells) -> Result<Outcome, StoreError> {
        self.link.apply(cells).await
    }

    /// For a Cluster, whether all shards that have been asked do.
    pub fn is_answering(&self) -> bool {
        self.link.is_answering()
    }

    /// Why it does not answer.
    pub fn fault(&self) -> Option<String> {
        let lanes = self.link.lanes.lock();
        (!lanes.silent.is_empty()).then(|| lanes.cause.clone())
    }

    /// Hosts, ports and database, without any password.
    pub fn address(&self) -> String {
        self.link.topology.address.clone()
    }

    /// For work that no check waits for.
    fn patient(&self, lane: Lane) -> Result<Line, StoreError> {
        let answers = !self.link.lanes.lock().silent.contains_key(&lane);
        let line = self.link.line(lane, self.link.options.patience());
        line.ok().filter(|_| answers).ok_or(StoreError::Unavailable)
    }

    /// Gives `call` the items in pieces that one call can take. If it returns something for each
    /// item, those come back in the items' order.
    async fn in_pieces<'a, T, R, F: Future<Output = RedisResult<Vec<R>>>>(
        &self,
        items: &'a [T],
        name: fn(&T) -> &EntryName,
        call: impl Fn(Line, Vec<&'a T>) -> F,
    ) -> Result<Vec<R>, StoreError> {
        let mut results = Vec::new();
        for items in items.chunks(KEYS_PER_CALL) {
            let mut pieces = HashMap::<_, (Vec<_>, Vec<_>)>::default();
            for (index, item) in items.iter().enumerate() {
                pieces.entry(self.link.lane_of(name(item))).or_default().extend([(index, item)]);
            }
            let (mut order, mut calls) = (Vec::new(), Vec::new());
            for (lane, (indices, piece)) in pieces {
                order.extend(indices);
                calls.push(call(self.patient(lane)?, piece));
            }
            let replies = self.checked(try_join_all(calls).await)?;
            let mut replies: Vec<_> =
                order.into_iter().zip(replies.into_iter().flatten()).collect();
            replies.sort_by_key(|(index, _)| *index);
            results.extend(replies.into_iter().map(|(_, reply)| reply));
        }
        Ok(results)
    }

    fn checked<T>(&self, result: RedisResult<T>) -> Result<T, StoreError> {
        result.map_err(|error| {
            tracing::warn!(store = %self.link.options.name, cause = cause(&error), "a call to the store failed");
            StoreError::Unavailable
        })
    }

    fn key(&self, name: &[u8]) -> Vec<u8> {
        [self.link.options.prefix.as_bytes(), name].concat()
    }
}

impl Link {
    fn is_answering(&self) -> bool {
        self.lanes.lock().silent.is_empty()
    }

    /// The prefix has no braces, so the name alone decides.
    fn lane_of(&self, name: &[u8]) -> Lane {
        self.topology.is_cluster().then(|| Slot::for_key(name))
    }

    fn line(&self, lane: Lane, within: Duration) -> RedisResult<Line> {
        let connection = self.connection.read().clone().ok_or((ErrorKind::Io, "not connected"))?;
        Ok(Line { connection, lane, within })
    }
}

impl RedisOptions {
    fn patience(&self) -> Duration {
        self.deadline.max(Duration::from_secs(3))
    }

    /// Every script's first argument: the given time, or 0 for Redis's own.
    fn time(&self) -> u64 {
        self.clock.given().map_or(0, ebbgate_model::Timestamp::millis)
    }

    /// `None` for another installation's key.
    fn name(&self, key: &[u8]) -> Option<EntryName> {
        key.strip_prefix(self.prefix.as_bytes()).map(EntryName::from)
    }
}

fn with_clock(script: &str) -> Script {
    Script::new(&[include_str!("lua/clock.lua"), script].concat())
}

/// The Cluster client passes on only the text of what a server has said.
fn is_about_the_login(error: &RedisError) -> bool {
    let text = error.to_string();
    error.kind() == ErrorKind::AuthenticationFailed
        || ["NOAUTH", "WRONGPASS", "AuthenticationFailed"].iter().any(|word| text.contains(word))
}

/// Of Redis's own errors only the code, as the rest may quote the command, and so a pseudonym.
fn cause(error: &RedisError) -> String {
    match error.code() {
        Some("OOM") => "it is out of memory".to_owned(),
        Some("READONLY") => "it is a replica".to_owned(),
        Some("NOAUTH") => "it wants a password".to_owned(),
        Some("NOPERM") => "its user lacks a permission".to_owned(),
        Some(code) => format!("it answers {code}"),
        None => error.to_string(),
    }
}
