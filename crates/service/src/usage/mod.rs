//! Counts decisions in memory, and adds the counts to the database now and then.

mod history;

use std::{collections::BTreeMap, ops::AddAssign, time::Duration};

use ebbgate_model::{KeyId, Name, Refusal, Span, TenantId, Timestamp, TokenId, Totals};
use foldhash::HashMap;
use parking_lot::Mutex;

use crate::{
    Result, Service,
    database::{millis, within},
    directory::Known,
    insert::Insert,
};

pub(crate) const HOUR: Span = Span::hours(1);
const WRITTEN_WITHIN: Duration = Duration::from_secs(60);
/// In the place of a limit's name, which cannot have brackets.
pub(crate) const LOGIN_ATTEMPTS: Name = Name::fixed("(login attempts)");
const LOGIN_SUCCESSES: Name = Name::fixed("(login successes)");

pub(crate) const DEGRADED: Name = Name::fixed("(degraded)");
pub(crate) const GIVEN_UP: Name = Name::fixed("(jobs given up)");
/// Stands in memory for an outbound budget's own rows, which the installation's do not add up.
const OUTBOUND: Name = Name::fixed("(outbound)");

#[derive(Default)]
pub(crate) struct Usage {
    unwritten: Mutex<HashMap<Row, Counted>>,
    /// Keeps readers out while counts are on their way from memory to the database.
    in_transit: tokio::sync::RwLock<Shipment>,
}

/// Counts that the database has not confirmed. It may have them all the same, so they are sent
/// again as they are, under the same number.
#[derive(Default)]
struct Shipment {
    serial: i64,
    rows: Vec<(Row, Counted)>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Row {
    tenant: TenantId,
    key: Option<KeyId>,
    /// The limit that refused.
    limit: Option<Name>,
    hour: Timestamp,
}

#[derive(Clone, Copy, Default)]
struct Counted {
    totals: Totals,
    last_at: Timestamp,
}

impl AddAssign for Counted {
    fn add_assign(&mut self, other: Self) {
        self.totals += other.totals;
        self.last_at = self.last_at.max(other.last_at);
    }
}

impl Row {
    fn adds_to(&self, sum: &Self) -> bool {
        (self.tenant == sum.tenant || sum.tenant == TenantId::INSTALLATION)
            && self.sums().contains(sum)
    }

    /// The rows in the database that its counts add to.
    fn sums(&self) -> Vec<Self> {
        let installation = Self { tenant: TenantId::INSTALLATION, key: None, ..self.clone() };
        let mut sums = match &self.limit {
            Some(name) if [LOGIN_ATTEMPTS, LOGIN_SUCCESSES].contains(name) => {
                vec![self.clone(), installation]
            }
            Some(name) if *name == OUTBOUND => {
                vec![
                    Self { limit: None, ..self.clone() },
                    Self { key: None, limit: None, ..self.clone() },
                ]
            }
            _ if self.tenant == TenantId::INSTALLATION || self.limit == Some(GIVEN_UP) => {
                vec![self.clone()]
            }
            _ => vec![
                self.clone(),
                Self { key: None, ..self.clone() },
                Self { limit: None, ..self.clone() },
                Self { key: None, limit: None, ..self.clone() },
                Self { limit: None, ..installation },
            ],
        };
        sums.sort_unstable();
        sums.dedup();
        sums
    }
}

/// A token's calls are kept like those of a key of the installation.
pub(crate) fn row_key(token: TokenId) -> KeyId {
    token.as_str().parse().expect("all ids have one form")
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
        self.add(tenant, key, limit, one(refusal.is_none()), at);
    }

    /// A call that was drawn from the budget, or a 429 from its upstream.
    pub fn count_outbound(&self, tenant: TenantId, key: Option<KeyId>, drawn: bool, at: Timestamp) {
        self.add(tenant, key, Some(OUTBOUND), one(drawn), at);
    }

    pub fn count_degraded(&self, allowed: bool, at: Timestamp) {
        self.add(TenantId::INSTALLATION, None, Some(DEGRADED), one(allowed), at);
    }

    pub fn count_given_up(&self, tenant: TenantId, at: Timestamp) {
        self.add(tenant, None, Some(GIVEN_UP), one(false), at);
    }

