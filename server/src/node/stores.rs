//! Opens the stores that the options name.

use std::{
    collections::BTreeMap,
    fs::{self, File, TryLockError},
};

use anyhow::{Context, Result, anyhow};
use ebbgate_limiter::{
    Clock, absorb,
    store::{EmbeddedStore, RedisOptions, RedisStore, Store},
};
use ebbgate_model::Name;
use ebbgate_service::Installation;

use crate::cli::{Connections, Storage};

const SNAPSHOT: &str = "counters";

pub type Stores = BTreeMap<Name, Store>;

pub async fn redis(
    connections: &Connections,
    installation: &Installation,
    clock: &Clock,
) -> Result<Stores> {
    let mut stores = Stores::new();
    for (name, url) in connections.redis_stores()? {
        let settings = RedisOptions {
            name: name.clone(),
            prefix: installation.redis_prefix(),
            deadline: connections.store_deadline.into(),
            clock: clock.clone(),
        };
        let store = RedisStore::connect(url, settings).await.map_err(|error| {
            anyhow!("cannot use Redis as the store `{name}`; check its URL and password, and that it is running: {error}")
        })?;
        stores.insert(name, Store::Redis(store));
    }
    Ok(stores)
}

/// The data folder's store, with the lock that must be held while it is in use. `None` if another
/// process holds that.
pub fn embedded(storage: &Storage, clock: &Clock) -> Result<Option<(Store, File)>> {
    let path = storage.writable("lock")?;
    let lock = File::create(&path).with_context(|| format!("cannot write {}", path.display()))?;
    match lock.try_lock() {
        Ok(()) => Ok(Some((
            Store::Embedded(EmbeddedStore::load(&storage.path(SNAPSHOT), clock.clone())?),
            lock,
        ))),
        Err(TryLockError::WouldBlock) => Ok(None),
        Err(TryLockError::Error(error)) => Err(anyhow!("cannot lock {}: {error}", path.display())),
    }
}

/// When Redis takes the embedded store's place, it takes its entries too. A file that stayed
/// behind would be out of reach of expiry and erasure.
pub async fn inherit_snapshot(storage: &Storage, clock: &Clock, redis: &Store) -> Result<()> {
    let path = storage.path(SNAPSHOT);
    if path.exists()
        && let Some((store, _lock)) = embedded(storage, clock)?
    {
        absorb(&store, redis)
            .await
            .with_context(|| format!("cannot carry {} over to Redis", path.display()))?;
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}
