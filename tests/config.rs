//! `ebbgate export` and `ebbgate apply`.

use serde_json::json;

use crate::harness::{App, Backend, limit, run};

on_every_backend![a_file_is_applied_whole_or_not_at_all_and_deletes_only_when_asked];

const FILE: &str = r#"
[retention]
ip_counters = "7d"

[stores.default]
country = "DE"
provider = "Example Hosting"

[plans.growth]
limits = [{ name = "weekly", per = ["ip"], limit = 2, window = "7d" }]

[tenants.acme]
name = "Acme"
plan = "growth"
residency = ["EEA"]
limits = [{ name = "launch", limit = 9, window = "1m", until = 2027-02-01T00:00:00Z, routes = ["/a", { pattern = "/b", weight = 2 }] }]
"#;

async fn call(app: &App, arguments: &[&str]) -> Result<String, String> {
    run(
        app.folder.path(),
        &[arguments, &["--url", &app.nodes[0].url, "--token", &app.token]].concat(),
    )
    .await
}

async fn apply(app: &App, text: &str, more: &[&str]) -> Result<String, String> {
    std::fs::write(app.folder.path().join("file.toml"), text).unwrap();
    let outcome = call(app, &[&["apply", "file.toml"], more].concat()).await;
    app.catch_up().await;
    outcome
}

async fn a_file_is_applied_whole_or_not_at_all_and_deletes_only_when_asked(app: App) {
    app.put("/v1/tenants/old", json!({"name": "Old"})).await.expect(200);
    let before = call(&app, &["export"]).await.unwrap();
    let preview = apply(&app, FILE, &["--dry-run", "--prune"]).await.unwrap();
    for line in [
        "- ip_counters = \"25h\"",
        "+ ip_counters = \"7d\"",
        "+ [tenants.acme]",
        "- [tenants.old]",
        "would delete 1 tenant.",
    ] {
        assert!(preview.contains(line), "{preview}");
    }
    let broken = format!("{FILE}\n[tenants.zeta]\nname = \"Z\"\nplan = \"none\"");
    assert!(
        apply(&app, &broken, &[]).await.unwrap_err().contains("`tenants.zeta.plan` does not exist")
    );
    assert_eq!(call(&app, &["export"]).await.unwrap(), before);

    apply(&app, FILE, &[]).await.unwrap();
    assert_eq!(app.allowed(3, json!({"ip": "::1", "path": "/"})).await, 2);
    let entries = app.get("/v1/audit").await.text;
    assert_eq!(apply(&app, FILE, &[]).await.unwrap(), "Nothing differs.\n");
    assert_eq!(app.get("/v1/audit").await.text, entries);

    assert!(
        apply(&app, "[retention]\nip_counters = \"1h\"", &[])
            .await
            .unwrap_err()
            .contains("`weekly` of the plan growth")
    );
    apply(&app, &FILE.replace("7d", "1h"), &[]).await.unwrap();
    apply(&app, "[retention]", &["--prune"]).await.unwrap();
    app.get("/v1/tenants/old").await.expect(200);
    apply(&app, FILE, &["--prune"]).await.unwrap();
    app.get("/v1/tenants/old").await.expect(404);
}

#[tokio::test]
async fn an_export_makes_the_same_installation_elsewhere_and_holds_no_secret() {
    let (one, other) =
        (App::start(Backend::Standalone).await, App::start(Backend::Standalone).await);
    apply(&one, FILE, &[]).await.unwrap();
    let odd = json!({"name": "\"Ünï\" = [x]", "outbound": true, "exempt": {"networks": ["10.0.0.0/8"]}, "limits": [limit(1, "1m", json!({}))]});
    one.put("/v1/tenants/a.b", odd).await.expect(200);
    one.put("/v1/plans/empty", json!({"limits": []})).await.expect(200);
    let (id, _) = one.key(json!({})).await;

    let exported = call(&one, &["export"]).await.unwrap();
    assert!(!exported.contains(&id) && !exported.contains("login_challenge"), "{exported}");
    assert_eq!(apply(&one, &exported, &["--prune"]).await.unwrap(), "Nothing differs.\n");
    apply(&other, &exported.replace('\n', "\r\n"), &[]).await.unwrap();
    assert_eq!(other.get("/v1/config").await.body, one.get("/v1/config").await.body);
}
