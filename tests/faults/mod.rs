//! Real servers that are stopped, frozen, replaced, cut off and flooded.

mod cluster;
mod database;
mod disk;
mod fleet;
mod floods;
mod outages;
mod secured;
mod sentinel;

use ebbgate_limiter::Clock;

use crate::harness::{App, START, until};

/// Two nodes.
async fn app_at(redis_url: &str, deadline: &str) -> App {
    let clock = Clock::starting_at(START.parse().unwrap());
    App::custom(None, Some(redis_url.to_owned()), clock, &["--store-deadline", deadline]).await
}

async fn until_answering_is(app: &App, answering: bool) {
    let all_agree =
        || app.nodes.iter().all(|node| node.service.health().silent_stores.is_empty() == answering);
    until(async || all_agree().then_some(())).await;
}
