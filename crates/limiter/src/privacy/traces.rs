//! Finds and erases what the stores hold about one person.

use std::{collections::BTreeMap, sync::Arc};

use ebbgate_model::{
    Classes, DataClass, HeldCounter, HeldDenial, HeldKind, KeyId, Name, Per, Subject, TenantId,
    Timestamp,
};
use foldhash::HashMap;

use crate::{
    EntryKind, Erasing, Limiter, Policy, TenantPolicy, Tenants,
    journal::denials::Record,
    pseudonym::Pseudonym,
    rule::Demand,
    store::{ANY_SCORE, Counter, EntryName, Expiry, Store, StoreError},
};

/// More than any list holds.
const WHOLE_LIST: usize = 1 << 16;

/// One subject's entries, and where they are.
#[derive(Default)]
pub struct Traces {
    pub counters: Vec<Trace>,
    pub denials: Vec<HeldDenial>,
    /// By store: the entries to remove, and the members to take off lists.
    places: BTreeMap<Name, (Vec<EntryName>, Vec<Listed>)>,
}

/// A list, and some of its members.
type Listed = (EntryName, Vec<Vec<u8>>);

/// A counter or hold, or the mention of one in a list.
pub struct Trace {
    pub tenant: TenantId,
    pub key: Option<KeyId>,
    name: EntryName,
    subject: Per,
    kind: HeldKind,
    used: u64,
    holds_until: Option<Timestamp>,
    expires_at: Timestamp,
}

type Aliases = (Arc<TenantPolicy>, Vec<Pseudonym>);

/// The subject, as each tenant knows them.
struct Wanted<'a> {
    subject: &'a Subject,
    tenants: Tenants<'a>,
    aliases: HashMap<TenantId, Option<Aliases>>,
}

impl Wanted<'_> {
    /// `None` if the entry cannot be about them.
    fn as_known_to(&mut self, name: &EntryName) -> Option<&Aliases> {
        let class = self.subject.kind().class()?;
        let tenant =
            name.tenant().filter(|_| name.classes().is_some_and(|classes| classes.has(class)))?;
        let known = self.aliases.entry(tenant).or_insert_with(|| {
            let tenant = (self.tenants)(tenant)?;
            let aliases = tenant.pseudonyms.aliases(self.subject);
            Some((tenant, aliases))
        });
        known.as_ref()
    }

    fn is_in(&mut self, name: &EntryName) -> bool {
        let kind = self.subject.kind();
        self.as_known_to(name).is_some_and(|(_, aliases)| {
            name.parts()
                .any(|(per, text)| per == kind && aliases.iter().any(|alias| alias.0 == text))
        })
    }
}

impl Limiter {
    /// Walks each of `stores` once, for one tenant or for all.
    pub async fn trace(
        &self,
        subject: &Subject,
        only: Option<TenantId>,
        stores: &[Name],
        tenants: Tenants<'_>,
    ) -> Result<Traces, StoreError> {
        let mut wanted = Wanted { subject, tenants, aliases: HashMap::default() };
        let mut traces = Traces::default();
        for store_name in stores {
            let store = self.store(store_name)?;
            let (mut counters, mut lists) = (Vec::new(), Vec::new());
            let mut walk = store.walk(only.map(EntryName::owner).unwrap_or_default());
            while let Some(names) = walk.next().await? {
                for name in names {
                    if wanted.is_in(&name) {
                        counters.push(name);
                    } else if wanted.as_known_to(&name).is_some()
                        && name.kind().is_some_and(EntryKind::is_list)
                    {
                        lists.push(name);
                    }
                }
            }
            for names in [&mut counters, &mut lists] {
                names.sort_unstable();
                names.dedup();
            }

            let (now, expiries) = store.expiries(&lists).await?;
            for (name, counter) in counters.iter().zip(store.counters(&counters).await?) {
                let live = counter.filter(|counter| counter.is_live(now));
                traces
                    .counters
                    .extend(live.and_then(|counter| Trace::of(name, subject, &counter, now)));
            }
            let mut listed = Vec::new();
            for (list, expiry) in lists.into_iter().zip(expiries) {
                let expires_at = if let Expiry::At(end) = expiry { end } else { Timestamp::MAX };
                let members = traces.search(store, &list, &mut wanted, expires_at, now).await?;
                listed.extend((!members.is_empty()).then_some((list, members)));
            }
            traces.places.insert(store_name.clone(), (counters, listed));
        }
        traces.denials.sort_by_key(|denial| std::cmp::Reverse(denial.at));
        Ok(traces)
    }

    /// Returns once they are off the embedded store's disk too.
    pub async fn erase(&self, traces: &Traces) -> Result<(), StoreError> {
        for (store, (counters, lists)) in &traces.places {
            let store = self.store(store)?;
            store.remove(counters).await?;
            for (list, members) in lists {
                store.unlist(list, members).await?;
            }
            store.persist().await?;
        }
        Ok(())
    }

