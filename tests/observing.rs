//! Metrics, logs, completions and the API reference.

use ebbgate_model::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{App, Backend, Ebbgate, OwnRedis, Reply, limit, run};

#[tokio::test]
async fn fifty_thousand_addresses_add_no_series() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({"per": ["ip"]}))]).await;
    let token = app.token_for(Role::Metrics).await;
    let get = async |path| Reply::to(app.request(Method::GET, path).bearer_auth(&token)).await;
    let before = get("/metrics").await.expect(200).text;
    get("/v1/tenants").await.expect(403);

    for batch in 0..50_u32 {
        let check = |index| json!({"tenant": "acme", "ip": std::net::Ipv4Addr::from_bits(batch * 1000 + index)});
        app.post("/v1/check/batch", json!({"checks": (0..1000).map(check).collect::<Value>()}))
            .await
            .expect(200);
    }
    app.check(json!({"ip": "0.0.0.1"})).await.expect(429);
    app.check(json!({"key": "wrong"})).await.expect(401);
    let after = get("/metrics").await.text;
    assert_eq!(after.lines().count(), before.lines().count());
    for (outcome, count) in [("allowed", 50_000), ("refused", 1), ("rejected", 1)] {
        assert!(
            after.contains(&format!(
                "ebbgate_decisions_total{{kind=\"check\",outcome=\"{outcome}\"}} {count}.0\n"
            )),
            "{after}"
        );
    }
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn each_line_of_the_json_log_is_an_object() {
    let (folder, mut redis) = (tempfile::tempdir().unwrap(), OwnRedis::start());
    let node = Ebbgate::serve(folder.path(), &["--log-format=json", "--redis-url", &redis.url()]);
    redis.kill();
    crate::harness::until(async || node.log().contains("not answering").then_some(())).await;
    let lines: Vec<Value> =
        node.stop("TERM").1.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["level"] == "ERROR" && line["store"] == "default"),
        "{lines:?}"
    );
}

#[tokio::test]
async fn the_reference_and_the_completions_come_with_the_program() {
    let app = App::start(Backend::Standalone).await;
    let get = async |path| Reply::to(app.request(Method::GET, path)).await.expect(200);
    assert!(
        get("/docs/").await.header("content-security-policy").starts_with("default-src 'self'")
    );
    assert!(get("/docs/swagger-initializer.js").await.text.contains("/openapi.json"));
    assert!(
        run(app.folder.path(), &["completions", "bash"]).await.unwrap().contains("--redis-url")
    );
}
