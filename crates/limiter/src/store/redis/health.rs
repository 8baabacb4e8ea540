//! Asks Redis how it is set up. Managed hosts block `CONFIG`, and some block parts of `INFO`.

use ebbgate_model::StoreHealth;
use futures_util::future::join_all;
use redis::{InfoDict, cmd};

use super::{RedisStore, line::Lane, line::Line};

impl RedisStore {
    /// Of a Cluster, the worst that holds for any shard.
    pub(in crate::store) async fn health(&self) -> StoreHealth {
        let shards = self.shards().await.unwrap_or_default();
        let each = join_all(shards.into_iter().map(|lane| self.health_of(lane))).await;
        let all = each.into_iter().collect::<Option<Vec<_>>>().unwrap_or_default();
        all.into_iter().reduce(worst).unwrap_or_default()
    }

    async fn health_of(&self, lane: Lane) -> Option<StoreHealth> {
        let mut line = self.patient(lane).ok()?;
        let info = match cmd("INFO").arg("all").query_async::<InfoDict>(&mut line).await {
            Err(error) if error.code().is_none() => return None,
            info => info.ok(),
        };
        let text = |field: &str| info.as_ref()?.get::<String>(field);
        let number = |field| info.as_ref()?.get::<u64>(field);
        let software = [("Valkey", "valkey_version"), ("Redis", "redis_version")]
            .into_iter()
            .find_map(|(name, field)| Some(format!("{name} {}", text(field)?)));
        let eviction_policy = match text("maxmemory_policy") {
            None => setting(&mut line, "maxmemory-policy").await,
            known => known,
        };
        // A replica's first sync or a manual save leaves a file too, whatever the schedule.
        let snapshots = match number("rdb_saves") {
            Some(1..) => Some(true),
            _ => setting(&mut line, "save").await.map(|schedule| !schedule.is_empty()),
        };
        // Such a line begins with the number of calls.
        let calls = |command| {
            text(&format!("cmdstat_{command}"))?.split([',', '=']).nth(1)?.parse::<u64>().ok()
        };
        let flushes: u64 = ["flushall", "flushdb"].into_iter().filter_map(calls).sum();
        Some(StoreHealth {
            answering: self.is_answering(),
            software,
            eviction_policy,
            evicted_keys: number("evicted_keys"),
            runs: text("run_id").map(|run| format!("{run}.{flushes}")).into_iter().collect(),
            snapshots,
            append_only_file: number("aof_enabled").map(|enabled| enabled != 0),
            replicas: number("connected_slaves"),
            ..StoreHealth::default()
        })
    }
}

fn worst(one: StoreHealth, other: StoreHealth) -> StoreHealth {
    let sum = |one: Option<u64>, other: Option<u64>| Some(one? + other?);
    let any = |one: Option<bool>, other: Option<bool>| Some(one? || other?);
    StoreHealth {
        eviction_policy: if other.evicts().is_some() {
            other.eviction_policy
        } else {
            one.eviction_policy
        },
        evicted_keys: sum(one.evicted_keys, other.evicted_keys),
        runs: [one.runs, other.runs].concat(),
        snapshots: any(one.snapshots, other.snapshots),
        append_only_file: any(one.append_only_file, other.append_only_file),
        replicas: sum(one.replicas, other.replicas),
        ..one
    }
}

async fn setting(line: &mut Line, name: &str) -> Option<String> {
    let pair: Vec<String> = cmd("CONFIG").arg("GET").arg(name).query_async(line).await.ok()?;
    pair.into_iter().nth(1)
}
