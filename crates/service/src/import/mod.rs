//! Tenants and their existing keys from a spreadsheet, all or nothing.

mod dates;
mod rows;
mod table;

use std::collections::{HashMap, hash_map::Entry as Slot};

use ebbgate_model::{
    Actor, Import, ImportedRow, Invalid, KeyStatus, Name, NewKey, Right, RowError, Tenant,
    TenantId, TenantSettings,
};

pub use self::rows::Batch;
use self::rows::Row;
use crate::{
    Error, Result, Service,
    change::{Change, require},
    credential::Digest,
    keys::issue::{self, Entered, Room},
    privacy::Rulebook,
    tenants,
};

pub const MAX_IMPORT: usize = 4 * 1024 * 1024;

/// A tenant that the file has named, and the keys that it has been given so far.
struct Met {
    tenant: Tenant,
    room: Room,
    added: i64,
}

/// What the rows so far have brought.
#[derive(Default)]
struct Progress {
    met: HashMap<Name, Met>,
    owners: HashMap<Digest, TenantId>,
    keys: Vec<Entered>,
}

impl Service {
    /// Tries every row, and keeps them only if `apply` is set and none has an error. A tenant that
    /// exists is never changed, and a key that it has is skipped, so an import can be repeated.
    pub async fn import(&self, actor: &Actor, batch: Batch, apply: bool) -> Result<Import> {
        require(actor, Right::Administer)?;
        let mut change = self.database.change(actor.id).await?;
        // No other change can come between, so the directory has every key from here on.
        self.refresh().await?;
        let rulebook = Rulebook::load(change.sql()).await?;
        let mut import = Import {
            ignored_columns: batch.ignored_columns,
            errors: batch.errors,
            ..Import::default()
        };
        let mut progress = Progress::default();
        for row in batch.rows {
            let number = row.number;
            match self.import_row(&mut change, &rulebook, &mut progress, row).await {
                Ok(row) => {
                    import.new_tenants += u64::from(row.new_tenant);
                    import.new_keys += u64::from(row.new_key);
                    import.rows.push(row);
                }
                Err(error @ (Error::Invalid(_) | Error::Conflict(_))) => {
                    import.errors.push(RowError { row: number, error: error.to_string() })
                }
                Err(error) => return Err(error),
            }
        }
        import.errors.sort_by_key(|error| error.row);
        import.errors.dedup_by_key(|error| error.row);
        import.applied = apply && import.errors.is_empty();
        if import.applied {
            issue::insert(&mut change, &progress.keys).await?;
            self.commit(change).await?;
        }
        Ok(import)
    }

    async fn import_row(
        &self,
        change: &mut Change,
        rulebook: &Rulebook,
        Progress { met, owners, keys }: &mut Progress,
        row: Row,
    ) -> Result<ImportedRow> {
        let mut new_tenant = false;
        let met = match met.entry(row.tenant.clone()) {
            Slot::Occupied(slot) => slot.into_mut(),
            Slot::Vacant(slot) => {
                let tenant = match tenants::find(change.sql(), &row.tenant).await? {
                    Some(tenant) => tenant,
                    None => {
                        new_tenant = true;
                        let settings = TenantSettings {
                            plan: row.plan.clone(),
                            ..TenantSettings::named(row.tenant_name.clone())
                        };
                        self.write_tenant(change, rulebook, &row.tenant, settings, None).await?
                    }
                };
                slot.insert(Met { room: Room::of(change, &tenant).await?, tenant, added: 0 })
            }
        };
        let settings = &met.tenant.settings;
        if row.plan.is_some() && row.plan != settings.plan {
            let plan = settings
                .plan
                .as_ref()
                .map_or("no plan".to_owned(), |plan| format!("the plan {plan}"));
            return Err(Invalid::new(
                "plan",
                format_args!("differs: the tenant {} has {plan}", row.tenant),
            )
            .into());
        }
        // Two names can make one slug.
        let spells_slug = |name: &str| {
            name != &*row.tenant && Name::from_label(name).as_ref() == Some(&row.tenant)
        };
        if spells_slug(&row.tenant_name)
            && spells_slug(&settings.name)
            && row.tenant_name.to_lowercase() != settings.name.to_lowercase()
        {
            return Err(Invalid::new(
                "tenant",
                format_args!(
                    "makes the slug {}, which {} has; give each its own slug",
                    row.tenant, settings.name
                ),
            )
            .into());
        }
        let mut imported = ImportedRow {
            row: row.number,
            tenant: row.tenant,
            tenant_name: settings.name.clone(),
            plan: settings.plan.clone(),
            new_tenant,
            key_name: row.key.as_ref().map(|key| key.name.clone()),
            scopes: row.key.as_ref().map(|key| key.scopes.clone()).unwrap_or_default(),
            expires_at: row.key.as_ref().and_then(|key| key.expires_at),
            new_key: false,
            status: None,
        };
        let Some(key) = row.key else { return Ok(imported) };

        let digest = key.sha256.parse().map_err(|error| Invalid::new("key_sha256", error))?;
        let stored = || self.directory.read(|known| Some(known.key(&digest)?.tenant));
        match owners.get(&digest).copied().or_else(stored) {
            Some(owner) if owner == met.tenant.id => return Ok(imported),
            Some(_) => return Err(Invalid::new("key", "belongs to another tenant already").into()),
            None => {}
        }
        let new =
            NewKey { scopes: key.scopes, expires_at: key.expires_at, ..NewKey::named(key.name) };
        let mut draft = issue::draft(change, new, key.hint)?;
        if key.status == KeyStatus::Revoked {
            (draft.status, draft.revoked_at) = (key.status, Some(change.now));
        } else if !draft.status.has_ended() {
            met.room.ensure(met.added + 1)?;
            met.added += 1;
            draft.status = key.status;
        }
        (imported.new_key, imported.status) = (true, Some(draft.status));
        owners.insert(digest, met.tenant.id);
        keys.push(issue::enter(change, met.tenant.id, draft, digest, "key.import")?);
        Ok(imported)
    }
}
