//! The program itself: first starts, and starts that fail.

use std::{fs, net::TcpListener, os::unix::fs::PermissionsExt, path::Path, time::Duration};

use serde_json::json;

use crate::harness::{Ebbgate, Reply, command, http};

const SECRET: &str = "--secret=0123456789abcdef0123456789abcdef";

fn token(folder: &Path, more: &[&str]) -> String {
    let output = command(folder, &["token", "create", "--role", "admin", "--name", "Test"])
        .args(more)
        .output()
        .unwrap();
    let token = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success() && token.starts_with("ebbt_") && token.lines().count() == 1,
        "{token}"
    );
    token.trim().to_owned()
}

fn assert_refused(folder: &Path, arguments: &[&str], advice: &str) {
    let output = command(folder, &["serve"])
        .env("EBBGATE_LISTEN", "127.0.0.1:0")
        .args(arguments)
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(
        !output.status.success() && message.contains(advice) && !message.contains("hunter2"),
        "{message}"
    );
}

#[tokio::test]
async fn a_first_start_needs_nothing_and_a_crash_loses_no_setting() {
    let parent = tempfile::tempdir().unwrap();
    let folder = parent.path().join("a folder? 100% #1");
    fs::create_dir(&folder).unwrap();
    let early = token(&folder, &[]);
    let mut node = Ebbgate::serve(&folder, &[]);
    Reply::to(http().get(node.setup_link())).await.expect(200);
    let late = token(&folder, &[]);
    let put = http().put(format!("{}/v1/tenants/acme", node.url)).bearer_auth(late);
    Reply::to(put.json(&json!({"name": "Acme"}))).await.expect(200);

    let mode = |path| fs::metadata(folder.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode("ebbgate-data"), mode("ebbgate-data/secret")), (0o700, 0o600));
    node.stop("KILL");
    let node = Ebbgate::serve(&folder, &[]);
    Reply::to(http().get(format!("{}/v1/tenants/acme", node.url)).bearer_auth(early))
        .await
        .expect(200);
    let (status, log) = node.stop("INT");
    assert!(status.success() && log.is_empty(), "{log}");
}

#[test]
fn a_failed_start_says_what_to_do() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = taken.local_addr().unwrap();
    assert_refused(
        folder,
        &[&format!("--listen={address}")],
        "choose another address with --listen",
    );
    drop(taken);

    fs::write(folder.join("file"), "").unwrap();
    assert_refused(folder, &["--data-dir=file/data"], "choose another with --data-dir");
    assert_refused(
        folder,
        &[&format!("--database-url=postgres://a:hunter2@{address}/a")],
        "check --database-url",
    );
    assert_refused(folder, &["--secret=hunter2"], "at least 32 characters");
    assert_refused(
        folder,
        &[SECRET, &format!("--redis-url=redis://:hunter2@{address}")],
        "check its URL and password",
    );
    assert_refused(folder, &[SECRET, "--store=redis://:hunter2@host"], "--store takes NAME=URL");
    assert_refused(
        folder,
        &["--secret=another-secret-that-is-long-enough"],
        "not the secret that this database was set up with",
    );
    assert_refused(folder, &[], "set EBBGATE_SECRET to it");

    let node = Ebbgate::serve(folder, &[SECRET]);
    assert_refused(folder, &[SECRET], "each would grant its own allowance");
    node.stop("TERM");
    fs::write(folder.join("ebbgate-data/counters"), "damaged").unwrap();
    assert_refused(folder, &[SECRET], "restore it from a backup");
}

#[tokio::test]
async fn the_demo_moves_by_itself_in_a_folder_of_its_own() {
    let temporary = tempfile::tempdir().unwrap();
    let (folder, token) = (temporary.path(), token(temporary.path(), &["--demo"]));
    Ebbgate::serve(folder, &["--demo"]).stop("TERM");
    let node = Ebbgate::serve(folder, &["--demo"]);
    assert!(Reply::to(http().get(format!("{}/sign-in", node.url))).await.text.contains("Demo: "));

    let used = async || {
        let budgets =
            http().get(format!("{}/v1/tenants/maps/budgets", node.url)).bearer_auth(&token);
        Reply::to(budgets).await.items()[0]["used"].clone()
    };
    let before = used().await;
    tokio::time::timeout(Duration::from_secs(30), async { while used().await == before {} })
        .await
        .unwrap();
    assert!(!folder.join("ebbgate-data/ebbgate.db").exists());
    assert_refused(folder, &["--demo", "--database-url=sqlite:real.db"], "cannot be used with");
}
