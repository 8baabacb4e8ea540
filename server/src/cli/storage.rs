//! Where the settings live: the options that all commands on an installation share.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use ebbgate_limiter::Clock;
use ebbgate_service::Database;

pub const DATABASE: &str = "ebbgate.db";

#[derive(Args, Clone)]
pub struct Storage {
    /// Holds the SQLite database, the embedded store and the secret
    #[arg(long, env = "EBBGATE_DATA_DIR", value_name = "DIR", default_value = "ebbgate-data")]
    data_dir: PathBuf,

    /// postgres://user:password@host/database, in place of SQLite in the data folder
    #[arg(long, env = "EBBGATE_DATABASE_URL", value_name = "URL", hide_env_values = true)]
    database_url: Option<String>,

    /// Use example tenants and made-up traffic, in the folder `demo` inside the data folder
    #[arg(long, env = "EBBGATE_DEMO", conflicts_with = "database_url", value_parser = clap::builder::FalseyValueParser::new())]
    pub demo: bool,
}

impl Storage {
    /// Where a file of the data folder is, whether or not the folder exists.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder().join(name)
    }

    /// Like [`Self::path`], having made sure that the file can be written.
    pub fn writable(&self, name: &str) -> Result<PathBuf> {
        let folder = self.folder();
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder).and_then(|()| tempfile::tempfile_in(&folder)).with_context(|| {
            format!("cannot write to the data folder {}; make it writable, or choose another with --data-dir", folder.display())
        })?;
        Ok(folder.join(name))
    }

    /// For commands that must not make a new installation by mistake.
    pub fn ensure_exists(&self) -> Result<()> {
        let file = self.path(DATABASE);
        ensure!(
            self.database_url.is_some() || file.exists(),
            "there is no {}; give the --data-dir or --database-url of `serve`",
            file.display()
        );
        Ok(())
    }

    pub async fn open_database(&self, clock: Clock) -> Result<Database> {
        let (url, advice) = match &self.database_url {
            Some(url) => (
                url.clone(),
                "check --database-url, and that the server is running and has that database"
                    .to_owned(),
            ),
            None => {
                let file = self.writable(DATABASE)?;
                (
                    Database::sqlite_url(&file)?,
                    format!("check {}, or restore it from a backup", file.display()),
                )
            }
        };
        let known = ["postgres://", "postgresql://", "sqlite:"]
            .iter()
            .any(|scheme| url.starts_with(scheme));
        ensure!(known, "--database-url must begin with postgres:// or sqlite:");
        // These errors repeat their causes, so only the outermost is shown.
        Database::open(&url, clock)
            .await
            .map_err(|error| anyhow::anyhow!("cannot open the database; {advice}: {error}"))
    }

    fn folder(&self) -> PathBuf {
        if self.demo { self.data_dir.join("demo") } else { self.data_dir.clone() }
    }
}
