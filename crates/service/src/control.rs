//! Resets and blocks. Their audit entries say what kind of subject it was, never which.

use ebbgate_model::{
    Actor, Block, BlockRequest, Invalid, Name, Reset, ResetRequest, Right, SubjectRequest,
};
use serde_json::json;

use crate::{Result, Service, change::Entry, database::millis, directory::Resolved};

impl Service {
    pub async fn reset(&self, actor: &Actor, slug: &Name, request: ResetRequest) -> Result<Reset> {
        let mut found = self.controlled(actor, slug).await?;
        let key = request.key;
        if let Some(id) = key {
            let with_key =
                self.directory.find(|known| known.with_key(known.key_of(found.id(), id)?)).await;
            found = with_key
                .ok_or_else(|| Invalid::new("key", "is not the id of one of this tenant's keys"))?;
        }
        // Begun first, so that nothing is reset while the audit log cannot be written.
        let mut change = self.administer(actor).await?;
        let limits = self.limiter.reset(found.policy(), request).await?;
        let details = json!({"limits": limits, "key": key});
        change
            .audit(Entry::new("counter.reset", Some(found.id()), slug).states(None, Some(&details)))
            .await?;
        self.commit(change).await?;
        Ok(Reset { limits })
    }

    pub async fn block(&self, actor: &Actor, slug: &Name, request: BlockRequest) -> Result<Block> {
        let found = self.controlled(actor, slug).await?;
        let (subject, span) = request.into_parts();
        let mut change = self.administer(actor).await?;
        let until = self.limiter.block(&found.tenant.policy, &subject, span).await?;
        sqlx::query("UPDATE tenants SET blocks_until = $1, revision = $2 WHERE id = $3 AND blocks_until < $1")
            .bind(millis(until))
            .bind(change.revision)
            .bind(found.id().as_str())
            .execute(change.sql())
            .await?;
        let details = json!({"subject": kind(&subject), "until": until});
        change
            .audit(Entry::new("subject.block", Some(found.id()), slug).states(None, Some(&details)))
            .await?;
        self.commit(change).await?;
        Ok(Block { until })
    }

    pub async fn unblock(&self, actor: &Actor, slug: &Name, subject: SubjectRequest) -> Result<()> {
        let found = self.controlled(actor, slug).await?;
        let mut change = self.administer(actor).await?;
        self.limiter.unblock(&found.tenant.policy, &subject).await?;
        let details = json!({"subject": kind(&subject)});
        change
            .audit(
                Entry::new("subject.unblock", Some(found.id()), slug).states(None, Some(&details)),
            )
            .await?;
        self.commit(change).await
    }

    async fn controlled(&self, actor: &Actor, slug: &Name) -> Result<Resolved> {
        self.authorise(actor, slug, |_| Right::Administer).await
    }
}

fn kind(subject: &SubjectRequest) -> &'static str {
    match subject {
        SubjectRequest { ip: Some(_), .. } => "ip",
        SubjectRequest { user: Some(_), .. } => "user",
        _ => "account",
    }
}
