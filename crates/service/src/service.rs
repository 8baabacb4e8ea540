use std::{collections::BTreeMap, ops::Deref, sync::Arc};

use ebbgate_limiter::{Limiter, TenantPolicy, store::Store};
use ebbgate_model::{Actor, Name, Retention, Right, TenantId, TenantSettings, Timestamp};

use crate::{
    Database, Error, Installation, Result,
    accounts::Passwords,
    change::{Change, require},
    credential::random_text,
    database::millis,
    directory::{Directory, Resolved},
    usage::Usage,
};

/// One node's state. Its operations are in the files named after what they work on.
#[derive(Clone)]
pub struct Service(Arc<State>);

pub struct State {
    pub(crate) database: Database,
    pub(crate) directory: Directory,
    pub(crate) limiter: Limiter,
    pub(crate) usage: Usage,
    pub(crate) passwords: Passwords,
    /// Guards the dashboard's own sign-in, as a tenant's policy guards that tenant's logins.
    pub(crate) sign_in_policy: TenantPolicy,
    pub(crate) node_id: String,
    installation_id: String,
}

impl Deref for Service {
    type Target = State;

    fn deref(&self) -> &State {
        &self.0
    }
}

impl Service {
    /// Loads the settings. Fails if a tenant lives on a store that is not among `stores`.
    pub async fn start(
        database: Database,
        installation: Installation,
        stores: BTreeMap<Name, Store>,
    ) -> Result<Self> {
        let in_use: Vec<String> = sqlx::query_scalar("SELECT DISTINCT store FROM tenants")
            .fetch_all(&database.pool)
            .await?;
        if let Some(name) = in_use.iter().find(|name| !stores.contains_key(name.as_str())) {
            return Err(Error::Conflict(format!(
                "tenants keep their counters in the store `{name}`; give its address with --store {name}=URL"
            )));
        }

        let Installation { id, secret } = installation;
        let own = TenantSettings::named("Ebbgate".parse()?);
        let service = Self(Arc::new(State {
            limiter: Limiter::new(stores, &secret, database.clock.clone()),
            sign_in_policy: TenantPolicy::new(
                TenantId::INSTALLATION,
                Name::fixed("ebbgate"),
                own,
                &secret,
                &id,
            )?,
            directory: Directory::new(database.clone(), secret),
            database,
            usage: Usage::default(),
            passwords: Passwords::default(),
            node_id: random_text(12),
            installation_id: id,
        }));
        service.refresh().await?;
        service.heartbeat().await?;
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

    /// Takes in the changes that other nodes have made.
    pub async fn refresh(&self) -> Result<()> {
        self.directory.refresh().await
    }

    /// Writes the denials that have gathered in memory.
    pub async fn flush_denials(&self) {
        self.limiter.flush_journal().await;
    }

    /// Deletes what has outlived its retention in the database and in this node's memory.
    pub async fn forget_expired(&self) -> Result<()> {
        self.limiter.sweep_fallback();
        let (now, retention) = (self.now(), Retention::STANDARD);
        for (statement, before) in [
            ("DELETE FROM sessions WHERE expires_at <= $1", now),
            ("DELETE FROM setup_links WHERE expires_at <= $1", now),
            ("DELETE FROM usage_totals WHERE hour <= $1", now - retention.usage),
            ("DELETE FROM audit_log WHERE at <= $1", now - retention.audit_log),
        ] {
            sqlx::query(statement).bind(millis(before)).execute(&self.database.pool).await?;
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

    /// By the time this returns, the change applies to this node's decisions.
    pub(crate) async fn commit(&self, change: Change) -> Result<()> {
        change.commit().await?;
        if let Err(error) = self.refresh().await {
            tracing::warn!(%error, "a change is saved, and will apply here with the next refresh");
        }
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
}
