//! What Ebbgate has measured, as opposed to what it was told.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DataClass;
use crate::{Name, Span, Timestamp, words};

/// What one walk found of one class.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ClassEvidence {
    pub entries: u64,
    /// After any repair.
    pub longest_life: Span,
    /// These had no expiry, and were given one.
    pub without_expiry: u64,
    /// These would have lived too long, and were shortened or removed.
    pub over_policy: u64,
}

impl ClassEvidence {
    pub fn add(&mut self, other: Self) {
        self.entries += other.entries;
        self.longest_life = self.longest_life.max(other.longest_life);
        self.without_expiry += other.without_expiry;
        self.over_policy += other.over_policy;
    }

    pub fn repaired(&self) -> u64 {
        self.without_expiry + self.over_policy
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Evidence {
    pub classes: BTreeMap<DataClass, ClassEvidence>,
    /// Store entries that are about no person, such as a tenant's own quota.
    pub impersonal: ClassEvidence,
}

impl Evidence {
    pub fn of(&mut self, class: Option<DataClass>) -> &mut ClassEvidence {
        match class {
            Some(class) => self.classes.entry(class).or_default(),
            None => &mut self.impersonal,
        }
    }

    pub fn add(&mut self, other: &Self) {
        self.impersonal.add(other.impersonal);
        for (class, evidence) in &other.classes {
            self.of(Some(*class)).add(*evidence);
        }
    }

    pub fn total(&self) -> ClassEvidence {
        let mut total = self.impersonal;
        self.classes.values().for_each(|evidence| total.add(*evidence));
        total
    }
}

/// One walk through every store and the database.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RetentionCheck {
    pub at: Timestamp,
    /// It followed a shortening of the policy, so what it cut short was no fault.
    pub after_shortening: bool,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The entries in each store that was walked to its end.
    pub stores: BTreeMap<Name, u64>,
    /// The stores that were not.
    pub unreachable: Vec<Name>,
    /// What is wrong with the audit log's chain.
    pub audit_faults: Vec<String>,
}

impl RetentionCheck {
    /// How many entries should not have been as they were found.
    pub fn faults(&self) -> u64 {
        let total = self.evidence.total();
        if self.after_shortening { total.without_expiry } else { total.repaired() }
    }

    pub fn outcome(&self) -> String {
        let ClassEvidence { without_expiry, over_policy, .. } = self.evidence.total();
        let cause =
            if self.after_shortening { "cut to the new policy" } else { "over policy, repaired" };
        let remarks = [
            (without_expiry > 0)
                .then(|| format!("{} without an expiry, repaired", words::number(without_expiry))),
            (over_policy > 0).then(|| format!("{} {cause}", words::number(over_policy))),
            (!self.unreachable.is_empty())
                .then(|| format!("no answer from {}", words::list(&self.unreachable))),
            (!self.audit_faults.is_empty()).then(|| "the audit log's chain is broken".to_owned()),
        ];
        match remarks.into_iter().flatten().collect::<Vec<_>>().join("; ") {
            nothing if nothing.is_empty() => "None without an expiry, none over policy".to_owned(),
            remarks => words::capitalised(&remarks),
        }
    }

    pub fn passed(&self) -> bool {
        self.faults() == 0 && self.unreachable.is_empty() && self.audit_faults.is_empty()
    }
}

/// What a store says of itself. Null stands for what its host hides.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StoreHealth {
    pub answering: bool,
    pub embedded: bool,
    /// Such as `Redis 7.0.15`.
    pub software: Option<String>,
    /// Redis's `maxmemory-policy`.
    pub eviction_policy: Option<String>,
    /// Since the server started.
    pub evicted_keys: Option<u64>,
    /// When Ebbgate last saw that number rise.
    pub evicted_at: Option<Timestamp>,
    /// One for each master. It changes with a restart, a failover or a flush.
    #[serde(default)]
    pub runs: Vec<String>,
    /// When Ebbgate last saw one of those end.
    pub interrupted_at: Option<Timestamp>,
    pub snapshots: Option<bool>,
    pub append_only_file: Option<bool>,
    pub replicas: Option<u64>,
}

impl StoreHealth {
    /// Where else than in its memory the store keeps its entries.
    pub fn copies(&self) -> String {
        if self.embedded {
            return "One snapshot file, which expiry and erasure rewrite".to_owned();
        }
        let known =
            |fact: Option<bool>| fact.map_or("unknown", |fact| if fact { "yes" } else { "no" });
        let replicas = self.replicas.map_or("unknown".to_owned(), words::number);
        format!(
            "Snapshots: {}; AOF: {}; replicas: {replicas}",
            known(self.snapshots),
            known(self.append_only_file)
        )
    }

    /// The policy, if it is known to drop live keys when memory runs short.
    pub fn evicts(&self) -> Option<&str> {
        self.eviction_policy.as_deref().filter(|policy| *policy != "noeviction")
    }
}

/// The audit log's latest entry. A copy kept elsewhere shows if the log was rolled back.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ChainHead {
    pub position: u64,
    pub seal: String,
}
