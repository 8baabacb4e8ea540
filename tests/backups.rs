//! Backups, and data that earlier versions wrote.

use std::{fs, path::Path};

use ebbgate_limiter::Clock;
use serde_json::{Value, json};

use crate::harness::{
    App, Backend, Browser, EMAIL, Ebbgate, OwnRedis, PASSWORD, Remote, limit, run,
};

/// Backs a running node up, and restores that with the other options.
async fn restores(from: &[&str], to: &[&str]) {
    let [old, new] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let storage = |options: &[&str]| -> Vec<String> {
        options
            .iter()
            .filter(|option| option.starts_with("--database"))
            .map(ToString::to_string)
            .collect()
    };
    let (from_storage, to_storage) = (storage(from), storage(to));
    let node = Ebbgate::serve(old.path(), from);
    let api = Remote::new(
        old.path(),
        &from_storage.iter().map(String::as_str).collect::<Vec<_>>(),
        &node,
    );
    let limits = [limit(9, "30d", json!({})), limit(9, "1h", json!({"name": "ip", "per": ["ip"]}))];
    api.send("PUT", "/v1/tenants/acme", json!({"name": "Acme", "limits": limits}))
        .await
        .expect(200);
    let key =
        api.send("POST", "/v1/tenants/acme/keys", json!({"name": "Test"})).await.string("key");
    let check = json!({"key": key, "ip": "::1"});
    assert_eq!(api.send("POST", "/v1/check", check.clone()).await.remaining(), [8, 8]);
    // This also saves the embedded store, as the node does every few seconds.
    api.send("POST", "/v1/privacy/checks", json!({})).await.expect(200);

    let backup = new.path().join("backup").display().to_string();
    let back_up = [&["backup", &backup], from].concat();
    run(old.path(), &back_up).await.unwrap();
    assert!(run(old.path(), &back_up).await.unwrap_err().contains("name a new folder"));
    drop((node, old));

    let restore: Vec<_> =
        ["restore", &backup].into_iter().chain(to_storage.iter().map(String::as_str)).collect();
    run(new.path(), &restore).await.unwrap();
    run(new.path(), &restore).await.unwrap_err();
    let node = Ebbgate::serve(new.path(), to);
    let api = api.at(&node);
    assert_eq!(
        api.send("POST", "/v1/check", check).await.remaining(),
        [7, 8],
        "no address is in a backup"
    );
    let check = api.send("POST", "/v1/privacy/checks", json!({})).await.expect(200);
    assert_eq!(check["audit_faults"], json!([]));
}

#[tokio::test]
async fn a_standalone_node_is_restored() {
    restores(&[], &[]).await;
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL: ./dev test"]
async fn a_backup_goes_into_and_out_of_a_fleet() {
    for is_source in [true, false] {
        let redis = OwnRedis::start();
        let database = format!("--database-url={}", Backend::Fleet.new_database().await.unwrap());
        let fleet = [&*database, &format!("--redis-url={}", redis.url()), "--store-deadline=30s"];
        if is_source { restores(&fleet, &[]).await } else { restores(&[], &fleet).await }
    }
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_restore_undoes_a_deletion_on_the_same_redis() {
    let (redis, temporary) = (OwnRedis::start(), tempfile::tempdir().unwrap());
    let (folder, store) = (temporary.path(), format!("--redis-url={}", redis.url()));
    let node = Ebbgate::serve(folder, &[&store, "--store-deadline=30s"]);
    let api = Remote::new(folder, &[], &node);
    api.send(
        "PUT",
        "/v1/tenants/acme",
        json!({"name": "Acme", "limits": [limit(9, "1d", json!({}))]}),
    )
    .await
    .expect(200);
    api.send("POST", "/v1/check", json!({"tenant": "acme"})).await.expect(200);
    run(folder, &["backup", "backups/first", &store]).await.unwrap();
    api.send("DELETE", "/v1/tenants/acme", json!(null)).await.expect(204);
    node.stop("TERM");

    run(folder, &["restore", "backups/first", "--data-dir=new"]).await.unwrap();
    let node = Ebbgate::serve(folder, &[&store, "--store-deadline=30s", "--data-dir=new"]);
    assert_eq!(
        api.at(&node).send("POST", "/v1/check", json!({"tenant": "acme"})).await.remaining(),
        [7]
    );
}

/// Each folder in `fixtures` is as one version left it. See the README there.
async fn open_fixtures(backend: Backend) {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures");
    let versions: Vec<_> = fs::read_dir(fixtures)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.is_dir())
        .collect();
    assert!(!versions.is_empty());
    for version in versions {
        let known: Value =
            serde_json::from_slice(&fs::read(version.join("known.json")).unwrap()).unwrap();
        let (folder, database) = (tempfile::tempdir().unwrap(), backend.new_database().await);
        for file in fs::read_dir(version.join("data")).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        if let Some(url) = &database {
            let dump =
                sqlx::AssertSqlSafe(fs::read_to_string(version.join("postgres.sql")).unwrap());
            let mut connection =
                <sqlx::AnyConnection as sqlx::Connection>::connect(url).await.unwrap();
            sqlx::raw_sql(dump).execute(&mut connection).await.unwrap();
            fs::remove_file(folder.path().join("ebbgate.db")).unwrap();
        }
        let clock = Clock::starting_at(known["at"].as_str().unwrap().parse().unwrap());
        let mut app =
            App::in_folder(folder, database, backend.redis_url(), clock, &["--store-deadline=30s"])
                .await;
        app.token = known["token"].as_str().unwrap().to_owned();

        for (path, expected) in known["replies"].as_object().unwrap() {
            assert_includes(
                &serde_json::from_str(&app.get(path).await.expect(200).text).unwrap(),
                expected,
                path,
            );
        }
        assert_eq!(
            json!(app.post("/v1/check", known["check"].clone()).await.remaining()),
            known["remaining"]
        );
        let blocked = json!({"key": known["check"]["key"], "user": "blocked", "ip": "::1"});
        app.post("/v1/check", blocked).await.expect(429);
        Browser::new(&app).sign_in(EMAIL, PASSWORD).await.expect(303);
        assert_eq!(app.post("/v1/privacy/checks", json!({})).await["audit_faults"], json!([]));
    }
}

/// A later version may add fields.
fn assert_includes(found: &Value, expected: &Value, path: &str) {
    match expected {
        Value::Object(fields) => {
            fields.iter().for_each(|(name, value)| assert_includes(&found[name], value, path))
        }
        Value::Array(items) => items
            .iter()
            .enumerate()
            .for_each(|(index, item)| assert_includes(&found[index], item, path)),
        _ => assert_eq!(found, expected, "{path}"),
    }
}

#[tokio::test]
async fn every_earlier_data_folder_opens_whole() {
    open_fixtures(Backend::Standalone).await;
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn every_earlier_dump_opens_whole() {
    open_fixtures(Backend::Fleet).await;
}
