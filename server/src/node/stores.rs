//! Opens the stores that the options name.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
    path::Path,
};

use anyhow::{Context, Result, anyhow};
use ebbgate_limiter::{
    Clock, absorb,
    store::{EmbeddedStore, RedisOptions, RedisStore, Store},
};
use ebbgate_model::Name;
use ebbgate_service::Installation;
use futures_util::future::try_join_all;

use crate::cli::{Connections, Storage};

pub const SNAPSHOT: &str = "counters";

pub type Stores = BTreeMap<Name, Store>;

pub async fn redis(
    connections: &Connections,
    installation: &Installation,
    clock: &Clock,
) -> Result<Stores> {
    let connect = async |(name, url): (Name, &str)| {
        let settings = RedisOptions {
            name: name.clone(),
            prefix: installation.redis_prefix(),
            deadline: connections.store_deadline.into(),
            clock: clock.clone(),
        };
        match RedisStore::connect(url, settings).await {
            Ok(store) => Ok((name, Store::Redis(store))),
            Err(error) => Err(anyhow!(
                "cannot use Redis as the store `{name}`; check its URL and password: {error}"
            )),
        }
    };
    Ok(try_join_all(connections.redis_stores()?.into_iter().map(connect))
        .await?
        .into_iter()
        .collect())
}

/// The file in a data folder that holds a store's entries.
pub fn snapshot(store: &Name) -> String {
    if *store == Name::DEFAULT_STORE { SNAPSHOT.to_owned() } else { format!("{SNAPSHOT}-{store}") }
}

/// The data folder's store, with the lock that must be held while it is in use. `None` if another
/// process holds that.
pub fn embedded(storage: &Storage, clock: &Clock) -> Result<Option<(Store, File)>> {
    let Some(lock) = lock(storage)? else { return Ok(None) };
    Ok(Some((load(&storage.path(SNAPSHOT), clock)?, lock)))
}

pub fn load(snapshot: &Path, clock: &Clock) -> Result<Store> {
    Ok(Store::Embedded(EmbeddedStore::load(snapshot, clock.clone())?))
}

fn lock(storage: &Storage) -> Result<Option<File>> {
    let path = storage.writable("lock")?;
    let lock = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    match lock.try_lock() {
        Ok(()) => Ok(Some(lock)),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(anyhow!("cannot lock {}: {error}", path.display())),
    }
}

/// Redis takes the entries of the embedded store that it replaces, or those of a restored backup.
/// A file that stayed behind would be out of reach of expiry and erasure.
pub async fn inherit_snapshots(
    storage: &Storage,
    clock: &Clock,
    stores: &Stores,
    has_lock: bool,
) -> Result<()> {
    for (name, redis) in stores.iter().filter(|(_, store)| matches!(store, Store::Redis(_))) {
        let path = storage.path(&snapshot(name));
        if path.exists()
            && let held = lock(storage)?
            && (has_lock || held.is_some())
        {
            let carried = absorb(&load(&path, clock)?, redis).await;
            carried.with_context(|| format!("cannot carry {} over to Redis", path.display()))?;
            fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
        }
    }
    Ok(())
}
