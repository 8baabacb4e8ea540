//! `ebbgate probe`, against Ebbgate itself and nginx.

use ebbgate_limiter::Clock;
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::harness::{App, Backend, Gateway, limit, run};

async fn probe(app: &App, tenant: &str, more: &[&str]) -> String {
    let (url, header) = (
        format!("{}/v1/forward-auth/{tenant}", app.nodes[0].url),
        format!("X-Ebbgate-Token: {}", app.token),
    );
    run(app.folder.path(), &[&["probe", &url, "-H", &header], more].concat()).await.unwrap()
}

#[tokio::test]
async fn one_request_is_explained_in_words_and_as_json() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({}))]).await;
    assert_eq!(
        probe(&app, "acme", &[]).await,
        "It answered 200 OK.\nThe limit \"main\" allows 1 request in 1 hour, has 0 left and has more in 1 h.\n"
    );
    let refused: Value = serde_json::from_str(&probe(&app, "acme", &["--json"]).await).unwrap();
    assert_eq!(
        json!([refused["status"], refused["retry_after"], refused["limits"][0]["window"]]),
        json!([429, 3600, 3600])
    );
    assert!(
        probe(&app, "acme", &["--infer"])
            .await
            .contains("After 1 request, its kind cannot be told")
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs nginx: ./dev test"]
async fn each_kind_of_limiter_is_named() {
    let (app, nginx) =
        (App::custom(None, None, Clock::SYSTEM, &[]).await, Gateway::limit_req("2r/s", 5).await);
    let kinds = ["fixed_window", "sliding_window", "token_bucket"];
    for kind in kinds {
        let settings =
            json!({"name": kind, "limits": [limit(6, "3s", json!({"algorithm": kind}))]});
        app.put(&format!("/v1/tenants/{kind}"), settings).await.expect(200);
    }
    let arguments = ["probe", &nginx.url, "--infer", "--json"];
    let (own, other) = tokio::join!(
        join_all(kinds.map(|kind| probe(&app, kind, &["--infer", "--json"]))),
        run(app.folder.path(), &arguments)
    );
    for (output, kind) in own.iter().chain([&other.unwrap()]).zip([
        "fixed_window",
        "sliding_window",
        "bucket",
        "bucket",
    ]) {
        let inferred = &serde_json::from_str::<Value>(output).unwrap()["inferred"];
        assert_eq!((&inferred["kind"], &inferred["size"]), (&json!(kind), &json!(6)), "{output}");
        assert!((1.6..2.5).contains(&inferred["per_second"].as_f64().unwrap()), "{output}");
    }
}
