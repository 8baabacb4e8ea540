//! Every call in the OpenAPI document, with every kind of token.

use ebbgate_model::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{App, Backend, Reply};

/// A body that the call can read, so that only the right is in question.
fn body_for(path: &str) -> Value {
    match path.rsplit('/').next().unwrap() {
        "batch" => json!({"checks": []}),
        "settle" => json!({"reservation": ""}),
        "attempt" => json!({"tenant": "acme", "account": "a", "ip": "::1"}),
        "result" => json!({"attempt": "", "success": true}),
        "device" => json!({"tenant": "acme", "account": "a"}),
        "block" => json!({"ip": "::1", "for": "1h"}),
        "tokens" => json!({"name": "A", "role": "admin"}),
        "{name}" => json!({"limits": []}),
        "{slug}" | "keys" => json!({"name": "A"}),
        _ => json!({}),
    }
}

#[tokio::test]
async fn each_call_refuses_whoever_lacks_its_right() {
    let app = App::start(Backend::Standalone).await;
    app.limits([]).await;
    let (id, key) = app.key(json!({})).await;
    let revoked = app.post("/v1/tokens", json!({"name": "Old", "role": "admin"})).await.expect(201);
    app.delete(&format!("/v1/tokens/{}", revoked.string("id"))).await.expect(204);
    let (gateway, compliance) =
        (app.token_for(Role::Gateway).await, app.token_for(Role::Compliance).await);
    let changes = app.get("/v1/audit").await.items().len();

    let document = app.get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 20);
    for (template, (method, operation)) in paths
        .iter()
        .flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |call| (path, call)))
    {
        let path = ["{slug}", "{tenant}", "{name}"]
            .iter()
            .fold(template.replace("{id}", &id), |path, name| path.replace(name, "acme"));
        let call = async |token: &str| {
            let request = app
                .request(Method::from_bytes(method.to_uppercase().as_bytes()).unwrap(), &path)
                .json(&body_for(template));
            let request = if path.contains("forward-auth") {
                request.header("x-ebbgate-token", token).bearer_auth(&key)
            } else {
                request.bearer_auth(token)
            };
            Reply::to(request).await
        };
        for stranger in ["", "nonsense", &key, &revoked.string("token")] {
            assert_eq!(call(stranger).await["error"], "invalid_token", "{method} {template}");
        }
        let decides = ["Deciding", "Logins"].iter().any(|tag| operation["tags"][0] == *tag);
        assert_eq!(call(&gateway).await.status == 403, !decides, "gateway: {method} {template}");
        assert_eq!(
            call(&compliance).await.status == 403,
            decides || method != "get",
            "compliance: {method} {template}"
        );
    }
    assert_eq!(app.get("/v1/audit").await.items().len(), changes);
}

#[tokio::test]
async fn probes_need_no_token_and_no_administrator() {
    let app = App::start(Backend::Standalone).await;
    Reply::to(app.request(Method::GET, "/healthz")).await.expect(200);
    assert_eq!(
        Reply::to(app.request(Method::GET, "/readyz")).await.body,
        json!({"ready": true, "degraded": false})
    );
}
