//! The client that stays inside other people's limits.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{Router, http::StatusCode};
use ebbgate_client::{Backoff, ComeBack, Cost, Job, Permit, Polite, Pool, Setback};
use ebbgate_limiter::Clock;
use futures_util::{StreamExt, future::join_all, stream};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware};
use serde_json::json;

use crate::harness::{App, Backend, Gateway, Reply, http, limit, serve};

const BRISK: Backoff = Backoff {
    attempts: 3,
    base: Duration::from_millis(5),
    cap: Duration::from_secs(1),
    patience: Duration::from_secs(5),
};

fn with(polite: Polite) -> ClientWithMiddleware {
    ClientBuilder::new(http()).with(polite).build()
}

/// A server that gives these statuses and `Retry-After`s in turn, and what it has yet to give.
async fn scripted(replies: &[(u16, &'static str)]) -> (String, impl Fn() -> usize + use<>) {
    let script = Arc::new(Mutex::new(Vec::from(replies)));
    let left = script.clone();
    let reply = async move || {
        let (status, wait) = script.lock().unwrap().remove(0);
        (StatusCode::from_u16(status).unwrap(), [("retry-after", wait)])
    };
    (serve(Router::new().fallback(reply)).await, move || left.lock().unwrap().len())
}

#[tokio::test]
async fn only_what_is_safe_and_may_pass_is_repeated() {
    for (method, has_key, first, outcome) in [
        ("GET", false, 429, 200),
        ("PUT", false, 503, 200),
        ("POST", true, 429, 200),
        ("POST", false, 429, 429),
        ("GET", false, 403, 403),
    ] {
        let (url, _) = scripted(&[(first, "soon"), (200, "")]).await;
        let request = with(Polite::new(BRISK)).request(method.parse().unwrap(), url).body("x");
        let request = if has_key { request.header("idempotency-key", "1") } else { request };
        assert_eq!(request.send().await.unwrap().status(), outcome, "{method} {first}");
    }
    let (url, left) = scripted(&[(429, "0"); 4]).await;
    assert_eq!(
        (with(Polite::new(BRISK)).get(url).send().await.unwrap().status().as_u16(), left()),
        (429, 1)
    );
}

#[tokio::test]
async fn a_wait_beyond_the_patience_fails_at_once_and_holds_back_the_next_call_too() {
    let ((url, left), client) =
        (scripted(&[(429, "3600"), (200, "")]).await, with(Polite::new(BRISK)));
    for _ in 0..2 {
        let reqwest_middleware::Error::Middleware(error) =
            client.get(&url).send().await.unwrap_err()
        else {
            panic!()
        };
        assert!(error.downcast::<ComeBack>().unwrap().wait > Duration::from_secs(3500));
    }
    assert_eq!(left(), 1);
}

#[tokio::test]
async fn tasks_that_share_a_client_meet_no_429() {
    let app = App::custom(None, None, Clock::SYSTEM, &[]).await;
    app.limits([limit(20, "1s", json!({}))]).await;
    let (client, url) = (
        with(Polite::new(Backoff { attempts: 1, ..BRISK })),
        format!("{}/v1/forward-auth/acme", app.nodes[0].url),
    );
    let replies =
        join_all((0..50).map(|_| client.get(&url).header("x-ebbgate-token", &app.token).send()))
            .await;
    assert!(replies.into_iter().all(|reply| reply.unwrap().status() == 200));
}

#[tokio::test]
#[ignore = "needs nginx: ./dev test"]
async fn back_off_gets_through_a_limiter_that_says_nothing() {
    let nginx = Gateway::limit_req("20r/s", 2).await;
    let client =
        with(Polite::new(Backoff { attempts: 20, base: Duration::from_millis(50), ..BRISK }));
    let replies = join_all((0..12).map(|_| client.get(&nginx.url).send())).await;
    assert!(replies.into_iter().all(|reply| reply.unwrap().status() == 200));
    assert!(nginx.log().contains("limiting requests"));
}

on_every_backend![one_workers_429_pauses_all_and_shows_on_the_budget];

async fn one_workers_429_pauses_all_and_shows_on_the_budget(app: App) {
    app.limits([]).await;
    app.post("/v1/outbound/acme/refused", json!({})).await.expect(404);
    app.tenant(json!({"outbound": true, "limits": [limit(1000, "1h", json!({"unit": "tokens"}))]}))
        .await
        .expect(200);
    let (url, left) = scripted(&[(200, ""), (429, "90"), (200, "")]).await;
    let call = async || {
        let worker = with(Polite::new(BRISK).sharing(app.client().budget("acme")));
        worker.post(&url).with_extension(Cost::tokens(300)).send().await
    };

    let served = call().await.unwrap();
    served.extensions().get::<Permit>().unwrap().settle(&Cost::tokens(120)).await.unwrap();
    assert_eq!(call().await.unwrap().status(), 429);
    app.wait("10s");
    assert!(
        call().await.unwrap_err().to_string().contains("no room for 1 min 20 s") && left() == 1
    );

    let budget = &app.get("/v1/outbound").await.items()[0].clone();
    assert_eq!(
        json!([budget["totals"], budget["paused_for"], budget["tightest"]["used"]]),
        json!([{"allowed": 2, "refused": 1}, 80, 120])
    );
    let overview = app.get("/v1/overview").await;
    assert_eq!(overview["denials"]["items"][0]["denial"]["detail"], "The upstream answered 429");
    assert_eq!(
        (overview["denials"]["items"].as_array().unwrap().len(), &overview["usage"][23]["allowed"]),
        (1, &json!(0))
    );
    app.wait("80s");
    assert_eq!(call().await.unwrap().status(), 200);
}

struct Fetch(String);

impl Job for Fetch {
    type Output = u16;

    async fn run(&self) -> Result<(u16, Cost), Setback> {
        Ok((
            Setback::unless_ok(http().get(&self.0).send().await?)?.status().as_u16(),
            Cost::default(),
        ))
    }
}

#[tokio::test]
async fn a_pool_takes_only_what_it_can_work_on_and_returns_each_failure_with_its_reason() {
    let app = App::start(Backend::Standalone).await;
    app.tenant(json!({"outbound": true})).await.expect(200);
    let mut jobs = Vec::new();
    for script in [&[(502, ""), (200, "")][..], &[(503, ""); 3], &[(403, "")], &[(429, "600")]] {
        jobs.push(Fetch(scripted(script).await.0));
    }
    let (pool, taken) =
        (Pool { backoff: BRISK, ..Pool::new(app.client().budget("acme"), 1) }, Mutex::new(0));
    let results = pool.run(stream::iter(jobs).inspect(|_| *taken.lock().unwrap() += 1));
    let results = results
        .map(|(_, result)| (*taken.lock().unwrap(), result.map_err(|gave_up| gave_up.to_string())));
    let failure = |text: &str| Err(format!("gave up after attempt {text}"));
    assert_eq!(
        results.collect::<Vec<_>>().await,
        [
            (1, Ok(200)),
            (2, failure("3: the upstream answered 503 Service Unavailable")),
            (3, failure("1: the upstream answered 403 Forbidden")),
            (4, failure("1: the limit has no room for 10 min")),
        ]
    );
    assert_eq!(app.get("/v1/outbound").await.items()[0]["given_up"], 3);
    Reply::to(app.request(reqwest::Method::POST, "/v1/outbound/acme/given-up")).await.expect(401);
}
