//! No subject is written anywhere as it was typed, and everything derived from one expires.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpStream,
    path::Path,
};

use reqwest::Client;
use serde_json::json;
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::harness::{App, Backend, Ebbgate, OwnRedis, Reply, command, limit};

const IPV4: &str = "203.0.113.77";
const IPV6: &str = "2001:db8:feed:beef::77";
const USER: &str = "marker-user";
const ACCOUNT: &str = "marker-account@example.com";

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    let packed: [&[u8]; 2] =
        [&[203, 0, 113, 77], &[0x20, 0x01, 0x0d, 0xb8, 0xfe, 0xed, 0xbe, 0xef]];
    for marker in [IPV4, "feed:beef", "marker-"].map(str::as_bytes).into_iter().chain(packed) {
        assert!(
            !bytes.windows(marker.len()).any(|window| window == marker),
            "{place} holds {}",
            marker.escape_ascii()
        );
    }
}

/// Sends the markers through every entrance, well-formed and not, stops the node and looks in
/// its replies, its log and its folder.
async fn plant(folder: &Path, arguments: &[&str]) {
    let storage = arguments.iter().filter(|argument| argument.starts_with("--database-url"));
    let token = command(folder, &["token", "create", "--role=admin", "--name=Test"])
        .args(storage)
        .output()
        .unwrap()
        .stdout;
    let token = String::from_utf8(token).unwrap();
    let node = Ebbgate::serve(
        folder,
        &[arguments, &["--log-level=trace", "--store-deadline=30s"]].concat(),
    );
    let http = Client::builder().no_proxy().build().unwrap();
    let send = async |request: reqwest::RequestBuilder| {
        let reply = Reply::to(request.bearer_auth(token.trim())).await;
        assert_clean("a reply", reply.text.as_bytes());
        reply
    };
    let url = |path: &str| format!("{}{path}", node.url);
    let post = |path: &str, body| send(http.post(url(path)).json::<serde_json::Value>(&body));

    let limits = [
        limit(1, "1h", json!({"name": "ip", "per": ["ip"], "penalty": "2h"})),
        limit(9, "1h", json!({"name": "both", "per": ["ip", "user"], "algorithm": "token_bucket"})),
        limit(9, "1d", json!({"name": "path", "per": ["route"], "algorithm": "fixed_window"})),
    ];
    send(http.put(url("/v1/tenants/acme")).json(&json!({"name": "Acme", "limits": limits})))
        .await
        .expect(200);
    let path = format!("/people/{USER}?from={IPV4}");
    for ip in [IPV4, IPV6] {
        let check =
            json!({"tenant": "acme", "ip": ip, "user": USER, "path": path, "reserve": "1m"});
        let reservation = post("/v1/check", check.clone()).await.expect(200).string("reservation");
        post("/v1/settle", json!({"reservation": reservation, "cost": {"requests": 2}}))
            .await
            .expect(200);
        post("/v1/check", check.clone()).await.expect(429);
        post("/v1/check/batch", json!({"checks": [check, {"ip": format!("{ip}?")}]}))
            .await
            .expect(200);
        let gateway =
            http.get(url("/v1/forward-auth/acme")).header("x-ebbgate-token", token.trim());
        send(gateway.header("x-forwarded-for", ip).header("x-forwarded-uri", &path))
            .await
            .expect(429);
        for _ in 0..6 {
            post("/v1/login/attempt", json!({"tenant": "acme", "account": ACCOUNT, "ip": ip}))
                .await;
        }
        post("/v1/tenants/acme/block", json!({"ip": ip, "for": "1h"})).await.expect(200);
    }
    post("/v1/login/device", json!({"tenant": "acme", "account": ACCOUNT})).await.expect(200);
    post("/v1/tenants/acme/reset", json!({"account": ACCOUNT})).await.expect(200);
    for malformed in [
        json!({"peek": IPV4}),
        json!({"cost": USER}),
        json!({"user": [USER]}),
        json!({"tenant": ACCOUNT}),
        json!({"key": USER}),
    ] {
        assert!(post("/v1/check", malformed).await.status >= 400);
    }
    Reply::to(http.post(url("/sign-in")).form(&[("email", ACCOUNT), ("password", USER)]))
        .await
        .expect(400);
    send(http.get(url("/v1/audit"))).await.expect(200);

    assert!(node.stop("TERM").0.success());
    for folder in [folder.to_owned(), folder.join("ebbgate-data")] {
        for file in fs::read_dir(folder)
            .unwrap()
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.is_file())
        {
            assert_clean(&file.display().to_string(), &fs::read(&file).unwrap());
        }
    }
}

