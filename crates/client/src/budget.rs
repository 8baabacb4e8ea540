use std::{sync::Arc, time::Duration};

use serde::de::IgnoredAny;
use serde_json::json;
use tokio::{sync::Mutex, time::sleep};

use crate::{Backoff, Check, Cost, Ebbgate, Error, Permit, Refusal, Verdict};

/// An outbound budget in Ebbgate, which all your processes draw from.
#[derive(Debug, Clone)]
pub struct Budget {
    ebbgate: Ebbgate,
    name: Arc<str>,
    settle_within: Duration,
    /// While the budget is spent only the first in line asks, so no small cost overtakes a large one.
    line: Arc<Mutex<()>>,
}

impl Ebbgate {
    /// `name` is the slug of a tenant that is marked as outbound.
    pub fn budget(&self, name: &str) -> Budget {
        Budget {
            ebbgate: self.clone(),
            name: name.into(),
            settle_within: Duration::from_secs(600),
            line: Arc::default(),
        }
    }
}

impl Budget {
    /// The longest that a call can take: 10 minutes by default.
    pub fn settle_within(self, settle_within: Duration) -> Self {
        Self { settle_within, ..self }
    }

    /// Waits until the budget has room for `estimate`, and reserves it. Of `backoff`, only the
    /// patience matters.
    pub async fn draw(&self, estimate: &Cost, backoff: &Backoff) -> Result<Permit, Error> {
        let check = Check {
            tenant: Some(self.name.to_string()),
            cost: estimate.clone(),
            reserve: Some(self.settle_within),
            max_wait: Some(backoff.patience.min(Duration::from_secs(3600))),
            ..Check::default()
        };
        let nobody_waits = self.line.try_lock().is_ok();
        let mut place = if nobody_waits { None } else { Some(self.line.lock().await) };
        loop {
            match self.ebbgate.check(&check).await? {
                Verdict::Allowed(permit) => {
                    drop(place);
                    if !permit.wait.is_zero() {
                        sleep(permit.wait).await;
                    }
                    return Ok(permit);
                }
                Verdict::Refused(Refusal { wait: Some(wait), .. }) if place.is_some() => {
                    // Someone's settlement may make room sooner.
                    sleep(backoff.bear(wait)?.min(Duration::from_secs(1))).await;
                }
                Verdict::Refused(Refusal { wait: Some(_), .. }) => {
                    place = Some(self.line.lock().await)
                }
                Verdict::Refused(refusal) => return Err(refusal.into()),
            }
        }
    }

    /// Reports a 429 from the upstream. Every process pauses for `wait`, or without one for a second.
    pub async fn report_refusal(&self, wait: Option<Duration>) -> Result<(), Error> {
        #[derive(serde::Serialize)]
        struct Report {
            #[serde(serialize_with = "crate::api::as_text")]
            retry_after: Option<Duration>,
        }
        let retry_after = wait.map(|wait| wait.min(Duration::from_secs(86_400)));
        self.report("refused", &Report { retry_after }).await
    }

    /// Counts a job that ran out of attempts, on the budget's page.
    pub async fn report_given_up(&self) -> Result<(), Error> {
        self.report("given-up", &json!({})).await
    }

    /// Pauses the others, and gives back what the refused call did not spend.
    pub(crate) async fn turned_away(
        &self,
        permit: &Permit,
        estimate: &Cost,
        wait: Option<Duration>,
    ) {
        let reported = self.report_refusal(wait).await;
        if let Err(error) = reported.and(permit.settle(&estimate.unspent()).await) {
            tracing::warn!(%error, "an upstream 429 could not be reported");
        }
    }

    async fn report(&self, what: &str, body: &impl serde::Serialize) -> Result<(), Error> {
        self.ebbgate
            .tell::<IgnoredAny>(&format!("/v1/outbound/{}/{what}", self.name), body)
            .await
            .map(drop)
    }
}
