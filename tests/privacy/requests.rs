//! Access and erasure, and rotating a tenant's secret.

use ebbgate_limiter::Clock;
use ebbgate_model::Role;
use serde_json::{Value, json};

use super::{IP, findings, per_ip};
use crate::harness::{App, Backend, Browser, OwnRedis, Reply, START, limit, until};

on_every_backend![
    access_finds_every_spelling_and_shows_nobody_else,
    erasure_takes_shared_entries_and_leaves_the_tenants_quota,
    erasure_asks_before_it_lifts_a_lockout_or_block,
    the_log_keeps_the_deadline_and_never_the_identifier,
    a_new_secret_restarts_what_is_counted_per_person,
    an_account_is_exported_and_deleted,
];

async fn erase(app: &App, mut request: Value) -> Reply {
    request["reference"] = json!("DSR-1");
    app.post("/v1/privacy/erase", request).await
}

fn kinds(held: &Reply) -> Vec<&str> {
    let mut kinds: Vec<_> = held["counters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|counter| counter["kind"].as_str().unwrap())
        .collect();
    kinds.sort_unstable();
    kinds
}

async fn access_finds_every_spelling_and_shows_nobody_else(app: App) {
    let limits = [limit(1, "1h", json!({"per": ["ip", "user"]}))];
    app.limits(limits.clone()).await;
    app.put("/v1/tenants/other", json!({"name": "Other", "limits": limits})).await.expect(200);
    for (tenant, ip) in
        [("acme", "2001:db8:0:1::1"), ("other", "2001:db8:0:1::1"), ("acme", "2001:db8:0:2::1")]
    {
        app.allowed(2, json!({"tenant": tenant, "ip": ip, "user": "7"})).await;
    }
    app.login("Zoë@Example.com", IP, None).await.expect(200);
    let user =
        app.get("/v1/tenants/acme/denials").await.items()[0]["user"].as_str().unwrap().to_owned();
    app.tenant(json!({"limits": limits, "ipv6_prefix": 48})).await.expect(200);

    let held = app.access(json!({"ip": " [2001:DB8:0:1:ffff::2]:443"})).await;
    assert_eq!(
        (kinds(&held), held["denials"].as_array().unwrap().len()),
        (vec!["counter", "counter", "ranking", "ranking"], 2)
    );
    assert_eq!(held["denials"][0]["combined_with"], json!(["user"]));
    assert!(!held.text.contains(&user));
    assert_eq!(app.access(json!({"ip": "2001:db8:0:1::", "tenant": "other"})).await["entries"], 3);
    assert_eq!(
        app.access(json!({"user": "7", "tenant": "acme"})).await["denials"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(app.access(json!({"user": "8", "tenant": "acme"})).await["entries"], 0);
    assert_eq!(
        kinds(&app.access(json!({"account": " ZOE\u{308}@example.COM"})).await),
        ["counter", "counter"]
    );
    assert_eq!(
        kinds(&app.access(json!({"ip": "::ffff:203.0.113.7"})).await),
        ["counter", "counter"]
    );

    let information = &held["information"];
    assert!(information["categories"][0].as_str().unwrap().ends_with("Kept for at most 25 hours."));
    assert!(
        information["recipients"]
            .to_string()
            .contains("Missing: the provider of the store default")
    );
    assert!(
        information["controller"]["name"].is_null()
            && information["rights"].as_str().unwrap().contains("complain")
    );
}

async fn erasure_takes_shared_entries_and_leaves_the_tenants_quota(app: App) {
    app.limits([
        limit(10, "1h", json!({})),
        limit(1, "1h", json!({"name": "pair", "per": ["ip", "user"], "penalty": "2h"})),
    ])
    .await;
    for ip in [IP, "203.0.113.8"] {
        app.allowed(2, json!({"ip": ip, "user": "7"})).await;
    }
    let pseudonym = app.access(json!({"ip": IP})).await["counters"][0]["pseudonym"]
        .as_str()
        .unwrap()
        .to_owned();
    app.service().save_counters().await.unwrap();
    assert_eq!(app.files_hold(&pseudonym), app.nodes.len() == 1);

    // These are still in each node's memory when the erasure begins.
    assert_eq!(app.allowed(4, json!({"ip": IP, "user": "7"})).await, 0);
    let receipt = erase(&app, json!({"ip": IP})).await.expect(200);
    assert!(!app.files_hold(&pseudonym));
    assert_eq!((&receipt["denials"], &receipt["lockouts_lifted"]), (&json!(5), &json!(0)));
    assert_eq!(receipt["erased"], receipt["counters"].as_u64().unwrap() + 5);

    assert_eq!(app.access(json!({"ip": IP})).await["entries"], 0);
    assert!(!app.get("/v1/tenants/acme/limits").await.text.contains(&pseudonym));
    assert_eq!(app.get("/v1/tenants/acme/denials").await.items().len(), 1);
    assert_eq!(app.check(json!({"ip": IP, "user": "7"})).await.remaining(), [7, 0]);
    app.check(json!({"ip": "203.0.113.8", "user": "7"})).await.expect(429);
}

async fn erasure_asks_before_it_lifts_a_lockout_or_block(app: App) {
    app.limits([]).await;
    for _ in 0..4 {
        app.login("someone", IP, None).await.expect(200);
    }
    assert_eq!(erase(&app, json!({"account": "someone"})).await.expect(200)["erased"], 2);
    // No attempt has been refused yet, but the next would be.
    for _ in 0..5 {
        app.login("someone", IP, None).await.expect(200);
    }
    for subject in [json!({"account": "someone"}), json!({"ip": IP})] {
        assert!(
            erase(&app, subject)
                .await
                .expect(409)
                .string("detail")
                .contains("logins-per-account-and-ip")
        );
    }
    app.login("someone", IP, None).await.expect(429);
    assert_eq!(findings(&app, "request_open").await.len(), 2);
    assert_eq!(
        erase(&app, json!({"account": "someone", "lift_lockouts": true})).await["lockouts_lifted"],
        1
    );
    app.login("someone", IP, None).await.expect(200);
    assert_eq!(findings(&app, "request_open").await.len(), 1);

    app.post("/v1/tenants/acme/block", json!({"user": "8241", "for": "1h"})).await.expect(200);
    erase(&app, json!({"user": "8241", "tenant": "acme"})).await.expect(409);
    erase(&app, json!({"user": "8241", "tenant": "acme", "lift_lockouts": true})).await.expect(200);
    app.check(json!({"user": "8241"})).await.expect(200);
}

async fn the_log_keeps_the_deadline_and_never_the_identifier(app: App) {
    app.set_time("2027-02-10T12:00:00Z");
    for (request, field) in [
        (json!({"ip": IP, "reference": "ticket 203.0.113.7"}), "reference"),
        (json!({"account": "Zoe@example.com", "reference": "ZOE@EXAMPLE.COM/1"}), "reference"),
        (json!({"user": "7", "reference": "DSR-1"}), "tenant"),
        (json!({"ip": IP, "tenant": "nowhere", "reference": "DSR-1"}), "tenant"),
        (json!({"ip": IP, "account": "a", "reference": "DSR-1"}), "body"),
        (
            json!({"ip": IP, "reference": "DSR-1", "received_at": "2027-03-01T00:00:00Z"}),
            "received_at",
        ),
    ] {
        app.post("/v1/privacy/access", request).await.blames(field);
    }
    assert!(app.get("/v1/privacy/requests").await.items().is_empty());

    app.post(
        "/v1/privacy/access",
        json!({"ip": IP, "reference": "DSR-1", "received_at": "2027-01-31T09:00:00Z"}),
    )
    .await
    .expect(200);
    erase(&app, json!({"ip": IP})).await.expect(200);
    let log = app.get("/v1/privacy/requests").await;
    let line = |request: &Value| {
        json!([request["kind"], request["subject"], request["due_at"], request["handled_at"]])
    };
    let lines = ["erasure", "access"]
        .map(|kind| json!([kind, "ip", "2027-02-28T09:00:00Z", "2027-02-10T12:00:00Z"]));
    assert_eq!(log.items().iter().map(line).collect::<Vec<_>>(), lines);
    assert_eq!(app.get("/v1/audit?action=subject.").await.items().len(), 3);
}

async fn a_new_secret_restarts_what_is_counted_per_person(app: App) {
    app.limits([limit(10, "1h", json!({})), per_ip(1, "1h")]).await;
    app.allowed(2, json!({"ip": IP})).await;
    let pseudonym =
        async || app.access(json!({"ip": IP})).await["counters"][0]["pseudonym"].clone();
    let before = pseudonym().await;
    let warning = app.post("/v1/tenants/acme/rotate-secret", json!({})).await.expect(409);
    assert!(
        warning.string("detail").contains("restarts every per-person counter")
            && pseudonym().await == before
    );

    app.post("/v1/tenants/acme/rotate-secret", json!({"restart_counters": true})).await.expect(204);
    assert_eq!(
        app.post("/v1/privacy/checks", json!({})).await["classes"]["ip_counters"],
        Value::Null
    );
    assert_eq!(app.check(json!({"ip": IP})).await.remaining(), [8, 0]);
    assert!(![Value::Null, before].contains(&pseudonym().await));
}

async fn an_account_is_exported_and_deleted(app: App) {
    let officer = Browser::invited(&app, "officer@example.com", Role::Compliance, None).await;
    officer.post("/privacy/checks", &[]).await.expect(303);
    let path = format!("/v1/accounts/{}", officer.id);
    let export = app.get(&format!("{path}/export")).await.expect(200);
    assert_eq!(
        (&export["account"]["email"], export["sessions"].as_array().unwrap().len()),
        (&json!("officer@example.com"), 1)
    );
    assert!(export.text.contains("retention.check") && !export.text.contains("argon2"));

    app.delete(&path).await.expect(204);
    assert!(!officer.is_signed_in().await && !app.files_hold("officer@example.com"));
    assert!(!app.get("/v1/exports/audit").await.text.contains("officer@"));
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn erasure_never_succeeds_without_the_store_and_reaches_what_the_outage_left_in_memory() {
    let mut redis = OwnRedis::start();
    let app = App::custom(
        None,
        Some(redis.url()),
        Clock::starting_at(START.parse().unwrap()),
        &["--store-deadline=30s"],
    )
    .await;
    app.limits([per_ip(2, "1d")]).await;
    let degraded = async || {
        let statuses = [app.check(json!({"ip": IP})).await, app.check(json!({"ip": IP})).await];
        statuses.map(|reply| (reply.status, reply["degraded"] == true))
    };
    redis.kill();
    assert_eq!([degraded().await, degraded().await], [[(200, true); 2], [(429, true); 2]]);
    assert_eq!(erase(&app, json!({"ip": IP})).await.expect(503)["error"], "store_unavailable");
    assert_eq!(degraded().await, [(429, true); 2], "a failed erasure changes nothing");
    assert!(app.get("/v1/privacy/requests").await.items()[0]["handled_at"].is_null());

    redis.start_again();
    until(async || {
        app.nodes.iter().all(|node| node.service.health().silent_stores.is_empty()).then_some(())
    })
    .await;
    assert_eq!(erase(&app, json!({"ip": IP})).await.expect(200)["denials"], 4);
    redis.kill();
    assert_eq!(degraded().await, [(200, true); 2]);
}

#[tokio::test]
async fn an_open_request_becomes_critical_when_it_is_due() {
    let app = App::start(Backend::Standalone).await;
    app.limits([]).await;
    app.post("/v1/tenants/acme/block", json!({"ip": IP, "for": "1h"})).await.expect(200);
    erase(&app, json!({"ip": IP})).await.expect(409);
    assert_eq!(findings(&app, "request_open").await[0]["severity"], "warning");
    app.wait("32d");
    assert_eq!(findings(&app, "request_open").await[0]["severity"], "critical");
}

#[tokio::test]
async fn another_identifier_under_one_reference_closes_no_open_request() {
    let app = App::start(crate::harness::Backend::Standalone).await;
    app.tenant(json!({})).await.expect(200);
    app.post("/v1/tenants/acme/block", json!({"ip": "203.0.113.7", "for": "1h"})).await.expect(200);
    let open = async || {
        let log = app.get("/v1/privacy/requests").await;
        log.items().iter().map(|request| request["handled_at"].is_null()).collect::<Vec<_>>()
    };
    erase(&app, json!({"ip": "203.0.113.7", "tenant": "acme"})).await.expect(409);
    erase(&app, json!({"ip": "203.0.113.8", "tenant": "acme"})).await.expect(200);
    assert_eq!(open().await, [false, true]);
    app.delete("/v1/tenants/acme").await.expect(204);
    assert_eq!(open().await, [false, false]);
}
