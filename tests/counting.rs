//! What holds for every algorithm.

use serde_json::{Value, json};

use crate::harness::{App, limit};

on_every_backend![
    parallel_checks_admit_exactly_the_limit,
    remaining_counts_down_to_a_refusal,
    a_refusal_has_the_documented_headers_and_body,
    a_check_charges_all_its_limits_or_none,
    refused_checks_cost_nothing,
    waiting_the_stated_time_is_enough,
    a_wait_under_a_second_is_one_second,
    limits_with_equal_settings_count_separately,
    a_refusal_waits_for_the_slowest_limit,
    older_header_forms_are_options,
    tenants_share_no_counter,
];

/// Each algorithm at `amount` an hour, or a day for the calendar, and the fields of a check for it.
fn every_algorithm(amount: u64) -> impl Iterator<Item = (Value, Value)> {
    let algorithms = [
        "sliding_window",
        "fixed_window",
        "token_bucket",
        "leaky_bucket",
        "calendar",
        "concurrency",
    ];
    algorithms.into_iter().map(move |algorithm| {
        let window = if algorithm == "calendar" { "day" } else { "1h" };
        (limit(amount, window, json!({"algorithm": algorithm})), json!({"max_wait": "1h"}))
    })
}

async fn parallel_checks_admit_exactly_the_limit(app: App) {
    for (limit, check) in every_algorithm(20) {
        app.limits([limit.clone()]).await;
        assert_eq!(app.allowed(200, check).await, 20, "{limit}");
    }
}

async fn remaining_counts_down_to_a_refusal(app: App) {
    for (limit, check) in every_algorithm(3) {
        app.limits([limit.clone()]).await;
        let mut seen = Vec::new();
        for _ in 0..4 {
            let reply = app.check(check.clone()).await;
            seen.push((reply.status, reply.remaining()[0]));
        }
        assert_eq!(seen, [(200, 2), (200, 1), (200, 0), (429, 0)], "{limit}");
    }
}

