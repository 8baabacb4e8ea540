//! The audit log's chain shows what is done to it behind Ebbgate's back.

use serde_json::json;

use crate::harness::{App, Backend};

on_every_backend![an_edited_or_removed_entry_shows_also_after_trimming];

async fn faults(app: &App) -> Vec<String> {
    serde_json::from_value(
        app.post("/v1/privacy/checks", json!({})).await.expect(200)["audit_faults"].clone(),
    )
    .unwrap()
}

/// The first entry is the test's token, so these are 2 to `count + 1`.
async fn write_entries(app: &App, count: usize) {
    for _ in 0..count {
        app.post("/v1/tokens", json!({"name": "Another", "role": "gateway"})).await.expect(201);
    }
}

async fn an_edited_or_removed_entry_shows_also_after_trimming(app: App) {
    write_entries(&app, 4).await;
    app.wait("200d");
    write_entries(&app, 5).await;
    app.wait("165d");
    app.service().forget_expired().await.unwrap();
    assert_eq!(app.get("/v1/audit").await.items().last().unwrap()["position"], 6);
    assert_eq!(faults(&app).await, [""; 0]);

    app.sql("DELETE FROM audit_log WHERE position = 6").await;
    app.sql("UPDATE audit_log SET actor = 'operator2' WHERE position = 8").await;
    app.sql("UPDATE audit_gaps SET last_position = 6").await;
    let found = faults(&app).await;
    assert!(
        found.len() == 2
            && found[0] == "entries 1 to 6 have been removed"
            && found[1].starts_with("entry 8 has been edited"),
        "{found:?}"
    );
    assert_eq!(super::findings(&app, "audit_chain_broken").await[0]["severity"], "critical");

    app.wait("200d");
    app.service().forget_expired().await.unwrap();
    assert!(
        faults(&app).await.contains(&"entry 8 has been removed".to_owned()),
        "retention hides no edit"
    );
}

#[tokio::test]
async fn cutting_off_the_newest_entries_shows_and_is_not_healed_by_new_ones() {
    for tampering in [
        "DELETE FROM audit_log WHERE position > 3",
        "DELETE FROM audit_log WHERE position > 3; UPDATE installation SET audit_position = 3",
        "DELETE FROM audit_log WHERE position > 3; UPDATE installation SET audit_position = 3, audit_sealed = 3,
         audit_seal = (SELECT seal FROM audit_log WHERE position = 3)",
        "UPDATE audit_log SET target = 'x', seal = NULL WHERE position > 3; UPDATE installation SET audit_sealed = 3,
         audit_seal = (SELECT seal FROM audit_log WHERE position = 3)",
        "UPDATE audit_log SET at = 0 WHERE position = 1",
    ] {
        let app = App::start(Backend::Standalone).await;
        write_entries(&app, 4).await;
        app.sql(tampering).await;
        app.service().forget_expired().await.unwrap();
        write_entries(&app, 3).await;
        assert!(!faults(&app).await.is_empty(), "{tampering}");
    }
}

#[tokio::test]
async fn a_report_carries_the_head_and_is_itself_in_the_log() {
    let app = App::start(Backend::Standalone).await;
    let head = app.get("/v1/privacy/report").await["audit_head"].clone();
    let latest = app.get("/v1/audit").await.items()[0].clone();
    assert_eq!(json!({"position": latest["position"], "seal": latest["seal"]}), head);
    assert_eq!(latest["action"], "export.report");
}

#[tokio::test]
async fn making_the_database_look_new_does_not_get_an_edit_sealed() {
    let mut app = App::start(Backend::Standalone).await;
    write_entries(&app, 3).await;
    app.sql(
        "UPDATE audit_log SET target = 'other' WHERE position = 2;
         UPDATE installation SET secret_fingerprint = NULL, audit_sealed = 0, audit_seal = ''",
    )
    .await;
    app.restart().await;
    assert!(!faults(&app).await.is_empty());
}
