use std::{
    collections::BTreeMap,
    ops::Deref,
    sync::{Arc, atomic::AtomicI64},
    time::Duration,
};

use ebbgate_limiter::{Limiter, MasterSecret, TenantPolicy, store::Store};
use ebbgate_model::{Actor, Name, Overview, PrivacyStatus, Range, Right, TenantId, Timestamp};
use tokio::{sync::Mutex, time::Instant};

use crate::{
    Database, Error, Installation, NodeInfo, Result,
    accounts::Passwords,
    alerts::Alerts,
    audit::Chain,
    change::{Change, require},
    credential::random_text,
    directory::{Directory, Known, KnownTenant, Resolved},
    metrics::Outcomes,
    privacy::TenantFindings,
    usage::Usage,
};

/// A change that starts a walk through a store waits this long for it. Then it goes on unwatched.
const WALK_AWAITED_FOR: Duration = Duration::from_secs(10);

/// What the operator has chosen for one node.
#[derive(Debug, Clone, Copy)]
pub struct Tuning {
    /// Alerts may go to private addresses, and over plain HTTP.
    pub private_webhooks: bool,
    /// How many entries a store, or a shard of one, is to hold at most.
    pub store_capacity: u64,
}

/// One node's state. Its operations are in the files named after what they work on.
#[derive(Clone)]
pub struct Service(Arc<State>);

pub struct State {
    pub(crate) database: Database,
    pub(crate) secret: MasterSecret,
    pub(crate) chain: Chain,
    pub(crate) directory: Directory,
    pub(crate) limiter: Limiter,
    pub(crate) usage: Usage,
    pub(crate) passwords: Passwords,
    pub(crate) alerts: Alerts,
    pub(crate) checks: Outcomes,
    pub(crate) logins: Outcomes,
    pub(crate) node: NodeInfo,
    pub(crate) node_id: String,
    /// The revision since which this node has told the others that it has flushed.
    pub(crate) settled: AtomicI64,
    pub(crate) flushing: Mutex<()>,
    pub(crate) departing: Mutex<()>,
    /// Held by a retention check that someone has asked for.
    pub(crate) checking: Arc<Mutex<()>>,
    pub(crate) tenant_findings: parking_lot::Mutex<TenantFindings>,
    pub(crate) privacy_status: parking_lot::Mutex<PrivacyStatus>,
    pub(crate) store_trouble: parking_lot::Mutex<Vec<String>>,
    pub(crate) overviews: Mutex<Vec<(Instant, Range, Overview)>>,
    pub(crate) tuning: Tuning,
    installation_id: String,
}

impl Deref for Service {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Service {
    /// Loads the settings. To serve as a node, it must then [join the fleet](Self::join_fleet).
    pub async fn open(
        installation: Installation,
        stores: BTreeMap<Name, Store>,
        node: NodeInfo,
        tuning: Tuning,
    ) -> Result<Self> {
        let Installation { id, secret, database } = installation;
        let service = Self(Arc::new(State {
            limiter: Limiter::new(stores, &secret, database.clock.clone()),
            chain: Chain::new(&secret),
            directory: Directory::new(database.clone(), secret.clone(), node.name.clone()),
            secret,
            database,
            usage: Usage::default(),
            passwords: Passwords::default(),
            alerts: Alerts::new(tuning.private_webhooks),
            checks: Outcomes::default(),
            logins: Outcomes::default(),
            node,
            node_id: random_text(12),
            settled: AtomicI64::default(),
            flushing: Mutex::default(),
            departing: Mutex::default(),
            checking: Arc::default(),
            tenant_findings: parking_lot::Mutex::default(),
            privacy_status: parking_lot::Mutex::default(),
            store_trouble: parking_lot::Mutex::default(),
            overviews: Mutex::default(),
            tuning,
            installation_id: id,
        }));
        service.refresh().await?;
        Ok(service)
    }

    pub fn installation_id(&self) -> &str {
        &self.installation_id
    }