async fn a_refusal_has_the_documented_headers_and_body(app: App) {
    let bucket = json!({"name": "per-ip", "per": ["ip"], "algorithm": "token_bucket", "burst": 20});
    app.limits([
        limit(100, "1m", bucket),
        limit(1, "1m", json!({"name": "per-key", "per": ["key"]})),
    ])
    .await;
    let (id, key) = app.key(json!({})).await;
    let check = json!({"key": key, "ip": "203.0.113.7"});

    let allowed = app.post("/v1/check", check.clone()).await.expect(200);
    let limits = json!([
        {"name": "per-ip", "limit": 100, "remaining": 19, "reset": 1},
        {"name": "per-key", "limit": 1, "remaining": 0, "reset": 60},
    ]);
    assert_eq!(
        allowed.body,
        json!({"allowed": true, "tenant": "acme", "key_id": id, "limits": limits})
    );
    assert_eq!(allowed.header("ratelimit"), r#""per-ip";r=19;t=1, "per-key";r=0;t=60"#);
    assert_eq!((allowed.header("ratelimit-limit"), allowed.header("retry-after")), ("1", ""));

    app.wait("30s");
    let mut refused = app.post("/v1/check", check).await.expect(429);
    for (name, value) in [
        ("content-type", "application/problem+json"),
        ("retry-after", "30"),
        ("ratelimit-policy", r#""per-ip";q=100;w=60, "per-key";q=1;w=60"#),
        ("ratelimit", r#""per-ip";r=20;t=0, "per-key";r=0;t=30"#),
        ("ratelimit-limit", "1"),
        ("ratelimit-remaining", "0"),
        ("ratelimit-reset", "30"),
        ("x-ratelimit-limit", ""),
    ] {
        assert_eq!(refused.header(name), value, "{name}");
    }
    refused.body["limits"].take();
    assert_eq!(
        refused.body,
        json!({
            "error": "rate_limit_exceeded", "detail": "1 request per minute per API key",
            "violated-policies": ["per-key"], "allowed": false, "retry_after": 30, "limits": null,
            "tenant": "acme", "key_id": id, "title": "Too Many Requests", "status": 429,
            "type": "https://iana.org/assignments/http-problem-types#quota-exceeded",
        })
    );
}

async fn a_check_charges_all_its_limits_or_none(app: App) {
    app.limits([
        limit(10, "1h", json!({})),
        limit(2, "1h", json!({"name": "per-user", "per": ["user"]})),
    ])
    .await;
    assert_eq!(app.allowed(50, json!({"user": "greedy"})).await, 2);
    assert_eq!(app.check(json!({"user": "modest"})).await.expect(200).remaining(), [7, 1]);
}

async fn refused_checks_cost_nothing(app: App) {
    app.limits([limit(2, "10s", json!({}))]).await;
    let mut admitted_at = Vec::new();
    for second in 0..22 {
        admitted_at.extend((app.check(json!({})).await.status == 200).then_some(second));
        app.wait("1s");
    }
    assert_eq!(admitted_at, [0, 1, 10, 11, 20, 21]);
}

async fn waiting_the_stated_time_is_enough(app: App) {
    for (limit, check) in every_algorithm(7) {
        app.limits([limit.clone()]).await;
        assert_eq!(app.allowed(7, check.clone()).await, 7);
        app.wait("1234ms");
        let wait = app.check(check.clone()).await.retry_after();
        app.wait(&format!("{}s", wait - 1));
        assert_eq!(app.check(check.clone()).await.retry_after(), 1, "{limit}");
        app.wait("1s");
        app.check(check).await.expect(200);
    }
}

async fn a_wait_under_a_second_is_one_second(app: App) {
    app.limits([limit(1, "1s", json!({}))]).await;
    app.check(json!({})).await.expect(200);
    app.wait("800ms");
    assert_eq!(app.check(json!({})).await.retry_after(), 1);
}

async fn limits_with_equal_settings_count_separately(app: App) {
    app.limits([limit(3, "1m", json!({"name": "one"})), limit(3, "1m", json!({"name": "other"}))])
        .await;
    assert_eq!(app.check(json!({})).await.remaining(), [2, 2]);
    assert_eq!(app.allowed(5, json!({})).await, 2);
}

async fn a_refusal_waits_for_the_slowest_limit(app: App) {
    app.limits([
        limit(1, "1m", json!({"name": "minute"})),
        limit(1, "1h", json!({"name": "hour"})),
    ])
    .await;
    app.check(json!({})).await.expect(200);
    let refused = app.check(json!({})).await;
    assert_eq!((refused.retry_after(), refused.header("ratelimit-reset")), (3600, "3600"));
    assert_eq!(refused["violated-policies"], json!(["hour", "minute"]));
}

async fn older_header_forms_are_options(app: App) {
    let headers = json!({"x_ratelimit": true, "http_date": true});
    app.tenant(json!({"limits": [limit(1, "1m", json!({}))], "headers": headers}))
        .await
        .expect(200);
    assert_eq!(app.check(json!({})).await.header("x-ratelimit-remaining"), "0");
    let refused = app.check(json!({})).await.expect(429);
    assert_eq!(refused.header("retry-after"), "Fri, 15 Jan 2027 12:01:00 GMT");
    assert_eq!(
        (refused.header("x-ratelimit-reset"), &refused["retry_after"]),
        ("1800014460", &json!(60))
    );
}

async fn tenants_share_no_counter(app: App) {
    app.put("/v1/plans/free", json!({"limits": [limit(2, "1h", json!({"per": ["ip"]}))]}))
        .await
        .expect(200);
    for slug in ["acme", "public"] {
        app.put(&format!("/v1/tenants/{slug}"), json!({"name": slug, "plan": "free"}))
            .await
            .expect(200);
    }
    assert_eq!(app.allowed(5, json!({"ip": "203.0.113.7"})).await, 2);
    let keyless = app.post("/v1/check", json!({"ip": "203.0.113.7"})).await.expect(200);
    assert_eq!((&keyless["tenant"], keyless.remaining()), (&json!("public"), vec![1]));
}
