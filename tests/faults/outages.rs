//! A Redis that forgets, freezes or dies.

use ebbgate_model::{Actor, Range};
use serde_json::json;

use super::{app_at, until_answering_is};
use crate::harness::{App, Browser, EMAIL, OwnRedis, PASSWORD, Relay, START, limit};

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn flushed_scripts_cost_no_answer_and_no_count() {
    let redis = OwnRedis::start();
    let app = app_at(&redis.url(), "30s").await;
    app.limits([limit(10, "1h", json!({}))]).await;
    app.check(json!({})).await.expect(200);
    redis::cmd("SCRIPT").arg("FLUSH").exec(&mut redis.connection()).unwrap();
    let second = app.check(json!({})).await;
    assert_eq!((second.remaining(), second["degraded"].is_null()), (vec![8], true));
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn each_limit_follows_its_own_rule_while_the_store_is_gone() {
    let mut redis = OwnRedis::start();
    let app = app_at(&redis.url(), "30s").await;
    let on = |failure: &str| {
        limit(
            5,
            "1h",
            json!({"name": failure, "on_store_failure": failure, "routes": [format!("/{failure}")]}),
        )
    };
    app.limits(["local", "allow", "deny"].map(on)).await;
    redis.kill();

    for (path, expected) in [("/local", 6), ("/allow", 10)] {
        let mut allowed = 0;
        for _ in 0..10 {
            let reply = app.check(json!({"path": path})).await;
            assert_eq!(reply["degraded"], true);
            allowed += usize::from(reply.status == 200);
        }
        assert_eq!(allowed, expected, "two nodes, each with its share rounded up: {path}");
    }
    assert_eq!(app.check(json!({"path": "/deny"})).await.expect(503)["error"], "store_unavailable");
    assert_eq!(app.get("/readyz").await.expect(200)["degraded"], true);
    assert_eq!(
        app.service().overview(&Actor::OPERATOR, Range::Day).await.unwrap().health.silent_stores,
        ["default".parse().unwrap()]
    );

    let mut attempts = Vec::new();
    for _ in 0..10 {
        attempts.push(app.login("someone", "::1", None).await.status);
    }
    assert_eq!(attempts.iter().filter(|status| **status == 200).count(), 6);

    redis.start_again();
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(10, json!({"path": "/deny"})).await, 5);
    assert_eq!(
        app.get("/v1/tenants/acme/denials").await.items().len(),
        4 + 4 + 5,
        "those of the outage are written late"
    );
    let notices = app.notices().await;
    assert!(
        notices.contains("may have lost counters") && notices.contains("30 decisions alone"),
        "{notices}"
    );
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_frozen_store_gets_degraded_answers_and_no_check_twice() {
    let redis = OwnRedis::start();
    let app = app_at(&redis.url(), "1s").await;
    app.limits([limit(100, "1h", json!({}))]).await;
    redis.signal("STOP");
    assert_eq!(app.check(json!({})).await.expect(200)["degraded"], true);
    until_answering_is(&app, false).await;
    for _ in 0..10 {
        assert_eq!(app.check(json!({})).await.expect(200)["degraded"], true);
    }

    redis.signal("CONT");
    until_answering_is(&app, true).await;
    // Only the first can have reached Redis, which runs it when it thaws.
    assert!(app.check(json!({"peek": true})).await.remaining()[0] >= 99);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_full_store_counts_as_silent_until_it_takes_writes_again() {
    let redis = OwnRedis::start();
    let app = app_at(&redis.url(), "30s").await;
    app.limits([limit(10, "1h", json!({}))]).await;
    let limit_memory = |bytes: &str| {
        redis::cmd("CONFIG")
            .arg(&["SET", "maxmemory", bytes])
            .exec(&mut redis.connection())
            .unwrap()
    };
    limit_memory("1");
    let reserved = app.check(json!({"reserve": "1m"})).await;
    assert_eq!([&reserved["degraded"], &app.check(json!({})).await["degraded"]], [true, true]);
    until_answering_is(&app, false).await;

    let mut reasons = Vec::new();
    for _ in 0..3 {
        reasons.push(
            app.post("/v1/settle", json!({"reservation": reserved["reservation"]})).await["reason"]
                .clone(),
        );
    }
    assert_eq!(reasons, [json!(null), json!("other_node"), json!("already_settled")]);
    limit_memory("0");
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(11, json!({})).await, 10);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_lost_reply_is_charged_once_and_a_flush_is_reported() {
    let redis = OwnRedis::start();
    let relay = Relay::to(&redis.url()).await;
    let app = app_at(&relay.url, "30s").await;
    app.limits([limit(10, "1h", json!({}))]).await;

    relay.lose_the_reply_to(&[":t:fence"]);
    assert_eq!(app.check(json!({})).await.expect(200)["degraded"], true);
    until_answering_is(&app, true).await;
    assert_eq!(app.check(json!({"peek": true})).await.remaining(), [9]);

    assert!(!app.notices().await.contains("lost counters"));
    redis.run(&["FLUSHALL"]);
    assert!(app.notices().await.contains("lost counters"));
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_store_that_is_away_holds_up_no_other_no_start_and_no_sign_in() {
    let (default, other) = (OwnRedis::start(), OwnRedis::start());
    let (clock, store) = (
        ebbgate_limiter::Clock::starting_at(START.parse().unwrap()),
        format!("--store=other={}", other.url()),
    );
    let mut app =
        App::custom(None, Some(default.url()), clock, &["--store-deadline=2s", &store]).await;
    app.tenant(json!({"store": "other", "limits": [limit(10, "1h", json!({}))]})).await.expect(200);
    Browser::of_the_administrator(&app).await;

    default.signal("STOP");
    assert_eq!(app.allowed(6, json!({})).await, 6);
    app.restart().await;
    assert_eq!(app.allowed(6, json!({})).await, 4);
    let browser = Browser::new(&app);
    browser.sign_in(EMAIL, PASSWORD).await.expect(303);
    assert!(browser.get("/").await.expect(200).text.contains("No answer from the store default"));

    default.signal("CONT");
    until_answering_is(&app, true).await;
}
