//! Tells what kind of limiter a server has, from which requests it refuses and when.
//!
//! Spend it all and wait for the first to come back. If only a little does, it is a bucket. If all
//! does, spend it again half a period out of step: a fixed window reopens on its own beat, and a
//! sliding one a whole period after the spending.

use std::time::Duration;

use tokio::time::{Instant, sleep_until, timeout_at};

const FINEST_POLL: Duration = Duration::from_millis(20);

#[derive(Debug, Clone, Copy)]
pub struct Bounds {
    pub requests: u32,
    pub time: Duration,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Answer {
    Served,
    /// With the wait that the server asked for.
    Refused(Option<Duration>),
    /// Anything else ends the experiment.
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    FixedWindow {
        size: u32,
        window: Duration,
    },
    SlidingWindow {
        size: u32,
        window: Duration,
    },
    /// A sliding window of one request behaves exactly like a bucket of one, and counts as that.
    Bucket {
        size: u32,
        per_second: f64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Inference {
    pub requests: u32,
    /// Or why it cannot tell.
    pub shape: Result<Shape, &'static str>,
}

/// Sends one request at a time. It assumes that nobody else spends the same budget meanwhile.
pub async fn infer(bounds: Bounds, send: impl AsyncFnMut() -> Answer) -> Inference {
    let ends_at = Instant::now() + bounds.time;
    let mut trial = Trial { send, left: bounds.requests, served: 0, told: None, ends_at };
    let shape = timeout_at(ends_at, trial.run()).await.unwrap_or(Err(TOO_SLOW));
    Inference { requests: bounds.requests - trial.left, shape }
}

const TOO_LARGE: &str = "any limit is too large for the requests allowed";
const TOO_SLOW: &str = "the limit comes back too slowly for the time allowed";
const IRREGULAR: &str = "the refusals fit no single limit; there may be several, or other clients";

type Step<T> = Result<T, &'static str>;

struct Trial<F> {
    send: F,
    left: u32,
    served: u32,
    /// By the latest refusal.
    told: Option<Duration>,
    ends_at: Instant,
}

/// Room came back between these two.
#[derive(Clone, Copy)]
struct Reopening {
    refused: Instant,
    served: Instant,
}

impl Reopening {
    fn at(self) -> Instant {
        self.refused + (self.served - self.refused) / 2
    }
}

impl<F: AsyncFnMut() -> Answer> Trial<F> {
    async fn run(&mut self) -> Step<Shape> {
        let began = Instant::now();
        let at_first = self.spend_all().await?;
        let spending = began.elapsed();
        let (first, served_before) = (self.await_room().await?, self.served);
        // A sliding window takes as long to come back as it took to spend.
        self.pause_until(first.served + spending + spending / 4).await?;
        let returned = 1 + self.spend_all().await?;
        let spent = Instant::now();
        let second = self.await_room().await?;
        let period = second.at() - first.at();

        let trickle = 1.0
            + (spent - first.refused)
                .div_duration_f64((second.refused - spent).max(FINEST_POLL / 20));
        if f64::from(returned) <= trickle && at_first.max(returned) > 1 {
            return self.measure_bucket(at_first, period / returned, first, served_before).await;
        }
        self.pause_until(second.at() + period * 3 / 2).await?;
        let began = Instant::now();
        let size = self.spend_all().await?;
        match (self.await_room().await?.at() - began).div_duration_f64(period) {
            _ if size != returned => Err(IRREGULAR),
            ..0.75 => Ok(Shape::FixedWindow { size, window: period }),
            ..1.25 if size == 1 => {
                Ok(Shape::Bucket { size, per_second: period.as_secs_f64().recip() })
            }
            ..1.25 => Ok(Shape::SlidingWindow { size, window: period }),
            _ => Err(IRREGULAR),
        }
    }

    /// Times a longer stretch for the rate, and then lets it fill up for the size.
    async fn measure_bucket(
        &mut self,
        about: u32,
        interval: Duration,
        first: Reopening,
        served_before: u32,
    ) -> Step<Shape> {
        let (mut last, enough) = (first, (interval * 3).max(Duration::from_secs(1)));
        while last.at() - first.at() < enough {
            self.pause_until(Instant::now() + (interval * (about - 1) / 3).min(enough)).await?;
            self.spend_all().await?;
            last = self.await_room().await?;
        }
        let each = (last.at() - first.at()) / (self.served - served_before);
        self.pause_until(Instant::now() + each * (about + about / 4 + 2)).await?;
        let began = Instant::now();
        let size =
            self.spend_all().await?.saturating_sub(began.elapsed().div_duration_f64(each) as u32);
        match each.div_duration_f64(interval) {
            0.5..2.0 if size > 0 && size <= about + about / 4 + 1 => {
                Ok(Shape::Bucket { size, per_second: each.as_secs_f64().recip() })
            }
            _ => Err(IRREGULAR),
        }
    }

    /// Returns how many were served before the first refusal.
    async fn spend_all(&mut self) -> Step<u32> {
        let before = self.served;
        while self.is_served().await? {}
        Ok(self.served - before)
    }

    /// Asks ever less often, and not before the last second of a wait that the server has stated.
    async fn await_room(&mut self) -> Step<Reopening> {
        let (mut since, mut refused) = (Instant::now(), Instant::now());
        loop {
            let certain = self.told.unwrap_or_default().saturating_sub(Duration::from_secs(1));
            if !certain.is_zero() {
                refused += certain;
                since = refused;
            }
            self.pause_until(refused + ((refused - since) / 16).max(FINEST_POLL)).await?;
            let sent = Instant::now();
            if self.is_served().await? {
                return Ok(Reopening { refused, served: Instant::now() });
            }
            refused = sent;
        }
    }

    async fn is_served(&mut self) -> Step<bool> {
        self.left = self.left.checked_sub(1).ok_or(TOO_LARGE)?;
        match (self.send)().await {
            Answer::Served => self.served += 1,
            Answer::Refused(told) => {
                self.told = told;
                return Ok(false);
            }
            Answer::Failed => {
                return Err(
                    "a request failed, or was answered with an error that is no rate limit",
                );
            }
        }
        Ok(true)
    }

    async fn pause_until(&self, time: Instant) -> Step<()> {
        if time > self.ends_at {
            return Err(TOO_SLOW);
        }
        sleep_until(time).await;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use tokio::time::sleep;

    use super::*;

    /// `admits` is given the time, and the times of the requests that it has admitted.
    async fn shape_of(admits: impl Fn(f64, &[f64]) -> bool) -> Step<Shape> {
        let (began, mut served) = (Instant::now(), Vec::new());
        let send = async || {
            sleep(Duration::from_millis(2)).await;
            let now = began.elapsed().as_secs_f64();
            let admitted = admits(now, &served);
            served.extend(admitted.then_some(now));
            if admitted { Answer::Served } else { Answer::Refused(None) }
        };
        infer(Bounds { requests: 1000, time: Duration::from_secs(600) }, send).await.shape
    }

    #[tokio::test(start_paused = true)]
    async fn each_kind_is_named_with_its_size_and_rate() {
        for (size, window) in [(1, 3.0), (2, 1.0), (5, 2.0), (30, 10.0), (100, 60.0)] {
            let close = |found: f64, true_value: f64| (found / true_value - 1.0).abs() < 0.1;
            for phase in [0.0, 0.3, 0.9] {
                let period = |time: f64| (time / window + phase) as u64;
                let fixed = shape_of(|now, served| {
                    served.iter().filter(|at| period(**at) == period(now)).count() < size
                })
                .await;
                let Ok(Shape::FixedWindow { size: found, window: length }) = fixed else {
                    panic!("{size}, {phase}: {fixed:?}")
                };
                assert!(found as usize == size && close(length.as_secs_f64(), window), "{fixed:?}");
            }

            let each = window / size as f64;
            let bucket = shape_of(|now, served| {
                served.iter().fold(0.0, |empty_at: f64, at| empty_at.max(*at) + each) - now
                    <= window - each
            });
            let bucket = bucket.await;
            let Ok(Shape::Bucket { size: found, per_second }) = bucket else {
                panic!("{size}: {bucket:?}")
            };
            assert!(found as usize == size && close(per_second, each.recip()), "{bucket:?}");

            match shape_of(|now, served| {
                served.iter().filter(|at| now - **at < window).count() < size
            })
            .await
            {
                Ok(Shape::SlidingWindow { size: found, window: length }) => {
                    assert!(found as usize == size && close(length.as_secs_f64(), window))
                }
                other => assert!(
                    size == 1 && matches!(other, Ok(Shape::Bucket { size: 1, .. })),
                    "{size}: {other:?}"
                ),
            }
        }
    }

    #[tokio::test(start_paused = true)]
    async fn it_says_when_it_cannot_tell() {
        assert_eq!(shape_of(|_, _| true).await, Err(TOO_LARGE));
        assert_eq!(shape_of(|_, served| served.len() < 3).await, Err(TOO_SLOW));
    }
}
