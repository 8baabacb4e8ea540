//! What a node does in the background.

use std::time::Duration;

use ebbgate_service::{Result, Service};
use tokio::{
    task::JoinSet,
    time::{Instant, sleep},
};
use tokio_util::sync::CancellationToken;

/// Well within the second that edits and denials may take to show elsewhere.
const PROMPTLY: Duration = Duration::from_millis(200);
const OFTEN: Duration = Duration::from_secs(1);
const REGULARLY: Duration = Duration::from_secs(5);
const RARELY: Duration = Duration::from_secs(60);

pub fn spawn(tasks: &mut JoinSet<()>, service: &Service, stopping: &CancellationToken) {
    let job = |name, pause| Job {
        name,
        pause,
        longest_pause: pause,
        service: service.clone(),
        stopping: stopping.clone(),
    };
    tasks.spawn(
        job("following the settings", PROMPTLY).repeat(async |service| service.refresh().await),
    );
    tasks.spawn(job("writing denials", PROMPTLY).repeat(async |service| {
        service.flush_denials().await;
        Ok(())
    }));
    tasks.spawn(job("measuring the stores", OFTEN / 2).repeat(async |service| {
        service.take_census().await;
        Ok(())
    }));
    tasks.spawn(
        job("writing usage totals", REGULARLY).repeat(async |service| service.flush_usage().await),
    );
    tasks.spawn(
        job("counting the nodes", REGULARLY).repeat(async |service| service.heartbeat().await),
    );
    tasks.spawn(
        job("deleting what has expired", RARELY)
            .repeat(async |service| service.forget_expired().await),
    );
    tasks.spawn(
        job("checking retention", OFTEN)
            .repeat(async |service| service.check_retention_when_due().await),
    );
    tasks.spawn(
        job("finishing moves and deletions", REGULARLY)
            .repeat(async |service| service.finish_departures().await),
    );
    tasks.spawn(
        job("watching the stores", REGULARLY * 2)
            .repeat(async |service| service.watch_privacy().await),
    );
    tasks.spawn(
        job("looking for alerts", REGULARLY).repeat(async |service| service.notice_alerts().await),
    );
    tasks
        .spawn(job("sending alerts", OFTEN).repeat(async |service| service.deliver_alerts().await));
    let saving = Job { longest_pause: RARELY, ..job("saving the counters", REGULARLY) };
    tasks.spawn(saving.repeat(async |service| service.save_counters().await));
}

struct Job {
    name: &'static str,
    pause: Duration,
    /// Work that has grown large comes less often, up to this.
    longest_pause: Duration,
    service: Service,
    stopping: CancellationToken,
}

impl Job {
    /// A stop comes between two runs, never within one. A job that keeps failing is logged once.
    async fn repeat<F: Future<Output = Result<()>>>(self, work: impl Fn(Service) -> F) {
        let mut failing = false;
        loop {
            let began = Instant::now();
            let outcome = work(self.service.clone()).await;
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
