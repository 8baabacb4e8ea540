//! Bad input gets a problem document that names the cause, and changes nothing.

use reqwest::Method;
use serde_json::json;

use crate::harness::{App, Backend, Reply, limit};

#[tokio::test]
async fn each_fault_is_named() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(5, "1h", json!({}))]).await;
    let before = app.get("/v1/tenants/acme").await.text;

    let tenant = |field: &str, value| {
        ("PUT", "/v1/tenants/acme", json!({"name": "Acme", field: value}).to_string())
    };
    let with_limit = |more| tenant("limits", json!([limit(5, "1h", more)]));
    let check = |body: &str| ("POST", "/v1/check", body.to_owned());
    let get = |path| ("GET", path, String::new());
    let cases = [
        with_limit(json!({"window": "0s"})),
        with_limit(json!({"window": 60})),
        with_limit(json!({"window": "1M"})),
        with_limit(json!({"window": "4000d"})),
        with_limit(json!({"limit": u64::MAX})),
        with_limit(json!({"algorithm": "gcra"})),
        with_limit(json!({"algorithm": "calendar"})),
        with_limit(json!({"per": "ip"})),
        with_limit(json!({"per": ["ip"], "window": "2d"})),
        with_limit(json!({"routes": ["/a/*"]})),
        with_limit(json!({"routes": [{"pattern": "/a", "wieght": 2}]})),
        with_limit(json!({"name": "Per Key"})),
        tenant("limits", json!([limit(1, "1s", json!({})), limit(2, "2s", json!({}))])),
        tenant("limits", (0..33).map(|n| limit(1, "1s", json!({"name": n.to_string()}))).collect()),
        tenant("login_limits", json!([limit(1, "1s", json!({"per": ["user"]}))])),
        tenant("login_limits", json!([limit(1, "2d", json!({"per": ["account"]}))])),
        tenant("login_limits", json!([limit(1, "1h", json!({"per": ["ip"], "shadow": true}))])),
        tenant("timezone", json!("Europe/Atlantis")),
        tenant("exempt", json!({"networks": ["10.0.0.0/33"]})),
        tenant("name", json!("x".repeat(121))),
        tenant("colour", json!("teal")),
        ("PUT", "/v1/tenants/Acme", json!({"name": "Acme"}).to_string()),
        ("POST", "/v1/tokens", json!({"name": "A", "role": "owner"}).to_string()),
        check(""),
        check("{\"tenant\": "),
        check("{}"),
        check(r#"{"tenant": "nobody"}"#),
        check(r#"{"tenant": "acme", "path": "chat"}"#),
        check(r#"{"tenant": "acme", "reserve": "2d"}"#),
        check(r#"{"tenant": "acme", "reserve": "1m", "peek": true}"#),
        check(&json!({"tenant": "acme", "user": "x".repeat(513)}).to_string()),
        check(&format!(r#"{{"cost": {}"#, "[".repeat(100_000))),
        check(&format!(r#"{{"tenant": "acme"{}}}"#, " ".repeat(1024 * 1024))),
        get("/v1/tenants?limit=0"),
        get("/v1/tenants?page=2"),
        get("/v1/tenants/acme/denials?cursor=x"),
        get("/v1/tenants/acme/keys/short"),
        get("/v1/tenants/nobody"),
        get("/v1/check"),
        get("/v1/nothing"),
    ];

    let mut complaints = String::new();
    for (method, path, body) in cases {
        let request = app.request(Method::from_bytes(method.as_bytes()).unwrap(), path);
        let reply = Reply::to(request.bearer_auth(&app.token).body(body)).await;
        assert_eq!(
            (reply.header("content-type"), &reply["status"]),
            ("application/problem+json", &json!(reply.status)),
            "{path}"
        );
        complaints +=
            &format!("{} {}: {}\n", reply.status, reply.string("error"), reply.string("detail"));
    }
    insta::assert_snapshot!("complaints", complaints);
    assert_eq!(app.get("/v1/tenants/acme").await.text, before);
    assert_eq!(app.check(json!({})).await.remaining(), [4]);
}
