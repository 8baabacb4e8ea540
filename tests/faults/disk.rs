//! The embedded store's file.

use std::{fs, os::unix::fs::symlink};

use serde_json::json;

use crate::harness::{App, Backend, Ebbgate, Remote, limit, until};

#[tokio::test]
async fn a_kill_keeps_the_last_snapshot_and_a_clean_stop_everything() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let node = Ebbgate::serve(folder, &[]);
    let api = Remote::new(folder, &[], &node);
    let tenant = api
        .send(
            "PUT",
            "/v1/tenants/acme",
            json!({"name": "Acme", "limits": [limit(9, "1h", json!({}))]}),
        )
        .await;
    let left = async |node: &Ebbgate| {
        api.at(node).send("POST", "/v1/check", json!({"tenant": "acme"})).await.remaining()
    };

    assert_eq!(left(&node).await, [8]);
    let saved = || fs::read(folder.join("ebbgate-data/counters")).unwrap_or_default();
    until(async || String::from_utf8_lossy(&saved()).contains(&tenant.string("id")).then_some(()))
        .await;
    node.stop("KILL");

    let node = Ebbgate::serve(folder, &[]);
    assert_eq!(left(&node).await, [7]);
    assert!(node.stop("TERM").0.success());
    assert_eq!(left(&Ebbgate::serve(folder, &[])).await, [6]);
}

#[tokio::test]
async fn a_full_disk_is_reported_and_spares_the_last_snapshot() {
    let mut app = App::start(Backend::Standalone).await;
    app.limits([limit(9, "1h", json!({}))]).await;
    app.check(json!({})).await;
    app.service().save_counters().await.unwrap();
    let [file, draft] = ["counters", "counters.draft"].map(|name| app.folder.path().join(name));

    // The node's own job may come first, and a failed save removes its draft.
    until(async || {
        app.login("someone", "::1", None).await;
        let (before, _) = (fs::read(&file).unwrap(), symlink("/dev/full", &draft));
        let failed = app.service().save_counters().await.is_err();
        assert!(!failed || fs::read(&file).unwrap() == before);
        let overview = app
            .service()
            .overview(&ebbgate_model::Actor::OPERATOR, ebbgate_model::Range::Day)
            .await;
        overview.unwrap().notices.concat().contains("No space left on device").then_some(())
    })
    .await;

    app.check(json!({})).await;
    app.restart().await;
    assert_eq!(
        (app.check(json!({})).await.remaining(), app.notices().await),
        (vec![6], String::new())
    );
}
