//! Takes a tenant's entries out of a store.
//!
//! A fence first stops every node from writing there, even one that has not heard of the move.
//! From then on a check fetches the counters that it needs into the new store, while a walk brings
//! the rest. An entry is written there before it is removed here, and never overwrites one, so any
//! number of nodes can do either, and any step can be repeated.

use std::collections::{BTreeMap, BTreeSet};

use ebbgate_model::{Name, Span, TenantId};

use crate::{
    DENIALS_PER_LIST, EntryKind, Limiter,
    journal::{denials::LISTS_PER_INDEX, recent},
    store::{ANY_SCORE, Counter, EntryName, Expiry, Lapse, Ranking, Store, StoreError},
};

impl Limiter {
    pub async fn fence(
        &self,
        store: &Name,
        tenants: &[TenantId],
        span: Span,
    ) -> Result<(), StoreError> {
        self.store(store)?.raise_fences(&fences(tenants), span).await
    }

    pub async fn unfence(&self, store: &Name, tenants: &[TenantId]) -> Result<(), StoreError> {
        self.store(store)?.remove(&fences(tenants)).await
    }

    /// Entries keep their times when they move, so two stores must agree on the time.
    pub async fn clock_gap(&self, one: &Name, other: &Name) -> Result<Span, StoreError> {
        let (one, other) = tokio::try_join!(
            self.store(one)?.apply(Vec::new()),
            self.store(other)?.apply(Vec::new())
        )?;
        Ok(one.now.until(other.now).max(other.now.until(one.now)))
    }

    /// Brings each fenced tenant's entries to its new store, or deletes them if it has none.
    pub async fn vacate(
        &self,
        store: &Name,
        leaving: &BTreeMap<TenantId, Option<Name>>,
    ) -> Result<(), StoreError> {
        let source = self.store(store)?;
        let only = leaving.keys().next().filter(|_| leaving.len() == 1);
        let mut walk = source.walk(only.copied().map(EntryName::owner).unwrap_or_default());
        while let Some(names) = walk.next().await? {
            let mut by_target = BTreeMap::<_, Vec<_>>::new();
            for name in names.into_iter().filter(|name| name.kind() != Some(EntryKind::Fence)) {
                if let Some(target) = name.tenant().and_then(|tenant| leaving.get(&tenant)) {
                    by_target.entry(target).or_default().push(name);
                }
            }
            for (target, names) in by_target {
                if let Some(target) = target {
                    carry(source, self.store(target)?, &names).await?;
                }
                source.remove(&names).await?;
            }
        }
        recent::forget(source, leaving.keys().copied()).await?;
        for target in leaving.values().flatten().collect::<BTreeSet<_>>() {
            self.store(target)?.persist().await?;
        }
        source.persist().await
    }
}

/// Copies all of `source`, which nothing else is using, into `target`.
pub async fn absorb(source: &Store, target: &Store) -> Result<(), StoreError> {
    let mut walk = source.walk(EntryName::default());
    while let Some(mut names) = walk.next().await? {
        names.retain(|name| name.kind() != Some(EntryKind::Fence));
        carry(source, target, &names).await?;
    }
    Ok(())
}

/// Copies the counters of whole tenants and of keys, which a backup may keep for any time.
pub async fn copy_impersonal(source: &Store, target: &Store) -> Result<(), StoreError> {
    let mut walk = source.walk(EntryName::default());
    while let Some(mut names) = walk.next().await? {
        names.retain(|name| {
            matches!(name.kind(), Some(EntryKind::Counter | EntryKind::Hold)) && !name.is_personal()
        });
        target.restore(&found(source, &names).await?).await?;
    }
    Ok(())
}

async fn found(
    store: &Store,
    names: &[EntryName],
) -> Result<Vec<(EntryName, Counter)>, StoreError> {
    let all = names.iter().cloned().zip(store.counters(names).await?);
    Ok(all.filter_map(|(name, counter)| Some((name, counter?))).collect())
}

fn fences(tenants: &[TenantId]) -> Vec<EntryName> {
    tenants.iter().map(|tenant| EntryName::owner(*tenant).fence()).collect()
}

/// Removing them keeps a later walk from bringing back a counter that has been reset since.
pub(crate) async fn carry_counters(
    source: &Store,
    target: &Store,
    names: &[EntryName],
) -> Result<(), StoreError> {
    let found = found(source, names).await?;
    target.restore(&found).await?;
    source.remove(&found.into_iter().map(|(name, _)| name).collect::<Vec<_>>()).await
}

async fn carry(source: &Store, target: &Store, names: &[EntryName]) -> Result<(), StoreError> {
    let (lists, counters): (Vec<_>, Vec<_>) =
        names.iter().cloned().partition(|name| name.kind().is_some_and(EntryKind::is_list));
    carry_counters(source, target, &counters).await?;
    let (_, expiries) = source.expiries(&lists).await?;
    for (name, expiry) in lists.into_iter().zip(expiries) {
        let Expiry::At(expires_at) = expiry else { continue };
        let (keep, lapse) = match name.kind() {
            Some(EntryKind::DenialIndex) => (LISTS_PER_INDEX, Lapse::Latest),
            Some(EntryKind::Recent) => (recent::LISTED, Lapse::Latest),
            _ => (DENIALS_PER_LIST, Lapse::Earliest),
        };
        let entries = source.top(std::slice::from_ref(&name), ANY_SCORE, keep).await?;
        if !target.rank(&[Ranking { name, entries, keep, expires_at, lapse }]).await?.is_empty() {
            return Err(StoreError::Fenced);
        }
    }
    Ok(())
}
