//! Works through a stream of jobs at the pace that a budget allows.

use std::{error::Error as StdError, time::Duration};

use futures_util::{Stream, StreamExt};
use http::StatusCode;
use tokio::time::sleep;

use crate::{Backoff, Budget, ComeBack, Cost, Error, Signal, polite::is_passing};

type Cause = Box<dyn StdError + Send + Sync>;

/// One call to the upstream. It may be run several times.
pub trait Job {
    type Output;

    /// Reserved before each attempt.
    fn estimate(&self) -> Cost {
        Cost::default()
    }

    /// Returns the output, and what it really cost. A unit that is left out stays as estimated.
    fn run(&self) -> impl Future<Output = Result<(Self::Output, Cost), Setback>> + Send;
}

/// Why an attempt failed.
#[derive(Debug, thiserror::Error)]
pub enum Setback {
    /// Every worker of the budget pauses.
    #[error("the upstream answered 429")]
    Refused { wait: Option<Duration> },
    #[error("{cause}")]
    Passing { cause: Cause, wait: Option<Duration> },
    /// The job is not tried again.
    #[error("{0}")]
    Lasting(Cause),
    #[error(transparent)]
    ComeBack(#[from] ComeBack),
}

#[derive(Debug, thiserror::Error)]
#[error("gave up after attempt {attempts}: {reason}")]
pub struct GaveUp {
    pub attempts: u32,
    pub reason: Setback,
}

#[derive(Debug, Clone)]
pub struct Pool {
    pub budget: Budget,
    /// The most jobs that are taken from the stream and not yet returned.
    pub workers: usize,
    pub backoff: Backoff,
}

impl Pool {
    pub fn new(budget: Budget, workers: usize) -> Self {
        Self { budget, workers, backoff: Backoff::default() }
    }

    /// Yields each job with its result, as they finish. Jobs run only while this stream is polled.
    pub fn run<J: Job>(
        &self,
        jobs: impl Stream<Item = J>,
    ) -> impl Stream<Item = (J, Result<J::Output, GaveUp>)> {
        jobs.map(|job| async {
            let result = self.persevere(&job).await;
            if result.is_err()
                && let Err(error) = self.budget.report_given_up().await
            {
                tracing::warn!(%error, "a job that was given up could not be counted");
            }
            (job, result)
        })
        .buffer_unordered(self.workers.max(1))
    }

    async fn persevere<J: Job>(&self, job: &J) -> Result<J::Output, GaveUp> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.attempt(job).await {
                Ok(output) => return Ok(output),
                Err(Setback::Refused { wait } | Setback::Passing { wait, .. })
                    if attempts < self.backoff.attempts =>
                {
                    let delay = self.backoff.delay(attempts, wait);
                    sleep(delay.map_err(|late| GaveUp { attempts, reason: late.into() })?).await;
                }
                Err(reason) => return Err(GaveUp { attempts, reason }),
            }
        }
    }

    async fn attempt<J: Job>(&self, job: &J) -> Result<J::Output, Setback> {
        let estimate = job.estimate();
        let permit = self.budget.draw(&estimate, &self.backoff).await?;
        let outcome = job.run().await;
        if let Err(Setback::Refused { wait }) = outcome {
            self.budget.turned_away(&permit, &estimate, wait).await;
        }
        let (output, cost) = outcome?;
        if let Err(error) = permit.settle(&cost).await {
            tracing::warn!(%error, "a job's estimate could not be corrected");
        }
        Ok(output)
    }
}

impl Setback {
    /// Lets a successful reply through, and reads what any other means.
    pub fn unless_ok(response: reqwest::Response) -> Result<reqwest::Response, Self> {
        let status = response.status();
        let wait = || Signal::read(status, response.headers()).retry_after;
        let cause = || format!("the upstream answered {status}").into();
        match status {
            _ if status.is_success() => Ok(response),
            StatusCode::TOO_MANY_REQUESTS => Err(Self::Refused { wait: wait() }),
            _ if is_passing(status) => Err(Self::Passing { cause: cause(), wait: wait() }),
            _ => Err(Self::Lasting(cause())),
        }
    }
}

impl From<reqwest::Error> for Setback {
    fn from(error: reqwest::Error) -> Self {
        match error.is_builder() || error.is_decode() {
            true => Self::Lasting(error.into()),
            false => Self::Passing { cause: error.into(), wait: None },
        }
    }
}

impl From<Error> for Setback {
    fn from(error: Error) -> Self {
        match error {
            Error::ComeBack(late) => late.into(),
            _ if error.is_outage() => Self::Passing { cause: error.into(), wait: None },
            _ => Self::Lasting(error.into()),
        }
    }
}
