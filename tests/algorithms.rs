//! What is particular to each algorithm.

use serde_json::json;

use crate::harness::{App, limit};

on_every_backend![
    a_sliding_window_has_no_edge_to_burst_across,
    a_fixed_window_is_aligned_to_the_epoch,
    a_token_bucket_allows_a_burst_and_then_its_rate,
    the_largest_rate_is_exact_and_never_overfills,
    a_leaky_bucket_hands_out_even_slots,
    a_monthly_quota_resets_on_the_first,
    a_daily_quota_follows_daylight_saving,
    a_lease_is_freed_by_settling_or_by_time,
];

async fn a_sliding_window_has_no_edge_to_burst_across(app: App) {
    app.limits([limit(100, "1m", json!({}))]).await;
    app.wait("59s");
    assert_eq!(app.allowed(100, json!({})).await, 100);
    for step in ["1s", "30s", "28999ms"] {
        app.wait(step);
        app.check(json!({})).await.expect(429);
    }
    app.wait("1ms");
    assert_eq!(app.allowed(101, json!({})).await, 100);
}

async fn a_fixed_window_is_aligned_to_the_epoch(app: App) {
    app.limits([limit(2, "1m", json!({"algorithm": "fixed_window"}))]).await;
    app.wait("45s");
    assert_eq!(app.allowed(3, json!({})).await, 2);
    assert_eq!(app.check(json!({})).await.retry_after(), 15);
    app.wait("15s");
    assert_eq!(app.allowed(3, json!({})).await, 2);
}

async fn a_token_bucket_allows_a_burst_and_then_its_rate(app: App) {
    app.limits([limit(3, "1s", json!({"algorithm": "token_bucket", "burst": 5}))]).await;
    assert_eq!(app.allowed(9, json!({})).await, 5);
    // Thirds of a token, which must add up to whole ones.
    let mut admitted = Vec::new();
    for step in ["333ms", "1ms", "332ms", "1ms", "332ms", "1ms"] {
        app.wait(step);
        admitted.push(app.allowed(2, json!({})).await);
    }
    assert_eq!(admitted, [0, 1, 0, 1, 0, 1]);
}

async fn the_largest_rate_is_exact_and_never_overfills(app: App) {
    const MOST: u64 = 1_000_000_000_000;
    for window in ["1s", "3653d"] {
        app.limits([limit(MOST, window, json!({"name": window, "algorithm": "token_bucket"}))])
            .await;
        assert_eq!(
            app.check(json!({"cost": {"requests": MOST}})).await.expect(200).remaining(),
            [0]
        );
        app.wait("400d");
        let refilled = if window == "1s" { MOST } else { MOST * 400 / 3653 };
        assert_eq!(app.check(json!({"peek": true})).await.remaining(), [refilled]);
    }
}

async fn a_leaky_bucket_hands_out_even_slots(app: App) {
    app.limits([limit(10, "1s", json!({"algorithm": "leaky_bucket", "burst": 4}))]).await;
    assert_eq!(app.check(json!({})).await.expect(200)["wait_ms"], 0);
    assert_eq!(app.check(json!({})).await.retry_after(), 1, "it offered no wait");
    for (max_wait, slot) in [
        ("250ms", Some(100)),
        ("250ms", Some(200)),
        ("250ms", None),
        ("1m", Some(300)),
        ("1m", None),
    ] {
        let reply = app.check(json!({"max_wait": max_wait})).await;
        assert_eq!((reply.status == 200, reply["wait_ms"].as_u64()), (slot.is_some(), slot));
    }
    app.wait("350ms");
    assert_eq!(app.check(json!({"max_wait": "1s", "peek": true})).await["wait_ms"], 50);
    assert_eq!(app.check(json!({"max_wait": "1s"})).await["wait_ms"], 50);
}

async fn a_monthly_quota_resets_on_the_first(app: App) {
    app.set_time("2027-01-31T10:00:00Z");
    app.limits([limit(2, "month", json!({"algorithm": "calendar"}))]).await;
    assert_eq!(app.allowed(3, json!({})).await, 2);
    assert_eq!(app.check(json!({})).await.retry_after(), 14 * 3600);
    app.set_time("2027-02-01T00:00:00Z");
    assert_eq!(app.allowed(3, json!({})).await, 2);
    assert_eq!(app.check(json!({})).await.retry_after(), 28 * 86_400);
}

async fn a_daily_quota_follows_daylight_saving(app: App) {
    let limits = [limit(1, "day", json!({"algorithm": "calendar", "per": ["ip"]}))];
    app.tenant(json!({"timezone": "Europe/Berlin", "limits": limits})).await.expect(200);
    let check = json!({"ip": "203.0.113.7"});
    for (midnight, hours) in [("2027-03-27T23:00:00Z", 23), ("2027-10-30T22:00:00Z", 25)] {
        app.set_time(midnight);
        let first = app.check(check.clone()).await.expect(200);
        assert_eq!(first.header("ratelimit-policy"), format!(r#""main";q=1;w={}"#, hours * 3600));
        for left in (1..=hours).rev() {
            assert_eq!(app.check(check.clone()).await.retry_after(), left * 3600);
            app.wait("1h");
        }
        app.check(check.clone()).await.expect(200);
    }
}

async fn a_lease_is_freed_by_settling_or_by_time(app: App) {
    app.limits([limit(2, "1m", json!({"algorithm": "concurrency"}))]).await;
    let long = app.check(json!({"reserve": "1h"})).await.expect(200);
    assert_eq!(long.header("ratelimit-policy"), r#""main";q=2;qu="concurrent-requests""#);
    app.check(json!({"reserve": "5s"})).await.expect(200);
    assert_eq!(app.check(json!({})).await.retry_after(), 5);

    // The short lease's holder has died.
    app.wait("5s");
    let unasked = app.check(json!({})).await.expect(200);
    assert_eq!(app.check(json!({})).await.retry_after(), 55, "no lease outlasts the window");

    for _ in 0..2 {
        app.post("/v1/settle", json!({"reservation": unasked["reservation"]})).await.expect(200);
    }
    assert_eq!(app.allowed(3, json!({})).await, 1);

    // Settling a lease that has lapsed frees nobody else's.
    app.wait("56s");
    app.check(json!({})).await.expect(200);
    app.post("/v1/settle", json!({"reservation": long["reservation"]})).await.expect(200);
    app.check(json!({})).await.expect(429);
}
