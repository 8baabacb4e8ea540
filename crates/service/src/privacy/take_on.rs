//! What a starting node does about the stores and the database that it has been given.

use ebbgate_model::{ActorId, Name, PlaceKind};

use super::places;
use crate::{
    Error, Result, Service,
    change::{Change, Entry},
    nodes,
};

impl Service {
    /// Refuses a new Redis that does not answer or can evict, and makes a place whose address has changed undeclared.
    pub async fn join_fleet(&self) -> Result<()> {
        let mut change = self.database.change(ActorId::System).await?;
        self.ensure_stores_suffice(&mut change).await?;
        self.ensure_no_rival(&mut change).await?;
        let stores = self.limiter.stores().keys().map(|name| (PlaceKind::Store, name));
        for (kind, name) in
            stores.chain([(PlaceKind::Database, &Name::DATABASE)]).collect::<Vec<_>>()
        {
            self.take_on(&mut change, kind, name).await?;
        }
        self.lift_stale_fences(&mut change).await?;
        self.announce_presence(change.sql()).await?;
        self.commit_and_review(change).await?;
        self.heartbeat().await
    }

    /// Whether every store is here, at an address that a node has used. Then this process can
    /// inspect them without being a node.
    pub async fn has_the_nodes_stores(&self) -> Result<bool> {
        let names: Vec<String> = sqlx::query_scalar(
            "SELECT store FROM tenants UNION SELECT default_store FROM rulebook",
        )
        .fetch_all(&self.database.pool)
        .await?;
        for name in names {
            let name = name.parse()?;
            let known = places::find(&self.database.pool, PlaceKind::Store, &name)
                .await?
                .unwrap_or_default();
            if !self
                .node
                .address(PlaceKind::Store, &name)
                .is_some_and(|here| known.addresses().contains(&here))
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// A restored database can place a tenant in a store that it has left since the backup. No move
    /// can be raising a fence now, as `change` holds the lock.
    async fn lift_stale_fences(&self, change: &mut Change) -> Result<()> {
        for (name, _) in self.limiter.stores().iter().filter(|(_, store)| store.is_answering()) {
            let ids: Vec<String> = sqlx::query_scalar("SELECT id FROM tenants WHERE store = $1")
                .bind(&**name)
                .fetch_all(change.sql())
                .await?;
            let tenants = ids.iter().map(|id| id.parse()).collect::<Result<Vec<_>, _>>()?;
            // A node starts without a store that fails.
            let _ = self.limiter.unfence(name, &tenants).await;
        }
        Ok(())
    }

    async fn ensure_stores_suffice(&self, change: &mut Change) -> Result<()> {
        let in_use: Vec<String> = sqlx::query_scalar(
            "SELECT store FROM tenants UNION SELECT store FROM departures WHERE target IS NOT NULL
             UNION SELECT default_store FROM rulebook",
        )
        .fetch_all(change.sql())
        .await?;
        match in_use.iter().find(|name| !self.limiter.stores().contains_key(name.as_str())) {
            Some(name) => Err(Error::Conflict(format!(
                "the store `{name}` is in use; give its address with --store {name}=URL, and empty it before you leave it out"
            ))),
            None => Ok(()),
        }
    }

    async fn take_on(&self, change: &mut Change, kind: PlaceKind, name: &Name) -> Result<()> {
        let Some(address) = self.node.address(kind, name) else { return Ok(()) };
        let row = places::find(change.sql(), kind, name).await?.unwrap_or_default();
        if row.addresses().contains(&address) {
            if kind == PlaceKind::Store
                && let Some(cause) = self.limiter.store(name)?.fault()
            {
                tracing::error!(store = %name, cause, "starting without the store; limits follow `on_store_failure`");
            }
            return Ok(());
        }
        let mut evicted_keys = None;
        if kind == PlaceKind::Store {
            let store = self.limiter.store(name)?;
            if let Some(cause) = store.fault() {
                return Err(Error::Conflict(format!(
                    "cannot use Redis as the store `{name}`; check its URL and password, and that it is running: {cause}"
                )));
            }
            let health = store.health().await;
            if let Some(policy) = health.evicts() {
                return Err(Error::Conflict(format!(
                    "the store `{name}` has maxmemory-policy {policy}, so it would drop live counters when memory runs short; \
                     set maxmemory-policy to noeviction"
                )));
            }
            evicted_keys = health.evicted_keys.map(u64::cast_signed);
        }

        let mut addresses = nodes::addresses(change.sql(), self.now(), kind, name).await?;
        addresses.insert(address);
        places::save(change, (kind, name), row.site + 1, &addresses, None).await?;
        sqlx::query(
            "UPDATE places SET evicted_keys = $1, evicted_at = NULL, health = NULL WHERE kind = $2 AND name = $3",
        )
        .bind(evicted_keys)
        .bind(kind.as_str())
        .bind(&**name)
        .execute(change.sql())
        .await?;
        if let Some(before) = row.declaration()? {
            tracing::warn!(
                "{} has a new address, so its location must be declared again",
                kind.describe(name)
            );
            change
                .audit(Entry::new("place.new_address", None, name).states(Some(&before), None))?;
        }
        Ok(())
    }
}
