//! The tenants that were last active and last refused, so that the overview reads only those.

use std::cmp::Reverse;

use ebbgate_model::{TenantId, Timestamp};

use super::{HOUR, LIFE, Notes, hours};
use crate::{
    Limiter,
    store::{EntryName, Position, Ranked, Ranking},
};

const ACTIVE: &str = "active";
const REFUSED: &str = "refused";
const LISTED: usize = 24;

pub(super) fn rankings(tenants: &[(TenantId, Notes)]) -> impl Iterator<Item = Ranking> {
    let tenants = tenants.iter().filter(|(tenant, _)| *tenant != TenantId::INSTALLATION);
    let active = tenants.clone().map(|(tenant, notes)| (notes.last_active, *tenant));
    let refused = tenants.filter_map(|(tenant, notes)| {
        Some((notes.denials.iter().map(|record| record.at).max()?, *tenant))
    });
    [ranking(ACTIVE, active.collect()), ranking(REFUSED, refused.collect())].into_iter().flatten()
}

fn ranking(what: &str, mut tenants: Vec<(Timestamp, TenantId)>) -> Option<Ranking> {
    tenants.sort_unstable_by_key(|entry| Reverse(*entry));
    let hour = tenants.first()?.0.floor(HOUR);
    let entry = |(at, tenant): &(Timestamp, TenantId)| Ranked {
        score: at.millis(),
        member: tenant.as_str().into(),
    };
    Some(Ranking {
        name: EntryName::recent_tenants(what, hour),
        entries: tenants.iter().take(LISTED).map(entry).collect(),
        keep: LISTED,
        expires_at: hour + LIFE,
    })
}

impl Limiter {
    /// The latest first, from the stores that answer.
    pub async fn recently_active(&self) -> Vec<TenantId> {
        self.recent(ACTIVE).await
    }

    /// The latest first, from the stores that answer.
    pub async fn recently_refused(&self) -> Vec<TenantId> {
        self.recent(REFUSED).await
    }

    async fn recent(&self, what: &str) -> Vec<TenantId> {
        let lists: Vec<_> =
            hours(self.clock.now()).map(|hour| EntryName::recent_tenants(what, hour)).collect();
        let mut entries = Vec::new();
        for store in self.stores().values() {
            entries.extend(
                store.top(&lists, Position::TOP, LISTED * lists.len()).await.unwrap_or_default(),
            );
        }
        entries.sort_unstable_by(|one, other| other.cmp(one));
        let mut tenants = Vec::new();
        for tenant in
            entries.iter().filter_map(|entry| str::from_utf8(&entry.member).ok()?.parse().ok())
        {
            if tenants.len() < LISTED && !tenants.contains(&tenant) {
                tenants.push(tenant);
            }
        }
        tenants
    }
}
