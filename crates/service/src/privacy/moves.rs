//! Placing tenants in stores, and seeing their entries out of the ones that they leave.

use std::collections::BTreeMap;

use ebbgate_model::{
    Actor, ActorId, Invalid, Name, Place, PlaceKind, Span, Tenant, TenantId, TenantSettings, words,
};

use super::{Rulebook, places};
use crate::{
    Error, Result, Service,
    change::{Change, Entry},
    database::millis,
    tenants::{self, TenantRow},
};

/// Raised before the move is committed, so it must end by itself if that never happens.
const FIRST_FENCE: Span = Span::seconds(30);
/// For a node that is cut off from the database, and does not know of the move.
const LASTING_FENCE: Span = Span::days(7);
const CLOCKS_WITHIN: Span = Span::seconds(5);

/// A tenant leaving one store for another, or for none.
pub(crate) struct Departure {
    pub tenant: TenantId,
    pub store: Name,
    pub target: Option<Name>,
}

impl Service {
    /// Moves every tenant out of a store, or none if one of them may not go to `to`.
    pub async fn empty_store(&self, actor: &Actor, store: &Name, to: &Name) -> Result<Place> {
        let (mut change, rulebook) = self.govern(actor).await?;
        self.limiter.store(store).map_err(|_| Error::NotFound("store"))?;
        if to == store {
            return Err(Invalid::new("to", "must be another store").into());
        }
        self.ensure_usable(&mut change, "to", to).await?;
        let rows: Vec<TenantRow> =
            sqlx::query_as("SELECT * FROM tenants WHERE store = $1 ORDER BY slug")
                .bind(&**store)
                .fetch_all(change.sql())
                .await?;
        let tenants = rows.iter().map(TenantRow::read).collect::<Result<Vec<_>>>()?;

        let declared = places::declaration(change.sql(), PlaceKind::Store, to).await?;
        let objection = |tenant: &Tenant| {
            tenant.settings.residency.as_ref()?.objection(
                declared.as_ref(),
                &rulebook.adequacy,
                change.now,
            )
        };
        if let Some(reason) = tenants.iter().find_map(objection) {
            let barred = tenants.iter().filter(|tenant| objection(tenant).is_some());
            let barred = words::some_of(barred.map(|tenant| tenant.slug.to_string()).collect(), 20);
            return Err(Invalid::new(
                "to",
                format_args!("{reason}, which breaks the residency rule of {barred}"),
            )
            .into());
        }
        for before in tenants {
            let mut tenant = Tenant { revision: change.revision.cast_unsigned(), ..before.clone() };
            tenant.settings.store = Some(to.clone());
            self.resettle(&mut change, &mut tenant, Some(&before)).await?;
            let entry = Entry::new("tenant.move", Some(tenant.id), &tenant.slug)
                .states(Some(store), Some(to));
            change.audit(entry)?;
        }
        if rulebook.default_store == *store {
            places::save_default_store(&mut change, &rulebook, to).await?;
        }
        self.commit_and_review(change).await?;
        self.place(actor, PlaceKind::Store, store).await
    }

    /// Refuses a new store or rule that do not go together. A breach that a correction has caused
    /// does not stand in the way of other edits.
    pub(crate) async fn check_placement(
        &self,
        change: &mut Change,
        rulebook: &Rulebook,
        settings: &TenantSettings,
        before: Option<&TenantSettings>,
    ) -> Result<()> {
        let Some(store) = &settings.store else { return Ok(()) };
        let same_store = before.is_some_and(|before| before.store == settings.store);
        if !same_store {
            self.ensure_usable(change, "store", store).await?;
        }
        let unchanged =
            same_store && before.is_some_and(|before| before.residency == settings.residency);
        let Some(rule) = settings.residency.as_ref().filter(|_| !unchanged) else { return Ok(()) };
        let declared = places::declaration(change.sql(), PlaceKind::Store, store).await?;
        match rule.objection(declared.as_ref(), &rulebook.adequacy, change.now) {
            Some(reason) if same_store => Err(Invalid::new(
                "residency",
                format_args!("is not met by the store `{store}`, which {reason}"),
            )
            .into()),
            Some(reason) => Err(Invalid::new(
                "store",
                format_args!("`{store}` {reason}, which breaks the residency rule {rule}"),
            )
            .into()),
            None => Ok(()),
        }
    }

