//! The figures that the dashboard keeps fresh.

use serde::{Deserialize, Serialize};

use crate::{Denial, Label, Limit, Name, Per, Timestamp, UsagePoint};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub health: Health,
    pub tenants: u64,
    /// The last 24 hours, the oldest first.
    pub usage: Vec<UsagePoint>,
    /// Of the most recently active tenants, the fullest first.
    pub pressure: Vec<Pressure>,
    pub denials: DenialList,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct TenantActivity {
    pub usage: Vec<UsagePoint>,
    /// `None` while the tenant's store does not answer.
    pub limits: Option<Vec<LimitUse>>,
    pub denials: DenialList,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Health {
    pub nodes: u64,
    /// The stores that do not answer this node.
    pub silent_stores: Vec<Name>,
}

/// A limit, and the fullest of its counters that is known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LimitUse {
    pub limit: Limit,
    pub source: Source,
    pub used: u64,
    /// Whole seconds until there is more.
    pub reset: u64,
    /// Whose counter it is: a key, pseudonyms, a route pattern. Empty for the whole tenant.
    pub busiest: Vec<(Per, String)>,
}

impl LimitUse {
    /// How full the counter is, in thousandths.
    pub fn fill(&self) -> u64 {
        self.used.min(self.limit.capacity()) * 1000 / self.limit.capacity()
    }
}

/// Where a limit that applies to a tenant is defined.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Source {
    Plan,
    Tenant,
    /// The tenant's own, in place of the plan's limit of this amount.
    Override {
        plan_has: u64,
    },
}

/// A tenant's fullest limit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Pressure {
    pub slug: Name,
    pub tenant: Label,
    pub tightest: LimitUse,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DenialList {
    pub now: Timestamp,
    /// The newest first.
    pub items: Vec<NamedDenial>,
    /// The cursor of older ones.
    pub next: Option<String>,
    /// A store did not answer, so some are missing.
    pub incomplete: bool,
}

/// A denial with the names that people know its tenant and key by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedDenial {
    pub slug: Name,
    pub tenant: Label,
    pub key: Option<Label>,
    pub denial: Denial,
}
