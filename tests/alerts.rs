//! Webhooks, to a receiver on loopback.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    http::{HeaderMap, StatusCode},
};
use base64::{Engine, engine::general_purpose::STANDARD};
use ebbgate_limiter::Clock;
use futures_util::future::join_all;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::harness::{App, Backend, START, limit, serve, until};

#[derive(Clone, Default)]
struct Receiver {
    got: Arc<Mutex<Vec<(HeaderMap, String)>>>,
    status: Arc<Mutex<StatusCode>>,
}

impl Receiver {
    async fn listen(&self) -> String {
        let Self { got, status } = self.clone();
        let take = async move |headers, body| {
            got.lock().unwrap().push((headers, body));
            (*status.lock().unwrap(), [("location", "/elsewhere")])
        };
        serve(Router::new().fallback(take)).await
    }

    /// Has every node look and send at once, and returns the types that have arrived so far.
    async fn types(&self, app: &App, id: &str) -> Vec<String> {
        app.catch_up().await;
        join_all(app.nodes.iter().map(async |node| {
            node.service.notice_alerts().await.unwrap();
            node.service.watch_privacy().await.unwrap();
            node.service.deliver_alerts().await.unwrap();
        }))
        .await;
        let is_under_way =
            |delivery: &Value| delivery["next_at"].is_string() && delivery["failure"].is_null();
        until(async || {
            (!app
                .get(&format!("/v1/webhooks/{id}/deliveries"))
                .await
                .items()
                .iter()
                .any(is_under_way))
            .then_some(())
        })
        .await;
        let kind = |(_, body): &(_, String)| {
            serde_json::from_str::<Value>(body).unwrap()["type"].as_str().unwrap().to_owned()
        };
        let mut types: Vec<_> = self.got.lock().unwrap().iter().map(kind).collect();
        types.sort();
        types
    }
}

async fn start(backend: Backend, events: &[&str]) -> (App, Receiver, String, String) {
    let (clock, options) = (
        Clock::starting_at(START.parse().unwrap()),
        ["--private-webhooks", "--store-deadline=30s"],
    );
    let (app, receiver) = (
        App::custom(backend.new_database().await, backend.redis_url(), clock, &options).await,
        Receiver::default(),
    );
    let issued = app
        .post(
            "/v1/webhooks",
            json!({"url": receiver.listen().await + "/path-secret", "events": events}),
        )
        .await
        .expect(201);
    (app, receiver, issued.string("id"), issued.string("secret"))
}

async fn each_event_arrives_once_signed_and_without_subjects(backend: Backend) {
    let events =
        ["key.expiring", "logins.surge", "quota.exhausted", "quota.near", "refusals.surge"];
    let (app, receiver, id, secret) = start(backend, &events).await;
    let quota = limit(10, "day", json!({"algorithm": "calendar"}));
    app.limits([quota, limit(9, "1h", json!({"name": "per-ip", "per": ["ip"], "optional": true}))])
        .await;
    app.key(json!({"expires_at": "2027-01-15T14:00:00Z"})).await;
    let check = json!({"ip": "203.0.113.7", "user": "marker"});
    app.allowed(7, check.clone()).await;
    assert!(receiver.types(&app, &id).await.is_empty());
    app.allowed(2, check.clone()).await;
    assert_eq!(receiver.types(&app, &id).await, ["quota.near"]);

    app.wait("1h");
    app.allowed(120, check.clone()).await;
    join_all((0..100).map(|_| app.login("marker", "203.0.113.7", None))).await;
    assert_eq!(receiver.types(&app, &id).await, events);
    app.allowed(4, check).await;
    assert_eq!(receiver.types(&app, &id).await, events);

    let key = STANDARD.decode(secret.strip_prefix("whsec_").unwrap()).unwrap();
    for (headers, body) in receiver.got.lock().unwrap().iter() {
        let [id, time, signature] = ["id", "timestamp", "signature"]
            .map(|name| headers[format!("webhook-{name}")].to_str().unwrap());
        let mac = Hmac::<sha2::Sha256>::new_from_slice(&key)
            .unwrap()
            .chain_update(format!("{id}.{time}.{body}"));
        mac.verify_slice(&STANDARD.decode(signature.strip_prefix("v1,").unwrap()).unwrap())
            .unwrap();
        assert!(
            body.contains("acme") && !body.contains("marker") && !body.contains("203."),
            "{body}"
        );
    }
    assert!(!app.get("/v1/audit").await.text.contains("path-secret"));
}

#[tokio::test]
async fn one_node_sends_each_event_once() {
    each_event_arrives_once_signed_and_without_subjects(Backend::Standalone).await;
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn two_nodes_send_each_event_once() {
    each_event_arrives_once_signed_and_without_subjects(Backend::Fleet).await;
}

#[tokio::test]
async fn a_lasting_finding_is_one_alert() {
    let (app, receiver, id, _) = start(Backend::Standalone, &["privacy.finding"]).await;
    app.post("/v1/privacy/checks", json!({})).await.expect(200);
    let first = receiver.types(&app, &id).await;
    assert!(first.len() >= 4);
    for _ in 0..4 {
        app.wait("6m");
        assert_eq!(receiver.types(&app, &id).await, first);
    }
}

#[tokio::test]
async fn a_failure_shows_and_is_tried_again_with_the_same_id_until_it_is_given_up() {
    let (app, receiver, id, _) = start(Backend::Standalone, &["key.expiring"]).await;
    *receiver.status.lock().unwrap() = StatusCode::TEMPORARY_REDIRECT;
    app.post(&format!("/v1/webhooks/{id}/test"), json!({})).await.expect(200);
    let tries = async || {
        app.get(&format!("/v1/webhooks/{id}/deliveries")).await.items().last().unwrap().clone()
    };
    assert_eq!(receiver.types(&app, &id).await.len(), 1, "neither followed nor repeated at once");
    assert!(tries().await["failure"].as_str().unwrap().contains("redirects are not followed"));
    until(async || {
        app.get("/metrics").await.text.contains("ebbgate_webhooks_failing 1").then_some(())
    })
    .await;

    until(async || {
        app.wait("1h");
        app.service().deliver_alerts().await.unwrap();
        tries().await["next_at"].is_null().then_some(())
    })
    .await;
    assert_eq!(tries().await["attempts"], 36);
    let ids: std::collections::HashSet<_> = receiver
        .got
        .lock()
        .unwrap()
        .iter()
        .map(|(headers, _)| headers["webhook-id"].clone())
        .collect();
    assert_eq!(ids.len(), 1);

    *receiver.status.lock().unwrap() = StatusCode::OK;
    app.post(&format!("/v1/webhooks/{id}/test"), json!({})).await.expect(200);
    until(async || app.get("/v1/webhooks").await.items()[0]["failure"].is_null().then_some(()))
        .await;
}

#[tokio::test]
async fn a_private_target_is_refused_by_default_also_behind_a_name() {
    let (app, receiver) = (App::start(Backend::Standalone).await, Receiver::default());
    let url = receiver.listen().await.replace("http:", "https:");
    app.post("/v1/webhooks", json!({"url": url})).await.blames("url");
    let named = json!({"url": url.replace("127.0.0.1", "localhost"), "events": ["key.expiring"]});
    let id = app.post("/v1/webhooks", named).await.expect(201).string("id");
    app.post(&format!("/v1/webhooks/{id}/test"), json!({})).await.expect(200);
    let failure = until(async || {
        app.get("/v1/webhooks").await.items()[0]["failure"].as_str().map(str::to_owned)
    })
    .await;
    assert!(failure.contains("leads to a private address"), "{failure}");
}
