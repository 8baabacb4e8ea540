//! A backup is a data folder: the database as SQLite, the secret, and the counters that are about
//! no person.

use std::{collections::btree_map::Entry, fs, path::Path};

use anyhow::{Context, Result, ensure};
use ebbgate_limiter::{Clock, copy_impersonal};
use ebbgate_model::Name;
use ebbgate_service::{Database, Service};
use futures_util::future::join_all;

use super::{secret, stores};
use crate::cli::{Connections, DATABASE, Storage};

/// The folder appears only once it is whole. If just the counters fail, it is kept without them.
pub async fn make(folder: &Path, storage: &Storage, connections: &Connections) -> Result<()> {
    storage.ensure_exists()?;
    ensure!(!folder.exists(), "{} exists; name a new folder", folder.display());
    let database = storage.open_database(Clock::SYSTEM).await?;
    ensure!(
        database.has_secret().await?,
        "no node has run on this database, so there is nothing to back up"
    );
    let installation = secret::join(&database, storage, connections.secret.as_ref()).await?;

    let draft = private_folder(std::path::absolute(folder)?.parent().unwrap_or(folder))?;
    let copy = open_sqlite(draft.path()).await?;
    database.copy_into(&copy).await.context("cannot copy the database")?;
    copy.close().await;
    if connections.secret.is_none() {
        fs::copy(storage.path(secret::FILE), draft.path().join(secret::FILE))?;
    }
    let counters = async {
        let mut stores = stores::redis(connections, &installation, &Clock::SYSTEM).await?;
        if let Entry::Vacant(default) = stores.entry(Name::DEFAULT_STORE) {
            default.insert(stores::load(&storage.path(stores::SNAPSHOT), &Clock::SYSTEM)?);
        }
        copy_counters(&super::open(installation, stores, storage, connections).await?, draft.path())
            .await
    };
    let counters = counters.await;
    fs::rename(draft.path(), folder)
        .with_context(|| format!("cannot write {}", folder.display()))?;
    counters.with_context(|| {
        format!("the backup in `{}` has the settings, but not all counters", folder.display())
    })
}

async fn copy_counters(service: &Service, folder: &Path) -> Result<()> {
    ensure!(
        service.has_the_nodes_stores().await?,
        "give the --redis-url, --store and --node-name of `serve`"
    );
    let copy = async |name: Name| {
        let copy = stores::load(&folder.join(stores::snapshot(&name)), &Clock::SYSTEM)?;
        copy_impersonal(service.store(&name)?, &copy)
            .await
            .with_context(|| format!("cannot read the store `{name}`"))?;
        Ok(copy.persist().await?)
    };
    join_all(service.store_names().into_iter().map(copy)).await.into_iter().collect()
}

/// The next node to start carries the counters on to Redis, if it has one.
pub async fn restore(folder: &Path, storage: &Storage) -> Result<()> {
    ensure!(
        folder.join(DATABASE).exists(),
        "{} is not a backup: it has no {DATABASE}",
        folder.display()
    );
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let name = entry?.file_name().to_string_lossy().into_owned();
        if name == secret::FILE || name.starts_with(stores::SNAPSHOT) {
            let target = storage.writable(&name)?;
            ensure!(
                !target.exists(),
                "{} exists; restore into a new data folder",
                target.display()
            );
            files.push((folder.join(name), target));
        }
    }
    // Opening migrates, and the backup is to stay as it is.
    let scratch = private_folder(&storage.writable("")?)?;
    std::io::copy(
        &mut fs::File::open(folder.join(DATABASE))?,
        &mut fs::File::create(scratch.path().join(DATABASE))?,
    )?;
    let source = open_sqlite(scratch.path())
        .await
        .context("the backup is damaged, or from a later version")?;
    let target = storage.open_database(Clock::SYSTEM).await?;
    source.copy_into(&target).await?;
    tokio::join!(source.close(), target.close());
    for (from, to) in files {
        fs::copy(&from, to).with_context(|| format!("cannot copy {}", from.display()))?;
    }
    Ok(())
}

fn private_folder(parent: &Path) -> Result<tempfile::TempDir> {
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
    fs::create_dir_all(parent)
        .and_then(|()| builder.tempdir_in(parent))
        .with_context(|| format!("cannot write to {}", parent.display()))
}

async fn open_sqlite(folder: &Path) -> Result<Database> {
    Ok(Database::open(&Database::sqlite_url(&folder.join(DATABASE))?, Clock::SYSTEM).await?)
}
