//! Declaring where stores, the database and nodes are.

use std::collections::{BTreeMap, BTreeSet};

use ebbgate_limiter::store::Store;
use ebbgate_model::{
    Actor, Adequacy, Declaration, Invalid, Name, Place, PlaceKind, Right, StoreHealth, Timestamp,
    words,
};
use futures_util::future::join_all;
use sqlx::{AnyExecutor, FromRow};

use super::Rulebook;
use crate::{
    Error, Result, Service,
    change::{Change, Entry, require},
    database::{millis, time},
    nodes,
};

#[derive(FromRow, Default)]
pub(super) struct PlaceRow {
    kind: String,
    name: String,
    addresses: String,
    pub site: i64,
    declaration: Option<String>,
    health: Option<String>,
    evicted_keys: Option<i64>,
    evicted_at: Option<i64>,
}

impl PlaceRow {
    pub fn declaration(&self) -> Result<Option<Declaration>> {
        Ok(self.declaration.as_deref().map(serde_json::from_str).transpose()?)
    }

    fn health(&self) -> Result<StoreHealth> {
        Ok(self.health.as_deref().map(serde_json::from_str).transpose()?.unwrap_or_default())
    }

    pub fn addresses(&self) -> BTreeSet<String> {
        serde_json::from_str(&self.addresses).unwrap_or_default()
    }

    fn read(
        &self,
        kind: PlaceKind,
        name: Name,
        adequacy: &Adequacy,
        now: Timestamp,
    ) -> Result<Place> {
        let declaration = self.declaration()?;
        Ok(Place {
            kind,
            name,
            declared: declaration.is_some(),
            jurisdiction: declaration
                .as_ref()
                .map(|declared| adequacy.class(declared.country, declared.qualifies, now)),
            declaration,
            addresses: self.addresses().into_iter().collect(),
            tenants: None,
            leaving: 0,
            for_new_tenants: false,
            health: None,
        })
    }
}

pub(super) async fn find(
    sql: impl AnyExecutor<'_>,
    kind: PlaceKind,
    name: &Name,
) -> Result<Option<PlaceRow>> {
    let query = sqlx::query_as("SELECT * FROM places WHERE kind = $1 AND name = $2");
    Ok(query.bind(kind.as_str()).bind(&**name).fetch_optional(sql).await?)
}

pub(crate) async fn declaration(
    sql: impl AnyExecutor<'_>,
    kind: PlaceKind,
    name: &Name,
) -> Result<Option<Declaration>> {
    find(sql, kind, name).await?.unwrap_or_default().declaration()
}

/// A store's earlier declarations are kept.
pub(super) async fn save(
    change: &mut Change,
    (kind, name): (PlaceKind, &Name),
    site: i64,
    addresses: &BTreeSet<String>,
    declaration: Option<&Declaration>,
) -> Result<()> {
    let declaration = declaration.map(serde_json::to_string).transpose()?;
    sqlx::query(
        "INSERT INTO places (kind, name, addresses, site, declaration) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (kind, name) DO UPDATE SET addresses = $3, site = $4, declaration = $5",
    )
    .bind(kind.as_str())
    .bind(&**name)
    .bind(serde_json::to_string(addresses)?)
    .bind(site)
    .bind(&declaration)
    .execute(change.sql())
    .await?;
    if kind == PlaceKind::Store {
        sqlx::query("INSERT INTO declarations (store, revision, site, since, declaration) VALUES ($1, $2, $3, $4, $5)")
            .bind(&**name)
            .bind(change.revision)
            .bind(site)
            .bind(millis(change.now))
            .bind(&declaration)
            .execute(change.sql())
            .await?;
    }
    Ok(())
}

impl Service {
    /// The stores, the database, and the nodes that are running or declared.
    pub async fn places(&self, actor: &Actor) -> Result<Vec<Place>> {
        require(actor, Right::Oversee)?;
        self.survey_places().await
    }

