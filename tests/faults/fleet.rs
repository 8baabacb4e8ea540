//! Several processes of the program itself.

use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{Backend, Ebbgate, Remote, limit, run, until};

const SECRET: &str = "--secret=0123456789abcdef0123456789abcdef";

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn three_nodes_that_start_together_admit_exactly_the_limit_and_share_each_change() {
    let temporary = tempfile::tempdir().unwrap();
    let folder = temporary.path();
    let database = format!("--database-url={}", Backend::Fleet.new_database().await.unwrap());
    let redis = format!("--redis-url={}", Backend::Fleet.redis_url().unwrap());
    let start = || Ebbgate::serve(folder, &[SECRET, &database, &redis, "--store-deadline=30s"]);
    let nodes = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(start)).map(|node| node.join().unwrap())
    });
    let first = Remote::new(folder, &[&database], &nodes[0]);
    let apis = nodes.each_ref().map(|node| first.at(node));

    let with_limit = |amount| json!({"name": "Acme", "limits": [limit(amount, "1h", json!({}))]});
    first.send("PUT", "/v1/tenants/acme", with_limit(250)).await.expect(200);
    let issued = first.send("POST", "/v1/tenants/acme/keys", json!({"name": "Test"})).await;
    let check = async |api: &Remote| {
        api.send("POST", "/v1/check", json!({"key": issued["key"], "peek": true})).await.status
    };
    let worker = async |api: &Remote| {
        let mut allowed = 0;
        for _ in 0..10 {
            allowed += usize::from(
                api.send("POST", "/v1/check", json!({"key": issued["key"]})).await.status == 200,
            );
        }
        allowed
    };
    assert_eq!(join_all(apis.iter().cycle().take(60).map(worker)).await.iter().sum::<usize>(), 250);

    let all_answer = async |status| {
        until(async || (join_all(apis.iter().map(check)).await == [status; 3]).then_some(())).await
    };
    all_answer(429).await;
    apis[1].send("PUT", "/v1/tenants/acme", with_limit(251)).await.expect(200);
    all_answer(200).await;
    apis[2]
        .send("DELETE", &format!("/v1/tenants/acme/keys/{}", issued.string("id")), json!(null))
        .await;
    all_answer(401).await;
    for node in nodes {
        assert_eq!(node.stop("TERM").1, "");
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL: ./dev test"]
async fn a_second_embedded_store_on_one_database_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let database = format!("--database-url={}", Backend::Fleet.new_database().await.unwrap());
    let _first = Ebbgate::serve(folder.path(), &[SECRET, &database]);
    let second = run(
        folder.path(),
        &["serve", "--listen=127.0.0.1:0", "--data-dir=other", SECRET, &database],
    )
    .await;
    assert!(second.unwrap_err().contains("each node would grant its own allowance"));
}
