//! One running Ebbgate, from its start to its clean stop.

mod jobs;
mod secret;
mod stores;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result};
use axum::{Router, serve::ListenerExt};
use ebbgate_limiter::Clock;
use ebbgate_model::TrustedProxies;
use ebbgate_service::Service;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

use self::stores::Snapshots;
use crate::{ServeOptions, assets, demo::Demo, routes};

/// How long a stop waits for the requests that are under way.
const DRAIN: Duration = Duration::from_secs(5);

pub struct Node {
    listener: TcpListener,
    router: Router,
    service: Service,
    public_url: String,
    snapshots: Option<Snapshots>,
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

        let database = options.storage.open_database(clock.clone()).await?;
        let installation = secret::join(&database, options).await?;
        let (stores, snapshots) = stores::open(options, &installation, clock).await?;
        let service = Service::start(database, installation, stores).await?;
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
            router: routes::all(service.clone(), dashboard)?,
            service,
            public_url,
            snapshots,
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
        let Self { listener, router, service, snapshots, demo, .. } = self;
        let stopping = CancellationToken::new();
        let mut tasks = JoinSet::new();
        jobs::spawn(&mut tasks, &service, snapshots.clone(), &stopping);
        if let Some(demo) = demo {
            tasks.spawn(demo.trickle(stopping.clone()));
        }

        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let server =
            axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>());
        let server = server.with_graceful_shutdown(stopping.clone().cancelled_owned());
        tasks.spawn(async { drop(server.await) });

        stop.await;
        stopping.cancel();
        if tokio::time::timeout(DRAIN, tasks.join_all()).await.is_err() {
            tracing::warn!("stopping without waiting any longer for open requests");
        }
        // The counters first: they must not depend on the database answering.
        service.flush_denials().await;
        let saved = match snapshots {
            Some(snapshots) => snapshots.save().await,
            None => Ok(()),
        };
        service.stop().await.context("the last usage totals could not be written").and(saved)
    }
}
