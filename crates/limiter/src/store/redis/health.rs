//! Asks Redis how it is set up. Managed hosts block `CONFIG`, and some block parts of `INFO`.

use ebbgate_model::StoreHealth;
use redis::{InfoDict, aio::MultiplexedConnection, cmd};

use super::RedisStore;

impl RedisStore {
    pub(in crate::store) async fn health(&self) -> StoreHealth {
        let Ok(mut connection) = self.patient() else { return StoreHealth::default() };
        let info: Option<InfoDict> = cmd("INFO").query_async(&mut connection).await.ok();
        let text = |field| info.as_ref()?.get::<String>(field);
        let number = |field| info.as_ref()?.get::<u64>(field);
        let software = [("Valkey", "valkey_version"), ("Redis", "redis_version")]
            .into_iter()
            .find_map(|(name, field)| Some(format!("{name} {}", text(field)?)));
        let eviction_policy = match text("maxmemory_policy") {
            None => setting(&mut connection, "maxmemory-policy").await,
            known => known,
        };
        // A replica's first sync or a manual save leaves a file too, whatever the schedule.
        let snapshots = match number("rdb_saves") {
            Some(1..) => Some(true),
            _ => setting(&mut connection, "save").await.map(|schedule| !schedule.is_empty()),
        };
        StoreHealth {
            answering: self.is_answering(),
            embedded: false,
            software,
            eviction_policy,
            evicted_keys: number("evicted_keys"),
            evicted_at: None,
            snapshots,
            append_only_file: number("aof_enabled").map(|enabled| enabled != 0),
            replicas: number("connected_slaves"),
        }
    }
}

async fn setting(connection: &mut MultiplexedConnection, name: &str) -> Option<String> {
    let pair: Vec<String> =
        cmd("CONFIG").arg("GET").arg(name).query_async(connection).await.ok()?;
    pair.into_iter().nth(1)
}
