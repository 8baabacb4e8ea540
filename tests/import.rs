//! Tenants and existing keys from CSV.

use reqwest::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::harness::{App, Backend, Reply};

on_every_backend![
    imported_keys_work_and_a_repeat_changes_nothing,
    one_bad_row_imports_nothing_and_each_is_named
];

const KEY: &str = "sk_live_4f9a7c21e8b3d6054f9a";
const HASHED: &str = "an-older-key-0001";

fn clean() -> String {
    let hash = hex::encode(Sha256::digest(HASHED));
    format!(
        "tenant,tenant_name,plan,key,key_sha256,key_name,scopes,expires_at\n\
         acme,\"Acme, Zürich\",growth,{KEY},,Production,read write,2027-03-31\n\
         acme,,,,{hash},Batch,,\n\
         shop,Shop,,,,,,\n"
    )
}

async fn import(app: &App, file: impl Into<Vec<u8>>, query: &str) -> Reply {
    app.put("/v1/plans/growth", json!({"limits": [], "max_keys": 2})).await.expect(200);
    let reply = Reply::to(
        app.request(Method::POST, &format!("/v1/import{query}"))
            .bearer_auth(&app.token)
            .body(file.into()),
    )
    .await;
    app.catch_up().await;
    reply
}

async fn imported_keys_work_and_a_repeat_changes_nothing(app: App) {
    let counts = |reply: Reply| json!([reply["applied"], reply["new_tenants"], reply["new_keys"]]);
    assert_eq!(counts(import(&app, clean(), "?dry_run=true").await), json!([false, 2, 2]));
    assert!(app.get("/v1/tenants").await.items().is_empty());
    assert_eq!(counts(import(&app, clean(), "").await), json!([true, 2, 2]));
    assert_eq!(counts(import(&app, clean(), "").await), json!([true, 0, 0]));

    assert_eq!(app.get("/v1/tenants/acme").await["name"], "Acme, Zürich");
    app.check(json!({"key": KEY, "scopes": ["write"]})).await.expect(200);
    app.check(json!({"key": HASHED})).await.expect(200);
    assert!(!app.files_hold(KEY) && !app.get("/v1/audit").await.text.contains(KEY));
    app.set_time("2027-04-01T00:00:00Z");
    app.check(json!({"key": KEY})).await.expect(401);
}

async fn one_bad_row_imports_nothing_and_each_is_named(app: App) {
    let bad = format!(
        "\n\
         acme,,,a-third-key-0003,,,,\n\
         shop,,,{KEY},,,,\n\
         shop,,,1.23457E+15,,,,\n\
         shop,,,,abc,,,\n\
         shop,,,a-fourth-key-004,,,,01/02/2028\n\
         shop,,gold,,,,,\n\
         shop,Shop, Ltd,,a-fifth-key-0005,,,,2028-01-01\n\
         ,,,a-sixth-key-0006,,,,\n"
    );
    let reply = import(&app, clean() + &bad, "").await.expect(400);
    let errors = reply["errors"].as_array().unwrap();
    let causes = [
        "allows 2 active keys",
        "another tenant",
        "rounded",
        "SHA-256",
        "day or the month",
        "differs",
        "more cells",
        "`tenant` is empty",
    ];
    assert_eq!(errors.len(), causes.len(), "{}", reply.text);
    for ((row, error), cause) in (6..).zip(errors).zip(causes) {
        assert!(error["row"] == row && error["error"].as_str().unwrap().contains(cause), "{error}");
    }
    assert!(!reply.text.contains(KEY) && app.get("/v1/tenants").await.items().is_empty());
}

#[tokio::test]
async fn a_file_as_spreadsheets_save_it_gives_the_same_result() {
    let app = App::start(Backend::Standalone).await;
    let rows = async |file: Vec<u8>| {
        let mut rows = import(&app, file, "?dry_run=true").await.expect(200)["rows"]
            .as_array()
            .unwrap()
            .clone();
        rows.iter_mut().for_each(|row| row["row"] = Value::Null);
        rows
    };
    let (clean, expected) = (clean(), rows(clean().into()).await);
    let separated =
        |separator| clean.replace(',', separator).replace(&format!("Acme{separator}"), "Acme,");
    let utf16 =
        format!("\u{feff}{}", separated("\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        format!("\u{feff}{}", clean.replace('\n', "\r\n")),
        format!(
            "sep=;\nKeys of January;;\n;;\n{};;;\n",
            separated(";").replace("2027-03-31", "31.03.2027")
        ),
        clean
            .replace(
                "tenant,tenant_name,plan,key,key_sha256",
                " Tenant ,Tenant Name,PLAN,API Key,Key SHA-256",
            )
            .replace("growth", "Growth"),
        clean
            .replace(KEY, &format!(" '{KEY} "))
            .replace("2027-03-31", "3/31/27")
            .replace('\n', "\r"),
    ];
    for variant in variants.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(rows(variant.clone()).await, expected, "{}", String::from_utf8_lossy(&variant));
    }

    for (file, cause) in [
        (&b"tenant\nZ\xfcrich\n"[..], "CSV UTF-8"),
        (b"a,b\n1,2\n", "no header"),
        (b"tenant\n", "no rows"),
        (b"tenant,key,API key\na,,\n", "two columns"),
    ] {
        assert!(import(&app, file, "").await.blames("file").string("detail").contains(cause));
    }
    assert!(
        import(&app, "tenant\nC++ Inc\nC Inc\n", "")
            .await
            .expect(400)
            .text
            .contains("give each its own slug")
    );
}

#[tokio::test]
async fn an_open_quote_loses_no_row_and_a_revoked_key_stays_revoked() {
    let app = App::start(crate::harness::Backend::Standalone).await;
    let open =
        import(&app, "tenant,key,key_name\na,first-key,\"prod\nb,second-key,test\n", "").await;
    assert!(open.blames("file").string("detail").contains("row 2"));
    import(&app, "tenant,key,status\na,first-key,active\na,first-key,revoked\n", "")
        .await
        .expect(400);

    import(&app, "company,key,status\nMüller GmbH.,first-key,revoked\n", "").await.expect(200);
    assert_eq!(app.get("/v1/tenants/muller-gmbh/keys").await.items()[0]["status"], "revoked");
}
