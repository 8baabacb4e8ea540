//! Outbound budgets: tenants whose checks come from the operator's own workers.

use ebbgate_model::{
    Actor, Invalid, LimitUse, Name, OutboundBudget, OutboundState, Pause, Range, Right, Span,
    UpstreamRefusal,
};

use crate::{Error, Result, Service, change::require, directory::Resolved, usage::GIVEN_UP};

const LONGEST_PAUSE: Span = Span::days(1);

impl Service {
    /// Pauses every worker.
    pub async fn report_upstream_refusal(
        &self,
        actor: &Actor,
        slug: &Name,
        report: UpstreamRefusal,
    ) -> Result<Pause> {
        let span = report.retry_after.unwrap_or(Span::seconds(1));
        let pause = || async {
            let found = self.outbound(actor, slug).await?;
            if span > LONGEST_PAUSE {
                return Err(Invalid::new(
                    "retry_after",
                    format_args!("must be at most {LONGEST_PAUSE}"),
                )
                .into());
            }
            let until = self.limiter.pause(&found.tenant.policy, span).await?;
            self.usage.count_outbound(found.id(), None, false, self.now());
            Ok(Pause { until })
        };
        self.following_moves(pause).await
    }

    pub async fn report_given_up(&self, actor: &Actor, slug: &Name) -> Result<()> {
        self.usage.count_given_up(self.outbound(actor, slug).await?.id(), self.now());
        Ok(())
    }

    /// In order of slug.
    pub async fn outbound_budgets(&self, actor: &Actor) -> Result<Vec<OutboundBudget>> {
        require(actor, Right::Oversee)?;

        let mut budgets = Vec::new();
        for found in self.resolve_all(self.directory.read(|known| known.roll.outbound())) {
            budgets.push(OutboundBudget {
                slug: found.tenant.policy.slug.clone(),
                name: found.tenant.name.clone(),
                tightest: self
                    .limit_use(&found)
                    .await
                    .unwrap_or_default()
                    .into_iter()
                    .max_by_key(LimitUse::fill),
                totals: self
                    .series(found.id(), None, Range::Day)
                    .await?
                    .iter()
                    .map(|point| point.totals)
                    .sum(),
                state: self.outbound_state(&found, Range::Day).await?,
            });
        }

        Ok(budgets)
    }

    pub(crate) async fn outbound_state(
        &self,
        found: &Resolved,
        range: Range,
    ) -> Result<OutboundState> {
        let given_up = self.series(found.id(), Some(GIVEN_UP), range).await?;
        Ok(OutboundState {
            paused_for: self
                .limiter
                .paused_for(&found.tenant.policy)
                .await
                .unwrap_or_default()
                .whole_seconds(),
            given_up: given_up.iter().map(|point| point.totals.refused).sum(),
        })
    }

    /// A gateway's token must not be able to pause a customer.
    async fn outbound(&self, actor: &Actor, slug: &Name) -> Result<Resolved> {
        require(actor, Right::Decide)?;
        let found = self
            .directory
            .find(|known| known.by_slug(slug).filter(|found| found.tenant.policy.outbound));
        found.await.ok_or(Error::NotFound("outbound budget"))
    }
}