    /// Removes every entry of a tenant that has a pseudonym in it.
    pub async fn erase_everyone(&self, tenant: &TenantPolicy) -> Result<(), StoreError> {
        let store = self.store_of(tenant)?;
        let mut walk = store.walk(EntryName::owner(tenant.id));
        while let Some(mut names) = walk.next().await? {
            names.retain(EntryName::is_personal);
            store.remove(&names).await?;
        }
        store.persist().await
    }

    /// Empties this node's memory of the people whom it counted while a store was away.
    pub fn forget_fallback_people(&self, erasing: Erasing) {
        self.fallback.discard(|name| name.is_personal() && name.tenant().is_some_and(erasing));
    }
}

impl Traces {
    /// Notes the list's entries that are about the subject, and returns their members.
    async fn search(
        &mut self,
        store: &Store,
        list: &EntryName,
        wanted: &mut Wanted<'_>,
        expires_at: Timestamp,
        now: Timestamp,
    ) -> Result<Vec<Vec<u8>>, StoreError> {
        let (subject, is_denials) =
            (wanted.subject.kind(), list.kind() == Some(EntryKind::Denials));
        let mut entries = store.top(std::slice::from_ref(list), ANY_SCORE, WHOLE_LIST).await?;
        entries.retain(|entry| {
            if !is_denials {
                let (name, kind, used) =
                    (EntryName::from(&*entry.member), HeldKind::Ranking, entry.score);
                let Some(tenant) = name.tenant().filter(|_| wanted.is_in(&name)) else {
                    return false;
                };
                let key = name.key();
                self.counters.push(Trace {
                    tenant,
                    key,
                    name,
                    subject,
                    kind,
                    used,
                    holds_until: None,
                    expires_at,
                });
                return true;
            }
            let Some((record, (tenant, aliases))) =
                Record::read(entry).zip(wanted.as_known_to(list))
            else {
                return false;
            };
            let subjects = record.subjects();
            if !subjects.pseudonym(subject).is_some_and(|pseudonym| aliases.contains(&pseudonym)) {
                return false;
            }
            let others = Per::ALL
                .iter()
                .copied()
                .filter(|per| *per != subject && subjects.part(*per).is_some());
            let denial = record.into_denial(&tenant.retention);
            self.denials.extend((denial.expires_at > now).then(|| HeldDenial {
                tenant: tenant.slug.clone(),
                at: denial.at,
                limit: denial.limit,
                detail: denial.detail,
                route: denial.route,
                retry_after: denial.retry_after,
                shadow: denial.shadow,
                combined_with: others.collect(),
                expires_at: denial.expires_at,
            }));
            true
        });
        Ok(entries.into_iter().map(|entry| entry.member).collect())
    }
}

impl Trace {
    fn of(name: &EntryName, subject: &Subject, counter: &Counter, now: Timestamp) -> Option<Self> {
        let kind = match name.kind()? {
            EntryKind::Block => HeldKind::Block,
            EntryKind::Hold if name.classes()?.has(DataClass::Login) => HeldKind::Lockout,
            EntryKind::Hold => HeldKind::Penalty,
            _ => HeldKind::Counter,
        };
        Some(Self {
            tenant: name.tenant()?,
            key: name.key(),
            name: name.clone(),
            subject: subject.kind(),
            kind,
            used: counter.used(now),
            holds_until: counter.holds_until().filter(|until| *until > now),
            expires_at: counter.expires(),
        })
    }
}

impl Limiter {
    /// `policy` is that of the trace's tenant and key.
    pub async fn describe(
        &self,
        trace: &Trace,
        policy: Policy<'_>,
    ) -> Result<HeldCounter, StoreError> {
        let Trace { name, subject, kind, used, expires_at, .. } = trace;
        let now = self.clock.now();
        let rule = name.limit().and_then(|tag| policy.rule_tagged(tag, now));
        let full = rule.filter(|rule| {
            *kind == HeldKind::Counter && !rule.limit.shadow && *used >= rule.limit.capacity()
        });
        let refuses_until = match full {
            Some(rule) => {
                let standing =
                    self.peek(policy.tenant, &[Demand::unit(rule, name.clone())]).await?[0];
                (!standing.fits).then(|| now + standing.wait)
            }
            None => trace.holds_until,
        };
        let detail = match rule {
            _ if *kind == HeldKind::Block => "Blocked by an administrator",
            Some(rule) => &rule.sentence,
            None => "A limit that has since been changed or removed",
        };
        let (own, others): (Vec<_>, Vec<_>) = name.parts().partition(|(per, _)| per == subject);
        Ok(HeldCounter {
            tenant: policy.tenant.slug.clone(),
            kind: *kind,
            class: name.classes().and_then(Classes::main).unwrap_or(DataClass::Ip),
            pseudonym: own.iter().map(|(_, text)| String::from_utf8_lossy(text)).collect(),
            limit: rule.map(|rule| rule.limit.name.clone()),
            detail: detail.to_owned(),
            used: *used,
            refuses_until,
            combined_with: others.into_iter().map(|(per, _)| per).collect(),
            expires_at: *expires_at,
        })
    }
}
