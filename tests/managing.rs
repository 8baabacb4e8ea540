//! Plans, tenants and the audit log.

use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{App, Backend, Reply, limit};

on_every_backend![
    tenants_are_listed_searched_and_paged,
    an_edit_of_an_old_revision_is_a_conflict,
    a_plan_in_use_cannot_be_deleted,
    a_deleted_tenant_leaves_nothing_to_its_successor,
    every_change_is_audited_in_order_and_no_other_call_is,
    settings_counts_and_denials_survive_a_restart,
    old_audit_entries_and_totals_are_deleted,
];

fn column<'a>(reply: &'a Reply, field: &str) -> Vec<&'a Value> {
    reply.items().iter().map(|item| &item[field]).collect()
}

async fn tenants_are_listed_searched_and_paged(app: App) {
    for (slug, name) in [("c", "Zoë's 100% Café"), ("a", "a,\"b\""), ("b", "=2+3")] {
        assert_eq!(
            app.put(&format!("/v1/tenants/{slug}"), json!({"name": name})).await["name"],
            name
        );
    }
    let first = app.get("/v1/tenants?limit=2").await;
    assert_eq!(column(&first, "slug"), ["a", "b"]);
    let second = app.get(&format!("/v1/tenants?limit=2&cursor={}", first.string("next"))).await;
    assert_eq!((column(&second, "slug"), &second["next"]), (vec![&json!("c")], &Value::Null));

    for (search, found) in
        [("CAF%C3%89", 1), ("%25", 1), ("_", 0), ("'", 1), ("%00%00", 0), ("", 3)]
    {
        assert_eq!(
            app.get(&format!("/v1/tenants?search={search}")).await.items().len(),
            found,
            "{search}"
        );
    }
}

async fn an_edit_of_an_old_revision_is_a_conflict(app: App) {
    let opened = app.tenant(json!({})).await["revision"].to_string();
    let edit = |header: &str, value: &str, name: &str| {
        let request = app.request(Method::PUT, "/v1/tenants/acme").bearer_auth(&app.token);
        Reply::to(request.header(header, value).json(&json!({"name": name})))
    };
    app.post("/v1/tenants/acme/block", json!({"user": "17", "for": "1h"})).await.expect(200);
    edit("if-match", &opened, "First").await.expect(200);
    edit("if-match", &opened, "Second").await.expect(409);
    edit("if-none-match", "*", "Third").await.expect(409);
    assert_eq!(app.get("/v1/tenants/acme").await["name"], "First");
}

async fn a_plan_in_use_cannot_be_deleted(app: App) {
    app.tenant(json!({"plan": "free"})).await.blames("plan");
    app.put("/v1/plans/free", json!({"limits": [limit(1, "1h", json!({}))]})).await.expect(200);
    app.tenant(json!({"plan": "free"})).await.expect(200);
    app.delete("/v1/plans/free").await.expect(409);

    app.tenant(json!({})).await.expect(200);
    app.delete("/v1/plans/free").await.expect(204);
    app.get("/v1/plans/free").await.expect(404);
    assert_eq!(app.allowed(3, json!({})).await, 3);
}

async fn a_deleted_tenant_leaves_nothing_to_its_successor(app: App) {
    app.limits([limit(1, "1h", json!({}))]).await;
    let (_, key) = app.key(json!({})).await;
    assert_eq!(app.allowed(2, json!({"key": key})).await, 1);
    app.delete("/v1/tenants/acme").await.expect(204);
    app.get("/v1/tenants/acme").await.expect(404);
    app.check(json!({})).await.blames("tenant");

    app.limits([limit(1, "1h", json!({}))]).await;
    app.check(json!({"key": key})).await.expect(401);
    assert!(app.get("/v1/tenants/acme/denials").await.items().is_empty());
    app.check(json!({})).await.expect(200);
}

