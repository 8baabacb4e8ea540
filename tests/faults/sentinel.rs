use redis::Commands;
use serde_json::json;

use super::{app_at, until_answering_is};
use crate::harness::{App, OwnRedis, limit, until};

/// The master and its replica have 4 of 10 used.
async fn watched() -> ([OwnRedis; 3], App) {
    let master = OwnRedis::start();
    let replica = OwnRedis::with(&format!("replicaof 127.0.0.1 {}", master.port));
    replica.until_it_says(&["INFO"], "master_link_status:up").await;
    let sentinel = OwnRedis::with(&format!(
        "sentinel monitor main 127.0.0.1 {} 1\nsentinel down-after-milliseconds main 3000",
        master.port
    ));
    sentinel.until_it_says(&["SENTINEL", "REPLICAS", "main"], "\"ok\"").await;

    // The first of the Sentinels is down.
    let url = format!(
        "redis+sentinel://127.0.0.1:{},{}/main",
        crate::harness::free_port(),
        sentinel.address()
    );
    let app = app_at(&url, "1s").await;
    app.limits([limit(10, "1h", json!({}))]).await;
    assert_eq!(app.allowed(4, json!({})).await, 4);
    let replicated = || {
        replica
            .connection()
            .keys::<_, Vec<String>>("*")
            .unwrap()
            .iter()
            .any(|key| key.contains("recent"))
    };
    app.catch_up().await;
    until(async || replicated().then_some(())).await;
    ([master, replica, sentinel], app)
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn counting_goes_on_at_the_replica_of_a_frozen_master() {
    let ([master, _replica, _sentinel], app) = watched().await;
    master.signal("STOP");
    assert_eq!(app.check(json!({})).await.expect(200)["degraded"], true);
    until_answering_is(&app, false).await;
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(10, json!({})).await, 6);
    assert!(app.notices().await.contains("may have lost counters"));
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_replaced_master_is_left_though_its_sockets_are_open_and_it_takes_writes() {
    let ([master, replica, sentinel], app) = watched().await;
    // So the Sentinel can never demote it, nor close its clients' connections.
    master.run(&["ACL", "SETUSER", "default", "-replicaof", "-slaveof", "-client|kill"]);
    sentinel.run(&["SENTINEL", "FAILOVER", "main"]);
    let scripts = || replica.ask::<String>(&["CLIENT", "LIST"]).matches("cmd=evalsha").count();
    until(async || (scripts() == app.nodes.len()).then_some(())).await;

    assert!(master.ask::<String>(&["INFO"]).contains("role:master"));
    assert_eq!(app.allowed(3, json!({})).await, 3);
    drop(master);
    assert_eq!(app.allowed(10, json!({})).await, 3);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_demoted_server_counts_as_silent_until_it_is_a_master_again() {
    let redis = OwnRedis::start();
    let app = app_at(&redis.url(), "30s").await;
    app.limits([limit(10, "1h", json!({}))]).await;
    redis.run(&["REPLICAOF", "127.0.0.1", &crate::harness::free_port().to_string()]);
    for _ in &app.nodes {
        assert_eq!(app.check(json!({})).await.expect(200)["degraded"], true);
    }
    let notices = app.notices().await;
    assert!(notices.contains("it is a replica"), "{notices}");
    redis.run(&["REPLICAOF", "NO", "ONE"]);
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(11, json!({})).await, 10);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_master_that_has_paused_is_used_again_without_its_sentinels() {
    let ([master, _replica, mut sentinel], app) = watched().await;
    sentinel.kill();
    master.signal("STOP");
    until_answering_is(&app, false).await;
    master.signal("CONT");
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(10, json!({})).await, 6);
}
