//! Moving tenants between stores, and deleting them.

use ebbgate_limiter::Clock;
use ebbgate_model::Role;
use futures_util::future::join_all;
use redis::Commands;
use serde_json::{Value, json};

use super::{IP, declare, findings, per_ip};
use crate::harness::{App, Backend, Browser, OwnRedis, START, limit, until};

/// The default store is embedded without `default`, and `other` is always Redis.
async fn app_with(default: Option<&OwnRedis>, other: &OwnRedis) -> App {
    let (clock, other) =
        (Clock::starting_at(START.parse().unwrap()), format!("--store=other={}", other.url()));
    let database = if default.is_some() { Backend::Fleet.new_database().await } else { None };
    App::custom(database, default.map(OwnRedis::url), clock, &["--store-deadline=30s", &other])
        .await
}

async fn keys_of(app: &App, slug: &str, redis: &OwnRedis) -> Vec<String> {
    keys_with(&app.get(&format!("/v1/tenants/{slug}")).await.string("id"), redis)
}

/// A fence stays behind, and names no person.
fn keys_with(id: &str, redis: &OwnRedis) -> Vec<String> {
    let keys: Vec<String> = redis.connection().keys(format!("*{id}*")).unwrap();
    keys.into_iter().filter(|key| !key.ends_with(":fence")).collect()
}