    pub async fn place(&self, actor: &Actor, kind: PlaceKind, name: &Name) -> Result<Place> {
        let found = self
            .places(actor)
            .await?
            .into_iter()
            .find(|place| place.kind == kind && place.name == *name);
        found.ok_or(Error::NotFound(kind.as_str()))
    }

    /// Always taken, as it states a fact. Each tenant that it puts in breach becomes a finding.
    /// A node can be declared before it starts.
    pub async fn declare(
        &self,
        actor: &Actor,
        kind: PlaceKind,
        name: &Name,
        declaration: Declaration,
    ) -> Result<Place> {
        let (mut change, _) = self.govern(actor).await?;
        self.write_declaration(&mut change, kind, name, &declaration).await?;
        self.commit_and_review(change).await?;
        self.place(actor, kind, name).await
    }

    pub(crate) async fn write_declaration(
        &self,
        change: &mut Change,
        kind: PlaceKind,
        name: &Name,
        declaration: &Declaration,
    ) -> Result<()> {
        if kind == PlaceKind::Store && self.limiter.store(name).is_err() {
            return Err(Error::NotFound(
                "store; a node is given its stores with --redis-url and --store",
            ));
        }
        let row = find(change.sql(), kind, name).await?.unwrap_or_default();
        let before = row.declaration()?;
        if before.as_ref() != Some(declaration) {
            let mut addresses = nodes::addresses(change.sql(), self.now(), kind, name).await?;
            addresses.extend(self.node.address(kind, name));
            save(change, (kind, name), row.site, &addresses, Some(declaration)).await?;
            let action = match kind {
                PlaceKind::Store => "store.declare",
                PlaceKind::Database => "database.declare",
                PlaceKind::Node => "node.declare",
            };
            change
                .audit(Entry::new(action, None, name).states(before.as_ref(), Some(declaration)))?;
        }
        Ok(())
    }

    /// For a node that will not run again.
    pub async fn retire_node(&self, actor: &Actor, name: &Name) -> Result<()> {
        let (mut change, _) = self.govern(actor).await?;
        if nodes::running(change.sql(), self.now()).await?.iter().any(|node| node.name == *name) {
            return Err(Error::Conflict("this node is running".to_owned()));
        }
        let before = declaration(change.sql(), PlaceKind::Node, name)
            .await?
            .ok_or(Error::NotFound("node"))?;
        sqlx::query("DELETE FROM places WHERE kind = 'node' AND name = $1")
            .bind(&**name)
            .execute(change.sql())
            .await?;
        change.audit(Entry::new("node.retire", None, name).states(Some(&before), None))?;
        self.commit_and_review(change).await
    }

    pub async fn set_default_store(&self, actor: &Actor, store: &Name) -> Result<()> {
        let (mut change, rulebook) = self.govern(actor).await?;
        self.ensure_usable(&mut change, "store", store).await?;
        save_default_store(&mut change, &rulebook, store).await?;
        self.commit(change).await
    }

    /// Refuses a store that some node could not reach for want of its address.
    pub(crate) async fn ensure_usable(
        &self,
        change: &mut Change,
        field: &str,
        store: &Name,
    ) -> Result<()> {
        if self.limiter.store(store).is_err() {
            let reason = format!("does not exist; there is {}", words::list(&self.store_names()));
            return Err(Invalid::new(field, reason).into());
        }
        let nodes = nodes::running(change.sql(), self.now()).await?;
        match nodes.iter().find(|node| !node.stores.contains_key(store)) {
            Some(node) => Err(Invalid::new(
                field,
                format_args!("has not been given to the node {}", node.name),
            )
            .into()),
            None => Ok(()),
        }
    }

