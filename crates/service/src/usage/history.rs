//! Reads the totals, with what this node has not written yet. Other nodes' come a few seconds late.

use ebbgate_model::{
    Activity, Actor, KeyId, LoginPoint, Name, Range, Right, TenantId, Timestamp, Totals, UsagePoint,
};
use foldhash::HashMap;
use sqlx::AssertSqlSafe;

use super::{LOGIN_ATTEMPTS, LOGIN_SUCCESSES, Row};
use crate::{
    Result, Service,
    database::{millis, time},
};

/// The points of a range that ends now, the oldest first.
struct Series(Vec<UsagePoint>);

impl Series {
    fn new(range: Range, now: Timestamp) -> Self {
        let (count, step) = range.points();
        let point = |back| UsagePoint {
            start: now.floor(step) - step.times(back),
            totals: Totals::default(),
        };
        Self((0..count).rev().map(point).collect())
    }

    fn add(&mut self, hour: Timestamp, totals: Totals) {
        if let Some(point) = self.0.iter_mut().rfind(|point| point.start <= hour) {
            point.totals += totals;
        }
    }
}

fn totals(allowed: i64, refused: i64) -> Totals {
    Totals { allowed: allowed.cast_unsigned(), refused: refused.cast_unsigned() }
}

impl Service {
    pub async fn usage(&self, actor: &Actor, slug: &Name, range: Range) -> Result<Vec<UsagePoint>> {
        self.series(self.authorise(actor, slug, Right::Read).await?.id(), None, range).await
    }

    pub(crate) async fn login_history(
        &self,
        tenant: TenantId,
        range: Range,
    ) -> Result<Vec<LoginPoint>> {
        let attempts = self.series(tenant, Some(LOGIN_ATTEMPTS), range).await?;
        let successes = self.series(tenant, Some(LOGIN_SUCCESSES), range).await?;
        let point = |(UsagePoint { start, totals }, successes): (_, UsagePoint)| {
            let succeeded = successes.totals.allowed;
            LoginPoint {
                start,
                succeeded,
                failed: totals.allowed.saturating_sub(succeeded),
                refused: totals.refused,
            }
        };
        Ok(attempts.into_iter().zip(successes).map(point).collect())
    }

    /// Of a tenant or the installation, over all keys.
    pub(crate) async fn series(
        &self,
        tenant: TenantId,
        limit: Option<Name>,
        range: Range,
    ) -> Result<Vec<UsagePoint>> {
        let mut series = Series::new(range, self.now());
        let _settled = self.usage.in_transit.read().await;
        let written: Vec<(i64, i64, i64)> = sqlx::query_as(
            "SELECT hour, allowed, refused FROM usage_totals WHERE tenant_id = $1 AND key_id = '' AND limit_name = $2 AND hour >= $3",
        )
        .bind(tenant.as_str())
        .bind(limit.as_deref().unwrap_or_default())
        .bind(millis(series.0[0].start))
        .fetch_all(&self.database.pool)
        .await?;
        for (hour, allowed, refused) in written {
            series.add(time(hour), totals(allowed, refused));
        }
        for (row, counted) in &*self.usage.unwritten.lock() {
            if row.adds_to(&Row { tenant, key: None, limit: limit.clone(), hour: row.hour }) {
                series.add(row.hour, counted.totals);
            }
        }
        Ok(series.0)
    }

    /// One for each of `keys`.
    pub(crate) async fn activity(&self, tenant: TenantId, keys: &[KeyId]) -> Result<Vec<Activity>> {
        let fresh = || (Series::new(Range::Day, self.now()), None);
        let mut found: HashMap<_, (_, Option<Timestamp>)> =
            keys.iter().map(|key| (*key, fresh())).collect();
        let mut add = |key, hour, totals, last_at| {
            if let Some((series, last)) = found.get_mut(&key) {
                series.add(hour, totals);
                *last = Some(last_at).max(*last);
            }
        };
        let _settled = self.usage.in_transit.read().await;
        self.gather_token_calls();
        for keys in keys.chunks(100) {
            // Ids are letters and digits. A key's latest hour comes too, however long ago it was.
            let of_key = |key: &KeyId| {
                let rows = format!(
                    "FROM usage_totals WHERE tenant_id = $1 AND key_id = '{key}' AND limit_name = ''"
                );
                format!(
                    "SELECT key_id, hour, allowed, refused, last_at {rows} AND hour >= (SELECT MAX(hour) - $2 {rows})"
                )
            };
            let query = keys.iter().map(of_key).collect::<Vec<_>>().join(" UNION ALL ");
            let written: Vec<(String, i64, i64, i64, i64)> = sqlx::query_as(AssertSqlSafe(query))
                .bind(tenant.as_str())
                .bind(super::HOUR.times(23).millis().cast_signed())
                .persistent(false)
                .fetch_all(&self.database.pool)
                .await?;
            for (key, hour, allowed, refused, last_at) in written {
                add(key.parse()?, time(hour), totals(allowed, refused), time(last_at));
            }
        }
        for (row, counted) in
            self.usage.unwritten.lock().iter().filter(|(row, _)| row.tenant == tenant)
        {
            row.key.inspect(|key| add(*key, row.hour, counted.totals, counted.last_at));
        }
        let activity = |key| {
            let (series, last_used_at) = found.remove(key).unwrap_or_else(fresh);
            Activity { last_used_at, hourly: series.0.iter().map(|point| point.totals).collect() }
        };
        Ok(keys.iter().map(activity).collect())
    }
}