    pub fn count_login(&self, tenant: TenantId, allowed: bool, at: Timestamp) {
        self.add(tenant, None, Some(LOGIN_ATTEMPTS), one(allowed), at);
    }

    pub fn count_login_success(&self, tenant: TenantId, at: Timestamp) {
        self.add(tenant, None, Some(LOGIN_SUCCESSES), one(true), at);
    }

    fn add(
        &self,
        tenant: TenantId,
        key: Option<KeyId>,
        limit: Option<Name>,
        totals: Totals,
        at: Timestamp,
    ) {
        *self
            .unwritten
            .lock()
            .entry(Row { tenant, key, limit, hour: at.floor(HOUR) })
            .or_default() += Counted { totals, last_at: at };
    }
}

fn one(allowed: bool) -> Totals {
    Totals { allowed: allowed.into(), refused: (!allowed).into() }
}

impl Service {
    /// What cannot be written now stays in memory for the next time.
    pub async fn flush_usage(&self) -> Result<()> {
        let mut shipment = self.usage.in_transit.write().await;
        self.ship(&mut shipment).await?;
        self.gather_token_calls();
        let counts = std::mem::take(&mut *self.usage.unwritten.lock());
        *shipment = Shipment { serial: shipment.serial + 1, rows: self.roll_up(&counts) };
        self.ship(&mut shipment).await
    }

    async fn ship(&self, shipment: &mut Shipment) -> Result<()> {
        if !shipment.rows.is_empty() {
            within(WRITTEN_WITHIN, self.add_to_totals(shipment)).await?;
            shipment.rows = Vec::new();
        }
        Ok(())
    }

    /// Each token counts its own calls, so that no request takes a lock for that.
    fn gather_token_calls(&self) {
        for (token, allowed, at) in self.directory.read(Known::take_token_calls) {
            self.usage.add(
                TenantId::INSTALLATION,
                Some(row_key(token)),
                None,
                Totals { allowed, refused: 0 },
                at,
            );
        }
    }

    /// The rows come in order, so that two nodes' transactions cannot deadlock.
    fn roll_up(&self, counts: &HashMap<Row, Counted>) -> Vec<(Row, Counted)> {
        let mut rows = BTreeMap::<Row, Counted>::new();
        for (row, counted) in counts {
            for sum in row.sums().into_iter().filter(|sum| self.policy_of(sum.tenant).is_some()) {
                *rows.entry(sum).or_default() += *counted;
            }
        }
        rows.into_iter().collect()
    }

    async fn add_to_totals(&self, Shipment { serial, rows }: &Shipment) -> Result<()> {
        let columns = "tenant_id, key_id, limit_name, hour, allowed, refused, last_at";
        let add = "ON CONFLICT (tenant_id, key_id, limit_name, hour) DO UPDATE
                   SET allowed = usage_totals.allowed + excluded.allowed, refused = usage_totals.refused + excluded.refused,
                       last_at = CASE WHEN excluded.last_at > usage_totals.last_at THEN excluded.last_at ELSE usage_totals.last_at END";
        let mut transaction = self.database.pool.begin().await?;
        let receipt = sqlx::query(
            "INSERT INTO usage_receipts (node_id, serial, at) VALUES ($1, $2, $3)
             ON CONFLICT (node_id) DO UPDATE SET serial = $2, at = $3 WHERE usage_receipts.serial < $2",
        );
        let receipt = receipt.bind(&self.node_id).bind(serial).bind(millis(self.now()));
        if receipt.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(());
        }
        Insert::into("usage_totals", columns)
            .or(add)
            .all(&mut transaction, rows, |values, (row, Counted { totals, last_at })| {
                Ok(values
                    .bind(row.tenant.as_str())
                    .bind(row.key.as_ref().map_or("", KeyId::as_str))
                    .bind(row.limit.as_deref().unwrap_or_default())
                    .bind(millis(row.hour))
                    .bind(totals.allowed.cast_signed())
                    .bind(totals.refused.cast_signed())
                    .bind(millis(*last_at)))
            })
            .await?;
        Ok(transaction.commit().await?)
    }
}
