//! A way to the one server that holds some keys.

use std::{io, pin::pin, sync::Arc, time::Duration};

use redis::{
    Cmd, ErrorKind, Pipeline, RedisFuture, RedisResult,
    ServerErrorKind::{Ask, Moved, TryAgain},
    Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster_async::ClusterConnection,
    cluster_routing::{Route, RoutingInfo, SingleNodeRoutingInfo, Slot, SlotAddr},
};
use tokio::time::{sleep, timeout};

const MOMENT: Duration = Duration::from_millis(2);

#[derive(Clone)]
pub(super) enum Connection {
    /// With the address that was dialled.
    One(MultiplexedConnection, Arc<str>),
    Cluster(ClusterConnection),
}

/// Keys that one call can name together: a slot of a Cluster, or all of a single server.
pub(super) type Lane = Option<Slot>;

/// Every command goes to the lane's master, even one that the client would send to all servers
/// or to any, so that one shard's trouble stays its own.
pub(super) struct Line {
    pub connection: Connection,
    pub lane: Lane,
    pub within: Duration,
}

impl Line {
    fn route(&self) -> SingleNodeRoutingInfo {
        let master =
            |slot| SingleNodeRoutingInfo::SpecificNode(Route::with_slot(slot, SlotAddr::Master));
        self.lane.map_or(SingleNodeRoutingInfo::RandomPrimary, master)
    }
}

impl ConnectionLike for Line {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        let route = RoutingInfo::SingleNode(self.route());
        Box::pin(in_time(self.within, async move {
            match &mut self.connection {
                Connection::One(server, _) => server.send_packed_command(command).await,
                Connection::Cluster(cluster) => loop {
                    let reply = cluster.route_command(command.clone(), route.clone()).await;
                    if !is_redirected(&reply).await {
                        break reply;
                    }
                },
            }
        }))
    }

    /// Only for commands that can be repeated.
    fn req_packed_commands<'a>(
        &'a mut self,
        commands: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        let route = self.route();
        Box::pin(in_time(self.within, async move {
            match &mut self.connection {
                Connection::One(server, _) => {
                    server.send_packed_commands(commands, offset, count).await
                }
                Connection::Cluster(cluster) => loop {
                    let reply = cluster
                        .route_pipeline(commands.clone(), offset, count, route.clone())
                        .await;
                    if !is_redirected(&reply).await {
                        break reply;
                    }
                },
            }
        }))
    }

    fn get_db(&self) -> i64 {
        match &self.connection {
            Connection::One(server, _) => server.get_db(),
            Connection::Cluster(cluster) => cluster.get_db(),
        }
    }
}

/// Such a call has not run. Its slot is moving, or has moved and the client is finding out where
/// to, which this gives a moment.
async fn is_redirected<T>(reply: &RedisResult<T>) -> bool {
    let redirected = matches!(reply, Err(error) if matches!(error.kind(), ErrorKind::Server(Moved | Ask | TryAgain)));
    if redirected {
        sleep(MOMENT).await;
    }
    redirected
}

pub(super) async fn in_time<T>(
    within: Duration,
    call: impl Future<Output = RedisResult<T>>,
) -> RedisResult<T> {
    let mut call = pin!(call);
    if let Ok(reply) = timeout(within, &mut call).await {
        return reply;
    }
    // If it was this process that stalled, the reply is there and has only to be read.
    timeout(MOMENT, call)
        .await
        .unwrap_or_else(|_| Err(io::Error::from(io::ErrorKind::TimedOut).into()))
}
