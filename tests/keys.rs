use std::time::Duration;

use ebbgate_model::{Actor, NewKey};
use serde_json::json;

use crate::harness::{App, limit};

on_every_backend![
    a_key_is_shown_once_and_works_at_once_on_every_node,
    an_exhausted_key_is_a_429_and_any_bad_key_the_same_401,
    a_revocation_reaches_other_nodes_unaided,
    a_plan_caps_the_active_keys,
];

async fn a_key_is_shown_once_and_works_at_once_on_every_node(app: App) {
    app.limits([]).await;
    // Made on the first node, and no other is told.
    let new = NewKey::named("Test".parse().unwrap());
    let key = app
        .service()
        .create_key(&Actor::OPERATOR, &"acme".parse().unwrap(), new)
        .await
        .unwrap()
        .key;
    assert_eq!(app.allowed(2, json!({"key": key})).await, 2);

    assert!(key.starts_with("ebb_") && key.len() == 36, "{key}");
    let list = app.get("/v1/tenants/acme/keys").await;
    assert_eq!(
        (&list.items()[0]["hint"], &list.items()[0]["status"]),
        (&json!(key[32..]), &json!("active"))
    );
    for shown in [list, app.get("/v1/audit").await] {
        assert!(!shown.text.contains(&key[4..30]));
    }
}

async fn an_exhausted_key_is_a_429_and_any_bad_key_the_same_401(app: App) {
    app.limits([limit(1, "1d", json!({"per": ["key"]}))]).await;
    app.put("/v1/tenants/other", json!({"name": "Other"})).await.expect(200);
    let (_, exhausted) = app.key(json!({})).await;
    let (id, revoked) = app.key(json!({})).await;
    let (_, expired) = app.key(json!({"expires_at": "2027-01-15T13:00:00Z"})).await;
    app.check(json!({"key": expired})).await.expect(200);
    app.delete(&format!("/v1/tenants/acme/keys/{id}")).await.expect(204);
    app.wait("1h");

    assert_eq!(app.allowed(2, json!({"key": exhausted})).await, 1);
    let unknown = app.check(json!({"key": "ebb_unknown"})).await.expect(401);
    assert_eq!(unknown["error"], "invalid_key");
    for check in [
        json!({"key": revoked}),
        json!({"key": expired}),
        json!({"key": app.token}),
        json!({"key": ""}),
        json!({"key": exhausted, "tenant": "other"}),
    ] {
        assert_eq!(app.check(check).await.text, unknown.text);
    }
    app.post(
        "/v1/tenants/acme/keys",
        json!({"name": "Late", "expires_at": "2027-01-15T13:00:00Z"}),
    )
    .await
    .blames("expires_at");
    app.delete(&format!("/v1/tenants/other/keys/{id}")).await.expect(404);
}

async fn a_revocation_reaches_other_nodes_unaided(app: App) {
    app.limits([]).await;
    let (id, key) = app.key(json!({})).await;
    app.service()
        .revoke_key(&Actor::OPERATOR, &"acme".parse().unwrap(), id.parse().unwrap())
        .await
        .unwrap();
    let refused_everywhere = async {
        while app.check(json!({"key": key})).await.status
            + app.check(json!({"key": key})).await.status
            != 2 * 401
        {}
    };
    tokio::time::timeout(Duration::from_secs(10), refused_everywhere).await.unwrap();
}

async fn a_plan_caps_the_active_keys(app: App) {
    app.put("/v1/plans/free", json!({"limits": [], "max_keys": 2})).await.expect(200);
    app.tenant(json!({"plan": "free"})).await.expect(200);
    let issue = || app.post("/v1/tenants/acme/keys", json!({"name": "Test"}));
    let replies = futures_util::future::join_all((0..6).map(|_| issue())).await;
    let issued: Vec<_> = replies.iter().filter(|reply| reply.status == 201).collect();
    assert_eq!(issued.len(), 2);
    assert_eq!(
        issue().await.expect(409)["detail"],
        "the tenant's plan allows 2 active keys; revoke one first"
    );

    app.delete(&format!("/v1/tenants/acme/keys/{}", issued[0].string("id"))).await.expect(204);
    issue().await.expect(201);
}
