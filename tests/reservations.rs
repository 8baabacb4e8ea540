//! Reserve an estimate, settle the real cost.

use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{App, Reply, limit};

on_every_backend![
    less_is_refunded_and_more_becomes_debt,
    a_repeat_changes_nothing_even_in_parallel,
    a_forged_reservation_changes_nothing,
    an_unsettled_reservation_stands,
    a_refund_does_not_come_out_of_a_later_window,
    a_refund_does_not_come_out_of_what_follows_a_reset,
    a_bucket_refunds_nothing_twice,
    settling_applies_the_routes_weight_and_survives_revocation,
    many_reservations_end_at_exactly_their_real_total,
];

async fn tokens(app: &App, amount: u64, algorithm: &str) {
    let window = if algorithm == "calendar" { "day" } else { "1m" };
    app.limits([limit(amount, window, json!({"unit": "tokens", "algorithm": algorithm}))]).await;
}

async fn reserve(app: &App, estimate: u64) -> Value {
    app.check(json!({"cost": {"tokens": estimate}, "reserve": "5m"})).await.expect(200).body["reservation"].take()
}

async fn settle(app: &App, reservation: &Value, cost: u64) -> Reply {
    app.post("/v1/settle", json!({"reservation": reservation, "cost": {"tokens": cost}})).await
}

async fn used(app: &App) -> Value {
    app.get("/v1/tenants/acme/budgets").await.items()[0]["used"].clone()
}

async fn less_is_refunded_and_more_becomes_debt(app: App) {
    for algorithm in ["sliding_window", "fixed_window", "token_bucket", "calendar"] {
        tokens(&app, 1000, algorithm).await;
        assert_eq!(
            settle(&app, &reserve(&app, 800).await, 300).await.body,
            json!({"settled": true})
        );
        assert_eq!(used(&app).await, 300, "{algorithm}");

        settle(&app, &reserve(&app, 0).await, 1200).await.expect(200);
        assert_eq!(used(&app).await, 1500, "{algorithm}");
        let wait = app.check(json!({})).await.retry_after();
        app.wait(&format!("{wait}s"));
        app.check(json!({})).await.expect(200);
    }
}

async fn a_repeat_changes_nothing_even_in_parallel(app: App) {
    tokens(&app, 1000, "sliding_window").await;
    let (first, _) = (reserve(&app, 400).await, reserve(&app, 400).await);
    let replies = join_all((0..20).map(|_| settle(&app, &first, 100))).await;
    assert_eq!(replies.iter().filter(|reply| reply["settled"] == true).count(), 1);
    assert_eq!(
        settle(&app, &first, 900).await.body,
        json!({"settled": false, "reason": "already_settled"})
    );
    assert_eq!(used(&app).await, 500);
}

async fn a_forged_reservation_changes_nothing(app: App) {
    tokens(&app, 1000, "fixed_window").await;
    let real = reserve(&app, 400).await.as_str().unwrap().to_owned();
    let mut altered = real.clone();
    altered.replace_range(20..21, if &real[20..21] == "A" { "B" } else { "A" });
    let attempt = app.login("someone", "::1", None).await.string("attempt");
    for forged in [altered, real[..real.len() - 4].to_owned(), attempt, String::new()] {
        settle(&app, &forged.into(), 0).await.blames("reservation");
    }
    assert_eq!(used(&app).await, 400);
}

async fn an_unsettled_reservation_stands(app: App) {
    tokens(&app, 1000, "calendar").await;
    let reservation = reserve(&app, 400).await;
    app.wait("5m");
    assert_eq!(
        settle(&app, &reservation, 0).await.body,
        json!({"settled": false, "reason": "expired"})
    );
    assert_eq!(used(&app).await, 400);
}

async fn a_refund_does_not_come_out_of_a_later_window(app: App) {
    for algorithm in ["sliding_window", "fixed_window", "token_bucket"] {
        tokens(&app, 1000, algorithm).await;
        let early = reserve(&app, 1000).await;
        app.wait("1m");
        reserve(&app, 1000).await;
        settle(&app, &early, 0).await.expect(200);
        assert_eq!(used(&app).await, 1000, "{algorithm}");
    }
}

async fn settling_applies_the_routes_weight_and_survives_revocation(app: App) {
    let weighted = json!({"unit": "tokens", "routes": [{"pattern": "/large", "weight": 3}]});
    app.limits([limit(1000, "1m", weighted), limit(10, "1m", json!({"name": "calls"}))]).await;
    let (id, key) = app.key(json!({})).await;
    let reply = app
        .check(json!({"key": key, "path": "/large", "cost": {"tokens": 200}, "reserve": "1m"}))
        .await;
    assert_eq!(reply.remaining(), [400, 9]);

    app.delete(&format!("/v1/tenants/acme/keys/{id}")).await.expect(204);
    settle(&app, &reply["reservation"], 50).await.expect(200);
    assert_eq!(app.check(json!({"path": "/large", "peek": true})).await.remaining(), [850, 9]);
}

async fn many_reservations_end_at_exactly_their_real_total(app: App) {
    let real = |call: u64| call * 7919 % 1000;
    for algorithm in ["sliding_window", "calendar"] {
        tokens(&app, 1_000_000, algorithm).await;
        let mut open = Vec::new();
        for call in 0..120 {
            open.push((reserve(&app, 500).await, real(call)));
            app.wait("370ms");
        }
        join_all(open.iter().rev().map(|(reservation, cost)| settle(&app, reservation, *cost)))
            .await;
        assert_eq!(used(&app).await, (0..120).map(real).sum::<u64>(), "{algorithm}");
    }
}

async fn a_refund_does_not_come_out_of_what_follows_a_reset(app: App) {
    for algorithm in ["sliding_window", "fixed_window", "token_bucket", "concurrency"] {
        tokens(&app, 1000, algorithm).await;
        let early = reserve(&app, 1000).await;
        app.wait("1ms");
        app.post("/v1/tenants/acme/reset", json!({"limit": "main"})).await.expect(200);
        reserve(&app, 1000).await;
        settle(&app, &early, 0).await.expect(200);
        assert_eq!(used(&app).await, 1000, "{algorithm}");
    }
}

async fn a_bucket_refunds_nothing_twice(app: App) {
    tokens(&app, 600, "token_bucket").await;
    let (first, second) = (reserve(&app, 300).await, reserve(&app, 300).await);
    settle(&app, &first, 0).await.expect(200);
    // With the first gone, all but 10 of the second drain.
    app.wait("29s");
    let third = reserve(&app, 590).await;
    settle(&app, &second, 0).await.expect(200);
    assert_eq!(used(&app).await, 590);
    settle(&app, &third, 90).await.expect(200);
    assert_eq!(used(&app).await, 90);
}