async fn move_to(app: &App, store: &str) {
    let moved = app.patch("/v1/tenants/acme/privacy", json!({"store": store})).await.expect(200);
    assert!(moved["moving_from"].is_null(), "{}", moved.text);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_move_carries_everything_with_its_remaining_life_there_and_back() {
    let other = OwnRedis::start();
    let app = app_with(None, &other).await;
    let kinds = ["sliding_window", "fixed_window", "token_bucket", "concurrency"];
    app.limits(
        kinds.map(|kind| limit(3, "1h", json!({"name": kind, "algorithm": kind, "per": ["ip"]}))),
    )
    .await;
    let reservation = app.check(json!({"ip": IP, "reserve": "1h"})).await.string("reservation");
    app.wait("10m");
    assert_eq!(app.allowed(3, json!({"ip": IP})).await, 2);
    for _ in 0..6 {
        app.login("someone", IP, None).await;
    }
    app.post("/v1/tenants/acme/block", json!({"user": "7", "for": "2h"})).await.expect(200);
    app.wait("1m");

    let state = async || {
        let held = app.access(json!({"ip": IP})).await;
        let mut counters: Vec<_> = held["counters"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|held| held["kind"] != "ranking")
            .map(Value::to_string)
            .collect();
        counters.sort();
        let blocked =
            app.check(json!({"ip": "::1", "user": "7", "peek": true})).await.retry_after();
        (
            counters,
            app.get("/v1/tenants/acme/denials").await.body,
            app.check(json!({"ip": IP, "peek": true})).await.body,
            blocked,
        )
    };
    let before = state().await;
    assert_eq!((before.0.len(), before.1["items"].as_array().unwrap().len()), (7, 2));
    move_to(&app, "other").await;
    assert_eq!(state().await, before);
    assert!(keys_of(&app, "acme", &other).await.len() > 10);
    let id = app.get("/v1/tenants/acme").await.string("id");
    let snapshot =
        String::from_utf8_lossy(&std::fs::read(app.folder.path().join("counters")).unwrap())
            .into_owned();
    assert_eq!(snapshot.matches(&id).count(), 1, "only the fence is left on disk");

    move_to(&app, "default").await;
    assert_eq!(state().await, before);
    assert_eq!(keys_of(&app, "acme", &other).await, [""; 0]);
    assert_eq!(
        app.post("/v1/settle", json!({"reservation": reservation, "cost": {"requests": 0}})).await
            ["settled"],
        true
    );
    assert_eq!(app.check(json!({"ip": IP, "peek": true})).await.remaining(), [1, 1, 1, 1]);
    let stays = app.get("/v1/tenants/acme/locations").await;
    assert_eq!(
        stays
            .items()
            .iter()
            .map(|stay| json!([stay["store"], stay["until"].is_null()]))
            .collect::<Vec<_>>(),
        [json!(["default", false]), json!(["other", false]), json!(["default", true])]
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs redis-server and PostgreSQL: ./dev test"]
async fn two_nodes_admit_exactly_the_limit_while_a_tenant_moves() {
    let (default, other) = (OwnRedis::start(), OwnRedis::start());
    let app = app_with(Some(&default), &other).await;
    app.limits([limit(900, "1h", json!({})), per_ip(50, "1h")]).await;
    let checking = (0..20).map(|client| {
        let (app, ip) = (&app, format!("203.0.113.{client}"));
        async move {
            let mut allowed = 0;
            for _ in 0..60 {
                allowed += app.allowed(1, json!({"ip": ip})).await;
            }
            allowed
        }
    });
    // Through the service, so that the other node is not told at once.
    let moving = async {
        for store in ["other", "default", "other"] {
            let privacy = serde_json::from_value(json!({"store": store})).unwrap();
            let (actor, slug) = (ebbgate_model::Actor::OPERATOR, "acme".parse().unwrap());
            app.service()
                .change_tenant_privacy(&actor, &slug, privacy, ebbgate_service::Expect::Anything)
                .await
                .unwrap();
        }
    };
    let (allowed, ()) = tokio::join!(join_all(checking), moving);
    assert!(allowed.iter().all(|count| *count <= 50), "{allowed:?}");
    assert_eq!(allowed.iter().sum::<usize>(), 900);
    assert_eq!(app.get("/v1/tenants/acme/denials?limit=1000").await.items().len(), 300);
    assert_eq!(keys_of(&app, "acme", &default).await, [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL: ./dev test"]
async fn an_interrupted_move_stays_exact_and_is_resumed_after_a_restart() {
    let (default, other) = (OwnRedis::start(), OwnRedis::start());
    let mut app = app_with(Some(&default), &other).await;
    app.limits([per_ip(2, "1h")]).await;
    for ip in [IP, "::1"] {
        app.allowed(1, json!({"ip": ip})).await;
    }
    default.run(&["ACL", "SETUSER", "default", "-scan"]);
    assert_eq!(
        app.tenant(json!({"store": "other", "limits": [per_ip(2, "1h")]})).await["moving_from"],
        "default"
    );
    assert_eq!(findings(&app, "data_leaving").await.len(), 1);
    assert_eq!(app.allowed(3, json!({"ip": IP})).await, 1, "a check fetches its own counter");
    app.post("/v1/privacy/erase", json!({"ip": IP, "reference": "DSR-1"})).await.expect(409);
    app.patch("/v1/tenants/acme/privacy", json!({"store": "default"})).await.expect(409);

    app.restart().await;
    default.run(&["ACL", "SETUSER", "default", "+scan"]);
    until(async || app.get("/v1/tenants/acme").await["moving_from"].is_null().then_some(())).await;
    assert_eq!(keys_of(&app, "acme", &default).await, [""; 0]);
    assert_eq!(
        (app.allowed(3, json!({"ip": IP})).await, app.allowed(3, json!({"ip": "::1"})).await),
        (0, 1)
    );
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL: ./dev test"]
async fn a_store_is_emptied_whole_or_not_at_all() {
    let (default, mut other) = (OwnRedis::start(), OwnRedis::start());
    let app = app_with(Some(&default), &other).await;
    declare(&app, "/v1/stores/default", "DE").await;
    declare(&app, "/v1/stores/other", "US").await;
    app.tenant(json!({"residency": ["EEA"], "limits": [per_ip(1, "1h")]})).await.expect(200);
    app.put("/v1/tenants/lax", json!({"name": "Lax", "limits": [per_ip(1, "1h")]}))
        .await
        .expect(200);
    for tenant in ["acme", "lax"] {
        app.allowed(2, json!({"tenant": tenant, "ip": IP})).await;
    }
    let stranger = Browser::new(&app);
    for _ in 0..5 {
        stranger.sign_in("nobody@example.com", "wrong").await.expect(400);
    }

    let empty = || app.post("/v1/stores/default/empty", json!({"to": "other"}));
    assert!(empty().await.blames("to").string("detail").ends_with("residency rule of acme"));
    app.tenant(json!({"store": "other"})).await.blames("store");
    assert_eq!(app.get("/v1/tenants/lax").await["store"], "default");
    declare(&app, "/v1/stores/other", "FR").await;
    other.kill();
    app.post("/v1/stores/default/empty", json!({"to": "other"})).await.expect(503);
    assert_eq!(app.allowed(1, json!({"ip": IP})).await, 0, "a move that fails leaves no fence");

    other.start_again();
    let emptied = until(async || {
        Some(app.post("/v1/stores/default/empty", json!({"to": "other"})).await)
            .filter(|reply| reply.status == 200)
    })
    .await;
    assert_eq!((&emptied["tenants"], &emptied["leaving"]), (&json!(0), &Value::Null));
    let left: Vec<_> =
        keys_with("", &default).into_iter().filter(|key| !key.contains("{store}")).collect();
    assert_eq!(left, [""; 0]);
    until(async || {
        app.nodes.iter().all(|node| node.service.health().silent_stores.is_empty()).then_some(())
    })
    .await;
    assert_eq!(app.allowed(2, json!({"tenant": "lax", "ip": IP})).await, 0);
    stranger.sign_in("nobody@example.com", "wrong").await.expect(429);
    assert_eq!(app.put("/v1/tenants/new", json!({"name": "New"})).await["store"], "other");
    app.put("/v1/privacy/default-store", json!({"store": "default"})).await.expect(200);
    assert_eq!(app.put("/v1/tenants/newer", json!({"name": "Newer"})).await["store"], "default");
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn deleting_a_tenant_removes_its_data_even_if_its_store_is_away() {
    let other = OwnRedis::start();
    let app = app_with(None, &other).await;
    let id = app.tenant(json!({"store": "other", "limits": [per_ip(1, "1h")]})).await.string("id");
    let owner = Browser::invited(&app, "owner@example.com", Role::Owner, Some("acme")).await;
    app.allowed(2, json!({"ip": IP})).await;
    app.catch_up().await;
    assert!(keys_with(&id, &other).len() > 2);

    other.run(&["ACL", "SETUSER", "default", "-scan"]);
    app.delete("/v1/tenants/acme").await.expect(204);
    assert!(!owner.is_signed_in().await);
    assert_eq!(findings(&app, "data_leaving").await.len(), 1);
    other.run(&["ACL", "SETUSER", "default", "+scan"]);
    app.service().finish_departures().await.unwrap();
    assert_eq!(keys_with(&id, &other), [""; 0]);
    assert!(findings(&app, "data_leaving").await.is_empty());
    assert!(!app.files_hold("owner@example.com"));
}
