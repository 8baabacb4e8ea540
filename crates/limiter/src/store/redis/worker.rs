//! Feeds one Redis. Operations that arrive while a call is in flight share the next call.

use std::{sync::Arc, time::Duration};

use redis::{RedisResult, aio::MultiplexedConnection};
use tokio::{
    sync::mpsc::Receiver,
    time::{MissedTickBehavior, interval, timeout},
};

use super::{
    Job, Link,
    wire::{self, Answer},
};
use crate::store::StoreError;

/// A call takes no further operation once it has this many cells, so Redis is never held up long.
const CELLS_PER_CALL: usize = 1024;
const RECONNECT_EVERY: Duration = Duration::from_millis(250);
/// An idle connection is tried this often, so that a dead one is found before a check needs it.
const PROBE_AFTER: Duration = Duration::from_secs(1);

/// Runs until every handle on the store is gone.
pub(super) async fn run(
    link: Arc<Link>,
    mut connection: MultiplexedConnection,
    mut jobs: Receiver<Job>,
) {
    let store = &link.options.name;
    let mut attempts = interval(RECONNECT_EVERY);
    attempts.set_missed_tick_behavior(MissedTickBehavior::Delay);

    while let Err(error) = serve(&link, &mut connection, &mut jobs).await {
        tracing::error!(%store, %error, "the store is not answering; limits follow `on_store_failure`");
        *link.connection.write() = None;
        let reconnect = async {
            loop {
                attempts.tick().await;
                if let Ok(connection) = link.connect().await {
                    break connection;
                }
            }
        };
        let refuse_waiting = async { while jobs.recv().await.is_some() {} };
        connection = tokio::select! {
            connection = reconnect => connection,
            () = refuse_waiting => return,
        };
        tracing::info!(%store, "the store is answering again");
    }
}

/// A call that fails is never repeated: Redis may have run it, or may still do so.
async fn serve(
    link: &Link,
    connection: &mut MultiplexedConnection,
    jobs: &mut Receiver<Job>,
) -> RedisResult<()> {
    let mut batch = Vec::new();
    loop {
        let mut next = match timeout(PROBE_AFTER, jobs.recv()).await {
            Ok(None) => return Ok(()),
            Ok(job) => job,
            Err(_idle) => None,
        };
        let mut cells = 0;
        while let Some(job) = next {
            cells += job.cells.len();
            batch.push(job);
            next = if cells < CELLS_PER_CALL { jobs.try_recv().ok() } else { None };
        }
        let outcomes = loop {
            match wire::call(connection, &link.options, &batch).await? {
                Answer::Outcomes(outcomes) => break outcomes,
                Answer::Fenced(fences) => {
                    let behind =
                        |job: &mut Job| job.fence().is_some_and(|fence| fences.contains(&fence));
                    for job in batch.extract_if(.., behind) {
                        let _ = job.reply.send(Err(StoreError::Fenced));
                    }
                }
            }
        };
        for (job, outcome) in batch.drain(..).zip(outcomes) {
            // The caller may have hung up.
            let _ = job.reply.send(Ok(outcome));
        }
    }
}
