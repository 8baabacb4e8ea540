//! The installation's own privacy settings.

use std::sync::Arc;

use ebbgate_model::{Actor, Adequacy, Name, Record, Retention, Right};
use serde::Serialize;
use sqlx::{AnyExecutor, AssertSqlSafe};

use crate::{
    Result, Service,
    change::{Change, Entry, require},
};

#[derive(Debug)]
pub(crate) struct Rulebook {
    pub retention: Retention,
    pub record: Record,
    pub adequacy: Adequacy,
    /// Where new tenants go unless they name a store.
    pub default_store: Name,
}

impl Default for Rulebook {
    fn default() -> Self {
        Self {
            retention: Retention::STANDARD,
            record: Record::default(),
            adequacy: Adequacy::default(),
            default_store: Name::DEFAULT_STORE,
        }
    }
}

impl Rulebook {
    pub async fn load(sql: impl AnyExecutor<'_>) -> Result<Self> {
        let (retention, record, adequacy, store): (String, String, Option<String>, String) =
            sqlx::query_as("SELECT retention, record, adequacy, default_store FROM rulebook")
                .fetch_one(sql)
                .await?;
        Ok(Self {
            retention: serde_json::from_str(&retention)?,
            record: serde_json::from_str(&record)?,
            adequacy: adequacy
                .as_deref()
                .map(serde_json::from_str)
                .transpose()?
                .unwrap_or_default(),
            default_store: store.parse()?,
        })
    }
}

impl Change {
    pub(crate) async fn write_record(
        &mut self,
        rulebook: &Rulebook,
        record: &Record,
    ) -> Result<()> {
        record.validate()?;
        self.amend("record", "record.update", &rulebook.record, record).await
    }

    pub(crate) async fn write_adequacy(
        &mut self,
        rulebook: &Rulebook,
        adequacy: &Adequacy,
    ) -> Result<()> {
        adequacy.validate()?;
        self.amend("adequacy", "adequacy.update", &rulebook.adequacy, adequacy).await
    }

    /// Saves and audits one of the rulebook's JSON columns, unless it stays the same.
    pub(super) async fn amend<T: Serialize + PartialEq + Sync>(
        &mut self,
        column: &'static str,
        action: &'static str,
        before: &T,
        after: &T,
    ) -> Result<()> {
        if before != after {
            sqlx::query(AssertSqlSafe(format!("UPDATE rulebook SET {column} = $1")))
                .bind(serde_json::to_string(after)?)
                .execute(self.sql())
                .await?;
            self.audit(Entry::new(action, None, column).states(Some(before), Some(after)))?;
        }
        Ok(())
    }
}

impl Service {
    pub(crate) fn rulebook(&self) -> Arc<Rulebook> {
        self.directory.read(|known| known.rulebook.clone())
    }

    /// As the database has it now, for someone who may be about to edit it.
    pub(super) async fn read_rulebook(&self, actor: &Actor) -> Result<Rulebook> {
        require(actor, Right::Oversee)?;
        Rulebook::load(&self.database.pool).await
    }

    pub async fn record(&self, actor: &Actor) -> Result<Record> {
        Ok(self.read_rulebook(actor).await?.record)
    }

    pub async fn put_record(&self, actor: &Actor, record: Record) -> Result<Record> {
        let (mut change, rulebook) = self.govern(actor).await?;
        change.write_record(&rulebook, &record).await?;
        self.commit_and_review(change).await.map(|()| record)
    }

    pub async fn adequacy(&self, actor: &Actor) -> Result<Adequacy> {
        Ok(self.read_rulebook(actor).await?.adequacy)
    }

    /// Like a corrected declaration, it is taken even if it puts tenants in breach.
    pub async fn put_adequacy(&self, actor: &Actor, adequacy: Adequacy) -> Result<Adequacy> {
        let (mut change, rulebook) = self.govern(actor).await?;
        change.write_adequacy(&rulebook, &adequacy).await?;
        self.commit_and_review(change).await.map(|()| adequacy)
    }

    /// Begins a change that a compliance officer may make.
    pub(crate) async fn govern(&self, actor: &Actor) -> Result<(Change, Rulebook)> {
        require(actor, Right::Govern)?;
        let mut change = self.database.change(actor.id).await?;
        let rulebook = Rulebook::load(change.sql()).await?;
        Ok((change, rulebook))
    }
}
