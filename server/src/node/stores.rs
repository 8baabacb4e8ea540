//! Opens the stores that the options name.

use std::{
    collections::BTreeMap,
    fs::{File, TryLockError},
    path::PathBuf,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow, bail};
use ebbgate_limiter::{
    Clock,
    store::{EmbeddedStore, RedisOptions, RedisStore, Store},
};
use ebbgate_model::Name;
use ebbgate_service::Installation;
use tokio::sync::Mutex;

use crate::{ServeOptions, cli::Storage};

const SNAPSHOT: &str = "counters";

pub async fn open(
    options: &ServeOptions,
    installation: &Installation,
    clock: Clock,
) -> Result<(BTreeMap<Name, Store>, Option<Snapshots>)> {
    let mut stores = BTreeMap::new();
    for (name, url) in options.redis_stores()? {
        let settings = RedisOptions {
            name: name.clone(),
            prefix: installation.redis_prefix(),
            deadline: options.store_deadline.into(),
            clock: clock.clone(),
        };
        let store = RedisStore::connect(url, settings).await.map_err(|error| {
            anyhow!("cannot use Redis as the store `{name}`; check its URL and password, and that it is running: {error}")
        })?;
        stores.insert(name, Store::Redis(store));
    }
    if stores.contains_key(&Name::DEFAULT_STORE) {
        // What an embedded store has left here must still leave the disk when it expires. If another
        // process holds the folder, that one sees to it.
        let left_behind = options
            .storage
            .path(SNAPSHOT)
            .exists()
            .then(|| Snapshots::open(&options.storage, clock));
        let snapshots = left_behind.transpose().unwrap_or_else(|error| {
            tracing::warn!(
                "the embedded store's old snapshot is not being swept by this node: {error:#}"
            );
            None
        });
        return Ok((stores, snapshots.map(|(_, snapshots)| snapshots)));
    }
    let (store, snapshots) = Snapshots::open(&options.storage, clock)?;
    stores.insert(Name::DEFAULT_STORE, Store::Embedded(store));
    Ok((stores, Some(snapshots)))
}

/// The embedded store's file. One save runs at a time.
#[derive(Clone)]
pub struct Snapshots(Arc<Mutex<Saver>>);

struct Saver {
    store: EmbeddedStore,
    path: PathBuf,
    _lock: File,
}

impl Snapshots {
    fn open(storage: &Storage, clock: Clock) -> Result<(EmbeddedStore, Self)> {
        let lock_path = storage.writable("lock")?;
        let lock = File::create(&lock_path)
            .with_context(|| format!("cannot write {}", lock_path.display()))?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => bail!(
                "another Ebbgate holds {}, and each would grant its own allowance; stop it, or share a Redis with --redis-url",
                lock_path.display()
            ),
            Err(TryLockError::Error(error)) => {
                bail!("cannot lock {}: {error}", lock_path.display())
            }
        }
        let path = storage.path(SNAPSHOT);
        let store = EmbeddedStore::load(&path, clock)?;
        Ok((store.clone(), Self(Arc::new(Saver { store, path, _lock: lock }.into()))))
    }

    pub async fn save(&self) -> Result<()> {
        let saver = self.0.clone().lock_owned().await;
        Ok(tokio::task::spawn_blocking(move || saver.store.save(&saver.path)).await??)
    }
}
