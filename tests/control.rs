//! Shadows, exemptions, resets, blocks, suspension and penalties.

use serde_json::{Value, json};

use crate::harness::{App, Reply, limit};

on_every_backend![
    a_shadow_limit_records_and_never_fails_a_check,
    exempt_traffic_is_neither_limited_nor_counted,
    a_reset_gives_one_budget_back,
    a_block_refuses_one_subject_for_its_time,
    a_block_is_bounded_by_retention,
    a_suspended_tenant_is_forbidden_until_it_resumes,
    a_penalty_doubles_for_impatience_up_to_its_cap,
    a_patient_client_is_never_penalised,
];

async fn control(app: &App, action: &str, body: Value) -> Reply {
    app.post(&format!("/v1/tenants/acme/{action}"), body).await
}

async fn a_shadow_limit_records_and_never_fails_a_check(app: App) {
    let shadow =
        json!({"name": "trial", "per": ["user"], "shadow": true, "on_store_failure": "deny"});
    app.limits([limit(100, "1m", json!({})), limit(2, "1m", shadow)]).await;
    assert_eq!(app.allowed(2, json!({"user": "1"})).await, 2);

    let over = app.check(json!({"user": "1"})).await.expect(200);
    assert_eq!(
        (&over["shadowed"], over.header("ratelimit")),
        (&json!(["trial"]), r#""main";r=97;t=60"#)
    );
    assert_eq!(
        app.check(json!({"user": "2", "cost": {"requests": 3}})).await.expect(200)["shadowed"],
        json!(["trial"])
    );
    assert_eq!(app.check(json!({})).await.expect(200).remaining(), [93]);

    let denials = app.get("/v1/tenants/acme/denials").await;
    assert_eq!(denials.items().len(), 2);
    assert!(
        denials.items().iter().all(|denial| denial["shadow"] == true && denial["limit"] == "trial")
    );
}

async fn exempt_traffic_is_neither_limited_nor_counted(app: App) {
    let exempt =
        json!({"networks": ["::ffff:10.0.0.0/104", "2001:db8::/32"], "routes": ["GET /health"]});
    app.tenant(json!({"limits": [limit(1, "1m", json!({}))], "exempt": exempt})).await.expect(200);
    let (_, key) = app.key(json!({"exempt": true})).await;
    for check in [
        json!({"ip": "::ffff:10.1.2.3"}),
        json!({"ip": "2001:db8::1"}),
        json!({"method": "GET", "path": "/health"}),
        json!({"key": key}),
    ] {
        assert_eq!(app.allowed(3, check.clone()).await, 3);
        assert_eq!(app.check(check).await["exempt"], true);
    }
    assert_eq!(
        app.allowed(3, json!({"ip": "11.0.0.1", "method": "GET", "path": "/health/../admin"}))
            .await,
        1
    );
    app.check(json!({"path": "/health"})).await.expect(429);
    app.check(json!({"method": "GET", "path": "/search/%2e%2E/health"})).await.expect(429);
}

async fn a_reset_gives_one_budget_back(app: App) {
    app.limits([
        limit(1, "1h", json!({"per": ["ip"], "penalty": "2h"})),
        limit(3, "1h", json!({"name": "all"})),
    ])
    .await;
    let (one, other) = (json!({"ip": "203.0.113.7"}), json!({"ip": "203.0.113.8"}));
    assert_eq!(app.allowed(2, one.clone()).await + app.allowed(2, other.clone()).await, 2);

    assert_eq!(
        control(&app, "reset", json!({"ip": "203.0.113.7:80"})).await.body,
        json!({"limits": ["main", "logins-per-ip"]})
    );
    assert_eq!(app.check(one).await.expect(200).remaining(), [0, 0]);
    control(&app, "reset", json!({"limit": "all"})).await.expect(200);
    assert_eq!(app.check(other).await.expect(429).remaining(), [0, 3]);

    control(&app, "reset", json!({"limit": "main"})).await.blames("ip");
    control(&app, "reset", json!({"limit": "all", "ip": "::1"})).await.blames("ip");
    control(&app, "reset", json!({"limit": "other"})).await.blames("limit");
    control(&app, "reset", json!({})).await.blames("limit");
    control(&app, "reset", json!({"key": "aaaaaaaa"})).await.blames("key");
}

async fn a_block_refuses_one_subject_for_its_time(app: App) {
    app.tenant(
        json!({"limits": [limit(100, "1d", json!({}))], "exempt": {"networks": ["10.0.0.0/8"]}}),
    )
    .await
    .expect(200);
    assert_eq!(
        control(&app, "block", json!({"ip": "10.0.0.1", "for": "2h"})).await["until"],
        "2027-01-15T14:00:00Z"
    );
    for span in ["10m", "1h", "1m"] {
        control(&app, "block", json!({"user": "17", "for": span})).await.expect(200);
    }
    control(&app, "block", json!({"account": "Target", "for": "30m"})).await.expect(200);

    let blocked = app.check(json!({"user": "17"})).await;
    assert_eq!((blocked.retry_after(), &blocked["violated-policies"]), (3600, &json!(["blocked"])));
    assert_eq!(app.check(json!({"ip": "10.0.0.1"})).await.retry_after(), 7200);
    assert_eq!(app.login("anyone", "10.0.0.1", None).await.retry_after(), 7200);
    assert_eq!(app.login("target", "::1", None).await.retry_after(), 1800);
    assert_eq!(app.check(json!({"user": "18"})).await.expect(200).remaining(), [99]);

    app.wait("1h");
    app.check(json!({"user": "17"})).await.expect(200);
    control(&app, "unblock", json!({"ip": "10.0.0.1"})).await.expect(204);
    app.check(json!({"ip": "10.0.0.1"})).await.expect(200);
}

async fn a_block_is_bounded_by_retention(app: App) {
    app.limits([]).await;
    let refused = control(&app, "block", json!({"ip": "::1", "for": "2d"})).await.blames("for");
    assert!(refused.string("detail").ends_with("at most 25 hours"), "{}", refused.text);
    control(&app, "block", json!({"ip": "::1", "user": "17", "for": "1h"})).await.blames("body");
    app.check(json!({"ip": "::1", "user": "17"})).await.expect(200);
}

async fn a_suspended_tenant_is_forbidden_until_it_resumes(app: App) {
    app.limits([]).await;
    assert_eq!(control(&app, "suspend", json!({})).await["suspended"], true);
    assert_eq!(app.tenant(json!({"name": "Renamed"})).await["suspended"], true);
    assert_eq!(app.check(json!({})).await.expect(403)["error"], "suspended");
    app.login("someone", "::1", None).await.expect(403);
    control(&app, "resume", json!({})).await.expect(200);
    app.check(json!({})).await.expect(200);
}

async fn a_penalty_doubles_for_impatience_up_to_its_cap(app: App) {
    app.limits([limit(1, "10s", json!({"per": ["user"], "penalty": "1m"}))]).await;
    let check = json!({"user": "17"});
    // These were all under way together, and ignored nothing.
    assert_eq!(app.allowed(20, check.clone()).await, 1);

    let mut waits = Vec::new();
    for _ in 0..5 {
        app.wait("1s");
        waits.push(app.check(check.clone()).await.retry_after());
    }
    assert_eq!(waits, [18, 34, 60, 60, 60]);
    app.check(json!({"user": "18"})).await.expect(200);
    app.wait("60s");
    app.check(check).await.expect(200);
}

async fn a_patient_client_is_never_penalised(app: App) {
    app.limits([limit(1, "10s", json!({"penalty": "1m"}))]).await;
    for _ in 0..3 {
        app.check(json!({})).await.expect(200);
        assert_eq!(app.check(json!({})).await.retry_after(), 10);
        app.wait("10s");
    }
}
