//! Scopes, disabling, rotation, last use and finding, for keys and tokens, and what an owner can do.

use ebbgate_model::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{App, Browser, Reply, limit};

on_every_backend![
    a_check_can_require_scopes,
    a_rotated_key_shares_its_budget_until_the_grace_ends,
    a_key_is_disabled_found_and_shows_its_use,
    tokens_are_managed_like_keys,
    an_owner_can_neither_raise_nor_multiply_a_limit,
    a_key_reads_its_own_budgets,
];

fn per_key(amount: u64) -> Value {
    limit(amount, "1d", json!({"per": ["key"]}))
}

async fn with(app: &App, credential: &str, path: &str) -> Reply {
    Reply::to(app.request(Method::GET, path).bearer_auth(credential)).await
}

async fn a_check_can_require_scopes(app: App) {
    app.limits([per_key(9)]).await;
    let (id, key) = app.key(json!({"scopes": ["orders:read", "tiles"]})).await;
    let refused =
        app.check(json!({"key": key, "scopes": ["tiles", "orders:write"]})).await.expect(403);
    assert!(
        refused["error"] == "insufficient_scope"
            && refused.string("detail").contains("orders:write")
    );
    assert_eq!(app.check(json!({"key": key, "scopes": ["tiles"]})).await.remaining(), [8]);
    app.check(json!({"scopes": ["tiles"]})).await.expect(401);

    let gateway = |scopes| {
        Reply::to(
            app.request(Method::GET, "/v1/forward-auth")
                .header("x-ebbgate-token", &app.token)
                .bearer_auth(&key)
                .header("x-ebbgate-scopes", scopes),
        )
    };
    assert_eq!(
        [gateway("tiles, orders:read").await.status, gateway("admin").await.status],
        [200, 403]
    );
    app.patch(&format!("/v1/tenants/acme/keys/{id}"), json!({"scopes": ["admin"]}))
        .await
        .expect(200);
    assert_eq!([gateway("tiles").await.status, gateway("admin").await.status], [403, 200]);
}

async fn a_rotated_key_shares_its_budget_until_the_grace_ends(app: App) {
    app.put("/v1/plans/small", json!({"limits": [], "max_keys": 1})).await.expect(200);
    app.tenant(json!({"plan": "small"})).await.expect(200);
    let (id, old) = app.key(json!({"scopes": ["a"], "limits": [per_key(6)]})).await;
    app.allowed(2, json!({"key": old})).await;
    let rotate = async |id: &str, grace| {
        app.post(&format!("/v1/tenants/acme/keys/{id}/rotate"), json!({"grace": grace})).await
    };
    rotate(&id, "91d").await.blames("grace");
    let new = rotate(&id, "1h").await.expect(201);
    rotate(&id, "1h").await.expect(409);

    let reply = app.check(json!({"key": new["key"], "scopes": ["a"]})).await;
    assert_eq!((reply.remaining(), &reply["key_id"]), (vec![3], &new["id"]));
    app.patch(
        &format!("/v1/tenants/acme/keys/{}", new.string("id")),
        json!({"limits": [per_key(5)]}),
    )
    .await
    .expect(200);
    assert_eq!(app.check(json!({"key": old})).await.remaining(), [1]);
    app.post("/v1/tenants/acme/reset", json!({"key": new["id"]})).await.expect(200);
    app.wait("1h");
    app.check(json!({"key": old})).await.expect(401);
    assert_eq!(app.allowed(6, json!({"key": new["key"]})).await, 5);

    let newest = rotate(&new.string("id"), "0s").await.expect(201);
    assert_eq!(
        [
            app.check(json!({"key": new["key"]})).await.status,
            app.check(json!({"key": newest["key"]})).await.status
        ],
        [401, 429]
    );
}

async fn a_key_is_disabled_found_and_shows_its_use(app: App) {
    app.limits([per_key(2)]).await;
    let (id, key) = app.key(json!({})).await;
    let path = format!("/v1/tenants/acme/keys/{id}");
    assert!(app.get(&path).await["activity"]["last_used_at"].is_null());
    app.wait("5m");
    app.allowed(3, json!({"key": key})).await;
    app.wait("2h");
    let activity = app.get(&path).await["activity"].clone();
    assert_eq!(
        (&activity["last_used_at"], &activity["hourly"][21]),
        (&json!("2027-01-15T12:05:00Z"), &json!({"allowed": 2, "refused": 1}))
    );

    assert_eq!(app.patch(&path, json!({"disabled": true})).await["status"], "disabled");
    app.check(json!({"key": key})).await.expect(401);
    app.wait("9d");
    assert_eq!(
        app.get("/v1/tenants/acme/keys").await.items()[0]["activity"]["last_used_at"],
        "2027-01-15T12:05:00Z"
    );
    app.patch(&path, json!({"disabled": false, "expires_at": "2027-02-01T00:00:00Z"}))
        .await
        .expect(200);
    assert!(app.patch(&path, json!({"expires_at": null})).await["expires_at"].is_null());
    app.check(json!({"key": key})).await.expect(200);

    app.delete(&path).await.expect(204);
    app.patch(&path, json!({"disabled": false})).await.expect(409);
    let find = |secret: String| app.post("/v1/keys/find", json!({"secret": secret}));
    let found = find(format!("curl https://api.example.com/?key={key}&page=2")).await;
    assert_eq!(
        json!([found["tenant"], found["key"]["id"], found["key"]["status"]]),
        json!(["acme", id, "revoked"])
    );
    assert_eq!(find(format!("TOKEN=\"{}\"", app.token)).await["kind"], "token");
    find(key[..20].to_owned()).await.expect(404);
    assert!(!app.get("/v1/audit").await.text.contains(&key[..20]));
}

