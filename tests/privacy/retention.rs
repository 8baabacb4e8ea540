//! Lives are enforced: on what is saved, on what is written, and on what is already stored.

use ebbgate_model::{Role, Timestamp};
use serde_json::json;

use super::{IP, findings, per_ip};
use crate::harness::{App, Backend, Browser, limit, until};

on_every_backend![
    shortening_names_the_limits_in_its_way,
    shortening_starts_at_once_on_what_is_stored,
    an_entry_about_several_subjects_takes_the_strictest_class,
    a_tenant_can_only_be_stricter,
    the_database_forgets_on_schedule_and_sooner_for_a_stricter_tenant,
];

async fn shortening_names_the_limits_in_its_way(app: App) {
    app.put("/v1/plans/growth", json!({"limits": [per_ip(9, "1d")]})).await.expect(200);
    let pair = limit(9, "3h", json!({"name": "pair", "per": ["ip", "user"]}));
    let login = limit(9, "4h", json!({"name": "slow", "per": ["ip"]}));
    app.tenant(json!({"limits": [pair, per_ip(9, "1h")], "login_limits": [login]}))
        .await
        .expect(200);
    let (key, _) =
        app.key(json!({"limits": [limit(9, "1m", json!({"per": ["ip"], "penalty": "5h"}))]})).await;

    let refused = app
        .patch("/v1/privacy/retention", json!({"ip_counters": "2h"}))
        .await
        .expect(409)
        .string("detail");
    for obstacle in [
        "`per-ip` of the plan growth",
        "`pair` of the tenant acme",
        "`slow` of",
        &format!("`main` of the key {key}"),
    ] {
        assert!(refused.contains(obstacle), "{refused}");
    }
    assert!(!refused.contains("`per-ip` of the tenant"), "{refused}");
    assert_eq!(app.get("/v1/privacy/retention").await["ip_counters"], "25h");

    app.patch("/v1/privacy/retention", json!({"ip_counters": "7d"})).await.expect(200);
    app.limits([per_ip(9, "7d")]).await;
    app.patch("/v1/privacy/retention", json!({"denials": "0s"})).await.blames("denials");
    app.patch("/v1/privacy/retention", json!({"ip": "1h"})).await.expect(400);
}

async fn shortening_starts_at_once_on_what_is_stored(app: App) {
    let bucket =
        limit(1, "20h", json!({"name": "bucket", "per": ["ip"], "algorithm": "token_bucket"}));
    app.limits([per_ip(1, "20h"), bucket]).await;
    assert_eq!(app.allowed(2, json!({"ip": IP})).await, 1);
    app.post("/v1/tenants/acme/block", json!({"ip": IP, "for": "20h"})).await.expect(200);
    app.limits([]).await;

    app.patch("/v1/privacy/retention", json!({"ip_counters": "2h"})).await.expect(200);
    let held = app.access(json!({"ip": IP})).await;
    let entries =
        held["counters"].as_array().unwrap().iter().chain(held["denials"].as_array().unwrap());
    assert_eq!(
        entries.clone().count(),
        6,
        "two counters, their rankings, a block and a denial: {}",
        held.text
    );
    assert!(
        entries.clone().all(|entry| {
            let end: Timestamp = entry["expires_at"].as_str().unwrap().parse().unwrap();
            (119..=120).contains(&(app.clock.now().until(end).whole_seconds() / 60))
        }),
        "{}",
        held.text
    );
    assert_eq!(app.check(json!({"ip": IP})).await.retry_after(), 7200);
    assert!(
        findings(&app, "entries_repaired").await.is_empty(),
        "following a new policy is no fault"
    );

    app.wait("2h");
    app.check(json!({"ip": IP})).await.expect(200);
    app.post("/v1/tenants/acme/block", json!({"ip": IP, "for": "3h"})).await.blames("for");
    app.tenant(json!({"limits": [per_ip(1, "3h")]})).await.blames("limits[0].window");
}

