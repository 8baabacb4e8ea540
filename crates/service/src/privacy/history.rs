//! Where a tenant's data was on a given day.

use std::collections::BTreeSet;

use ebbgate_model::{Actor, Day, Declaration, Name, Right, Stay, TenantId};

use crate::{Result, Service, database::time};

impl Service {
    /// The oldest first. Without a day, all of them.
    pub async fn stays(&self, actor: &Actor, slug: &Name, on: Option<Day>) -> Result<Vec<Stay>> {
        let mut stays = self.history(self.authorise(actor, slug, Right::Read).await?.id()).await?;
        stays.retain(|stay| {
            on.is_none_or(|day| {
                stay.from < day.end() && stay.until.is_none_or(|until| until > day.start())
            })
        });
        Ok(stays)
    }

    /// Those that one tenant, or any, has left.
    pub(super) async fn former_stores(&self, tenant: Option<TenantId>) -> Result<BTreeSet<Name>> {
        let stores: Vec<String> = sqlx::query_scalar("SELECT DISTINCT store FROM stays WHERE until IS NOT NULL AND ($1 = '' OR tenant_id = $1)")
            .bind(tenant.map(|id| id.to_string()).unwrap_or_default())
            .fetch_all(&self.database.pool)
            .await?;
        stores.iter().map(|store| Ok(store.parse()?)).collect()
    }

    /// Each stay in a store, cut wherever that store's declaration changed.
    pub(super) async fn history(&self, tenant: TenantId) -> Result<Vec<Stay>> {
        let pool = &self.database.pool;
        let stays: Vec<(String, i64, Option<i64>, i64)> =
            sqlx::query_as("SELECT store, since, until, revision FROM stays WHERE tenant_id = $1 ORDER BY revision")
                .bind(tenant.as_str())
                .fetch_all(pool)
                .await?;
        let mut history = Vec::new();
        for (store, since, until, revision) in stays {
            let rows: Vec<(i64, i64, i64, Option<String>)> =
                sqlx::query_as("SELECT site, since, revision, declaration FROM declarations WHERE store = $1 ORDER BY revision")
                    .bind(&store)
                    .fetch_all(pool)
                    .await?;
            let read = |json: &Option<String>| {
                json.as_deref().map(serde_json::from_str::<Declaration>).transpose()
            };
            let countries = |declared: &Option<Declaration>| {
                declared.iter().flat_map(Declaration::countries).collect::<Vec<_>>()
            };
            for (index, (site, declared_at, _, declaration)) in rows.iter().enumerate() {
                let next = rows.get(index + 1);
                if next.is_some_and(|next| next.2 < revision)
                    || until.is_some_and(|until| *declared_at > until)
                {
                    continue;
                }
                let declaration = read(declaration)?;
                let latest =
                    read(rows.iter().rfind(|row| row.0 == *site).map_or(&None, |row| &row.3))?;
                history.push(Stay {
                    store: store.parse()?,
                    from: time(since.max(*declared_at)),
                    until: until.into_iter().chain(next.map(|next| next.1)).min().map(time),
                    corrected_to: Some(latest)
                        .filter(|latest| countries(latest) != countries(&declaration))
                        .flatten(),
                    declaration,
                });
            }
        }
        Ok(history)
    }
}