async fn every_change_is_audited_in_order_and_no_other_call_is(app: App) {
    app.tenant(json!({})).await.expect(200);
    app.tenant(json!({})).await.expect(200);
    app.tenant(json!({"timezone": "Mars"})).await.expect(400);
    app.tenant(json!({"name": "Renamed"})).await.expect(200);
    let (id, _) = app.key(json!({})).await;
    app.delete(&format!("/v1/tenants/acme/keys/{id}")).await.expect(204);
    app.post("/v1/tenants/acme/block", json!({"user": "17", "for": "1h"})).await.expect(200);

    let log = app.get("/v1/audit").await;
    assert_eq!(
        column(&log, "action"),
        [
            "subject.block",
            "key.revoke",
            "key.create",
            "tenant.update",
            "tenant.create",
            "token.create"
        ]
    );
    assert_eq!(column(&log, "position"), [6, 5, 4, 3, 2, 1]);
    let (update, token) = (&log.items()[3], &log.items()[5]);
    assert_eq!(
        (&update["before"]["name"], &update["after"]["name"]),
        (&json!("Acme"), &json!("Renamed"))
    );
    assert_eq!(update["actor"], format!("token:{}", token["target"].as_str().unwrap()));
    assert_eq!(
        log.items()[0]["after"],
        json!({"subject": "user", "until": "2027-01-15T13:00:00Z"})
    );
}

async fn settings_counts_and_denials_survive_a_restart(mut app: App) {
    let kinds = ["sliding_window", "fixed_window", "token_bucket"];
    app.limits(kinds.map(|algorithm| {
        limit(3, "1h", json!({"name": algorithm, "algorithm": algorithm, "per": ["key", "ip"]}))
    }))
    .await;
    let (_, key) = app.key(json!({})).await;
    app.post("/v1/tenants/acme/block", json!({"user": "17", "for": "1h"})).await.expect(200);
    let check = json!({"key": key, "ip": "203.0.113.7"});
    app.allowed(2, check.clone()).await;
    app.check(json!({"key": key, "ip": "::1", "user": "17"})).await.expect(429);

    app.restart().await;
    assert_eq!(app.get("/v1/tenants/acme/denials").await.items().len(), 1);
    assert_eq!(app.get("/v1/tenants/acme/usage").await.items()[23]["allowed"], 2);
    assert_eq!(app.check(check).await.remaining(), [0, 0, 0]);
    app.check(json!({"key": key, "ip": "::1", "user": "17"})).await.expect(429);
}

async fn old_audit_entries_and_totals_are_deleted(app: App) {
    app.limits([]).await;
    app.check(json!({})).await.expect(200);
    app.catch_up().await;
    app.wait("365d");
    app.tenant(json!({"name": "Renamed"})).await.expect(200);
    app.service().forget_expired().await.unwrap();

    assert_eq!(column(&app.get("/v1/audit").await, "position"), [3]);
    app.set_time(crate::harness::START);
    assert_eq!(app.get("/v1/tenants/acme/usage").await.items()[23]["allowed"], 0);
}

#[tokio::test]
#[ignore = "needs Redis: ./dev test"]
async fn a_tenants_data_goes_only_to_its_own_store() {
    let redis = crate::harness::OwnRedis::start();
    let store = format!("--store=eu={}", redis.url());
    let app =
        App::custom(None, None, ebbgate_limiter::Clock::SYSTEM, &[&store, "--store-deadline=30s"])
            .await;
    let limits = [limit(1, "1h", json!({"per": ["ip"]}))];
    app.put("/v1/tenants/near", json!({"name": "Near", "limits": limits})).await.expect(200);
    app.tenant(json!({"store": "us"})).await.blames("store");
    let id = app.tenant(json!({"store": "eu"})).await.string("id");
    assert_eq!(app.tenant(json!({"limits": limits})).await["store"], "eu");

    for tenant in ["acme", "near"] {
        assert_eq!(app.allowed(2, json!({"tenant": tenant, "ip": "203.0.113.7"})).await, 1);
    }
    app.catch_up().await;
    let keys: Vec<String> = redis::cmd("KEYS").arg("*").query(&mut redis.connection()).unwrap();
    let tenants: std::collections::BTreeSet<_> =
        keys.iter().map(|key| key.split(['{', '}']).nth(1).unwrap()).collect();
    assert_eq!(tenants, ["store", &id].into());
}

#[tokio::test]
async fn the_openapi_document_is_whole_and_changes_only_on_purpose() {
    let app = App::start(Backend::Standalone).await;
    let document = Reply::to(app.request(Method::GET, "/openapi.json")).await.expect(200);
    for reference in document.text.split("#/components/schemas/").skip(1) {
        let name = reference.split('"').next().unwrap();
        assert!(document["components"]["schemas"][name].is_object(), "{name} is not defined");
    }
    insta::assert_json_snapshot!("openapi", document.body);
}
