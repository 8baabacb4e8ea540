//! Counts decisions in memory, and adds the counts to the database now and then.

use std::collections::BTreeMap;

use ebbgate_model::{
    Actor, KeyId, Name, Refusal, Right, Span, TenantId, Timestamp, Totals, UsagePoint,
};
use foldhash::HashMap;
use parking_lot::Mutex;
use sqlx::AssertSqlSafe;

use crate::{
    Result, Service,
    database::{millis, time},
};

const HOUR: Span = Span::hours(1);
const ROWS_PER_STATEMENT: usize = 100;

#[derive(Default)]
pub(crate) struct Usage {
    unwritten: Mutex<HashMap<Row, Totals>>,
    /// Keeps readers out while counts are on their way from memory to the database.
    in_transit: tokio::sync::RwLock<()>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Row {
    tenant: TenantId,
    key: Option<KeyId>,
    /// The limit that refused.
    limit: Option<Name>,
    hour: Timestamp,
}

impl Usage {
    pub fn count(
        &self,
        tenant: TenantId,
        key: Option<KeyId>,
        refusal: Option<&Refusal>,
        at: Timestamp,
    ) {
        let limit = refusal.and_then(|refusal| refusal.violated_policies.first().cloned());
        let one = Totals { allowed: refusal.is_none().into(), refused: refusal.is_some().into() };
        *self
            .unwritten
            .lock()
            .entry(Row { tenant, key, limit, hour: at.floor(HOUR) })
            .or_default() += one;
    }
}

impl Service {
    /// The last 24 hours by the hour, the oldest first. Other nodes' counts come a few seconds late.
    pub async fn usage(&self, actor: &Actor, slug: &Name) -> Result<Vec<UsagePoint>> {
        self.last_day(self.authorise(actor, slug, Right::Read).await?.id()).await
    }

    pub(crate) async fn last_day(&self, tenant: TenantId) -> Result<Vec<UsagePoint>> {
        let first = self.now().floor(HOUR) - HOUR.times(23);
        let mut hours: BTreeMap<_, _> =
            (0..24).map(|hour| (first + HOUR.times(hour), Totals::default())).collect();
        let mut add = |hour, totals| {
            hours.entry(hour).and_modify(|sum| *sum += totals);
        };

        let _settled = self.usage.in_transit.read().await;
        let written: Vec<(i64, i64, i64)> = sqlx::query_as(
            "SELECT hour, allowed, refused FROM usage_totals
             WHERE tenant_id = $1 AND key_id = '' AND limit_name = '' AND hour >= $2",
        )
        .bind(tenant.as_str())
        .bind(millis(first))
        .fetch_all(&self.database.pool)
        .await?;
        for (hour, allowed, refused) in written {
            add(
                time(hour),
                Totals { allowed: allowed.cast_unsigned(), refused: refused.cast_unsigned() },
            );
        }
        for (row, totals) in &*self.usage.unwritten.lock() {
            if tenant == TenantId::INSTALLATION || row.tenant == tenant {
                add(row.hour, *totals);
            }
        }
        Ok(hours.into_iter().map(|(start, totals)| UsagePoint { start, totals }).collect())
    }

    /// What cannot be written now stays in memory for the next time.
    pub async fn flush_usage(&self) -> Result<()> {
        let _in_transit = self.usage.in_transit.write().await;
        let counts = std::mem::take(&mut *self.usage.unwritten.lock());
        if counts.is_empty() {
            return Ok(());
        }
        let written = self.add_to_totals(self.roll_up(&counts)).await;
        if written.is_err() {
            let mut unwritten = self.usage.unwritten.lock();
            for (row, totals) in counts {
                *unwritten.entry(row).or_default() += totals;
            }
        }
        written
    }

    /// Adds the rows for all limits, all keys and all tenants. They come in order, so that two
    /// nodes' transactions cannot deadlock.
    fn roll_up(&self, counts: &HashMap<Row, Totals>) -> Vec<(Row, Totals)> {
        let mut rows = BTreeMap::<Row, Totals>::new();
        for (row, totals) in counts {
            let whole_tenant = Row { key: None, limit: None, ..row.clone() };
            let mut sums = vec![Row { tenant: TenantId::INSTALLATION, ..whole_tenant.clone() }];
            if self.directory.read(|known| known.by_id(row.tenant).is_some()) {
                sums.extend([
                    row.clone(),
                    Row { key: None, ..row.clone() },
                    Row { limit: None, ..row.clone() },
                    whole_tenant,
                ]);
            }
            sums.sort_unstable();
            sums.dedup();
            for sum in sums {
                *rows.entry(sum).or_default() += *totals;
            }
        }
        rows.into_iter().collect()
    }

    async fn add_to_totals(&self, rows: Vec<(Row, Totals)>) -> Result<()> {
        let mut transaction = self.database.pool.begin().await?;
        for rows in rows.chunks(ROWS_PER_STATEMENT) {
            // Only a full statement is worth preparing once and keeping.
            let mut query =
                sqlx::query(upsert(rows.len())).persistent(rows.len() == ROWS_PER_STATEMENT);
            for (row, totals) in rows {
                query = query
                    .bind(row.tenant.as_str())
                    .bind(row.key.as_ref().map_or("", KeyId::as_str))
                    .bind(row.limit.as_deref().unwrap_or_default())
                    .bind(millis(row.hour))
                    .bind(totals.allowed.cast_signed())
                    .bind(totals.refused.cast_signed());
            }
            query.execute(&mut *transaction).await?;
        }
        Ok(transaction.commit().await?)
    }
}

/// `QueryBuilder` would write `?` for this driver, which PostgreSQL does not take.
fn upsert(rows: usize) -> AssertSqlSafe<String> {
    let values: Vec<_> = (0..rows)
        .map(|row| {
            (1..=6).map(|column| format!("${}", row * 6 + column)).collect::<Vec<_>>().join(", ")
        })
        .collect();
    AssertSqlSafe(format!(
        "INSERT INTO usage_totals (tenant_id, key_id, limit_name, hour, allowed, refused) VALUES ({})
         ON CONFLICT (tenant_id, key_id, limit_name, hour) DO UPDATE
         SET allowed = usage_totals.allowed + excluded.allowed, refused = usage_totals.refused + excluded.refused",
        values.join("), (")
    ))
}