async fn tokens_are_managed_like_keys(app: App) {
    let issued = app
        .post(
            "/v1/tokens",
            json!({"name": "CI", "role": "compliance", "expires_at": "2027-01-16T12:00:00Z"}),
        )
        .await;
    let (path, old) = (format!("/v1/tokens/{}", issued.string("id")), issued.string("token"));
    let works = async |token: &str| with(&app, token, "/v1/plans").await.status == 200;
    assert!(works(&old).await);
    app.patch(&path, json!({"disabled": true})).await.expect(200);
    assert!(!works(&old).await);
    app.patch(&path, json!({"disabled": false})).await.expect(200);
    assert_eq!(app.get(&path).await["activity"]["hourly"][23]["allowed"], 1);

    let new = app
        .post(&format!("{path}/rotate"), json!({"grace": "1h"}))
        .await
        .expect(201)
        .string("token");
    let mut states = Vec::new();
    for wait in ["59m", "1m", "23h"] {
        app.wait(wait);
        states.push([works(&old).await, works(&new).await]);
    }
    assert_eq!(states, [[true, true], [false, true], [false, false]]);
}

async fn an_owner_can_neither_raise_nor_multiply_a_limit(app: App) {
    app.put("/v1/plans/small", json!({"limits": [per_key(2)], "max_keys": 1})).await.expect(200);
    app.tenant(json!({"plan": "small"})).await.expect(200);
    let owner = Browser::invited(&app, "owner@example.com", Role::Owner, Some("acme")).await;
    let create = || owner.post("/portal/new-key", &[("name", "Mine")]);
    let newest = async || {
        format!(
            "/portal/keys/{}",
            app.get("/v1/tenants/acme/keys").await.items()[0]["id"].as_str().unwrap()
        )
    };
    let allowed = async |page: &Reply| {
        app.catch_up().await;
        app.allowed(5, json!({"key": page.between("id=\"secret\">", "<")})).await
    };

    let first = create().await.expect(200);
    let page = newest().await;
    let limit = async |amount| {
        owner
            .post(
                &format!("{page}/limits/editor"),
                &[("name", "main"), ("limit", amount), ("window", "1d"), ("opened", "null")],
            )
            .await
    };
    limit("1000").await.expect(303);
    owner.post(&page, &[("name", "Mine"), ("exempt", "on"), ("revision", "0")]).await;
    assert_eq!(allowed(&first).await, 2);
    app.tenant(json!({"plan": "small", "limits": [crate::harness::limit(9, "1d", json!({"name": "own.main"}))]})).await.blames("limits[0].name");

    create().await.expect(409);
    owner.post(&format!("{page}/disable"), &[]).await.expect(303);
    create().await.expect(409);
    owner.post(&format!("{page}/revoke"), &[]).await.expect(303);
    assert_eq!(
        allowed(&create().await.expect(200)).await,
        0,
        "a new key takes on the revoked one's budget"
    );
    assert_eq!(
        allowed(
            &owner
                .post(&format!("{}/rotate", newest().await), &[("grace", "1d")])
                .await
                .expect(200)
        )
        .await,
        0
    );

    // What an administrator has set on a key stays, and ends when they said.
    let page = newest().await;
    let granted = app
        .patch(
            &page.replace("/portal", "/v1/tenants/acme"),
            json!({"limits": [per_key(3)], "expires_at": "2027-02-01T00:00:00Z"}),
        )
        .await;
    let revision = granted["revision"].to_string();
    owner
        .post(&format!("{page}/limits/remove?edit=main"), &[("revision", &revision)])
        .await
        .expect(403);
    owner
        .post(&page, &[("name", "Mine"), ("expires_at", ""), ("revision", &revision)])
        .await
        .expect(400);
    owner
        .post(&format!("{page}/rotate"), &[("grace", "0s"), ("expires_at", "2027-03-01")])
        .await
        .expect(400);
}

async fn a_key_reads_its_own_budgets(app: App) {
    app.limits([per_key(5), limit(100, "1d", json!({"name": "all"}))]).await;
    let ((id, key), (_, other)) = (app.key(json!({})).await, app.key(json!({})).await);
    app.allowed(2, json!({"key": key})).await;
    app.allowed(1, json!({"key": other})).await;
    for _ in 0..2 {
        let me = with(&app, &key, "/v1/me").await.expect(200);
        let budgets: Vec<_> =
            me.items().iter().map(|budget| json!([budget["name"], budget["remaining"]])).collect();
        assert_eq!(
            json!([me["tenant"], me["id"], budgets]),
            json!(["acme", id, [["all", 97], ["main", 3]]])
        );
    }
    app.post("/v1/tenants/acme/suspend", json!({})).await.expect(200);
    with(&app, &key, "/v1/me").await.expect(403);
}

#[tokio::test]
async fn a_rotated_key_never_outlives_its_successor() {
    let app = App::start(crate::harness::Backend::Standalone).await;
    app.limits([per_key(3)]).await;
    let (id, old) = app.key(json!({})).await;
    let new =
        app.post(&format!("/v1/tenants/acme/keys/{id}/rotate"), json!({"grace": "90d"})).await;
    let grant = json!({"exempt": true, "expires_at": "2027-01-15T13:00:00Z"});
    app.patch(&format!("/v1/tenants/acme/keys/{}", new.string("id")), grant).await.expect(200);
    app.wait("1h");
    app.check(json!({"key": old})).await.expect(401);
}
