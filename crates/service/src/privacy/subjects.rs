//! Showing and erasing what is held about one person, and forgetting everyone at once.

use ebbgate_limiter::{Traces, mentions, request_tag};
use ebbgate_model::{
    Access, AccessRequest, Actor, EraseRequest, HeldCounter, Invalid, Name, PlaceKind, Receipt,
    RequestKind, Right, Span, Subject, TenantId, words,
};
use serde_json::json;

use super::{article15, findings, request_log::Case};
use crate::{
    Error, Result, Service,
    change::{Entry, require},
    credential::random_text,
    tenants,
};

/// A time that was typed in a zone ahead of UTC is not in the future.
const RECEIVED_WITHIN: Span = Span::days(1);

impl Service {
    pub async fn access(&self, actor: &Actor, request: AccessRequest) -> Result<Access> {
        let (subject, case) = self.read_request(actor, RequestKind::Access, request).await?;
        let mut change = self.database.change(actor.id).await?;
        let revision = case.open(&mut change).await?;
        self.commit(change).await?;

        let (traces, counters, _) = self.search_fully(&subject, &case, revision).await?;
        let places = self.survey_places().await?;
        let information = article15::information(self, &case, &counters, &traces.denials, &places);
        let mut change = self.database.change(actor.id).await?;
        let request =
            case.close(&mut change, (counters.len() + traces.denials.len()) as u64).await?;
        self.commit_and_review(change).await?;
        Ok(Access { request, counters, denials: traces.denials, information })
    }

    /// It succeeds only if every store and node has done its part.
    pub async fn erase(&self, actor: &Actor, request: EraseRequest) -> Result<Receipt> {
        let (request, lift_lockouts) = request.into_parts();
        let (subject, case) = self.read_request(actor, RequestKind::Erasure, request).await?;
        let mut change = self.database.change(actor.id).await?;
        let revision = case.open(&mut change).await?;
        // While a store is away the attempt must fail anyway, and the nodes need their memory.
        if self.stores_of(case.tenant_id()).is_ok() {
            change.announce_erasure(case.tenant_id()).await?;
        }
        self.commit(change).await?;

        let (traces, counters, stores) = self.search_fully(&subject, &case, revision).await?;
        let mut lockouts: Vec<_> =
            counters.iter().filter(|counter| counter.locks_out()).map(lockout).collect();
        lockouts.sort_unstable();
        lockouts.dedup();
        if !lockouts.is_empty() && !lift_lockouts {
            let lockouts = words::some_of(lockouts, 10);
            return Err(Error::WouldLiftLockout(format!("erasing would end {lockouts}")));
        }
        self.limiter.erase(&traces).await.map_err(|error| unfinished(error.into()))?;

        let (counters, denials, lockouts_lifted) =
            (counters.len() as u64, traces.denials.len() as u64, lockouts.len() as u64);
        let places = self.survey_places().await?;
        let copies = |store: &Name| match places
            .iter()
            .find(|place| place.kind == PlaceKind::Store && place.name == *store)
        {
            Some(place) => findings::copies_out_of_reach(place),
            None => vec![format!("Store {store}: any files and backups that are left of it")],
        };
        let mut ever = self.former_stores(case.tenant_id()).await?;
        ever.extend(stores.iter().cloned());
        let not_reached = ever.iter().flat_map(copies).collect();
        let mut change = self.database.change(actor.id).await?;
        let details = json!({"subject": case.subject, "counters": counters, "denials": denials, "lockouts_lifted": lockouts_lifted});
        case.audit(&mut change, "subject.erase", details)?;
        let request = case.close(&mut change, counters + denials).await?;
        self.commit_and_review(change).await?;
        Ok(Receipt {
            request,
            erased: counters + denials,
            counters,
            denials,
            lockouts_lifted,
            stores,
            not_reached,
        })
    }

    /// Gives everyone a new pseudonym, and removes what is held under the old ones.
    pub async fn rotate_secret(
        &self,
        actor: &Actor,
        slug: &Name,
        restart_counters: bool,
    ) -> Result<()> {
        let mut change = self.administer(actor).await?;
        let tenant = tenants::get(change.sql(), slug).await?;
        if !restart_counters {
            return Err(Error::Conflict(
                "a new secret restarts every per-person counter, ends lockouts, blocks and device tokens, and deletes \
                 the denials that name a person; send `restart_counters`: true to go ahead"
                    .to_owned(),
            ));
        }
        ensure_settled(&tenant.slug, tenant.moving_from.as_ref())?;
        self.ensure_answering(tenant.settings.store.iter())?;
        sqlx::query("UPDATE tenants SET salt = $1, revision = $2 WHERE id = $3")
            .bind(random_text(22))
            .bind(change.revision)
            .bind(tenant.id.as_str())
            .execute(change.sql())
            .await?;
        change.announce_erasure(Some(tenant.id)).await?;
        change.audit(Entry::new("tenant.rotate_secret", Some(tenant.id), slug))?;
        let revision = change.revision;
        self.commit(change).await?;

        // What a silent node still writes under the old secret can be tied to nobody.
        self.await_nodes(revision).await?;
        let found = self.authorise(actor, slug, |_| Right::Administer).await?;
        Ok(self.limiter.erase_everyone(&found.tenant.policy).await?)
    }

