use ebbgate_limiter::Clock;
use reqwest::Method;
use serde_json::json;

use crate::harness::{App, Backend, Reply, limit};

async fn ask(app: &App, path: &str, headers: &[(&str, &str)]) -> Reply {
    let request = app
        .request(Method::PUT, &format!("/v1/forward-auth{path}"))
        .header("x-ebbgate-token", &app.token);
    Reply::to(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
        .await
}

#[tokio::test]
async fn the_address_is_read_from_the_right_past_trusted_proxies() {
    let app = App::custom(None, None, Clock::SYSTEM, &["--trusted-proxy=10.0.0.0/8"]).await;
    app.limits([limit(10, "1h", json!({"per": ["ip"]}))]).await;
    for (forwarded, remaining) in [
        ("198.51.100.1, 203.0.113.7", 9),
        ("192.0.2.5, 203.0.113.7, 10.0.0.2", 8),
        ("198.51.100.1", 9),
    ] {
        assert_eq!(
            ask(&app, "/acme", &[("x-forwarded-for", forwarded)]).await.remaining(),
            [remaining]
        );
    }
    assert_eq!(app.check(json!({"ip": "203.0.113.7"})).await.remaining(), [7]);
    ask(&app, "/acme", &[("x-forwarded-for", "203.0.113.7, unknown")])
        .await
        .blames("X-Forwarded-For");
    ask(&app, "/acme", &[]).await.blames("ip");
}

#[tokio::test]
async fn a_gateway_is_told_whose_key_it_was() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(2, "1h", json!({"per": ["key"], "routes": ["POST /chat"]}))]).await;
    let (id, key) = app.key(json!({})).await;
    let request = |name, key| {
        [(name, key), ("x-forwarded-method", "POST"), ("x-forwarded-uri", "/chat?stream=1")]
    };

    let allowed = ask(&app, "?tenant=other&cost=0", &request("x-api-key", &*key)).await.expect(200);
    assert_eq!(
        (allowed.header("x-ebbgate-tenant"), allowed.header("x-ebbgate-key-id")),
        ("acme", &*id)
    );
    let bearer = format!("bearer {key}");
    ask(&app, "", &request("authorization", &bearer)).await.expect(200);
    assert_eq!(ask(&app, "", &request("authorization", &key)).await.retry_after(), 3600);

    assert_eq!(ask(&app, "", &[]).await.expect(401)["error"], "invalid_key");
    let without_token = app.request(Method::GET, "/v1/forward-auth").bearer_auth(&app.token);
    assert_eq!(Reply::to(without_token).await.expect(401)["error"], "invalid_token");
}

#[tokio::test]
async fn limits_that_a_gateway_cannot_serve_are_skipped() {
    let app = App::start(Backend::Standalone).await;
    let skipped = [
        json!({"name": "a", "per": ["user"]}),
        json!({"name": "b", "unit": "tokens"}),
        json!({"name": "c", "algorithm": "concurrency"}),
    ];
    let [user, tokens, leases] = skipped.map(|more| limit(1, "1h", more));
    app.limits([user, tokens, leases, limit(5, "1h", json!({}))]).await;
    assert_eq!(
        ask(&app, "/acme", &[]).await.expect(200).header("ratelimit"),
        r#""main";r=4;t=3600"#
    );
}
