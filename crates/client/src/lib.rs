//! Both sides of a 429.
//!
//! To limit your own API, put a [`RateLimitLayer`] on an axum or tonic service, or ask [`Ebbgate`]
//! directly.
//!
//! To stay inside someone else's limits, add [`Polite`] to a reqwest client. It needs no server.
//! With one, many processes can share a [`Budget`], and a [`Pool`] paces jobs through it.
//!
//! ```no_run
//! # async fn example() -> Result<(), reqwest_middleware::Error> {
//! let client = reqwest_middleware::ClientBuilder::new(reqwest::Client::new())
//!     .with(ebbgate_client::Polite::default())
//!     .build();
//! let reply = client.get("https://api.example.com/items").send().await?;
//! # Ok(()) }
//! ```

mod api;
mod backoff;
mod budget;
mod infer;
mod layer;
mod login;
mod permit;
mod polite;
mod pool;
mod signal;

pub use ebbgate_model::{Network, TrustedProxies};

pub use self::{
    api::{Check, Cost, Ebbgate, Error, Refusal, Verdict},
    backoff::{Backoff, ComeBack},
    budget::Budget,
    infer::{Answer, Bounds, Inference, Shape, infer},
    layer::{RateLimit, RateLimitLayer},
    login::{Attempt, Login},
    permit::Permit,
    polite::Polite,
    pool::{GaveUp, Job, Pool, Setback},
    signal::{Quota, Signal},
};
