//! The data inventory misses no table, column or kind of key, and the manual shows it as it is.

use std::collections::BTreeSet;

use ebbgate_limiter::{Clock, store::EntryName};
use ebbgate_service::INVENTORY;
use redis::Commands;
use serde_json::json;

use super::{IP, per_ip};
use crate::harness::{App, Backend, OwnRedis, START};

#[tokio::test]
async fn it_has_every_table_and_column() {
    let app = App::start(Backend::Standalone).await;
    let real = sqlx::query_scalar::<_, String>(
        "SELECT tables.name || '.' || columns.name FROM sqlite_schema tables, pragma_table_info(tables.name) columns
         WHERE tables.type = 'table' AND tables.name <> '_sqlx_migrations'",
    );
    let real: BTreeSet<_> =
        real.fetch_all(&mut app.database().await).await.unwrap().into_iter().collect();
    let columns = |item: &'static ebbgate_model::HeldItem| {
        item.personal_columns
            .iter()
            .chain(item.other_columns)
            .map(|column| format!("{}.{column}", item.name))
    };
    let listed: BTreeSet<_> = INVENTORY.iter().flat_map(columns).collect();
    assert_eq!(real.symmetric_difference(&listed).collect::<Vec<_>>(), [""; 0]);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn it_has_every_kind_of_key_that_reaches_redis() {
    let (redis, other) = (OwnRedis::start(), OwnRedis::start());
    let store = format!("--store=other={}", other.url());
    let app = App::custom(
        None,
        Some(redis.url()),
        Clock::starting_at(START.parse().unwrap()),
        &[&store, "--store-deadline=30s"],
    )
    .await;
    app.limits([per_ip(1, "1h")]).await;
    let reservation = app.check(json!({"ip": IP, "reserve": "1m"})).await.string("reservation");
    app.post("/v1/settle", json!({"reservation": reservation})).await.expect(200);
    for _ in 0..6 {
        app.login("someone", IP, None).await;
    }
    app.post("/v1/tenants/acme/block", json!({"ip": IP, "for": "1h"})).await.expect(200);
    app.put("/v1/tenants/out", json!({"name": "Out", "outbound": true})).await.expect(200);
    app.post("/v1/outbound/out/refused", json!({})).await.expect(200);
    app.put("/v1/tenants/moved", json!({"name": "Moved"})).await.expect(200);
    app.patch("/v1/tenants/moved/privacy", json!({"store": "other"})).await.expect(200);

    let keys: Vec<String> = redis.connection().keys("*").unwrap();
    let kind = |key: &String| {
        let kind = EntryName::from(key.splitn(3, ':').last().unwrap().as_bytes()).kind();
        format!("{:?}", kind.unwrap_or_else(|| panic!("{key} is of no known kind")))
    };
    let listed =
        INVENTORY.iter().filter(|item| item.home == "store").map(|item| item.name.to_owned());
    assert_eq!(keys.iter().map(kind).collect::<BTreeSet<_>>(), listed.collect());
}

#[test]
fn the_manual_has_it_word_for_word() {
    let manual = include_str!("../../docs/privacy.md");
    let line = |item: &ebbgate_model::HeldItem| match item.home {
        "store" => format!("| {} | {} | {} |\n", item.name, item.holds, item.kept),
        _ => format!(
            "| `{}` | {} | {} | {} |\n",
            item.name,
            item.holds,
            item.personal_columns.join(", "),
            item.kept
        ),
    };
    for home in ["store", "database"] {
        let table: String = INVENTORY.iter().filter(|item| item.home == home).map(line).collect();
        assert!(
            manual.contains(&format!("---|\n{table}\n")),
            "docs/privacy.md should have these rows:\n{table}"
        );
    }
}
