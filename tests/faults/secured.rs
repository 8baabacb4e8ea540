//! TLS and ACL users, on each arrangement of Redis.

use std::{path::Path, process::Command};

use serde_json::json;
use tempfile::TempDir;

use super::cluster::masters;
use crate::harness::{Ebbgate, OwnRedis, Remote, free_port, limit, run, run_with};

/// The rule that the manual gives.
fn acl_user(name: &str) -> &'static str {
    let manual = include_str!("../../docs/stores.md");
    manual.lines().find(|line| line.starts_with(&format!("user {name} "))).unwrap()
}

/// A folder with a `key` and its `certificate`.
fn certified() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    let made = Command::new("openssl").args(certify.split(' ')).current_dir(&folder).output();
    assert!(made.unwrap().status.success());
    folder
}

fn tls(folder: &TempDir, port: u16) -> String {
    format!(
        "tls-port {port}\ntls-auth-clients no\ntls-key-file {0}/key\ntls-cert-file {0}/certificate\n\
         tls-ca-cert-file {0}/certificate\ntls-cluster yes\ntls-replication yes\n",
        folder.path().display()
    )
}

/// Refuses an unknown certificate and a wrong password, and otherwise does everything at `url`.
async fn suffices(folder: &Path, url: &str, servers: &[OwnRedis]) {
    let (url, certificate) = (format!("--redis-url={url}"), folder.join("certificate"));
    let untrusted = run(folder, &["serve", "--listen=127.0.0.1:0", &url]).await.unwrap_err();
    assert!(untrusted.contains("certificate") && !untrusted.contains("PASSWORD"), "{untrusted}");

    let arguments = [&url, "--store-deadline=30s", "--store-capacity=2000"];
    let node = Ebbgate::serve_with(folder, &arguments, &[("SSL_CERT_FILE", &certificate)]);
    let api = Remote::new(folder, &[], &node);
    let settings = json!({"name": "Acme", "limits": [limit(1, "1h", json!({"per": ["ip"]}))]});
    api.send("PUT", "/v1/tenants/acme", settings).await.expect(200);
    for status in [200, 429] {
        let reply = api.send("POST", "/v1/check", json!({"tenant": "acme", "ip": "::1"})).await;
        assert!(reply.expect(status)["degraded"].is_null());
    }
    let erasure = json!({"ip": "::1", "reference": "DSR-E"});
    api.send("POST", "/v1/privacy/erase", erasure).await.expect(200);
    api.send("GET", "/v1/overview", json!(null)).await.expect(200);
    api.send("DELETE", "/v1/tenants/acme", json!(null)).await.expect(204);
    assert_eq!(node.stop("TERM").1, "");
    for server in servers {
        assert_eq!(server.ask::<Vec<redis::Value>>(&["ACL", "LOG"]), []);
    }

    let mistyped = ["serve", "--listen=127.0.0.1:0", &url.replacen("PASSWORD", "MISTYPED", 1)];
    let refused =
        run_with(folder, &mistyped, &[("SSL_CERT_FILE", &certificate)]).await.unwrap_err();
    assert!(refused.contains("assword") && !refused.contains("MISTYPED"), "{refused}");
}

#[tokio::test]
#[ignore = "needs redis-server and openssl: ./dev test"]
async fn on_one_server() {
    let (folder, port) = (certified(), free_port());
    let redis = OwnRedis::with(&(tls(&folder, port) + acl_user("ebbgate")));
    suffices(folder.path(), &format!("rediss://ebbgate:PASSWORD@127.0.0.1:{port}"), &[redis]).await;
}

#[tokio::test]
#[ignore = "needs redis-server and openssl: ./dev test"]
async fn behind_a_sentinel() {
    let (folder, master_port, port) = (certified(), free_port(), free_port());
    let master = OwnRedis::with(&(tls(&folder, master_port) + acl_user("ebbgate")));
    let sentinel = OwnRedis::with(&format!(
        "sentinel monitor main 127.0.0.1 {master_port} 1\n{}",
        tls(&folder, port) + acl_user("ebbgate-sentinel")
    ));
    let url = format!(
        "rediss+sentinel://ebbgate:PASSWORD@127.0.0.1:{port}/main?sentinel_login=ebbgate-sentinel:PASSWORD"
    );
    suffices(folder.path(), &url, &[master, sentinel]).await;
}

#[tokio::test]
#[ignore = "needs redis-server and openssl: ./dev test"]
async fn on_a_cluster() {
    let (folder, ports) = (certified(), [(); 3].map(|()| free_port()));
    let servers = masters(|index| tls(&folder, ports[index]) + acl_user("ebbgate")).await;
    let url = format!("rediss+cluster://ebbgate:PASSWORD@127.0.0.1:{}", ports[0]);
    suffices(folder.path(), &url, &servers).await;
}
