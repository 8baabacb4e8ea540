//! Reads and applies the settings as one document.

use std::collections::BTreeMap;

use ebbgate_model::{
    Actor, Adequacy, Applying, Config, Difference, Name, PlaceKind, Record, Right, TenantSettings,
};
use serde::de::DeserializeOwned;
use sqlx::AnyConnection;

use crate::{
    Error, Result, Service,
    change::{Change, Entry, require},
    plans,
    privacy::{Rulebook, places, retention},
    tenants,
};

impl Service {
    pub async fn config(&self, actor: &Actor) -> Result<Config> {
        require(actor, Right::Oversee)?;
        let mut change = self.database.change(actor.id).await?;
        change.audit(Entry::new("export.config", None, "json"))?;
        change.commit().await?;
        read(&mut *self.database.snapshot().await?).await
    }

    /// All of it or nothing. Applying it again changes nothing.
    pub async fn apply_config(
        &self,
        actor: &Actor,
        mut config: Config,
        applying: Applying,
    ) -> Result<Difference> {
        let mut change = self.administer(actor).await?;
        let (before, earlier) = (read(change.sql()).await?, Rulebook::load(change.sql()).await?);
        let (wanted_plans, wanted_tenants) = (config.plans.take(), config.tenants.take());
        self.apply_policies(&mut change, config, &earlier).await?;
        let rulebook = Rulebook::load(change.sql()).await?;

        for (name, settings) in wanted_plans.iter().flatten() {
            settings
                .validate(&rulebook.retention)
                .map_err(|invalid| invalid.within(format_args!("plans.{name}")))?;
            plans::write(&mut change, name, settings).await?;
        }
        for (slug, settings) in wanted_tenants.iter().flatten() {
            if before.tenants.as_ref().and_then(|tenants| tenants.get(slug)) != Some(settings) {
                let tenant = tenants::find(change.sql(), slug).await?;
                let written =
                    self.write_tenant(&mut change, &rulebook, slug, settings.clone(), tenant).await;
                written.map_err(within(format!("tenants.{slug}")))?;
            }
        }
        if applying.prune {
            for slug in unlisted(&before.tenants, &wanted_tenants) {
                tenants::remove(&mut change, slug).await?;
            }
            for name in unlisted(&before.plans, &wanted_plans) {
                plans::remove(&mut change, name).await.map_err(within(format!("plans.{name}")))?;
            }
        }

        // Limits and the lives that bound them may change together, so they are compared last.
        for (name, settings) in wanted_plans.iter().flatten() {
            retention::check_plan(change.sql(), name, settings, &rulebook.retention)
                .await
                .map_err(within(format!("plans.{name}")))?;
        }
        retention::check_installation(&mut change, &earlier.retention, &rulebook.retention).await?;

        let difference = Difference::between(before, read(change.sql()).await?);
        if !applying.dry_run && !difference.is_empty() {
            self.commit_and_review(change).await?;
            self.database.scrub().await?;
        }
        Ok(difference)
    }

    async fn apply_policies(
        &self,
        change: &mut Change,
        config: Config,
        rulebook: &Rulebook,
    ) -> Result<()> {
        if let Some(lives) = &config.retention {
            retention::write(change, &rulebook.retention, lives)
                .await
                .map_err(within("retention".to_owned()))?;
        }
        if let Some(record) = &config.record {
            change.write_record(rulebook, record).await.map_err(within("record".to_owned()))?;
        }
        if let Some(adequacy) = &config.adequacy {
            change
                .write_adequacy(rulebook, adequacy)
                .await
                .map_err(within("adequacy".to_owned()))?;
        }
        let database = config.database.map(|declaration| [(Name::DATABASE, declaration)].into());
        for (kind, declared) in [
            (PlaceKind::Store, config.stores),
            (PlaceKind::Node, config.nodes),
            (PlaceKind::Database, database),
        ] {
            for (name, declaration) in declared.into_iter().flatten() {
                self.write_declaration(change, kind, &name, &declaration)
                    .await
                    .map_err(within(format!("{kind}s.{name}")))?;
            }
        }
        if let Some(store) = &config.default_store {
            self.ensure_usable(change, "default_store", store).await?;
            places::save_default_store(change, rulebook, store).await?;
        }
        Ok(())
    }
}

/// A document without the table at all says nothing about what should be in it.
fn unlisted<'a, T>(
    present: &'a Option<BTreeMap<Name, T>>,
    wanted: &'a Option<BTreeMap<Name, T>>,
) -> Vec<&'a Name> {
    let names = present.iter().flat_map(BTreeMap::keys);
    names.filter(|name| wanted.as_ref().is_some_and(|wanted| !wanted.contains_key(*name))).collect()
}

fn within(part: String) -> impl FnOnce(Error) -> Error {
    move |error| match error {
        Error::Invalid(invalid) => invalid.within(part).into(),
        Error::Conflict(_) | Error::NotFound(_) => Error::Conflict(format!("in `{part}`: {error}")),
        other => other,
    }
}

async fn read(sql: &mut AnyConnection) -> Result<Config> {
    let Rulebook { retention, record, adequacy, default_store } = Rulebook::load(&mut *sql).await?;
    let stores = named(
        sql,
        "SELECT name, declaration FROM places WHERE kind = 'store' AND declaration IS NOT NULL",
    )
    .await?;
    let nodes = named(
        sql,
        "SELECT name, declaration FROM places WHERE kind = 'node' AND declaration IS NOT NULL",
    )
    .await?;
    Ok(Config {
        default_store: Some(default_store),
        retention: Some(retention.into()),
        record: Some(record).filter(|record| *record != Record::default()),
        adequacy: Some(adequacy).filter(|adequacy| *adequacy != Adequacy::default()),
        database: places::declaration(&mut *sql, PlaceKind::Database, &Name::DATABASE).await?,
        stores: Some(stores).filter(|stores| !stores.is_empty()),
        nodes: Some(nodes).filter(|nodes| !nodes.is_empty()),
        plans: Some(named(sql, "SELECT name, settings FROM plans").await?),
        tenants: Some(
            named::<TenantSettings>(sql, "SELECT slug, settings FROM tenants WHERE slug <> ''")
                .await?,
        ),
    })
}

async fn named<T: DeserializeOwned>(
    sql: &mut AnyConnection,
    query: &'static str,
) -> Result<BTreeMap<Name, T>> {
    let rows: Vec<(String, String)> = sqlx::query_as(query).fetch_all(sql).await?;
    rows.into_iter().map(|(name, json)| Ok((name.parse()?, serde_json::from_str(&json)?))).collect()
}
