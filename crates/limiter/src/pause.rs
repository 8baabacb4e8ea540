//! Holds back every worker of an outbound budget after a 429 from its upstream.

use ebbgate_model::{Span, Timestamp};

use crate::{
    Limiter, TenantPolicy,
    decide::Verdict,
    names::Subjects,
    store::{Cell, Counter, EntryName, StoreError},
};

impl Limiter {
    /// Lists the 429 among the budget's denials, and returns the pause's end.
    pub async fn pause(&self, tenant: &TenantPolicy, span: Span) -> Result<Timestamp, StoreError> {
        let outcome =
            self.apply(tenant, vec![Cell::hold_for(EntryName::pause(tenant.id), span)]).await?;
        let verdict = Verdict::paused(outcome.now, span);
        self.journal.record(tenant, &Subjects::default(), &verdict, verdict.refusal().as_ref());
        Ok(outcome.readings[0].ready_at)
    }

    pub async fn paused_for(&self, tenant: &TenantPolicy) -> Result<Span, StoreError> {
        let pause =
            self.store_of(tenant)?.counters(&[EntryName::pause(tenant.id)]).await?.pop().flatten();
        Ok(self
            .clock
            .now()
            .until(pause.as_ref().and_then(Counter::holds_until).unwrap_or_default()))
    }
}
