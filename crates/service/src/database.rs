//! The connection to SQLite or PostgreSQL. Every query is written once, for both.

use std::{path::Path, sync::Arc, time::Duration};

use ebbgate_limiter::Clock;
use ebbgate_model::{Page, Timestamp};
use sqlx::{Any, AnyPool, Transaction, any::AnyPoolOptions, migrate::Migrator};

use crate::{Result, audit::Chain};

static MIGRATIONS: Migrator = sqlx::migrate!("../../migrations");

/// `secure_delete` overwrites what is deleted, which would otherwise stay in the file. The last two
/// keep up to 64 MB of a large transaction in memory, where it would go back and forth to files.
const SQLITE_SETTINGS: &str =
    "PRAGMA busy_timeout = 10000; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON;
     PRAGMA temp_store = MEMORY; PRAGMA cache_spill = 16000;";

#[derive(Clone)]
pub struct Database {
    pub(crate) pool: AnyPool,
    pub(crate) clock: Clock,
    /// This node's writers queue here, and not on the database's lock with a connection each.
    pub(crate) writer: Arc<tokio::sync::Mutex<()>>,
    /// Set once this process has shown that it holds the secret.
    pub(crate) chain: Option<Chain>,
    /// Host, port and name, without any password; `None` for SQLite.
    pub(crate) address: Option<String>,
}

impl Database {
    /// The URL of a SQLite file that is made if it is missing.
    pub fn sqlite_url(file: &Path) -> std::io::Result<String> {
        let url = url::Url::from_file_path(std::path::absolute(file)?);
        Ok(format!("sqlite://{}?mode=rwc", url.expect("the path is absolute").path()))
    }

    /// Connects, and brings the schema up to date.
    pub async fn open(url: &str, clock: Clock) -> Result<Self, sqlx::Error> {
        sqlx::any::install_default_drivers();
        let sqlite = url.starts_with("sqlite:");
        // A pool would retry a refused connection until it timed out, and hide the cause.
        <sqlx::AnyConnection as sqlx::Connection>::connect(url).await?;
        let pool = AnyPoolOptions::new()
            .max_connections(8)
            .acquire_timeout(Duration::from_secs(5))
            .test_before_acquire(!sqlite)
            .after_connect(move |connection, _| {
                Box::pin(async move {
                    if sqlite {
                        sqlx::raw_sql(SQLITE_SETTINGS).execute(connection).await?;
                    }
                    Ok(())
                })
            })
            .connect(url)
            .await?;
        // SQLite has no lock for migrations: of two first starts, one may fail and then find them done.
        if MIGRATIONS.run(&pool).await.is_err() {
            tokio::time::sleep(Duration::from_millis(250)).await;
            MIGRATIONS.run(&pool).await?;
        }
        let address = url::Url::parse(url).ok().filter(|_| !sqlite).map(|url| {
            format!(
                "{}:{}{}",
                url.host_str().unwrap_or("localhost"),
                url.port().unwrap_or(5432),
                url.path()
            )
        });
        Ok(Self { pool, clock, writer: Arc::default(), chain: None, address })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Takes deleted rows out of SQLite's write-ahead log too. If a reader is in the way, the next
    /// call does it.
    pub(crate) async fn scrub(&self) -> Result<()> {
        if self.address.is_none() {
            let statements = "PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 10000;";
            sqlx::raw_sql(statements).execute(&self.pool).await?;
        }
        Ok(())
    }

    /// A transaction whose queries all see one state of the database.
    pub(crate) async fn snapshot(&self) -> Result<Transaction<'static, Any>> {
        let begin = if self.address.is_none() {
            "BEGIN"
        } else {
            "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        };
        Ok(self.pool.begin_with(begin).await?)
    }
}

/// A connection that has been cut off would keep a job waiting long after the database is back.
pub(crate) async fn within<T, E: From<sqlx::Error>>(
    limit: Duration,
    work: impl Future<Output = Result<T, E>>,
) -> Result<T, E> {
    let timed_out = |_| Err(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()).into());
    tokio::time::timeout(limit, work).await.unwrap_or_else(timed_out)
}

/// How a time is stored.
pub(crate) fn millis(time: Timestamp) -> i64 {
    time.millis().cast_signed()
}

pub(crate) fn time(millis: i64) -> Timestamp {
    Timestamp::from_millis(millis.cast_unsigned())
}

/// The `LIMIT` that fetches a page, and one row more to see whether another follows.
pub(crate) fn one_more_than(size: usize) -> i64 {
    size as i64 + 1
}

/// A page from rows that were fetched with [`one_more_than`].
pub(crate) fn page<R, T>(
    rows: Vec<R>,
    size: usize,
    cursor: impl FnOnce(&R) -> String,
    convert: impl FnMut(R) -> Result<T>,
) -> Result<Page<T>> {
    let Page { items, next } = Page::cut(rows, size, cursor);
    Ok(Page { items: items.into_iter().map(convert).collect::<Result<_>>()?, next })
}

/// `text` as the literal part of a pattern for `LIKE … ESCAPE '!'`.
pub(crate) fn like(text: &str) -> String {
    text.replace(char::is_control, " ").replace('!', "!!").replace('%', "!%").replace('_', "!_")
}
