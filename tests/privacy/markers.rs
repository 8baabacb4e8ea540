//! No subject is written anywhere as it was typed, and everything derived from one expires.

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    net::{Ipv6Addr, TcpStream},
    path::Path,
    sync::LazyLock,
};

use base64::{
    Engine,
    engine::general_purpose::{STANDARD, URL_SAFE},
};
use serde_json::json;
use sha2::{Digest, Sha256, Sha512};
use sqlx::{AnyConnection, AssertSqlSafe, Connection};

use crate::harness::{Backend, Browser, EMAIL, Ebbgate, OwnRedis, PASSWORD, Remote, Reply, limit};

const IPV4: &str = "203.0.113.77";
const IPV6: &str = "2001:db8:feed:beef::77";
const USER: &str = "marker-user";
const ACCOUNT: &str = "marker-account@example.com";

/// Each marker as typed and as bytes, and under the unkeyed hashes that someone might reach for.
static FORMS: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let v6 = IPV6.parse::<Ipv6Addr>().unwrap().octets();
    let plain = [
        IPV4.as_bytes(),
        IPV6.as_bytes(),
        USER.as_bytes(),
        ACCOUNT.as_bytes(),
        &[203, 0, 113, 77],
        &v6,
        &v6[..8],
    ];
    let digests = plain.iter().flat_map(|marker| {
        [
            Sha256::digest(marker).to_vec(),
            Sha512::digest(marker).to_vec(),
            blake3::hash(marker).as_bytes().to_vec(),
        ]
    });
    let spellings = digests.flat_map(|digest| {
        let start = &digest[..9];
        [
            start.to_vec(),
            hex::encode(start).into(),
            STANDARD.encode(start).into(),
            URL_SAFE.encode(start).into(),
        ]
    });
    plain
        .iter()
        .map(|marker| marker.to_vec())
        .chain([b"feed:beef".to_vec(), b"marker-".to_vec()])
        .chain(spellings)
        .collect()
});

#[track_caller]
fn assert_clean(place: &str, bytes: &[u8]) {
    for form in FORMS.iter() {
        assert!(
            memchr::memmem::find(bytes, form).is_none(),
            "{place} holds {}",
            form.escape_ascii()
        );
    }
}

/// Sends the markers through every entrance, well-formed and not, stops the node and looks in
/// its replies, its log and its folder.
async fn plant(folder: &Path, arguments: &[&str]) {
    let storage: Vec<_> = arguments
        .iter()
        .copied()
        .filter(|argument| argument.starts_with("--database-url"))
        .collect();
    let node = Ebbgate::serve(
        folder,
        &[arguments, &["--log-level=trace", "--store-deadline=30s"]].concat(),
    );
    let Remote { token, http, .. } = Remote::new(folder, &storage, &node);
    let send = async |request: reqwest::RequestBuilder| {
        let reply = Reply::to(request.bearer_auth(&token)).await;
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
        let gateway = http.get(url("/v1/forward-auth/acme")).header("x-ebbgate-token", &token);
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
    for subject in [
        json!({"ip": IPV4}),
        json!({"ip": IPV6}),
        json!({"account": ACCOUNT}),
        json!({"user": USER}),
    ] {
        post("/v1/explain", subject.clone()).await.expect(200);
        let mut request =
            json!({"tenant": "acme", "reference": format!("for {IPV4} {IPV6} {USER} {ACCOUNT}")});
        request.as_object_mut().unwrap().extend(subject.as_object().unwrap().clone());
        post("/v1/privacy/access", request.clone()).await.expect(400);
        request["reference"] = json!("DSR-1");
        post("/v1/privacy/access", request).await.expect(200);
    }
    post("/v1/privacy/erase", json!({"ip": IPV6, "reference": "DSR-1"})).await.expect(409);
    post("/v1/privacy/erase", json!({"ip": IPV6, "reference": "DSR-1", "lift_lockouts": true}))
        .await
        .expect(200);
    post("/v1/tenants/acme/try", json!({"ip": IPV4, "user": USER, "path": path})).await.expect(200);
    post("/v1/keys/find", json!({"secret": ACCOUNT})).await.expect(404);
    for garbage in
        [format!("{{\"ip\": {IPV4}"), format!("ip={IPV4}"), format!("{{\"ip\": \"{IPV4}\"}}{USER}")]
    {
        send(http.post(url("/v1/check")).body(garbage)).await.expect(400);
    }
    let mut raw = TcpStream::connect(node.url.trim_start_matches("http://")).unwrap();
    raw.write_all(format!("GET /{USER} HTTP/9\r\n{ACCOUNT}\r\n\r\n").as_bytes()).unwrap();
    raw.read_to_end(&mut Vec::new()).unwrap();
    for path in [
        format!("/v1/{USER}?ip={IPV4}"),
        format!("/v1/exports/denials?route={USER}"),
        format!("/v1/exports/audit?action={ACCOUNT}"),
    ] {
        send(http.get(url(&path))).await;
    }

    let (browser, invitation) = (
        Browser::at(&node.url),
        post("/v1/accounts", json!({"email": EMAIL, "role": "admin"})).await,
    );
    browser.use_link(&invitation.string("link"), PASSWORD).await.expect(303);
    let form = [
        ("kind", "ip"),
        ("identifier", IPV4),
        ("reference", "DSR-2"),
        ("ip", IPV4),
        ("user", USER),
        ("path", &path),
        ("action", "block"),
        ("for", "1h"),
    ];
    for page in ["/look-up", "/privacy/requests", "/tenants/acme/try", "/tenants/acme/controls"] {
        assert!([200, 400].contains(&browser.post(page, &form).await.status), "{page}");
    }
    for path in [
        "/v1/audit",
        "/v1/privacy/report",
        "/v1/exports/denials",
        "/v1/lockouts",
        "/v1/tenants/acme/limits",
    ] {
        send(http.get(url(path))).await.expect(200);
    }

    assert_clean("the metrics", send(http.get(url("/metrics"))).await.expect(200).text.as_bytes());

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
        let longest_hours = if key.split(':').nth(3) == Some("i") { 25 } else { 24 };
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
