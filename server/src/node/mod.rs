//! One running Ebbgate, from its start to its clean stop.

pub mod backup;
mod jobs;
mod secret;
mod stores;

use std::{collections::btree_map::Entry, fs::File, net::SocketAddr, time::Duration};

use anyhow::{Context, Result};

use ebbgate_limiter::Clock;
use ebbgate_model::{Name, TrustedProxies};
use ebbgate_service::{Database, Installation, NodeInfo, Service};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::stores::Stores;
use crate::{
    ServeOptions, assets,
    cli::{Connections, Storage},
    demo::Demo,
    listener,
    routes::Routes,
};

/// How long a stop waits for the requests that are under way.
const DRAIN: Duration = Duration::from_secs(5);

pub struct Node {
    listener: TcpListener,
    routes: Routes,
    service: Service,
    public_url: String,
    /// Keeps other processes off the embedded store.
    lock: Option<File>,
    demo: Option<Demo>,
}

impl Node {
    /// Does everything that can fail for want of a port, folder, database, store or secret.
    pub async fn start(options: &ServeOptions, clock: Clock) -> Result<Self> {
        let listener = TcpListener::bind(options.listen).await.with_context(|| {
            format!("cannot listen on {}; stop what is using it, or choose another address with --listen", options.listen)
        })?;
        let public_url = options.public_url.clone().unwrap_or(match listener.local_addr()? {
            address if address.ip().is_unspecified() => {
                format!("http://localhost:{}", address.port())
            }
            address => format!("http://{address}"),
        });

        let (storage, connections) = (&options.storage, &options.connections);
        let database = storage.open_database(clock.clone()).await?;
        let installation = secret::join(&database, storage, connections.secret.as_ref()).await?;
        let mut stores = stores::redis(connections, &installation, &clock).await?;
        let mut lock = None;
        if let Entry::Vacant(default) = stores.entry(Name::DEFAULT_STORE) {
            let (store, held) = stores::embedded(storage, &clock)?.with_context(|| {
                let folder = storage.path("lock");
                format!("another Ebbgate holds {}, and each would grant its own allowance; stop it, or share a Redis with --redis-url", folder.display())
            })?;
            default.insert(store);
            lock = Some(held);
        }
        let service = open(installation, stores.clone(), storage, connections).await?;
        service.join_fleet().await?;
        stores::inherit_snapshots(storage, &clock, &stores, lock.is_some()).await?;

        let demo = match options.storage.demo {
            true => Some(Demo::set_up(service.clone()).await?),
            false => None,
        };

        let dashboard = ebbgate_app::Options {
            public_url: public_url.clone(),
            trusted_proxies: TrustedProxies(options.trusted_proxies.clone()),
            islands: assets::HAS_ISLANDS,
            demo: demo.is_some(),
        };
        Ok(Self {
            listener,
            routes: Routes::new(service.clone(), dashboard)?,
            service,
            public_url,
            lock,
            demo,
        })
    }

    pub fn service(&self) -> &Service {
        &self.service
    }

    pub fn address(&self) -> std::io::Result<SocketAddr> {
        self.listener.local_addr()
    }

    pub fn public_url(&self) -> &str {
        &self.public_url
    }

    /// A new one, unless there is an account already.
    pub async fn setup_link(&self) -> Result<Option<String>> {
        let token = self.service.issue_setup_link().await?;
        Ok(token.map(|token| format!("{}/setup?token={token}", self.public_url)))
    }

    /// Serves until `stop`, then writes out everything that is still in memory.
    pub async fn run(self, stop: impl Future<Output = ()>) -> Result<()> {
        let Self { listener, routes, service, lock: _lock, demo, .. } = self;
        let stopping = CancellationToken::new();
        let mut tasks = JoinSet::new();
        jobs::spawn(&mut tasks, &service, &stopping);
        if let Some(demo) = demo {
            tasks.spawn(demo.trickle(stopping.clone()));
        }

        tasks.spawn(listener::serve(listener, routes, stopping.clone()));
        stop.await;
        stopping.cancel();
        if tokio::time::timeout(DRAIN, tasks.join_all()).await.is_err() {
            tracing::warn!("stopping without waiting any longer for open requests");
        }
        // The counters first: they must not depend on the database answering.
        service.flush_denials().await;
        let saved = service.save_counters().await.map_err(anyhow::Error::from);
        let stopped = async { anyhow::Ok(tokio::time::timeout(DRAIN * 2, service.stop()).await??) };
        stopped.await.context("the last usage totals could not be written").and(saved)
    }
}

/// The service of a command that looks at an installation without being one of its nodes. It has
/// the embedded store only if no node is using it.
pub async fn inspect(
    database: &Database,
    storage: &Storage,
    connections: &Connections,
) -> Result<(Service, Option<File>)> {
    let installation = secret::join(database, storage, connections.secret.as_ref()).await?;
    let (mut stores, mut lock) =
        (stores::redis(connections, &installation, &Clock::SYSTEM).await?, None);
    if !stores.contains_key(&Name::DEFAULT_STORE)
        && storage.path("lock").exists()
        && let Some((store, held)) = stores::embedded(storage, &Clock::SYSTEM)?
    {
        stores.insert(Name::DEFAULT_STORE, store);
        lock = Some(held);
    }
    Ok((open(installation, stores, storage, connections).await?, lock))
}

async fn open(
    installation: Installation,
    stores: Stores,
    storage: &Storage,
    connections: &Connections,
) -> Result<Service> {
    let folder = std::path::absolute(storage.path("counters"))?;
    let node = NodeInfo::new(
        connections.node_name()?,
        &folder.to_string_lossy(),
        &installation.database,
        &stores,
    );
    Ok(Service::open(installation, stores, node, connections.tuning()).await?)
}