    pub fn now(&self) -> Timestamp {
        self.database.clock.now()
    }

    pub fn store_names(&self) -> Vec<Name> {
        self.limiter.stores().keys().cloned().collect()
    }

    pub fn default_store(&self) -> Name {
        self.rulebook().default_store.clone()
    }

    /// Takes in the changes that other nodes have made.
    pub async fn refresh(&self) -> Result<()> {
        self.directory.refresh().await
    }

    /// Since the database last confirmed the settings that this node decides by.
    pub fn settings_age(&self) -> Duration {
        self.directory.age()
    }

    pub fn store(&self, name: &Name) -> Result<&Store> {
        Ok(self.limiter.store(name)?)
    }

    /// Brings the embedded store's file up to date.
    pub async fn save_counters(&self) -> Result<()> {
        for store in self.limiter.stores().values() {
            store.persist().await?;
        }
        Ok(())
    }

    /// Writes the last usage totals, and leaves the fleet.
    pub async fn stop(&self) -> Result<()> {
        let written = self.flush_usage().await.and(self.leave().await);
        self.database.close().await;
        written
    }

    /// Begins a change that only an administrator may make.
    pub(crate) async fn administer(&self, actor: &Actor) -> Result<Change> {
        require(actor, Right::Administer)?;
        self.database.change(actor.id).await
    }

    /// By the time this returns, the change applies to this node's decisions. What it asks of the
    /// stores is done too, unless that takes long or a store is away; then the nodes see to it.
    pub(crate) async fn commit(&self, change: Change) -> Result<()> {
        let (revision, shortens, departs) =
            (change.revision, change.shortens_retention, !change.departures.is_empty());
        self.fence_moves(&change.departures).await?;
        change.commit().await?;
        if let Err(error) = self.refresh().await {
            tracing::warn!(%error, "a change is saved, and will apply here with the next refresh");
        }
        if shortens || departs {
            let service = self.clone();
            let walk = tokio::spawn(async move {
                let departed = if departs { service.finish_departures().await } else { Ok(()) };
                let shortened =
                    if shortens { service.apply_shortening(revision).await } else { Ok(()) };
                if let Err(error) = departed.and(shortened) {
                    tracing::warn!(%error, "a change is saved, and has yet to be applied to a store");
                }
            });
            let _ = tokio::time::timeout(WALK_AWAITED_FOR, walk).await;
        }
        Ok(())
    }

    /// For a change that can raise or end a finding.
    pub(crate) async fn commit_and_review(&self, change: Change) -> Result<()> {
        self.commit(change).await?;
        // The regular review reports a failure.
        let _ = self.review().await;
        Ok(())
    }

    /// Finds a tenant on which the actor has `right`. Only those who see all tenants learn
    /// whether a slug exists.
    pub(crate) async fn authorise(
        &self,
        actor: &Actor,
        slug: &Name,
        right: fn(TenantId) -> Right,
    ) -> Result<Resolved> {
        match self.directory.find(|known| known.by_slug(slug)).await {
            Some(found) => require(actor, right(found.id())).map(|()| found),
            None if actor.may(Right::Oversee) => Err(Error::NotFound("tenant")),
            None => Err(Error::Forbidden),
        }
    }

    /// The tenant that the actor may read, or `None` if they asked for all and may read those.
    pub(crate) async fn tenant_or_all(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
    ) -> Result<Option<Resolved>> {
        match slug {
            Some(slug) => self.authorise(actor, slug, Right::Read).await.map(Some),
            None => require(actor, Right::Oversee).map(|()| None),
        }
    }

    /// The dashboard's own sign-in is among them.
    pub(crate) fn all_tenants(&self) -> Vec<Arc<KnownTenant>> {
        self.directory.read(Known::tenants)
    }

    pub(crate) fn policy_of(&self, id: TenantId) -> Option<Arc<TenantPolicy>> {
        self.directory.read(|known| known.policy_of(id))
    }
}