async fn an_entry_about_several_subjects_takes_the_strictest_class(app: App) {
    app.patch("/v1/privacy/retention", json!({"user_counters": "48m", "ip_counters": "12h"}))
        .await
        .expect(200);
    app.tenant(json!({"limits": [limit(1, "1h", json!({"per": ["ip", "user"]}))]}))
        .await
        .blames("limits[0].window");
    app.limits([limit(1, "1d", json!({}))]).await;
    for check in [json!({}), json!({}), json!({"ip": IP}), json!({"ip": IP, "user": "7"})] {
        app.check(check).await;
        app.wait("1s");
    }
    let ends = async || {
        app.get("/v1/tenants/acme/denials")
            .await
            .items()
            .iter()
            .map(|denial| denial["expires_at"].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(
        ends().await,
        ["2027-01-15T12:48:00Z", "2027-01-16T00:00:00Z", "2027-01-16T12:00:00Z"]
    );
    app.wait("48m");
    assert_eq!(ends().await.len(), 2);

    // A lockout by address is an IP counter too.
    app.tenant(json!({"login_limits": [limit(1, "4h", json!({"per": ["ip"]}))]})).await.expect(200);
    let mut waits = Vec::new();
    for _ in 0..3 {
        app.login("someone", IP, None).await.expect(200);
        waits.push(app.login("someone", IP, None).await.retry_after() / 3600);
        app.wait(&format!("{}h", waits[waits.len() - 1]));
    }
    assert_eq!(waits, [4, 8, 12]);
}

async fn a_tenant_can_only_be_stricter(app: App) {
    app.put("/v1/plans/growth", json!({"limits": [per_ip(9, "3h")]})).await.expect(200);
    app.tenant(json!({"plan": "growth"})).await.expect(200);
    let set = |lives| app.patch("/v1/tenants/acme/privacy", json!({"retention": lives}));
    set(json!({"ip_counters": "26h"})).await.blames("retention.ip_counters");
    assert!(
        set(json!({"ip_counters": "2h"}))
            .await
            .expect(409)
            .string("detail")
            .contains("`per-ip` of the plan growth")
    );
    set(json!({"ip_counters": "3h"})).await.expect(200);

    let longer = app
        .put("/v1/plans/growth", json!({"limits": [per_ip(9, "4h")]}))
        .await
        .blames("limits[0].window");
    assert!(longer.string("detail").ends_with("for the tenant acme"));
    app.post("/v1/tenants/acme/keys", json!({"name": "A", "limits": [per_ip(9, "4h")]}))
        .await
        .blames("limits[0].window");
    app.tenant(json!({})).await.expect(200);
    assert_eq!(
        app.get("/v1/privacy/retention?tenant=acme").await["ip_counters"],
        "3h",
        "a PUT without it keeps it"
    );

    set(json!({"login_counters": "15m"})).await.expect(200);
    assert_eq!(findings(&app, "login_protection_shortened").await[0]["tenant"], "acme");
}

async fn the_database_forgets_on_schedule_and_sooner_for_a_stricter_tenant(app: App) {
    app.put("/v1/tenants/other", json!({"name": "Other"})).await.expect(200);
    app.tenant(json!({"retention": {"usage_totals": "2d", "audit_log": "3d", "sessions": "10m"}}))
        .await
        .expect(200);
    let (owner, administrator) = (
        Browser::invited(&app, "owner@example.com", Role::Owner, Some("acme")).await,
        Browser::of_the_administrator(&app).await,
    );
    for tenant in ["acme", "other"] {
        app.check(json!({"tenant": tenant})).await.expect(200);
    }
    app.catch_up().await;
    app.wait("10m");
    assert_eq!((owner.is_signed_in().await, administrator.is_signed_in().await), (false, true));
    app.patch("/v1/privacy/retention", json!({"sessions": "10m"})).await.expect(200);
    assert!(!administrator.is_signed_in().await);

    let rows = async |path: &str| app.get(path).await.items().len();
    app.wait("3d");
    let check = app.post("/v1/privacy/checks", json!({})).await.expect(200);
    assert_eq!(check["audit_faults"], json!([]));
    assert_eq!((rows("/v1/audit?tenant=acme").await, rows("/v1/audit?tenant=other").await), (0, 1));
    assert_eq!(
        (rows("/v1/exports/usage?tenant=acme").await, rows("/v1/exports/usage?tenant=other").await),
        (0, 1)
    );
    app.wait("87d");
    app.service().forget_expired().await.unwrap();
    assert_eq!(rows("/v1/exports/usage").await, 0);
}

#[tokio::test]
async fn a_check_runs_every_hour_and_leaves_evidence() {
    let app = App::start(Backend::Standalone).await;
    app.limits([per_ip(1, "1d")]).await;
    app.allowed(2, json!({"ip": IP})).await;
    app.catch_up().await;
    app.wait("1h");
    let latest = until(async || {
        app.get("/v1/privacy/checks")
            .await
            .items()
            .first()
            .filter(|check| check["at"] == "2027-01-15T13:00:00Z")
            .cloned()
    })
    .await;
    assert_eq!(
        latest["classes"]["ip_counters"],
        json!({"entries": 2, "longest_life": "23h", "without_expiry": 0, "over_policy": 0})
    );
    assert_eq!(latest["classes"]["denials"]["entries"], 1);
}
