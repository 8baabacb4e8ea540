//! What Ebbgate asks of a real Redis, and finds in it.

use std::time::Duration;

use ebbgate_limiter::Clock;
use redis::Commands;
use serde_json::json;

use super::{IP, findings, per_ip};
use crate::harness::{App, Ebbgate, OwnRedis, Remote, command, limit, until};

async fn app_on(redis: &OwnRedis) -> App {
    App::custom(None, Some(redis.url()), Clock::SYSTEM, &["--store-deadline=30s"]).await
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn the_check_repairs_its_own_keys_and_touches_no_other() {
    let redis = OwnRedis::start();
    let (app, mut connection) = (app_on(&redis).await, redis.connection());
    app.limits([per_ip(1, "1h")]).await;
    for ip in [IP, "203.0.113.8"] {
        app.allowed(2, json!({"ip": ip})).await;
    }
    app.catch_up().await;
    let counters: Vec<String> = connection.keys("*:i:????????:i*").unwrap();
    let denials: Vec<String> = connection.keys("*:di:*").unwrap();
    let stranger = format!("{}:i:what", counters[0].split_once(":i:").unwrap().0);
    redis.run(&["PERSIST", &counters[0]]);
    redis.run(&["EXPIRE", &counters[1], "9999999"]);
    redis.run(&["PERSIST", &denials[0]]);
    for key in [&*stranger, "ebb:other:{12345678}:i:key", "not-ours"] {
        redis.run(&["SET", key, "1"]);
    }

    let check = app.post("/v1/privacy/checks", json!({})).await.expect(200);
    let repairs = |class: &str| {
        ["without_expiry", "over_policy"]
            .map(|kind| check["classes"][class][kind].as_u64().unwrap())
    };
    assert_eq!((repairs("ip_counters"), repairs("denials")), ([2, 1], [2, 0]));
    let mut life = |key: &str| connection.ttl::<_, i64>(key).unwrap();
    assert!(
        counters.iter().all(|key| (3500..=3600).contains(&life(key))),
        "each gets its own expiry back"
    );
    assert!((1..=86_400).contains(&life(&denials[0])) && (1..=90_000).contains(&life(&stranger)));
    assert_eq!((life("ebb:other:{12345678}:i:key"), life("not-ours")), (-1, -1));
    assert_eq!(app.allowed(1, json!({"ip": IP})).await, 0, "and still counts");

    assert_eq!(findings(&app, "entries_repaired").await.len(), 1);
    app.post("/v1/privacy/checks", json!({})).await.expect(200);
    assert!(findings(&app, "entries_repaired").await.is_empty());
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_redis_that_can_evict_is_refused_and_later_a_critical_finding() {
    let (redis, folder) = (OwnRedis::start(), tempfile::tempdir().unwrap());
    redis.run(&["CONFIG", "SET", "maxmemory-policy", "volatile-lru"]);
    let refused =
        command(folder.path(), &["serve", "--listen=127.0.0.1:0", "--redis-url", &redis.url()])
            .output()
            .unwrap();
    assert!(
        !refused.status.success()
            && String::from_utf8_lossy(&refused.stderr)
                .contains("set maxmemory-policy to noeviction")
    );

    redis.run(&["CONFIG", "SET", "maxmemory-policy", "noeviction"]);
    let mut app = app_on(&redis).await;
    assert!(findings(&app, "store_evicts").await.is_empty());
    redis.run(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"]);
    app.restart().await;
    assert_eq!(findings(&app, "store_evicts").await[0]["severity"], "critical");

    redis.run(&["SET", "victim", "1"]);
    redis.run(&["CONFIG", "SET", "maxmemory", "1"]);
    redis.run(&["CONFIG", "SET", "maxmemory", "0", "maxmemory-policy", "noeviction"]);
    assert_eq!(
        until(async || findings(&app, "keys_evicted").await.pop()).await["severity"],
        "critical"
    );
    redis.run(&["CONFIG", "RESETSTAT"]);
    assert_eq!(
        findings(&app, "keys_evicted").await.len(),
        1,
        "it outlasts Redis's own memory of it"
    );
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn copies_are_reported_and_what_a_host_hides_is_unknown() {
    let redis = OwnRedis::start();
    let app = app_on(&redis).await;
    let health = async || app.get("/v1/stores/default").await["health"].clone();
    assert_eq!(
        (health().await["snapshots"].clone(), findings(&app, "further_copies").await.len()),
        (json!(false), 0)
    );

    redis.run(&["CONFIG", "SET", "appendonly", "yes", "save", "3600 1"]);
    let finding = findings(&app, "further_copies").await.remove(0);
    assert!(
        finding["title"].as_str().unwrap().ends_with("RDB snapshots and an append-only file (AOF)"),
        "{finding}"
    );
    let receipt =
        app.post("/v1/privacy/erase", json!({"ip": IP, "reference": "DSR-1"})).await.expect(200);
    assert!(
        ["AOF", "RDB", "slow log", "backups"]
            .iter()
            .all(|copy| receipt["not_reached"].to_string().contains(copy)),
        "{}",
        receipt.text
    );

    redis.run(&["ACL", "SETUSER", "default", "-info", "-config"]);
    let hidden = health().await;
    assert!(
        ["eviction_policy", "snapshots", "append_only_file", "replicas"]
            .iter()
            .all(|field| hidden[field].is_null()),
        "{hidden}"
    );
    assert_eq!(findings(&app, "store_settings_unknown").await.len(), 1);
    assert!(app.get("/v1/privacy/report?format=csv").await.text.contains("AOF: unknown"));
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn with_ebbgate_killed_redis_empties_itself() {
    let (redis, folder) = (OwnRedis::start(), tempfile::tempdir().unwrap());
    let node =
        Ebbgate::serve(folder.path(), &["--redis-url", &redis.url(), "--store-deadline=30s"]);
    let api = Remote::new(folder.path(), &[], &node);
    api.send("PATCH", "/v1/privacy/retention", json!({"ip_counters": "3s", "user_counters": "3s", "login_counters": "3s", "denials": "3s"})).await.expect(200);
    let limits = [
        limit(1, "3s", json!({"per": ["ip", "user"], "penalty": "3s"})),
        limit(9, "3s", json!({"name": "all"})),
    ];
    api.send("PUT", "/v1/tenants/acme", json!({"name": "Acme", "limits": limits, "login_challenge": {"failures": 9, "window": "3s"}})).await.expect(200);
    api.send("POST", "/v1/tenants/acme/block", json!({"user": "8", "for": "3s"})).await.expect(200);
    let mut connection = redis.connection();
    while connection.keys::<_, Vec<String>>("*:dli:*").unwrap().is_empty() {
        api.send("POST", "/v1/check", json!({"tenant": "acme", "ip": IP, "user": "7"})).await;
        api.send(
            "POST",
            "/v1/login/attempt",
            json!({"tenant": "acme", "account": "someone", "ip": IP}),
        )
        .await;
    }
    node.stop("KILL");

    // Only Redis's own clock can show this.
    let mut held = || connection.keys::<_, Vec<String>>("*").unwrap();
    assert!(held().len() > 5);
    tokio::time::sleep(Duration::from_millis(3100)).await;
    assert_eq!(held(), [""; 0]);
}
