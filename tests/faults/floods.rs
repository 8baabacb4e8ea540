use std::net::Ipv4Addr;

use ebbgate_limiter::Clock;
use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{App, OwnRedis, START, limit};

async fn a_flood_takes_half_of_a_store_and_no_counter(redis: Option<&OwnRedis>) {
    let (clock, options) = (
        Clock::starting_at(START.parse().unwrap()),
        ["--store-deadline=30s", "--store-capacity=4000"],
    );
    let app = App::custom(None, redis.map(OwnRedis::url), clock, &options).await;
    let limits =
        [limit(2, "1h", json!({"per": ["ip"]})), limit(100_000, "1h", json!({"name": "all"}))];
    app.limits(limits.clone()).await;
    app.put("/v1/tenants/quiet", json!({"name": "Quiet", "limits": limits})).await.expect(200);
    let [early, quiet] =
        ["acme", "quiet"].map(|tenant| json!({"tenant": tenant, "ip": "203.0.113.7"}));
    assert_eq!([app.allowed(1, early.clone()).await, app.allowed(1, quiet.clone()).await], [1, 1]);

    for round in 0..12 {
        let checks: Vec<_> = (0..500)
            .map(|number| json!({"tenant": "acme", "ip": Ipv4Addr::from(round * 500 + number)}))
            .collect();
        app.post("/v1/check/batch", json!({"checks": checks})).await.expect(200);
        for node in &app.nodes {
            node.service.take_census().await;
        }
    }
    let check = app.service().check_retention(&ebbgate_model::Actor::OPERATOR).await.unwrap();
    let stored = redis.map_or(0, |redis| redis.ask::<u64>(&["DBSIZE"]));
    assert!(check.passed() && stored < 2600, "{stored}");
    assert!(app.notices().await.contains("acme has filled its share"));

    assert_eq!([app.allowed(5, early).await, app.allowed(5, quiet).await], [1, 1]);
    assert_eq!(app.allowed(5, json!({"tenant": "quiet", "ip": "203.0.113.8"})).await, 2);
    let mut allowed = 0;
    for _ in 0..6 {
        let reply = app.check(json!({"ip": "203.0.113.8"})).await;
        assert_eq!(reply["degraded"], true);
        allowed += u64::from(reply.status == 200);
    }
    assert_eq!(allowed, 2 * app.nodes.len() as u64);
    let whole_tenant = app.check(json!({"ip": "203.0.113.7", "peek": true})).await.remaining()[1];
    assert_eq!(whole_tenant, 100_000 - 6002 - allowed);

    for _ in &app.nodes {
        app.post("/v1/tenants/acme/reset", json!({"ip": "203.0.113.8"})).await.expect(200);
    }
    app.check(json!({"ip": "203.0.113.8"})).await.expect(200);

    app.limits([limit(2, "1h", json!({"per": ["ip"], "on_store_failure": "deny"}))]).await;
    app.check(json!({"ip": "203.0.113.9"})).await.expect(503);
}

#[tokio::test]
async fn on_the_embedded_store() {
    a_flood_takes_half_of_a_store_and_no_counter(None).await;
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn on_redis() {
    a_flood_takes_half_of_a_store_and_no_counter(Some(&OwnRedis::start())).await;
}

async fn settlements_take_next_to_no_room_and_each_counts_once(redis: Option<&OwnRedis>) {
    let (clock, options) = (
        Clock::starting_at(START.parse().unwrap()),
        ["--store-deadline=30s", "--store-capacity=2000"],
    );
    let app = App::custom(None, redis.map(OwnRedis::url), clock, &options).await;
    app.limits([limit(10_000, "1h", json!({"unit": "tokens"}))]).await;
    let checks = vec![json!({"tenant": "acme", "cost": {"tokens": 3}, "reserve": "1d"}); 900];
    let mut settlements = Vec::new();
    for _ in 0..2 {
        let batch = app.post("/v1/check/batch", json!({"checks": checks})).await.expect(200);
        let reservations = batch["results"].as_array().unwrap().iter();
        settlements
            .extend(reservations.map(
                |result| json!({"reservation": result["reservation"], "cost": {"tokens": 1}}),
            ));
    }
    for (settlements, reason) in
        [(&settlements[..], json!(null)), (&settlements[1500..], json!("already_settled"))]
    {
        for settlements in settlements.chunks(50) {
            let replies = settlements.iter().map(|body| app.post("/v1/settle", body.clone()));
            assert!(join_all(replies).await.iter().all(|reply| reply["reason"] == reason));
        }
    }
    assert_eq!(
        app.check(json!({"cost": {"tokens": 0}, "peek": true})).await.remaining(),
        [10_000 - 1800]
    );

    let check = app.service().check_retention(&ebbgate_model::Actor::OPERATOR).await.unwrap();
    let entries: u64 = check.stores.values().sum();
    assert!(check.passed() && entries < 10, "{entries}");
}

#[tokio::test]
async fn settlements_on_the_embedded_store() {
    settlements_take_next_to_no_room_and_each_counts_once(None).await;
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn settlements_on_redis() {
    settlements_take_next_to_no_room_and_each_counts_once(Some(&OwnRedis::start())).await;
}
