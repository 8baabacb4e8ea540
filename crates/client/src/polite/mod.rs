//! reqwest middleware that stays inside a server's limits.

mod pacer;

use std::{collections::HashMap, sync::Arc};

use http::{Extensions, StatusCode};
use parking_lot::Mutex;
use reqwest::{Request, Response};
use reqwest_middleware::{Error, Middleware, Next, Result};
use tokio::time::sleep;

use self::pacer::Pacer;
use crate::{Backoff, Budget, Cost, Signal};

/// Beyond this many servers, those that are idle and not being waited for are forgotten.
const SERVERS_KEPT: usize = 1024;

/// Paces all tasks that share it by what each server says is left, and repeats what is safe to
/// repeat. When the attempts run out, the last reply is returned as it is. A wait beyond the
/// [patience](Backoff::patience) is the error [`ComeBack`](crate::ComeBack).
///
/// A request can carry its estimated [`Cost`] as an extension. With a [`Budget`], its response then
/// has a [`Permit`](crate::Permit) among its extensions, to settle the real cost with.
#[derive(Default)]
pub struct Polite {
    backoff: Backoff,
    budget: Option<Budget>,
    pacers: Mutex<HashMap<String, Arc<Pacer>>>,
}

impl Polite {
    pub fn new(backoff: Backoff) -> Self {
        Self { backoff, ..Self::default() }
    }

    /// Each attempt is drawn from `budget`, and each 429 pauses all who share it.
    pub fn sharing(self, budget: Budget) -> Self {
        Self { budget: Some(budget), ..self }
    }

    fn pacer(&self, request: &Request) -> Arc<Pacer> {
        let (origin, mut pacers) =
            (request.url().origin().ascii_serialization(), self.pacers.lock());
        if pacers.len().is_power_of_two()
            && pacers.len() >= SERVERS_KEPT
            && !pacers.contains_key(&origin)
        {
            pacers.retain(|_, pacer| Arc::strong_count(pacer) > 1 || pacer.is_holding_back());
        }
        pacers.entry(origin).or_default().clone()
    }

    async fn attempt(
        &self,
        request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<(Response, Signal)> {
        let (pacer, cost) =
            (self.pacer(&request), extensions.get::<Cost>().cloned().unwrap_or_default());
        let turn = pacer.turn(&cost, &self.backoff).await.map_err(Error::middleware)?;
        let permit = match &self.budget {
            Some(budget) => {
                Some(budget.draw(&cost, &self.backoff).await.map_err(|error| match error {
                    crate::Error::ComeBack(late) => Error::middleware(late),
                    other => Error::middleware(other),
                })?)
            }
            None => None,
        };
        let mut response = next.run(request, extensions).await?;
        let signal = Signal::read(response.status(), response.headers());
        turn.learn(&signal);
        if let Some((budget, permit)) = self.budget.as_ref().zip(permit) {
            if response.status() == StatusCode::TOO_MANY_REQUESTS {
                budget.turned_away(&permit, &cost, signal.retry_after).await;
            }
            response.extensions_mut().insert(permit);
        }
        Ok((response, signal))
    }
}

#[async_trait::async_trait]
impl Middleware for Polite {
    async fn handle(
        &self,
        mut request: Request,
        extensions: &mut Extensions,
        next: Next<'_>,
    ) -> Result<Response> {
        let is_safe =
            request.method().is_idempotent() || request.headers().contains_key("idempotency-key");
        let mut attempts = 0;
        loop {
            attempts += 1;
            // A body that is a stream cannot be cloned, and so is sent once.
            let spare = (is_safe && attempts < self.backoff.attempts)
                .then(|| request.try_clone())
                .flatten();
            let outcome = self.attempt(request, extensions, next.clone()).await;
            let told;
            (request, told) = match (outcome, spare) {
                (Ok((response, signal)), Some(spare)) if is_passing(response.status()) => {
                    (spare, signal.retry_after)
                }
                (Err(Error::Reqwest(error)), Some(spare)) if error.is_request() => (spare, None),
                (outcome, _) => return outcome.map(|(response, _)| response),
            };
            sleep(self.backoff.delay(attempts, told).map_err(Error::middleware)?).await;
        }
    }
}

pub(crate) fn is_passing(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 502..=504)
}
