use std::process::Command;

use serde_json::json;

use crate::harness::{Ebbgate, OwnRedis, Remote, free_port, limit, run};

/// The rule that the manual gives.
fn acl_user() -> String {
    let manual = include_str!("../../docs/stores.md");
    manual.lines().find(|line| line.starts_with("user ebbgate ")).unwrap().to_owned()
}

#[tokio::test]
#[ignore = "needs redis-server and openssl: ./dev test"]
async fn tls_and_the_documented_acl_user_suffice() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, port) = (temporary.path(), free_port());
    let certify = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out certificate \
        -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    assert!(
        Command::new("openssl")
            .args(certify.split(' '))
            .current_dir(folder)
            .output()
            .unwrap()
            .status
            .success()
    );
    let redis = OwnRedis::with(&format!(
        "tls-port {port}\ntls-auth-clients no\ntls-cert-file {0}/certificate\ntls-key-file {0}/key\n{1}",
        folder.display(),
        acl_user()
    ));
    let url = format!("--redis-url=rediss://ebbgate:PASSWORD@127.0.0.1:{port}");

    let untrusted = run(folder, &["serve", "--listen=127.0.0.1:0", &url]).await.unwrap_err();
    assert!(untrusted.contains("certificate") && !untrusted.contains("PASSWORD"), "{untrusted}");

    let arguments = [&url, "--store-deadline=30s", "--store-capacity=2000"];
    let node =
        Ebbgate::serve_with(folder, &arguments, &[("SSL_CERT_FILE", &folder.join("certificate"))]);
    let api = Remote::new(folder, &[], &node);
    let settings = json!({"name": "Acme", "limits": [limit(1, "1h", json!({"per": ["ip"]}))]});
    api.send("PUT", "/v1/tenants/acme", settings).await.expect(200);
    for status in [200, 429] {
        let reply = api.send("POST", "/v1/check", json!({"tenant": "acme", "ip": "::1"})).await;
        assert!(reply.expect(status)["degraded"].is_null());
    }
    api.send("POST", "/v1/privacy/erase", json!({"ip": "::1", "reference": "DSR-E"}))
        .await
        .expect(200);
    api.send("GET", "/v1/overview", json!(null)).await.expect(200);
    api.send("DELETE", "/v1/tenants/acme", json!(null)).await.expect(204);
    assert_eq!(node.stop("TERM").1, "");
    assert_eq!(redis.ask::<Vec<redis::Value>>(&["ACL", "LOG"]), []);
}
