//! Ebbgate inside a program: the tower layer, the example, and the snippets.

#[path = "../crates/client/examples/shop.rs"]
#[expect(dead_code, reason = "its `main` listens on a fixed port")]
mod shop;

use std::process::Command;

use axum::{Router, routing::get};
use ebbgate_client::{Cost, Ebbgate, RateLimitLayer};
use serde_json::{Value, json};
use tonic::{
    Code,
    transport::{Endpoint, Server, server::TcpIncoming},
};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::harness::{App, Backend, Browser, Reply, free_port, http, limit, serve, until};

async fn get_with(url: &str, key: &str) -> Reply {
    Reply::to(
        http()
            .get(url)
            .header("x-api-key", key)
            .header("x-forwarded-for", rand::random::<u8>().to_string() + ".0.0.1"),
    )
    .await
}

#[tokio::test]
async fn the_example_limits_its_api_and_its_login_form() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({"per": ["ip"]}))]).await;
    app.put("/v1/tenants/shop", json!({"name": "Shop"})).await.expect(200);
    app.put("/v1/tenants/public", json!({"name": "Public"})).await.expect(200);
    let ((_, key), url) = (app.key(json!({})).await, serve(shop::app(app.client())).await);

    let items = format!("{url}/items");
    Reply::to(http().get(&items)).await.expect(401);
    let first = get_with(&items, &key).await.expect(200);
    assert_eq!((&*first.text, first.header("ratelimit-remaining")), ("The items of acme\n", "0"));
    assert_eq!(get_with(&items, &key).await.retry_after(), 3600);

    let (owner, stranger) = (Browser::at(&url), Browser::at(&url));
    let log_in = async |browser: &Browser, password| {
        browser.post("/login", &[("account", "demo"), ("password", password)]).await.status
    };
    assert_eq!(log_in(&owner, "open sesame").await, 200);
    for expected in [401, 401, 401, 401, 401, 429] {
        assert_eq!(log_in(&stranger, "guess").await, expected);
    }
    assert_eq!(
        [log_in(&stranger, "open sesame").await, log_in(&owner, "open sesame").await],
        [429, 200]
    );
}

#[tokio::test]
async fn the_layer_sees_the_whole_path_charges_what_it_is_told_and_frees_leases() {
    let app = App::start(Backend::Standalone).await;
    let tokens = limit(25, "1h", json!({"unit": "tokens", "routes": ["/api/chat"]}));
    app.limits([tokens, limit(1, "1h", json!({"name": "at-once", "algorithm": "concurrency"}))])
        .await;
    let layer = RateLimitLayer::new(app.client())
        .keyless("acme")
        .describe(|_, check| check.cost = Cost::tokens(10));
    let url =
        serve(Router::new().nest("/api", Router::new().route("/chat", get("ok")).layer(layer)))
            .await;
    for expected in [200, 200, 429] {
        Reply::to(http().get(format!("{url}/api/chat"))).await.expect(expected);
        until(async || {
            (app.check(json!({"path": "/", "peek": true})).await.status == 200).then_some(())
        })
        .await;
    }
}

#[tokio::test]
async fn the_layer_fails_closed_unless_told_and_never_opens_for_a_wrong_token() {
    let app = App::start(Backend::Standalone).await;
    let down = RateLimitLayer::new(Ebbgate::with_client(
        http(),
        &format!("http://127.0.0.1:{}", free_port()),
        "token",
    ));
    let wrong = RateLimitLayer::new(Ebbgate::with_client(http(), &app.nodes[0].url, "token"));
    for (layer, status) in [(down.clone(), 503), (down.fail_open(), 200), (wrong.fail_open(), 503)]
    {
        get_with(&serve(Router::new().route("/", get("ok")).layer(layer)).await, "key")
            .await
            .expect(status);
    }
}

#[tokio::test]
async fn a_grpc_client_gets_grpc_refusals() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({"per": ["ip"], "routes": ["/grpc.health.v1.Health/**"]}))])
        .await;
    let ((_, key), incoming) =
        (app.key(json!({})).await, TcpIncoming::bind("127.0.0.1:0".parse().unwrap()).unwrap());
    let url = format!("http://{}", incoming.local_addr().unwrap());
    let mut server = Server::builder().layer(RateLimitLayer::new(app.client()));
    tokio::spawn(
        server.add_service(tonic_health::server::health_reporter().1).serve_with_incoming(incoming),
    );

    let mut client = HealthClient::new(Endpoint::new(url).unwrap().connect().await.unwrap());
    let mut call = async |key: &str| {
        let mut request = tonic::Request::new(HealthCheckRequest::default());
        request.metadata_mut().insert("x-api-key", key.parse().unwrap());
        client.check(request).await
    };
    assert_eq!(call("wrong").await.unwrap_err().code(), Code::Unauthenticated);
    assert_eq!(call(&key).await.unwrap().metadata().get("ratelimit-remaining").unwrap(), "0");
    let refusal = call(&key).await.unwrap_err();
    assert_eq!(
        (refusal.code(), refusal.message()),
        (Code::ResourceExhausted, "1 request per hour per IP address")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Python and Node: ./dev test"]
async fn the_snippets_pass_on_refusals_and_fail_closed() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({"per": ["key"]}))]).await;
    for (program, file) in [("python3", "../examples/check.py"), ("node", "../examples/check.mjs")]
    {
        let (_, key) = app.key(json!({})).await;
        let run = |url: &str| {
            let output = Command::new(program)
                .args([file, &key])
                .envs([("EBBGATE_URL", url), ("EBBGATE_TOKEN", &app.token), ("no_proxy", "*")])
                .output();
            let reply: Value = serde_json::from_slice(&output.unwrap().stdout).unwrap();
            json!([reply[0], reply[1]["ratelimit-remaining"], reply[1]["retry-after"]])
        };
        let (up, down) = (&app.nodes[0].url, format!("http://127.0.0.1:{}", free_port()));
        assert_eq!(
            json!([run(up), run(up), run(&down)]),
            json!([[200, "0", null], [429, "0", "3600"], [503, null, null]])
        );
    }
}
