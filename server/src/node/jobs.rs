//! What a node does in the background.

use std::time::Duration;

use anyhow::Result;
use ebbgate_service::Service;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

/// Well within the second that edits and denials may take to show elsewhere.
const PROMPTLY: Duration = Duration::from_millis(200);
const REGULARLY: Duration = Duration::from_secs(5);
const RARELY: Duration = Duration::from_secs(60);

pub fn spawn(tasks: &mut JoinSet<()>, service: &Service, stopping: &CancellationToken) {
    let job = |name, pause| Job { name, pause, longest_pause: pause, stopping: stopping.clone() };
    let service = || service.clone();
    tasks.spawn(
        job("following the settings", PROMPTLY)
            .repeat(service(), async |service| Ok(service.refresh().await?)),
    );
    tasks.spawn(job("writing denials", PROMPTLY).repeat(service(), async |service| {
        service.flush_denials().await;
        Ok(())
    }));
    tasks.spawn(
        job("writing usage totals", REGULARLY)
            .repeat(service(), async |service| Ok(service.flush_usage().await?)),
    );
    tasks.spawn(
        job("counting the nodes", REGULARLY)
            .repeat(service(), async |service| Ok(service.heartbeat().await?)),
    );
    tasks.spawn(
        job("deleting what has expired", RARELY)
            .repeat(service(), async |service| Ok(service.forget_expired().await?)),
    );
    tasks.spawn(
        job("checking retention", Duration::from_secs(1))
            .repeat(service(), async |service| Ok(service.check_retention_when_due().await?)),
    );
    tasks.spawn(
        job("finishing moves and deletions", REGULARLY)
            .repeat(service(), async |service| Ok(service.finish_departures().await?)),
    );
    tasks.spawn(
        job("watching the stores", REGULARLY * 2)
            .repeat(service(), async |service| Ok(service.watch_privacy().await?)),
    );
    let saving = Job { longest_pause: RARELY, ..job("saving the counters", REGULARLY) };
    tasks.spawn(saving.repeat(service(), async |service| Ok(service.save_counters().await?)));
}

struct Job {
    name: &'static str,
    pause: Duration,
    /// Work that has grown large comes less often, up to this.
    longest_pause: Duration,
    stopping: CancellationToken,
}

impl Job {
    /// A stop comes between two runs, never within one. A job that keeps failing is logged once.
    async fn repeat<S: Clone, F: Future<Output = Result<()>>>(
        self,
        state: S,
        work: impl Fn(S) -> F,
    ) {
        let mut failing = false;
        loop {
            let began = Instant::now();
            let outcome = work(state.clone()).await;
            match &outcome {
                Err(error) if !failing => {
                    tracing::error!(%error, "{} failed, and will be tried again", self.name)
                }
                Ok(()) if failing => tracing::info!("{} works again", self.name),
                _ => {}
            }
            failing = outcome.is_err();
            let pause = (began.elapsed() * 20).clamp(self.pause, self.longest_pause);
            if self.stopping.run_until_cancelled(sleep(pause)).await.is_none() {
                return;
            }
        }
    }
}
