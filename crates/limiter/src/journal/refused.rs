//! Goes from a denial to the counter or block behind it, without knowing who the person is.

use ebbgate_model::{Denial, DenialId, Timestamp};
use foldhash::HashSet;

use super::{denials::Record, listing::READ_PER_PAGE};
use crate::{
    Limiter, Policy, TenantPolicy,
    names::Subjects,
    rule::Demand,
    store::{ANY_SCORE, Counter, EntryName, StoreError},
};

pub struct Refused {
    pub denial: Denial,
    pub(crate) subjects: Subjects,
    /// None for a block.
    counter: Option<EntryName>,
}

impl Refused {
    fn new(record: Record, tenant: &TenantPolicy) -> Self {
        Self {
            subjects: record.subjects(),
            counter: record.counter().cloned(),
            denial: record.into_denial(&tenant.retention),
        }
    }

    /// The entries that can keep refusing after it.
    fn holds(&self, tenant: &TenantPolicy) -> Vec<EntryName> {
        match &self.counter {
            Some(counter) => vec![counter.hold()],
            None if tenant.outbound => vec![EntryName::pause(tenant.id)],
            None => {
                self.subjects.people().map(|person| EntryName::block(tenant.id, person)).collect()
            }
        }
    }
}

impl Limiter {
    pub async fn refused(
        &self,
        tenant: &TenantPolicy,
        id: DenialId,
    ) -> Result<Option<Refused>, StoreError> {
        let lists = self.denial_lists(tenant, id.at, None).await?;
        let entries = self
            .store_of(tenant)?
            .top(&lists, id.at.millis()..=id.at.millis(), READ_PER_PAGE)
            .await?;
        let record = entries.iter().filter_map(Record::read).find(|record| record.id() == id);
        Ok(record
            .map(|record| Refused::new(record, tenant))
            .filter(|refused| refused.denial.expires_at > self.clock.now()))
    }

    /// Clears the counter that refused, with its penalty or lockout, or ends the pause. False for a block.
    pub async fn reset_refused(
        &self,
        tenant: &TenantPolicy,
        refused: &Refused,
    ) -> Result<bool, StoreError> {
        let pause = tenant.outbound.then(|| EntryName::pause(tenant.id));
        let Some(counter) = refused.counter.clone().or(pause) else { return Ok(false) };
        self.clear(tenant, counter.clearing().into()).await.map(|()| true)
    }

    /// For each, until when the same counter or block goes on refusing, if it still does.
    pub async fn still_refused(
        &self,
        policy: Policy<'_>,
        all: &[Refused],
    ) -> Result<Vec<Option<Timestamp>>, StoreError> {
        let (tenant, now) = (policy.tenant, self.clock.now());
        let demand = |refused: &Refused| {
            let counter = refused.counter.clone()?;
            Some(Demand::unit(policy.rule_tagged(counter.limit()?, now)?, counter))
        };
        let demands: Vec<_> = all.iter().filter_map(demand).collect();
        let mut standings = self.peek(tenant, &demands).await?.into_iter();
        let holds: Vec<_> = all.iter().flat_map(|refused| refused.holds(tenant)).collect();
        let mut holds = self.store_of(tenant)?.counters(&holds).await?.into_iter();
        let until = |refused: &Refused| {
            let full =
                demand(refused).and_then(|_| standings.next()).filter(|standing| !standing.fits);
            let held = holds
                .by_ref()
                .take(refused.holds(tenant).len())
                .flatten()
                .filter_map(|hold| Counter::holds_until(&hold));
            held.chain(full.map(|standing| now + standing.wait)).max().filter(|until| *until > now)
        };
        Ok(all.iter().map(until).collect())
    }

    /// The latest refusal of up to `most` clients whose logins are still refused, and whether
    /// there may be more.
    pub async fn lockouts(
        &self,
        policy: Policy<'_>,
        most: usize,
    ) -> Result<(Vec<(Denial, Timestamp)>, bool), StoreError> {
        let (tenant, now) = (policy.tenant, self.clock.now());
        let lists = self.denial_lists(tenant, Timestamp::default(), Some(true)).await?;
        let entries = self.store_of(tenant)?.top(&lists, ANY_SCORE, READ_PER_PAGE).await?;
        let mut seen = HashSet::default();
        let refusals =
            entries.iter().filter_map(Record::read).map(|record| Refused::new(record, tenant));
        let refusals =
            refusals.filter(|refused| !refused.denial.shadow && refused.denial.expires_at > now);
        let latest: Vec<_> =
            refusals.filter(|refused| seen.insert(refused.holds(tenant))).collect();
        let ends = self.still_refused(policy, &latest).await?;
        let mut lockouts: Vec<_> = latest
            .into_iter()
            .zip(ends)
            .filter_map(|(refused, until)| Some((refused.denial, until?)))
            .collect();
        let more = entries.len() == READ_PER_PAGE || lockouts.len() > most;
        lockouts.truncate(most);
        Ok((lockouts, more))
    }
}