    /// Saves a tenant, and begins its move if its store is another than before.
    pub(crate) async fn resettle(
        &self,
        change: &mut Change,
        tenant: &mut Tenant,
        before: Option<&Tenant>,
    ) -> Result<()> {
        let from = before.and_then(|before| before.settings.store.clone());
        if from == tenant.settings.store {
            return tenants::save(change, tenant).await;
        }
        if let Some(earlier) = &tenant.moving_from {
            let slug = &tenant.slug;
            return Err(Error::Conflict(format!(
                "the tenant {slug} has not yet finished leaving the store `{earlier}`"
            )));
        }
        tenant.moving_from.clone_from(&from);
        tenants::save(change, tenant).await?;
        sqlx::query(
            "INSERT INTO stays (tenant_id, revision, store, since) VALUES ($1, $2, $3, $4)",
        )
        .bind(tenant.id.as_str())
        .bind(change.revision)
        .bind(tenant.settings.store.as_deref())
        .bind(millis(change.now))
        .execute(change.sql())
        .await?;
        match from {
            Some(store) => {
                change
                    .depart(Departure {
                        tenant: tenant.id,
                        store,
                        target: tenant.settings.store.clone(),
                    })
                    .await
            }
            None => Ok(()),
        }
    }

    /// Before any node can learn of a move, its old store must refuse the tenant.
    pub(crate) async fn fence_moves(&self, departures: &[Departure]) -> Result<()> {
        let mut moves = BTreeMap::<_, Vec<_>>::new();
        for Departure { tenant, store, target } in departures {
            if let Some(target) = target {
                moves.entry((store, target)).or_default().push(*tenant);
            }
        }
        for (store, target) in moves.keys() {
            let gap = self.limiter.clock_gap(store, target).await.map_err(|_| {
                Error::Unreachable(format!(
                    "a move needs both `{store}` and `{target}` to answer; nothing was changed"
                ))
            })?;
            if gap > CLOCKS_WITHIN {
                let gap = words::roughly(gap);
                return Err(Error::Conflict(format!(
                    "the clocks of `{store}` and `{target}` differ by {gap}; set them first"
                )));
            }
        }
        for ((store, target), tenants) in &moves {
            self.limiter.unfence(target, tenants).await?;
            self.limiter.fence(store, tenants, FIRST_FENCE).await?;
        }
        Ok(())
    }

    /// Finishes every move and deletion that any node has begun. To be called every few seconds.
    pub async fn finish_departures(&self) -> Result<()> {
        let _turn = self.departing.lock().await;
        let stores: Vec<String> = sqlx::query_scalar("SELECT DISTINCT store FROM departures")
            .fetch_all(&self.database.pool)
            .await?;
        let mut outcome = Ok(());
        for store in stores {
            outcome = outcome.and(self.vacate(&store.parse()?).await);
        }
        outcome
    }

    async fn vacate(&self, store: &Name) -> Result<()> {
        if !self.limiter.store(store)?.is_answering() {
            return Err(Error::Unreachable(format!("the store `{store}` is not answering")));
        }
        // Under the writers' lock, so that no tenant is fenced after it has moved back.
        let mut lock = self.database.change(ActorId::System).await?;
        let rows: Vec<(String, Option<String>, i64)> =
            sqlx::query_as("SELECT tenant_id, target, revision FROM departures WHERE store = $1")
                .bind(&**store)
                .fetch_all(lock.sql())
                .await?;
        let mut leaving = BTreeMap::new();
        for (tenant, target, _) in &rows {
            leaving.insert(tenant.parse()?, target.as_deref().map(str::parse).transpose()?);
        }
        self.limiter
            .fence(store, &leaving.keys().copied().collect::<Vec<_>>(), LASTING_FENCE)
            .await?;
        drop(lock);

        self.limiter.vacate(store, &leaving).await?;

        let mut change = self.database.change(ActorId::System).await?;
        for (tenant, target, revision) in &rows {
            let finished = sqlx::query(
                "DELETE FROM departures WHERE store = $1 AND tenant_id = $2 AND revision = $3",
            )
            .bind(&**store)
            .bind(tenant)
            .bind(revision)
            .execute(change.sql())
            .await?;
            if finished.rows_affected() == 0 {
                continue;
            }
            sqlx::query("UPDATE tenants SET moving_from = NULL, revision = $1 WHERE id = $2")
                .bind(change.revision)
                .bind(tenant)
                .execute(change.sql())
                .await?;
            sqlx::query(
                "UPDATE stays SET until = $1 WHERE tenant_id = $2 AND store = $3 AND until IS NULL",
            )
            .bind(millis(change.now))
            .bind(tenant)
            .bind(&**store)
            .execute(change.sql())
            .await?;
            let details = serde_json::json!({"carried_to": target});
            change.audit(
                Entry::new("store.purge", Some(tenant.parse()?), store)
                    .states(None, Some(&details)),
            )?;
        }
        change.commit().await?;
        self.refresh().await
    }
}

impl Change {
    pub(crate) async fn depart(&mut self, departure: Departure) -> Result<()> {
        sqlx::query(
            "INSERT INTO departures (store, tenant_id, target, revision) VALUES ($1, $2, $3, $4)
             ON CONFLICT (store, tenant_id) DO UPDATE SET target = $3, revision = $4",
        )
        .bind(&*departure.store)
        .bind(departure.tenant.as_str())
        .bind(departure.target.as_deref())
        .bind(self.revision)
        .execute(self.sql())
        .await?;
        self.departures.push(departure);
        Ok(())
    }
}
