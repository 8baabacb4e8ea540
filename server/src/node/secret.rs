//! Finds the master secret, or makes it on the very first start.

use std::{
    fs,
    io::{ErrorKind, Write},
    path::Path,
};

use anyhow::{Context, Result, bail};
use ebbgate_limiter::MasterSecret;
use ebbgate_service::{Database, Installation};

use crate::cli::Storage;

pub const FILE: &str = "secret";

pub async fn join(
    database: &Database,
    storage: &Storage,
    given: Option<&String>,
) -> Result<Installation> {
    let file = storage.path(FILE);
    let (text, source) = match given {
        Some(text) => (text.clone(), "EBBGATE_SECRET".to_owned()),
        None => {
            if !file.exists() {
                if database.has_secret().await? {
                    bail!(
                        "this database was set up with a secret that is not here; set EBBGATE_SECRET to it, \
                         or copy the first node's file `secret` to {}",
                        file.display()
                    );
                }
                create(&storage.writable(FILE)?)
                    .with_context(|| format!("cannot write {}", file.display()))?;
            }
            let text = fs::read_to_string(&file)
                .with_context(|| format!("cannot read {}", file.display()))?;
            (text, file.display().to_string())
        }
    };
    let secret = MasterSecret::new(&text).with_context(|| {
        format!(
            "{source} must hold at least {} characters; `openssl rand -hex 32` makes a secret",
            MasterSecret::MIN_LEN
        )
    })?;
    database.join(secret).await?.with_context(|| {
        format!("{source} is not the secret that this database was set up with; set EBBGATE_SECRET to that one, on every node")
    })
}

/// Only its owner can read it, and it appears whole or not at all.
fn create(file: &Path) -> std::io::Result<()> {
    let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(file))?;
    writeln!(draft, "{}", MasterSecret::generate().expose())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Err(failed) if failed.error.kind() != ErrorKind::AlreadyExists => Err(failed.error),
        _ => Ok(()),
    }
}
