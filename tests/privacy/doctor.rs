//! `ebbgate doctor`, beside a running node and without one.

use std::path::Path;

use serde_json::json;
use sqlx::Connection;

use super::{IP, per_ip};
use crate::harness::{Ebbgate, OwnRedis, Remote, command};

fn doctor(folder: &Path, more: &[&str]) -> (bool, String) {
    let output = command(folder, &["doctor"]).args(more).output().unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

#[track_caller]
fn assert_says((passed, output): (bool, String), passes: bool, text: &str) {
    assert!(
        passed == passes && output.split_whitespace().collect::<Vec<_>>().join(" ").contains(text),
        "{output}"
    );
}

async fn count_one(folder: &Path, node: &Ebbgate) {
    let api = Remote::new(folder, &[], node);
    api.send("PUT", "/v1/tenants/acme", json!({"name": "Acme", "limits": [per_ip(9, "1h")]}))
        .await
        .expect(200);
    api.send("POST", "/v1/check", json!({"tenant": "acme", "ip": IP})).await.expect(200);
    api.send("POST", "/v1/privacy/access", json!({"ip": IP, "reference": "DSR-1"}))
        .await
        .expect(200);
}

#[tokio::test]
async fn it_checks_the_embedded_store_through_its_node_or_alone_and_shows_tampering() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    assert_says(doctor(folder, &[]), false, "give the --data-dir");
    let node = Ebbgate::serve(folder, &[]);
    count_one(folder, &node).await;
    assert_says(doctor(folder, &[]), true, "IP counters 2 25 hours");
    node.stop("TERM");
    assert_says(doctor(folder, &[]), true, "IP counters 2 25 hours");
    assert_says(doctor(folder, &[]), true, "the chain is intact");

    sqlx::any::install_default_drivers();
    let url =
        ebbgate_service::Database::sqlite_url(&folder.join("ebbgate-data/ebbgate.db")).unwrap();
    let mut sql = sqlx::AnyConnection::connect(&url).await.unwrap();
    sqlx::raw_sql("UPDATE audit_log SET target = 'other' WHERE position = 1")
        .execute(&mut sql)
        .await
        .unwrap();
    assert_says(doctor(folder, &[]), false, "entry 1 has been edited");
    assert_says(doctor(folder, &["--json"]), false, "\"kind\": \"audit_chain_broken\"");
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn it_reaches_redis_itself_or_through_a_node_and_never_guesses() {
    let (temporary, redis) = (tempfile::tempdir().unwrap(), OwnRedis::start());
    let (folder, url) = (temporary.path(), ["--redis-url", &redis.url(), "--store-deadline=30s"]);
    let node = Ebbgate::serve(folder, &url);
    count_one(folder, &node).await;
    assert_says(doctor(folder, &[]), true, "IP counters 2");
    redis.run(&["CONFIG", "SET", "maxmemory-policy", "volatile-ttl"]);
    assert_says(doctor(folder, &[]), false, "can evict live counters");
    node.stop("TERM");
    assert_says(doctor(folder, &[]), false, "the stores cannot be reached");
    assert_says(doctor(folder, &url), false, "Set it to noeviction");
}
