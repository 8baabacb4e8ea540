//! Support's tools: resets, blocks, look-ups and trials. Their audit entries say what kind of
//! subject it was, never which.

use ebbgate_limiter::{Refused, Whom};
use ebbgate_model::{
    Actor, Block, BlockRequest, Check, DenialBlock, DenialId, Explanation, Invalid, KeyId, Name,
    NamedDenial, Per, Reset, ResetRequest, Right, Span, SubjectRequest, TenantId, Timestamp, Trial,
    TrialRequest,
};
use serde_json::{Value, json};

use crate::{
    Error, Result, Service,
    change::{Change, Entry, require},
    database::millis,
    directory::Resolved,
};

const DENIALS_EXPLAINED: usize = 20;

impl Service {
    pub async fn reset(&self, actor: &Actor, slug: &Name, request: ResetRequest) -> Result<Reset> {
        let key = request.key;
        let found = self.with_key(self.controlled(actor, slug).await?, key).await?;
        // Begun first, so that nothing is reset while the audit log cannot be written.
        let change = self.administer(actor).await?;
        let limits = self.limiter.reset(found.policy(), request).await?;
        self.note(change, "counter.reset", &found, json!({"limits": limits, "key": key})).await?;
        Ok(Reset { limits })
    }

    pub async fn block(&self, actor: &Actor, slug: &Name, request: BlockRequest) -> Result<Block> {
        let found = self.controlled(actor, slug).await?;
        let (subject, span) = request.into_parts()?;
        self.raise_block(actor, &found, Whom::Typed(&subject), span).await
    }

    pub async fn unblock(&self, actor: &Actor, slug: &Name, subject: SubjectRequest) -> Result<()> {
        let found = self.controlled(actor, slug).await?;
        self.lift_block(actor, &found, Whom::Typed(&subject.subject()?)).await
    }

    /// One denial, and until when its counter or block goes on refusing.
    pub async fn denial(
        &self,
        actor: &Actor,
        slug: &Name,
        id: DenialId,
    ) -> Result<(NamedDenial, Option<Timestamp>)> {
        let (found, refused) = self.refused(actor, slug, id, Right::Read).await?;
        let until = self
            .limiter
            .still_refused(found.policy(), std::slice::from_ref(&refused))
            .await?
            .pop()
            .flatten();
        Ok((self.name_denial(&found, refused.denial), until))
    }

    /// Clears the counter that refused, with its penalty or lockout.
    pub async fn reset_denial(&self, actor: &Actor, slug: &Name, id: DenialId) -> Result<Reset> {
        let (found, refused) = self.refused(actor, slug, id, |_| Right::Administer).await?;
        let change = self.administer(actor).await?;
        if !self.limiter.reset_refused(&found.tenant.policy, &refused).await? {
            return Err(Error::Conflict(
                "a block refused this request, and no counter; lift the block".to_owned(),
            ));
        }
        let limits = vec![refused.denial.limit];
        self.note(
            change,
            "counter.reset",
            &found,
            json!({"limits": limits, "key": refused.denial.key}),
        )
        .await?;
        Ok(Reset { limits })
    }

    pub async fn block_denied(
        &self,
        actor: &Actor,
        slug: &Name,
        id: DenialId,
        request: DenialBlock,
    ) -> Result<Block> {
        let (found, refused) = self.refused(actor, slug, id, |_| Right::Administer).await?;
        self.raise_block(actor, &found, Whom::Refused(&refused, request.subject), request.duration)
            .await
    }

    pub async fn unblock_denied(
        &self,
        actor: &Actor,
        slug: &Name,
        id: DenialId,
        subject: Per,
    ) -> Result<()> {
        let (found, refused) = self.refused(actor, slug, id, |_| Right::Administer).await?;
        self.lift_block(actor, &found, Whom::Refused(&refused, subject)).await
    }

    /// Why someone is refused by one tenant's limits, or by any.
    pub async fn explain(
        &self,
        actor: &Actor,
        slug: Option<&Name>,
        subject: SubjectRequest,
    ) -> Result<Explanation> {
        require(actor, Right::Oversee)?;
        let (only, subject) =
            (self.tenant_or_all(actor, slug).await?.map(|found| found.id()), subject.subject()?);
        let mut change = self.database.change(actor.id).await?;
        change.audit(Entry::new("subject.explain", only, subject.kind().as_str()))?;
        change.commit().await?;
        self.flush_denials().await;
        let (mut traces, mut counters) =
            self.search(&subject, only, &self.stores_of(only)?).await?;
        counters.sort_by_key(|counter| std::cmp::Reverse(counter.refuses_until));
        traces.denials.truncate(DENIALS_EXPLAINED);
        Ok(Explanation { counters, denials: traces.denials })
    }

