//! Declarations, residency rules, and the history of where data was.

use serde_json::{Value, json};

use super::{IP, declare, findings, per_ip};
use crate::harness::{App, Backend};

on_every_backend![
    a_rule_is_met_only_by_a_declaration,
    a_correction_is_recorded_and_names_each_tenant_in_breach
];

async fn a_rule_is_met_only_by_a_declaration(app: App) {
    assert_eq!(findings(&app, "undeclared").await.len(), 2 + app.nodes.len());
    let place = |rule: Value| app.tenant(json!({"residency": rule}));
    assert!(
        place(json!(["EEA"]))
            .await
            .blames("store")
            .string("detail")
            .contains("has no declared country")
    );
    for wrong in ["XX", "UK", "EU", "Germany"] {
        app.put("/v1/stores/default", json!({"country": wrong, "provider": "P"}))
            .await
            .blames("country");
    }
    app.put("/v1/stores/other", json!({"country": "DE", "provider": "P"})).await.expect(404);

    for (declaration, rule, status) in [
        (json!({"country": "us"}), json!(["EEA", "ADEQUATE"]), 400),
        (json!({"country": "US", "qualifies": true}), json!(["adequate"]), 200),
        (json!({"country": "DE", "backup_location": "IN"}), json!(["EEA"]), 400),
        (json!({"country": "DE", "backup_location": "CH"}), json!(["EEA", "CH"]), 200),
        (json!({"country": "NO", "backup_location": "none"}), json!(["DE", "FR"]), 400),
        (json!({"country": "NO"}), json!(["EEA"]), 200),
    ] {
        let mut declaration = declaration;
        declaration["provider"] = json!("Example Hosting");
        app.put("/v1/stores/default", declaration.clone()).await.expect(200);
        assert_eq!(place(rule).await.status, status, "{declaration}");
    }
    assert_eq!(
        app.tenant(json!({})).await["residency"],
        json!(["EEA"]),
        "a PUT without it keeps it"
    );

    let mut table = app.get("/v1/privacy/adequacy").await.body;
    table["eea"].as_array_mut().unwrap().retain(|country| country != "NO");
    app.put("/v1/privacy/adequacy", table).await.expect(200);
    assert_eq!(app.get("/v1/stores/default").await["jurisdiction"], "third_country");
    assert_eq!(
        (
            findings(&app, "residency_breach").await.len(),
            findings(&app, "transfer_without_safeguard").await.len()
        ),
        (1, 1)
    );
}

async fn a_correction_is_recorded_and_names_each_tenant_in_breach(app: App) {
    declare(&app, "/v1/stores/default", "DE").await;
    for (slug, rule) in [("acme", json!(["EEA"])), ("strict", json!(["DE"])), ("lax", json!([]))] {
        app.put(&format!("/v1/tenants/{slug}"), json!({"name": slug, "residency": rule}))
            .await
            .expect(200);
    }
    app.wait("2d");
    declare(&app, "/v1/stores/default", "US").await;
    let breaches = findings(&app, "residency_breach").await;
    assert_eq!(
        breaches
            .iter()
            .map(|finding| json!([finding["tenant"], finding["severity"]]))
            .collect::<Vec<_>>(),
        [json!(["acme", "critical"]), json!(["strict", "critical"])]
    );
    let entry = app.get("/v1/audit?action=store.").await.items()[0].clone();
    assert_eq!([&entry["before"]["country"], &entry["after"]["country"]], ["DE", "US"]);
    app.tenant(json!({"name": "Renamed"})).await.expect(200);

    let on = async |day: &str| {
        let stays = app.get(&format!("/v1/tenants/acme/locations?on={day}")).await;
        json!(
            stays
                .items()
                .iter()
                .map(|stay| [&stay["declaration"]["country"], &stay["corrected_to"]["country"]])
                .collect::<Vec<_>>()
        )
    };
    assert_eq!(on("2027-01-14").await, json!([]));
    assert_eq!(on("2027-01-16").await, json!([["DE", "US"]]));
    assert_eq!(on("2027-01-17").await, json!([["DE", "US"], ["US", null]]));
    assert_eq!(on("2027-01-18").await, json!([["US", null]]));
}

#[tokio::test]
async fn a_breach_begins_when_an_adequacy_decision_ends() {
    let app = App::start(Backend::Standalone).await;
    let mut table = app.get("/v1/privacy/adequacy").await.body;
    table["adequate"] = json!([{"country": "CH", "until": "2027-01-15"}]);
    app.put("/v1/privacy/adequacy", table).await.expect(200);
    declare(&app, "/v1/stores/default", "CH").await;
    app.tenant(json!({"residency": ["ADEQUATE"]})).await.expect(200);
    assert!(findings(&app, "residency_breach").await.is_empty());
    app.wait("1d");
    assert_eq!(findings(&app, "residency_breach").await.len(), 1);
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn a_node_outside_the_rule_refuses_to_decide() {
    let app = App::start(Backend::Fleet).await;
    declare(&app, "/v1/stores/default", "DE").await;
    app.tenant(json!({"residency": ["EEA"]})).await.expect(200);
    app.put("/v1/tenants/other", json!({"name": "Other"})).await.expect(200);
    declare(&app, "/v1/nodes/node-0", "FR").await;
    declare(&app, "/v1/nodes/node-1", "US").await;

    let mut errors = Vec::new();
    for _ in 0..2 {
        errors.push(app.check(json!({})).await["error"].clone());
    }
    for _ in 0..2 {
        errors.push(app.login("someone", IP, None).await["error"].clone());
    }
    assert_eq!(
        errors.iter().filter(|error| **error == "outside_residency").count(),
        2,
        "{errors:?}"
    );
    assert_eq!(errors.iter().filter(|error| error.is_null()).count(), 2);
    assert_eq!(app.allowed(2, json!({"tenant": "other"})).await, 2);
    assert_eq!(findings(&app, "node_outside_rule").await.len(), 1);
    app.delete("/v1/nodes/node-1").await.expect(409);
}

#[tokio::test]
#[ignore = "needs Redis: ./dev test"]
async fn a_store_with_a_new_address_is_undeclared_again_and_inherits_the_snapshot() {
    let mut app = App::start(Backend::Standalone).await;
    declare(&app, "/v1/stores/default", "DE").await;
    app.tenant(json!({"residency": ["EEA"], "limits": [per_ip(1, "1h")]})).await.expect(200);
    app.allowed(2, json!({"ip": IP})).await;
    app.restart().await;
    assert_eq!(app.get("/v1/stores/default").await["country"], "DE");

    app.wait("1m");
    app.arguments.push(format!("--redis-url={}", Backend::Fleet.redis_url().unwrap()));
    app.restart().await;
    assert_eq!(app.get("/v1/stores/default").await["declared"], false);
    assert_eq!(findings(&app, "residency_breach").await.len(), 1);
    assert_eq!(app.get("/v1/tenants/acme/locations").await.items().len(), 2);
    assert!(!app.folder.path().join("counters").exists());
    assert_eq!(app.get("/v1/tenants/acme/denials").await.items().len(), 1);
    assert_eq!(app.check(json!({"ip": IP})).await.retry_after(), 3540);
}
