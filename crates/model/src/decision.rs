//! The answer to a check. A refusal is a value; only a failure to decide is an error.

use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    ErrorCode, HeaderOptions, KeyId, Name, Problem, Span, Timestamp, text_type::is_default,
};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Decision {
    pub allowed: bool,
    pub tenant: Name,
    /// The id of the API key that was presented.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_id: Option<KeyId>,
    /// Every limit that applied, shadow limits aside.
    pub limits: Vec<LimitState>,
    /// How long to wait before going ahead, when a leaky bucket applied. In an outbound budget's
    /// refusal, `retry_after` to the millisecond.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wait_ms: Option<u64>,
    /// To be passed to `/v1/settle`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reservation: Option<String>,
    /// The shadow limits that would have refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub shadowed: Vec<Name>,
    /// The key, network or route is exempt, so nothing was counted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub exempt: bool,
    /// Decided without the store.
    #[serde(default, skip_serializing_if = "is_default")]
    pub degraded: bool,
    #[serde(flatten)]
    #[schema(ignore)]
    pub refusal: Option<Refusal>,
    /// The store's time when it decided.
    #[serde(skip)]
    pub at: Timestamp,
    #[serde(skip)]
    pub header_options: HeaderOptions,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct LimitState {
    pub name: Name,
    pub limit: u64,
    pub remaining: u64,
    /// Whole seconds until there is more.
    pub reset: u64,
    /// In seconds; a limit on concurrency has none.
    #[serde(skip)]
    pub window: Option<u64>,
    /// What the check asked of this limit.
    #[serde(skip)]
    pub cost: u64,
    #[serde(skip)]
    pub unit: Name,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Refusal {
    #[serde(flatten)]
    pub problem: Problem,
    /// The names of the limits that refused, the longest wait first.
    #[serde(rename = "violated-policies")]
    pub violated_policies: Vec<Name>,
    /// Whole seconds until all of them have room.
    pub retry_after: u64,
    #[serde(skip)]
    pub wait: Span,
}

/// One limit's reason to refuse.
#[derive(Debug, Clone, PartialEq)]
pub struct Violation<'a> {
    pub limit: &'a Name,
    pub sentence: &'a str,
    pub wait: Span,
}

impl Refusal {
    /// `None` if nothing was violated.
    pub fn of(mut violations: Vec<Violation>) -> Option<Self> {
        violations.sort_by_key(|violation| std::cmp::Reverse(violation.wait));
        let longest = violations.first()?;
        let mut violated_policies = Vec::with_capacity(violations.len());
        for violation in &violations {
            if !violated_policies.contains(violation.limit) {
                violated_policies.push(violation.limit.clone());
            }
        }
        Some(Self {
            problem: Problem::new(ErrorCode::RateLimitExceeded, longest.sentence),
            violated_policies,
            wait: longest.wait,
            retry_after: longest.wait.whole_seconds().max(1),
        })
    }
}

impl Decision {
    /// The limit that refused for longest, or else the one with room for the fewest such checks.
    pub fn tightest(&self) -> Option<&LimitState> {
        if let Some(refusal) = &self.refusal {
            let longest = refusal.violated_policies.first()?;
            return self.limits.iter().find(|limit| limit.name == *longest);
        }
        self.limits.iter().min_by_key(|limit| {
            (limit.remaining / limit.cost.max(1), std::cmp::Reverse(limit.reset))
        })
    }
}
