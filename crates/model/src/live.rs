//! The figures that the dashboard keeps fresh.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Denial, Label, Limit, LoginPoint, Name, OutboundState, Per, PrivacyStatus, Timestamp,
    UsagePoint,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Overview {
    pub health: Health,
    pub privacy: PrivacyStatus,
    pub tenants: u64,
    /// What keeps or has lately kept limits or alerts from working as they should.
    pub notices: Vec<String>,
    /// The oldest first.
    pub usage: Vec<UsagePoint>,
    /// The fullest first.
    pub pressure: Vec<Pressure>,
    pub denials: DenialList,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TenantActivity {
    pub usage: Vec<UsagePoint>,
    /// `None` while the tenant's store does not answer.
    pub limits: Option<Vec<LimitUse>>,
    pub outbound: Option<OutboundState>,
    pub denials: DenialList,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub nodes: u64,
    /// The stores that do not answer this node.
    pub silent_stores: Vec<Name>,
}

/// A limit, and the fullest of its counters that is known.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct LimitUse {
    pub limit: Limit,
    pub source: Source,
    pub used: u64,
    /// Whole seconds until there is more.
    pub reset: u64,
    /// At the period's pace so far, the seconds until it is spent; `None` if it lasts.
    pub runs_out: Option<u64>,
    /// The fullest first. Empty for a limit on the whole tenant.
    pub busiest: Vec<Busy>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Busy {
    /// Whose counter it is: a key, pseudonyms, a route pattern.
    pub of: Vec<(Per, String)>,
    pub used: u64,
}

impl LimitUse {
    /// How full the counter is, in thousandths.
    pub fn fill(&self) -> u64 {
        self.limit.fill(self.used)
    }
}

/// Where a limit that applies to a tenant is defined.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Plan,
    Tenant,
    Key,
    /// The tenant's own, in place of the plan's limit of this amount.
    Override {
        plan_has: u64,
    },
}

/// A tenant's fullest limit.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Pressure {
    pub slug: Name,
    pub tenant: Label,
    pub outbound: bool,
    pub tightest: LimitUse,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DenialList {
    pub now: Timestamp,
    /// The newest first.
    pub items: Vec<NamedDenial>,
    /// The cursor of older ones.
    pub next: Option<String>,
    /// A store did not answer, so some are missing.
    pub incomplete: bool,
    /// There have been so many that some are counted in the totals and not listed.
    pub capped: bool,
}

/// A denial with the names that people know its tenant and key by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NamedDenial {
    pub slug: Name,
    pub tenant: Label,
    pub key: Option<Label>,
    pub denial: Denial,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct LoginActivity {
    /// The oldest first.
    pub history: Vec<LoginPoint>,
    /// The latest refused first.
    pub lockouts: Vec<Lockout>,
    /// A store did not answer, or there are more refusals than were read.
    pub incomplete: bool,
}

/// Someone whose logins are being refused, shown by the latest refusal.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Lockout {
    #[serde(flatten)]
    pub refusal: NamedDenial,
    pub until: Timestamp,
}