    pub(super) async fn survey_places(&self) -> Result<Vec<Place>> {
        let (pool, now) = (&self.database.pool, self.now());
        let health = join_all(self.limiter.stores().values().map(Store::health)).await;
        let rulebook = Rulebook::load(pool).await?;
        let rows: Vec<PlaceRow> = sqlx::query_as("SELECT * FROM places").fetch_all(pool).await?;
        let blank = PlaceRow::default();
        let row = |kind: PlaceKind, name: &Name| {
            rows.iter()
                .find(|row| row.kind == kind.as_str() && row.name == **name)
                .unwrap_or(&blank)
        };
        let place =
            |kind, name: &Name| row(kind, name).read(kind, name.clone(), &rulebook.adequacy, now);
        let leaving: Vec<(String, i64)> =
            sqlx::query_as("SELECT store, COUNT(*) FROM departures GROUP BY store")
                .fetch_all(pool)
                .await?;

        let mut places = Vec::new();
        let mut stores = BTreeMap::new();
        for (name, health) in self.limiter.stores().keys().zip(health) {
            stores.insert(
                name.clone(),
                self.note_health(name, row(PlaceKind::Store, name), health).await?,
            );
        }
        // Of those that only other nodes have, the last that one of them heard.
        let running = nodes::running(pool, now).await?;
        for name in running
            .iter()
            .flat_map(|node| node.stores.keys())
            .filter(|name| self.limiter.store(name).is_err())
        {
            stores.insert(name.clone(), row(PlaceKind::Store, name).health()?);
        }
        for (name, health) in &stores {
            places.push(Place {
                tenants: Some(self.directory.read(|known| known.roll.in_store(name))),
                leaving: leaving
                    .iter()
                    .find(|(store, _)| *store == **name)
                    .map_or(0, |(_, count)| count.cast_unsigned()),
                for_new_tenants: rulebook.default_store == *name,
                health: Some(health.clone()),
                ..place(PlaceKind::Store, name)?
            });
        }
        places.push(place(PlaceKind::Database, &Name::DATABASE)?);
        let mut names: BTreeSet<_> = running.into_iter().map(|node| node.name).collect();
        names.extend(
            rows.iter().filter(|row| row.kind == "node").filter_map(|row| row.name.parse().ok()),
        );
        for name in &names {
            places.push(place(PlaceKind::Node, name)?);
        }
        Ok(places)
    }

    /// Redis tells only how things stand, so when they changed is kept here.
    async fn note_health(
        &self,
        store: &Name,
        row: &PlaceRow,
        mut health: StoreHealth,
    ) -> Result<StoreHealth> {
        let count = health.evicted_keys.map(u64::cast_signed).or(row.evicted_keys);
        let rose = row.evicted_keys.is_some() && count != row.evicted_keys && count > Some(0);
        health.evicted_at = if rose { Some(self.now()) } else { row.evicted_at.map(time) };
        let before = row.health()?;
        if health.runs.is_empty() {
            health.runs.clone_from(&before.runs);
        }
        let ended = before.runs.iter().any(|run| !health.runs.contains(run));
        health.interrupted_at = if ended { Some(self.now()) } else { before.interrupted_at };
        let heard = serde_json::to_string(&health)?;
        if row.health.as_ref() != Some(&heard) {
            sqlx::query("UPDATE places SET health = $1, evicted_keys = $2, evicted_at = $3 WHERE kind = 'store' AND name = $4")
                .bind(heard)
                .bind(count)
                .bind(health.evicted_at.map(millis))
                .bind(&**store)
                .execute(&self.database.pool)
                .await?;
        }
        Ok(health)
    }
}

pub(crate) async fn save_default_store(
    change: &mut Change,
    rulebook: &Rulebook,
    store: &Name,
) -> Result<()> {
    if rulebook.default_store != *store {
        sqlx::query("UPDATE rulebook SET default_store = $1")
            .bind(&**store)
            .execute(change.sql())
            .await?;
        let entry = Entry::new("store.make_default", None, store)
            .states(Some(&rulebook.default_store), Some(store));
        change.audit(entry)?;
    }
    Ok(())
}
