//! Changing and overriding limits while they are in use.

use reqwest::Method;
use serde_json::json;

use crate::harness::{App, limit};

on_every_backend![
    a_new_amount_keeps_what_was_used,
    a_new_window_keeps_what_was_used,
    a_new_rate_applies_from_the_next_check,
    a_new_algorithm_unit_or_per_restarts_the_counter,
    a_plan_edit_reaches_its_tenants,
    overrides_go_by_name_and_can_end,
    looking_at_a_tenant_does_not_shorten_a_keys_own_window,
];

async fn a_new_amount_keeps_what_was_used(app: App) {
    for algorithm in ["sliding_window", "fixed_window", "token_bucket", "concurrency"] {
        let of = |amount| [limit(amount, "1h", json!({"algorithm": algorithm}))];
        app.limits(of(10)).await;
        assert_eq!(app.allowed(6, json!({})).await, 6);
        app.limits(of(4)).await;
        assert_eq!(app.check(json!({})).await.expect(429).remaining(), [0], "{algorithm}");
        app.limits(of(8)).await;
        assert_eq!(app.allowed(5, json!({})).await, 2, "{algorithm}");
    }
}

async fn a_new_window_keeps_what_was_used(app: App) {
    for algorithm in ["sliding_window", "fixed_window"] {
        let over = |window| [limit(2, window, json!({"algorithm": algorithm}))];
        app.limits(over("1m")).await;
        assert_eq!(app.allowed(2, json!({})).await, 2);
        app.wait("30s");
        app.limits(over("1h")).await;
        assert_eq!(app.check(json!({})).await.retry_after(), 3570, "{algorithm}");
        app.wait("5m");
        app.limits(over("10m")).await;
        assert_eq!(app.check(json!({})).await.retry_after(), 270, "{algorithm}");
        app.wait("270s");
        app.check(json!({})).await.expect(200);
        app.wait("50m");
    }
}

async fn a_new_rate_applies_from_the_next_check(app: App) {
    let at =
        |amount, window| [limit(amount, window, json!({"algorithm": "token_bucket", "burst": 2}))];
    app.limits(at(1, "1h")).await;
    assert_eq!(app.allowed(3, json!({})).await, 2);
    app.wait("30m");
    app.limits(at(6, "1m")).await;
    // Half a token has come back at the old rate, and the other half takes 5 s at the new one.
    assert_eq!(app.check(json!({})).await.retry_after(), 5);
    app.wait("5s");
    assert_eq!(app.allowed(2, json!({})).await, 1);
}

async fn a_new_algorithm_unit_or_per_restarts_the_counter(app: App) {
    let check = json!({"user": "1", "ip": "::1", "cost": {"calls": 1}});
    for changed in [
        json!({}),
        json!({"algorithm": "fixed_window"}),
        json!({"unit": "calls"}),
        json!({"per": ["user", "ip"]}),
    ] {
        app.limits([limit(2, "1h", changed.clone())]).await;
        assert_eq!(app.allowed(3, check.clone()).await, 2, "{changed}");
    }
    app.limits([limit(2, "1h", json!({"per": ["ip", "user"]}))]).await;
    app.check(check).await.expect(429);
}

async fn a_plan_edit_reaches_its_tenants(app: App) {
    let plan =
        |amount| app.put("/v1/plans/free", json!({"limits": [limit(amount, "1h", json!({}))]}));
    plan(1).await.expect(200);
    app.tenant(json!({"plan": "free"})).await.expect(200);
    assert_eq!(app.allowed(3, json!({})).await, 1);
    assert_eq!(plan(3).await["tenants"], 1);
    assert_eq!(app.allowed(3, json!({})).await, 2);
}

async fn overrides_go_by_name_and_can_end(app: App) {
    let per_key =
        |amount, until: Option<&str>| limit(amount, "1d", json!({"per": ["key"], "until": until}));
    app.put("/v1/plans/free", json!({"limits": [per_key(2, None)]})).await.expect(200);
    app.tenant(json!({"plan": "free", "limits": [per_key(4, Some("2027-01-15T14:00:00Z"))]}))
        .await
        .expect(200);
    let (_, ordinary) = app.key(json!({})).await;
    let (_, favoured) = app
        .key(json!({"limits": [limit(6, "1d", json!({"until": "2027-01-15T13:00:00Z"}))]}))
        .await;

    assert_eq!(app.allowed(9, json!({"key": ordinary})).await, 4);
    assert_eq!(app.check(json!({"key": favoured})).await.remaining(), [5]);
    app.wait("1h");
    assert_eq!(app.check(json!({"key": favoured})).await.remaining(), [2]);
    app.wait("1h");
    assert_eq!(app.check(json!({"key": favoured})).await.expect(429)["limits"][0]["limit"], 2);
}

async fn looking_at_a_tenant_does_not_shorten_a_keys_own_window(app: App) {
    app.limits([limit(1, "1m", json!({"per": ["key"]}))]).await;
    let (id, key) = app.key(json!({})).await;
    let own = json!({"limits": [limit(1, "1h", json!({}))]});
    app.call(Method::PATCH, &format!("/v1/tenants/acme/keys/{id}"), Some(own)).await.expect(200);
    app.check(json!({"key": key})).await.expect(200);
    app.catch_up().await;
    app.wait("2m");

    app.get("/v1/tenants/acme/budgets").await.expect(200);
    app.service()
        .tenant_activity(
            &ebbgate_model::Actor::OPERATOR,
            &"acme".parse().unwrap(),
            ebbgate_model::Range::Day,
        )
        .await
        .unwrap();
    assert_eq!(app.check(json!({"key": key})).await.retry_after(), 58 * 60);
}
