//! This node's copy of the plans, tenants, keys and tokens, so that no decision needs SQL.

mod feed;
mod known;
mod roll;

use std::time::Duration;

use ebbgate_limiter::MasterSecret;
use ebbgate_model::{Name, TenantId};
use parking_lot::RwLock;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until, timeout},
};

pub(crate) use self::known::{Known, KnownTenant, Resolved};
use crate::{Database, Result, database::within};

/// However many unknown credentials arrive, they cause one query this often at most.
const CATCH_UP_EVERY: Duration = Duration::from_millis(20);
const CATCH_UP_WITHIN: Duration = Duration::from_millis(250);

const READ_WITHIN: Duration = Duration::from_secs(120);

pub(crate) struct Directory {
    known: RwLock<Known>,
    database: Database,
    secret: MasterSecret,
    node: Name,
    /// When the last refresh that succeeded began. Held while one runs.
    refreshed: Mutex<Instant>,
    /// The same, for those who must not wait.
    confirmed: RwLock<Instant>,
}

impl Directory {
    pub fn new(database: Database, secret: MasterSecret, node: Name) -> Self {
        Self {
            known: RwLock::default(),
            database,
            secret,
            node,
            refreshed: Instant::now().into(),
            confirmed: Instant::now().into(),
        }
    }

    pub fn age(&self) -> Duration {
        self.confirmed.read().elapsed()
    }

    pub fn read<T>(&self, look: impl FnOnce(&Known) -> T) -> T {
        look(&self.known.read())
    }

    /// The revision, and the erasures up to it that have not been taken before.
    pub fn take_erasures(&self) -> (i64, Vec<Option<TenantId>>) {
        match self.read(|known| known.erasures.is_empty().then(|| known.revision())) {
            Some(revision) => (revision, Vec::new()),
            None => {
                let mut known = self.known.write();
                (known.revision(), std::mem::take(&mut known.erasures))
            }
        }
    }

    /// Looks again after a miss, because another node may have just made what is sought.
    pub async fn find<T>(&self, look: impl Fn(&Known) -> Option<T>) -> Option<T> {
        if let Some(found) = self.read(&look) {
            return Some(found);
        }
        self.catch_up().await;
        self.read(look)
    }

    /// Takes in everything that was committed before this call, if the database answers soon.
    pub async fn catch_up(&self) {
        let asked = Instant::now();
        let catch_up = async {
            let mut refreshed = self.refreshed.lock().await;
            if *refreshed <= asked {
                sleep_until(*refreshed + CATCH_UP_EVERY).await;
                self.follow(&mut refreshed).await?;
            }
            Result::<()>::Ok(())
        };
        // The regular refresh reports a database that fails.
        let _ = timeout(CATCH_UP_WITHIN, catch_up).await;
    }

    pub async fn refresh(&self) -> Result<()> {
        self.follow(&mut *self.refreshed.lock().await).await
    }

    async fn follow(&self, refreshed: &mut Instant) -> Result<()> {
        let (began, seen) = (Instant::now(), self.read(Known::revision));
        let changes = feed::since(&self.database, &self.secret, &self.node, seen);
        if let Some(changes) = within(READ_WITHIN, changes).await? {
            self.known.write().apply(changes);
        }
        (*refreshed, *self.confirmed.write()) = (began, began);
        Ok(())
    }
}
