use futures_util::future::join_all;
use serde_json::json;

use super::{app_at, until_answering_is};
use crate::harness::{App, OwnRedis, free_port, limit, until};

/// Three masters, each with the further settings that it is given.
pub async fn masters(settings: impl Fn(usize) -> String) -> Vec<OwnRedis> {
    let mut servers = Vec::new();
    for [first, last] in [["0", "5460"], ["5461", "10922"], ["10923", "16383"]] {
        let server = joining(servers.first(), &settings(servers.len()));
        server.run(&["CLUSTER", "ADDSLOTSRANGE", first, last]);
        servers.push(server);
    }
    for server in &servers {
        server.until_it_says(&["CLUSTER", "INFO"], "cluster_slots_ok:16384").await;
        server.until_it_says(&["CLUSTER", "INFO"], "cluster_state:ok").await;
    }
    servers
}

async fn cluster() -> (Vec<OwnRedis>, App) {
    let servers = masters(|_| String::new()).await;
    let app = app_at(&format!("redis+cluster://{}", servers[0].address()), "2s").await;
    (servers, app)
}

fn joining(member: Option<&OwnRedis>, settings: &str) -> OwnRedis {
    let bus = free_port().to_string();
    let server = OwnRedis::with(&format!(
        "cluster-enabled yes\ncluster-port {bus}\ncluster-node-timeout 4000\n\
         cluster-require-full-coverage no\n{settings}"
    ));
    member.inspect(|member| {
        member.run(&["CLUSTER", "MEET", "127.0.0.1", &server.port.to_string(), &bus])
    });
    server
}

fn id(server: &OwnRedis) -> String {
    server.ask(&["CLUSTER", "MYID"])
}

/// Gives a tenant 10 an hour and uses one. Returns its slot, and which server has that.
async fn place(app: &App, servers: &[OwnRedis], slug: &str) -> (String, usize) {
    let limits = [
        limit(10, "1h", json!({})),
        limit(99, "1h", json!({"name": "user", "per": ["user", "ip"], "optional": true})),
    ];
    let tenant =
        app.put(&format!("/v1/tenants/{slug}"), json!({"name": slug, "limits": limits})).await;
    assert_eq!(app.allowed(1, json!({"tenant": slug, "user": "a}{b", "ip": "::1"})).await, 1);
    let slot: u16 = servers[0].ask(&["CLUSTER", "KEYSLOT", &tenant.string("id")]);
    (slot.to_string(), [5461, 10923].partition_point(|first| *first <= slot))
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn checks_denials_and_erasures_reach_every_shard() {
    let (servers, app) = cluster().await;
    let slugs: Vec<_> = (0..12).map(|number| format!("tenant-{number}")).collect();
    for slug in &slugs {
        place(&app, &servers, slug).await;
    }
    let all = join_all(
        slugs
            .iter()
            .map(|slug| app.allowed(10, json!({"tenant": slug, "user": "a}{b", "ip": "::1"}))),
    )
    .await;
    assert_eq!(all, [9; 12]);
    assert_eq!(app.get("/v1/tenants/tenant-7/denials").await.items().len(), 1);

    let held = async || {
        let held = app.access(json!({"ip": "::1"})).await;
        ["counters", "denials"].map(|kind| held[kind].as_array().unwrap().len())
    };
    assert_eq!(held().await, [24, 12], "each counter, and its place among the busiest");
    app.post("/v1/privacy/erase", json!({"ip": "::1", "reference": "DSR-E"})).await.expect(200);
    assert_eq!(held().await, [0, 0]);

    let check = app.service().check_retention(&ebbgate_model::Actor::OPERATOR).await.unwrap();
    assert!(check.passed() && check.evidence.total().entries >= 12, "{check:?}");
    assert_eq!(app.notices().await, "");
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_slot_that_moves_keeps_its_counts() {
    let (servers, app) = cluster().await;
    let (slot, from) = place(&app, &servers, "acme").await;
    let (source, target) = (&servers[from], &servers[(from + 1) % 3]);
    app.catch_up().await;

    target.run(&["CLUSTER", "SETSLOT", &slot, "IMPORTING", &id(source)]);
    source.run(&["CLUSTER", "SETSLOT", &slot, "MIGRATING", &id(target)]);
    let migrate = async {
        source.until_it_says(&["INFO", "errorstats"], "TRYAGAIN").await;
        for key in source.ask::<Vec<String>>(&["CLUSTER", "GETKEYSINSLOT", &slot, "100"]) {
            source.run(&["MIGRATE", "127.0.0.1", &target.port.to_string(), &key, "0", "5000"]);
        }
        for server in [target, source] {
            server.run(&["CLUSTER", "SETSLOT", &slot, "NODE", &id(target)]);
        }
    };
    assert_eq!(tokio::join!(app.allowed(20, json!({})), migrate).0, 9);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn no_erasure_succeeds_while_a_slot_is_on_its_way() {
    let (servers, app) = cluster().await;
    place(&app, &servers, "acme").await;
    let erase = || app.post("/v1/privacy/erase", json!({"ip": "::1", "reference": "DSR-E"}));

    servers[0].run(&["CLUSTER", "SETSLOT", "0", "MIGRATING", &id(&servers[1])]);
    let detail = erase().await.expect(503).string("detail");
    assert!(detail.contains("is moving a slot"), "{detail}");
    servers[0].run(&["CLUSTER", "SETSLOT", "0", "STABLE"]);
    erase().await.expect(200);
}

#[tokio::test]
#[ignore = "needs redis-server: ./dev test"]
async fn a_lost_shard_degrades_only_its_own_tenants_until_its_replica_takes_over() {
    let (servers, app) = cluster().await;
    // The one server that the URL names.
    let lost = 0;
    while place(&app, &servers, "acme").await.1 != lost {
        app.delete("/v1/tenants/acme").await.expect(204);
    }
    let mut elsewhere = 0;
    while place(&app, &servers, &format!("other-{elsewhere}")).await.1 == lost {
        elsewhere += 1;
    }
    let replica = joining(Some(&servers[lost]), "");
    replica.until_it_says(&["CLUSTER", "INFO"], "cluster_slots_ok:16384").await;
    replica.run(&["CLUSTER", "REPLICATE", &id(&servers[lost])]);
    replica.until_it_says(&["INFO"], "master_link_status:up").await;
    for server in &servers {
        server.until_it_says(&["CLUSTER", "NODES"], "slave").await;
    }

    servers[lost].signal("STOP");
    let (own, other) = tokio::join!(
        app.check(json!({})),
        app.allowed(20, json!({"tenant": format!("other-{elsewhere}")}))
    );
    assert_eq!((&own["degraded"], other), (&json!(true), 9));

    replica.until_it_says(&["INFO"], "role:master").await;
    let is_exact = async || app.check(json!({"peek": true})).await["degraded"].is_null();
    until(async || (is_exact().await && is_exact().await).then_some(())).await;
    until_answering_is(&app, true).await;
    assert_eq!(app.allowed(20, json!({})).await, 9);
}
