//! Weights, units, peeks and batches.

use serde_json::{Value, json};

use crate::harness::{App, limit};

on_every_backend![
    routes_have_weights_and_budgets_of_their_own,
    one_check_spends_several_units_or_none,
    an_impossible_cost_is_no_429_and_charges_nothing,
    a_peek_answers_alike_and_leaves_no_trace,
    a_batch_is_decided_in_order_and_each_alone,
    a_full_batch_keeps_its_order,
];

async fn routes_have_weights_and_budgets_of_their_own(app: App) {
    let routes = json!(["/reports/**", {"pattern": "POST /reports/{id}", "weight": 5}, {"pattern": "/reports/help", "weight": 0}]);
    app.limits([
        limit(11, "1h", json!({"routes": routes})),
        limit(3, "1h", json!({"name": "status", "routes": ["GET /status"]})),
    ])
    .await;

    assert_eq!(app.allowed(3, json!({"method": "POST", "path": "/reports/17"})).await, 2);
    assert_eq!(app.allowed(3, json!({"method": "GET", "path": "/reports/17"})).await, 1);
    assert!(
        app.check(json!({"method": "GET", "path": "/reports/help"}))
            .await
            .expect(200)
            .remaining()
            .is_empty()
    );
    assert_eq!(app.allowed(5, json!({"method": "HEAD", "path": "/status"})).await, 3);
}

async fn one_check_spends_several_units_or_none(app: App) {
    app.limits([
        limit(3, "1m", json!({})),
        limit(1000, "1m", json!({"name": "tpm", "unit": "tokens"})),
    ])
    .await;
    assert_eq!(app.check(json!({"cost": {"tokens": 700}})).await.remaining(), [2, 300]);

    let refused = app.check(json!({"cost": {"tokens": 301}})).await.expect(429);
    assert_eq!(
        (refused.remaining(), refused.string("detail")),
        (vec![2, 300], "1,000 tokens per minute".to_owned())
    );
    assert_eq!(app.check(json!({})).await.remaining(), [1, 300]);
    assert_eq!(
        app.check(json!({"cost": {"requests": 0, "tokens": 300, "other": 9}})).await.remaining(),
        [1, 0]
    );
}

async fn an_impossible_cost_is_no_429_and_charges_nothing(app: App) {
    app.limits([
        limit(100, "1m", json!({"name": "wide"})),
        limit(60, "1m", json!({"algorithm": "token_bucket", "burst": 10})),
    ])
    .await;
    let reply = app.check(json!({"cost": {"requests": 11}})).await.expect(422);
    assert_eq!(
        (reply.string("error").as_str(), reply.header("retry-after")),
        ("cost_exceeds_limit", "")
    );

    for cost in ["-1", "1.5", "18446744073709551616", "1000000000001", "\"1\""] {
        let cost: Value = serde_json::from_str(cost).unwrap();
        app.check(json!({"cost": {"requests": cost}})).await.blames("cost.requests");
    }
    assert_eq!(app.check(json!({"cost": {"requests": 10}})).await.expect(200).remaining(), [90, 0]);
}

async fn a_peek_answers_alike_and_leaves_no_trace(app: App) {
    app.limits([limit(1, "1m", json!({"penalty": "1h"}))]).await;
    assert_eq!(app.allowed(5, json!({"peek": true})).await, 5);
    app.check(json!({})).await.expect(200);
    for left in [60, 59, 58] {
        assert_eq!(app.check(json!({"peek": true})).await.retry_after(), left);
        app.wait("1s");
    }
    assert!(app.get("/v1/tenants/acme/denials").await.items().is_empty());
    assert_eq!(
        app.get("/v1/tenants/acme/usage").await.items()[23],
        json!({"start": crate::harness::START, "allowed": 1, "refused": 0})
    );
}

async fn a_batch_is_decided_in_order_and_each_alone(app: App) {
    app.limits([limit(3, "1m", json!({}))]).await;
    let of = |cost: u64| json!({"tenant": "acme", "cost": {"requests": cost}});
    let checks = json!([of(2), of(2), {"tenant": "acme", "ip": "nonsense"}, {"key": "nonsense"}, of(4), 7, of(1), of(1)]);
    let reply = app.post("/v1/check/batch", json!({"checks": checks})).await.expect(200);

    let results = reply["results"].as_array().unwrap();
    let errors: Vec<_> =
        results.iter().map(|result| result["error"].as_str().unwrap_or("-")).collect();
    let (limited, invalid) = ("rate_limit_exceeded", "invalid_request");
    assert_eq!(
        errors,
        ["-", limited, invalid, "invalid_key", "cost_exceeds_limit", invalid, "-", limited]
    );
    assert!(results.iter().all(|result| result["allowed"] == result["error"].is_null()));
}

async fn a_full_batch_keeps_its_order(app: App) {
    app.limits(["one", "two", "three"].map(|name| limit(600, "1m", json!({"name": name})))).await;
    let batch = |size| {
        app.post("/v1/check/batch", json!({"checks": vec![json!({"tenant": "acme"}); size]}))
    };
    batch(1001).await.blames("checks");

    let reply = batch(1000).await.expect(200);
    let remaining = reply["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|result| result["limits"][2]["remaining"].as_u64().unwrap());
    assert!(remaining.eq((1..=1000).map(|sent| 600_u64.saturating_sub(sent))));
}
