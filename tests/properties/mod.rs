//! Seeded property tests, and others that reach the limiter without HTTP.

mod clocks;
mod model;
mod parsers;
mod stores;

use std::time::Duration;

use ebbgate_limiter::{
    Clock, Limiter, MasterSecret, TenantPolicy,
    store::{EmbeddedStore, RedisOptions, RedisStore, Store},
};
use ebbgate_model::{Name, Retention, TenantId};
use proptest::{
    strategy::Strategy,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use serde_json::Value;

use crate::harness::Backend;

/// The same cases on every run; a failure is shrunk before it is reported.
fn for_all<S: Strategy>(cases: u32, strategy: S, test: impl AsyncFn(S::Value)) {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config =
        Config { cases, failure_persistence: None, max_shrink_iters: 400, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let outcome = runner.run(&strategy, |value| {
        runtime.block_on(test(value));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

/// An empty store.
async fn store(backend: Backend, clock: &Clock) -> Store {
    let Some(url) = backend.redis_url() else {
        return Store::Embedded(EmbeddedStore::new(clock.clone()));
    };
    let prefix = format!("test:{:x}:", rand::random::<u64>());
    let options = RedisOptions {
        name: Name::DEFAULT_STORE,
        prefix,
        deadline: Duration::from_secs(30),
        clock: clock.clone(),
    };
    Store::Redis(RedisStore::connect(&url, options).await.unwrap())
}

fn secret() -> MasterSecret {
    MasterSecret::new(&"s".repeat(MasterSecret::MIN_LEN)).unwrap()
}

fn limiter(store: Store, clock: Clock) -> Limiter {
    Limiter::new([(Name::DEFAULT_STORE, store)].into(), &secret(), clock)
}

fn tenant(settings: Value) -> TenantPolicy {
    let settings = serde_json::from_value(settings).unwrap();
    TenantPolicy::new(
        TenantId::INSTALLATION,
        Name::PUBLIC_TENANT,
        settings,
        &Retention::STANDARD,
        &secret(),
        "",
    )
    .unwrap()
}