#[tokio::test]
async fn a_standalone_node_keeps_no_subject() {
    let folder = tempfile::tempdir().unwrap();
    plant(folder.path(), &[]).await;
    assert!(fs::metadata(folder.path().join("ebbgate-data/counters")).unwrap().len() > 2000);
}

#[tokio::test]
#[ignore = "needs redis-server and PostgreSQL: ./dev test"]
async fn a_fleet_sends_no_subject_to_redis_or_sql_and_every_key_expires() {
    let (folder, redis, database) = (
        tempfile::tempdir().unwrap(),
        OwnRedis::start(),
        Backend::Fleet.new_database().await.unwrap(),
    );
    let mut monitor = TcpStream::connect(redis.url().trim_start_matches("redis://")).unwrap();
    monitor.write_all(b"MONITOR\r\n").unwrap();
    plant(
        folder.path(),
        &[&format!("--redis-url={}", redis.url()), &format!("--database-url={database}")],
    )
    .await;

    let mut connection = redis.connection();
    let keys: Vec<String> = redis::cmd("KEYS").arg("*").query(&mut connection).unwrap();
    let traffic: Vec<_> = BufReader::new(monitor)
        .lines()
        .map(Result::unwrap)
        .take_while(|line| !line.contains("\"KEYS\""))
        .collect();
    assert!(traffic.len() > 100 && keys.len() > 20);
    assert_clean("Redis's traffic", traffic.concat().as_bytes());
    for key in keys {
        let longest_hours = match key.split(':').nth(3).unwrap() {
            "i" => 25,
            "l" | "d" | "u" | "t" => 24,
            class => panic!("{key} has the unknown class {class}"),
        };
        let life: i64 = redis::cmd("PTTL").arg(&key).query(&mut connection).unwrap();
        assert!(life != -1 && life <= longest_hours * 3_600_000, "{key} lives for {life} ms");
    }

    let mut sql = AnyConnection::connect(&database).await.unwrap();
    let tables = sqlx::query_scalar(
        "SELECT tablename::text FROM pg_tables WHERE schemaname = current_schema()",
    );
    let tables: Vec<String> = tables.fetch_all(&mut sql).await.unwrap();
    assert!(tables.len() > 10);
    for table in tables {
        let rows: Vec<String> =
            sqlx::query_scalar(AssertSqlSafe(format!("SELECT whole::text FROM {table} whole")))
                .fetch_all(&mut sql)
                .await
                .unwrap();
        assert_clean(&table, rows.concat().as_bytes());
    }
}

#[tokio::test]
#[ignore = "needs Redis: ./dev test"]
async fn a_snapshot_still_empties_after_the_move_to_redis() {
    let mut app = App::start(Backend::Standalone).await;
    app.limits([limit(1, "1h", json!({"per": ["ip"]}))]).await;
    app.allowed(2, json!({"ip": IPV4})).await;
    let pseudonym =
        app.get("/v1/tenants/acme/denials").await.items()[0]["ip"].as_str().unwrap().to_owned();
    let snapshot = app.folder.path().join("counters");
    let on_disk = || String::from_utf8_lossy(&fs::read(&snapshot).unwrap()).contains(&pseudonym);

    app.arguments.push(format!("--redis-url={}", Backend::Fleet.redis_url().unwrap()));
    app.restart().await;
    assert!(on_disk());
    app.wait("24h");
    app.restart().await;
    assert!(!on_disk());
}