    /// What a check would answer now. It spends nothing.
    pub async fn try_request(
        &self,
        actor: &Actor,
        slug: &Name,
        request: TrialRequest,
    ) -> Result<Trial> {
        let TrialRequest { key, ip, user, method, path, cost } = request;
        let found =
            self.with_key(self.authorise(actor, slug, |_| Right::Oversee).await?, key).await?;
        if ip.is_some() || user.is_some() {
            let change = self.database.change(actor.id).await?;
            self.note(
                change,
                "check.try",
                &found,
                json!({"ip": ip.is_some(), "user": user.is_some(), "key": key}),
            )
            .await?;
        }
        if key.is_some_and(|id| {
            !self.directory.read(|known| {
                known.key_of(found.id(), id).is_some_and(|key| key.is_active(self.now()))
            })
        }) {
            return Err(Invalid::new(
                "key",
                "is disabled, expired or revoked, so the answer would be 401",
            )
            .into());
        }
        self.ensure_open(&found)?;
        let check = Check { ip, user, method, path, cost, peek: true, ..Check::default() };
        let decision = self.limiter.check(found.policy(), &check).await?;
        Ok(Trial {
            headers: decision.headers(),
            decision,
            limits: found.policy().limits(self.now()).cloned().collect(),
        })
    }

    pub(crate) async fn with_key(&self, found: Resolved, key: Option<KeyId>) -> Result<Resolved> {
        let Some(id) = key else { return Ok(found) };
        let with_key =
            self.directory.find(|known| known.with_key(known.key_of(found.id(), id)?)).await;
        Ok(with_key
            .ok_or_else(|| Invalid::new("key", "is not the id of one of this tenant's keys"))?)
    }

    async fn raise_block(
        &self,
        actor: &Actor,
        found: &Resolved,
        whom: Whom<'_>,
        span: Span,
    ) -> Result<Block> {
        let mut change = self.administer(actor).await?;
        let until = self.limiter.block(&found.tenant.policy, whom, span).await?;
        sqlx::query("UPDATE tenants SET blocks_until = $1, revision = $2 WHERE id = $3 AND blocks_until < $1")
            .bind(millis(until))
            .bind(change.revision)
            .bind(found.id().as_str())
            .execute(change.sql())
            .await?;
        self.note(change, "subject.block", found, json!({"subject": whom.kind(), "until": until}))
            .await?;
        Ok(Block { until })
    }

    async fn lift_block(&self, actor: &Actor, found: &Resolved, whom: Whom<'_>) -> Result<()> {
        let change = self.administer(actor).await?;
        self.limiter.unblock(&found.tenant.policy, whom).await?;
        self.note(change, "subject.unblock", found, json!({"subject": whom.kind()})).await
    }

    async fn refused(
        &self,
        actor: &Actor,
        slug: &Name,
        id: DenialId,
        right: fn(TenantId) -> Right,
    ) -> Result<(Resolved, Refused)> {
        // The dashboard's own lockouts are lifted like a tenant's.
        let found = match self
            .directory
            .read(|known| known.by_id(TenantId::INSTALLATION))
            .filter(|_| *slug == Name::SIGN_IN)
        {
            Some(sign_in) => require(actor, right(sign_in.id())).map(|()| sign_in)?,
            None => self.authorise(actor, slug, right).await?,
        };
        let refused = self
            .limiter
            .refused(&found.tenant.policy, id)
            .await?
            .ok_or(Error::NotFound("denial; it may have been forgotten"))?;
        Ok((self.with_key(found, refused.denial.key).await?, refused))
    }

    async fn note(
        &self,
        mut change: Change,
        action: &'static str,
        found: &Resolved,
        details: Value,
    ) -> Result<()> {
        change.audit(
            Entry::new(action, Some(found.id()), &found.tenant.policy.slug)
                .states(None, Some(&details)),
        )?;
        self.commit(change).await
    }

    async fn controlled(&self, actor: &Actor, slug: &Name) -> Result<Resolved> {
        self.authorise(actor, slug, |_| Right::Administer).await
    }
}