    /// Says what would be wrong with a request, before anyone is asked to confirm it.
    pub async fn vet_request(&self, actor: &Actor, request: AccessRequest) -> Result<()> {
        self.read_request(actor, RequestKind::Erasure, request).await.map(drop)
    }

    async fn read_request(
        &self,
        actor: &Actor,
        kind: RequestKind,
        request: AccessRequest,
    ) -> Result<(Subject, Case)> {
        require(actor, Right::Govern)?;
        let AccessRequest { ip, user, account, tenant, reference, received_at } = request;
        let subject = Subject::one_of(ip, user, account)?;
        if tenant.is_none() && matches!(subject, Subject::User(_)) {
            return Err(Invalid::new(
                "tenant",
                "is required for a user id, which means someone else to each tenant",
            )
            .into());
        }
        if mentions(&reference, &subject) {
            return Err(Invalid::new(
                "reference",
                "must not contain the identifier, because it is logged",
            )
            .into());
        }
        if received_at.is_some_and(|received| received > self.now() + RECEIVED_WITHIN) {
            return Err(Invalid::new("received_at", "must not be in the future").into());
        }
        let tenant = match self.tenant_or_all(actor, tenant.as_ref()).await {
            Err(Error::NotFound(_)) => return Err(Invalid::new("tenant", "does not exist").into()),
            found => found?,
        };
        let tag = request_tag(&self.secret, &reference, &subject);
        let case = Case { kind, reference, subject: subject.kind(), tenant, received_at, tag };
        Ok((subject, case))
    }

    /// Everything that was decided before `revision`, on any node, and the stores that hold it.
    async fn search_fully(
        &self,
        subject: &Subject,
        case: &Case,
        revision: i64,
    ) -> Result<(Traces, Vec<HeldCounter>, Vec<Name>)> {
        let stores = self.stores_of(case.tenant_id()).map_err(unfinished)?;
        let silent = self.await_nodes(revision).await?;
        if !silent.is_empty() && case.kind == RequestKind::Erasure {
            return Err(unfinished(Error::Unreachable(format!(
                "the node {} has not confirmed that it holds nothing back (one that has died counts as gone after 30 s)",
                words::list(&silent)
            ))));
        }
        let (traces, counters) =
            self.search(subject, case.tenant_id(), &stores).await.map_err(unfinished)?;
        // A move may have carried an entry past the search.
        if self.has_moved_since(revision).await? {
            return Err(Error::Conflict("a tenant moved during the search; try again".to_owned()));
        }
        Ok((traces, counters, stores))
    }

    pub(crate) async fn search(
        &self,
        subject: &Subject,
        only: Option<TenantId>,
        stores: &[Name],
    ) -> Result<(Traces, Vec<HeldCounter>)> {
        let traces = self.limiter.trace(subject, only, stores, &|id| self.policy_of(id)).await?;
        let mut counters = Vec::new();
        for trace in &traces.counters {
            let found = self.directory.read(|known| {
                let key = trace.key.and_then(|budget| known.key_with_budget(trace.tenant, budget));
                key.map_or_else(|| known.by_id(trace.tenant), |key| known.with_key(key))
            });
            if let Some(found) = found {
                counters.push(self.limiter.describe(trace, found.policy()).await?);
            }
        }
        Ok((traces, counters))
    }

    /// Those that a search for one tenant or for all must walk, provided that it can.
    pub(crate) fn stores_of(&self, only: Option<TenantId>) -> Result<Vec<Name>> {
        let mut tenants = self.all_tenants();
        tenants.retain(|tenant| only.is_none_or(|id| tenant.policy.id == id));
        tenants.iter().try_for_each(|tenant| {
            ensure_settled(&tenant.policy.slug, tenant.policy.moving_from.as_ref())
        })?;
        let mut stores: Vec<_> = tenants.iter().map(|tenant| tenant.policy.store.clone()).collect();
        stores.extend(self.store_names().into_iter().filter(|_| only.is_none()));
        stores.sort_unstable();
        stores.dedup();
        self.ensure_answering(stores.iter()).map(|()| stores)
    }

    async fn has_moved_since(&self, revision: i64) -> Result<bool> {
        let moved = sqlx::query(
            "SELECT 1 FROM stays later JOIN stays earlier ON earlier.tenant_id = later.tenant_id AND earlier.revision < later.revision
             WHERE later.revision > $1 LIMIT 1",
        );
        Ok(moved.bind(revision).fetch_optional(&self.database.pool).await?.is_some())
    }
}

fn ensure_settled(slug: &Name, moving_from: Option<&Name>) -> Result<()> {
    match moving_from {
        Some(store) => Err(Error::Conflict(format!(
            "the tenant {slug} is still leaving the store `{store}`; try again when it has"
        ))),
        None => Ok(()),
    }
}

fn unfinished(error: Error) -> Error {
    match error {
        Error::Store(_) | Error::Unreachable(_) => Error::Unreachable(format!(
            "{error}, so the request is not complete; it stays open until you repeat it"
        )),
        other => other,
    }
}

fn lockout(counter: &HeldCounter) -> String {
    match &counter.limit {
        Some(limit) => format!("the lockout by `{limit}` at {}", counter.tenant),
        None => format!("the {} at {}", counter.kind, counter.tenant),
    }
}
