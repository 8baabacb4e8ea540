//! The tenants that were last active, last refused and fullest, so that the overview reads only
//! those.

use std::cmp::Reverse;

use ebbgate_model::{DataClass, TenantId};

use super::Notes;
use crate::{
    Limiter, TenantPolicy,
    decide::Verdict,
    store::{ANY_SCORE, EntryName, Lapse, Ranked, Ranking, Store, StoreError},
};

const ACTIVE: &str = "active";
const REFUSED: &str = "refused";
const FULLEST: &str = "fullest";
const LOCKED: &str = "locked";
const READ: usize = 24;
pub(crate) const LISTED: usize = 4096;
/// In thousandths. Emptier tenants are found among those last active.
const FULL_ENOUGH: u64 = 500;

/// How full the fullest enforced limit on requests is, in thousandths.
pub(super) fn fill(verdict: &Verdict) -> u64 {
    let requests =
        verdict.enforced().filter(|(demand, _)| !demand.rule.classes.has(DataClass::Login));
    let fills = requests.map(|(demand, standing)| demand.rule.limit.fill(standing.used));
    fills.max().unwrap_or(0)
}

pub(super) fn rankings<'a>(
    noted: impl Iterator<Item = (TenantId, &'a Notes)> + Clone,
) -> impl Iterator<Item = Ranking> {
    let ranking = |what, score: fn(&Notes) -> Option<u64>| {
        let tenants = noted.clone().filter(|(tenant, _)| *tenant != TenantId::INSTALLATION);
        let mut scored: Vec<_> =
            tenants.filter_map(|(tenant, notes)| Some((score(notes)?, tenant, notes))).collect();
        scored.sort_unstable_by_key(|(score, ..)| Reverse(*score));
        scored.truncate(4 * READ);
        Some(Ranking {
            name: EntryName::recent_tenants(what),
            expires_at: scored.iter().map(|(.., notes)| notes.last_active + notes.life).max()?,
            entries: scored.iter().map(|(score, tenant, _)| entry(*score, *tenant)).collect(),
            keep: LISTED,
            lapse: Lapse::Latest,
        })
    };
    [
        ranking(ACTIVE, |notes| Some(notes.last_active.millis())),
        ranking(REFUSED, |notes| notes.denials.iter().map(|record| record.at.millis()).max()),
        ranking(LOCKED, |notes| {
            let logins = notes.denials.iter().filter(|record| record.subjects().account.is_some());
            logins.map(|record| record.at.millis()).max()
        }),
        ranking(FULLEST, |notes| Some(notes.fill).filter(|fill| *fill >= FULL_ENOUGH)),
    ]
    .into_iter()
    .flatten()
}

fn entry(score: u64, tenant: TenantId) -> Ranked {
    Ranked { score, member: tenant.as_str().into() }
}

/// Takes tenants that have left a store off its lists.
pub(crate) async fn forget(
    store: &Store,
    tenants: impl Iterator<Item = TenantId>,
) -> Result<(), StoreError> {
    let members: Vec<_> = tenants.map(|tenant| entry(0, tenant).member).collect();
    for what in [ACTIVE, REFUSED, LOCKED, FULLEST] {
        store.unlist(&EntryName::recent_tenants(what), &members).await?;
    }
    Ok(())
}

impl Limiter {
    /// Those that were fullest when last seen, and those last active, from the stores that answer.
    pub async fn under_pressure(&self) -> Vec<TenantId> {
        let mut tenants = [self.recent(FULLEST).await, self.recent(ACTIVE).await].concat();
        tenants.sort_unstable();
        tenants.dedup();
        tenants
    }

    /// Makes room among the fullest, for a tenant whose budgets have come back since.
    pub async fn note_fill(&self, tenant: &TenantPolicy, fill: u64) -> Result<(), StoreError> {
        match fill {
            FULL_ENOUGH.. => Ok(()),
            _ => {
                self.store_of(tenant)?
                    .unlist(&EntryName::recent_tenants(FULLEST), &[entry(0, tenant.id).member])
                    .await
            }
        }
    }

    /// The latest first, from the stores that answer.
    pub async fn recently_refused(&self, only_logins: bool) -> Vec<TenantId> {
        self.recent(if only_logins { LOCKED } else { REFUSED }).await
    }

    async fn recent(&self, what: &str) -> Vec<TenantId> {
        let (list, mut entries) = ([EntryName::recent_tenants(what)], Vec::new());
        for store in self.stores().values() {
            entries.extend(store.top(&list, ANY_SCORE, READ).await.unwrap_or_default());
        }
        entries.sort_unstable_by(|one, other| other.cmp(one));
        let tenants =
            entries.iter().filter_map(|entry| str::from_utf8(&entry.member).ok()?.parse().ok());
        tenants.take(READ).collect()
    }
}
