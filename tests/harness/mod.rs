//! Starts Ebbgate for a test, on a clock that the test moves.

mod app;
mod backend;
mod browser;
mod gateway;
mod network;
mod process;
mod redis;
mod relay;
mod reply;

pub use self::{
    app::{App, START, limit},
    backend::Backend,
    browser::{Browser, EMAIL, PASSWORD},
    gateway::Gateway,
    network::{client, free_port, http, serve, until},
    process::{Ebbgate, Remote, command, run, run_with},
    redis::OwnRedis,
    relay::Relay,
    reply::Reply,
};

/// Runs each `async fn(App)` as three tests.
macro_rules! on_every_backend {
    ($($scenario:ident),+ $(,)?) => {$(
        mod $scenario {
            use crate::harness::{App, Backend};

            #[tokio::test]
            async fn standalone() {
                super::$scenario(App::start(Backend::Standalone).await).await;
            }

            #[tokio::test]
            #[ignore = "needs Redis and PostgreSQL: ./dev test"]
            async fn fleet() {
                super::$scenario(App::start(Backend::Fleet).await).await;
            }

            #[tokio::test]
            #[ignore = "needs Valkey: ./dev test"]
            async fn valkey() {
                super::$scenario(App::start(Backend::Valkey).await).await;
            }
        }
    )+};
}
