//! The compliance report, and denials, usage and the audit log as files.

use serde_json::{Value, json};

use super::{IP, declare, per_ip};
use crate::harness::{App, Backend, Reply, limit};

on_every_backend![
    every_row_is_exported_inert_and_filtered,
    a_tenants_report_shows_nothing_of_others
];

fn table(reply: &Reply) -> Vec<Vec<String>> {
    let reader = csv::ReaderBuilder::new().has_headers(false).from_reader(reply.text.as_bytes());
    reader.into_deserialize().map(Result::unwrap).collect()
}

async fn every_row_is_exported_inert_and_filtered(app: App) {
    let limits = [
        limit(1, "1d", json!({"routes": ["/a"]})),
        limit(1, "1d", json!({"name": "other", "routes": ["/b"]})),
    ];
    app.tenant(json!({"name": "=2+3", "limits": limits})).await.expect(200);
    let (id, key) = app.key(json!({"name": "a,\"b\";@c"})).await;
    for path in ["/b", "/b", "/a"] {
        app.check(json!({"key": key, "path": path})).await;
    }
    app.catch_up().await;
    // Within one millisecond each, so that pages begin and end among equal times.
    let checks = vec![json!({"key": key, "path": "/a", "ip": IP}); 1000];
    for _ in 0..25 {
        app.post("/v1/check/batch", json!({"checks": checks})).await.expect(200);
        app.catch_up().await;
        app.wait("15m");
    }

    let file = app.get("/v1/exports/denials?format=csv&limit_name=main").await.expect(200);
    assert_eq!(
        file.header("content-disposition"),
        "attachment; filename=\"ebbgate-denials-2027-01-15.csv\""
    );
    let rows = table(&file);
    assert_eq!(rows.len(), 1 + 25_000);
    assert!(
        rows[1..]
            .iter()
            .all(|row| row[1..4] == ["acme", "'=2+3", "main"] && row[8] == "a,\"b\";@c")
    );
    let filtered =
        async |query: &str| app.get(&format!("/v1/exports/denials?{query}")).await.items().len();
    assert_eq!((filtered("route=b").await, filtered("shadow=true").await), (1, 0));
    assert_eq!(
        filtered(&format!(
            "tenant=acme&key={id}&from=2027-01-15T12:15:00Z&to=2027-01-15T12:30:00Z"
        ))
        .await,
        2000
    );

    let usage = table(&app.get("/v1/exports/usage?format=csv").await);
    let sum = |column: usize| {
        usage[1..].iter().map(|row| row[column].parse::<u64>().unwrap()).sum::<u64>()
    };
    assert_eq!((usage.len(), sum(6), sum(7)), (1 + 7, 2, 25_001));
    assert_eq!(
        app.get("/v1/exports/usage?by=limit&to=2027-01-15T12:00:00Z").await.items().len(),
        2
    );
    let audit = app.get("/v1/exports/audit?action=export.").await;
    assert_eq!((audit.items().len(), &audit.items()[0]["action"]), (7, &json!("export.audit_log")));
    assert_eq!(
        table(&app.get("/v1/exports/audit?format=csv&action=tenant.").await)[1][4],
        "tenant.create"
    );
}

async fn a_tenants_report_shows_nothing_of_others(app: App) {
    declare(&app, "/v1/stores/default", "DE").await;
    app.put(
        "/v1/privacy/record",
        json!({"acting_as": "processor", "operator": {"name": "Operator Ltd"}}),
    )
    .await
    .expect(200);
    for (slug, count) in [("acme", 1), ("marked", 3)] {
        let settings = json!({"name": slug, "residency": ["DE"], "controller": {"name": format!("{slug} Ltd")}, "limits": [per_ip(1, "1h")]});
        app.put(&format!("/v1/tenants/{slug}"), settings).await.expect(200);
        for n in 0..count {
            app.check(json!({"tenant": slug, "ip": format!("203.0.113.{n}")})).await.expect(200);
        }
        app.post(
            "/v1/privacy/access",
            json!({"ip": IP, "tenant": slug, "reference": format!("DSR-{slug}")}),
        )
        .await
        .expect(200);
    }
    declare(&app, "/v1/stores/default", "IN").await;
    app.post("/v1/privacy/checks", json!({})).await.expect(200);

    for format in ["json", "csv", "html"] {
        let own = app
            .get(&format!("/v1/privacy/report?format={format}&tenant=acme"))
            .await
            .expect(200)
            .text;
        let whole = app.get(&format!("/v1/privacy/report?format={format}")).await.expect(200).text;
        for fact in ["DSR-", " Ltd", " is in breach"].map(|fact| {
            if fact.starts_with("DSR") { format!("{fact}{{}}") } else { format!("{{}}{fact}") }
        }) {
            assert!(
                own.contains(&fact.replace("{}", "acme"))
                    && whole.contains(&fact.replace("{}", "marked")),
                "{format}: {fact}"
            );
        }
        assert!(
            !own.contains("marked")
                && !own.contains("127.0.0.1")
                && !whole.to_lowercase().contains("compliant"),
            "{format}"
        );
    }
    let own = app.get("/v1/privacy/report?tenant=acme").await;
    assert_eq!(
        (&own["retention"][0]["evidence"]["entries"], &own["locations"][0]["tenants"]),
        (&json!(2), &Value::Null)
    );
    assert_eq!(
        (&own["transfers"][0]["country"], &own["transfers"][0]["safeguard"]),
        (&json!("IN"), &Value::Null)
    );
}

#[tokio::test]
async fn missing_facts_show_as_missing_and_typed_ones_stay_text() {
    let app = App::start(Backend::Standalone).await;
    let cell = async |section: &str, field: &str, row: usize| {
        let rows = table(&app.get("/v1/privacy/report?format=csv").await);
        rows.into_iter()
            .find(|line| line[..3] == [section, &row.to_string(), field])
            .unwrap()
            .remove(3)
    };
    assert_eq!(
        [cell("Record of processing", "Statement", 4).await, cell("Locations", "Country", 1).await],
        ["Missing"; 2]
    );
    let operator = json!({"name": "-1<script>", "address": "1 Example Street"});
    app.put("/v1/privacy/record", json!({"acting_as": "controller", "operator": operator}))
        .await
        .expect(200);
    assert_eq!(cell("Record of processing", "Statement", 4).await, "'-1<script>, 1 Example Street");
    let page = app.get("/v1/privacy/report?format=html").await;
    assert!(
        page.text.contains("&lt;script")
            && !page.text.contains("<script")
            && page.text.contains("Art. 30(1)")
    );
}
