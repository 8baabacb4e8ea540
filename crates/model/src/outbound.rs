//! Budgets for the operator's own calls to someone else's API.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Label, LimitUse, Name, Span, Timestamp, Totals};

/// The upstream has answered a worker with 429.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct UpstreamRefusal {
    /// For how long every worker pauses: at most `1d`, and `1s` unless given.
    pub retry_after: Option<Span>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Pause {
    /// An earlier report may have put it later.
    pub until: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OutboundState {
    /// Whole seconds; 0 if it is not paused.
    pub paused_for: u64,
    /// Jobs that ran out of attempts.
    pub given_up: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct OutboundBudget {
    pub slug: Name,
    pub name: Label,
    /// Null without limits, and while its store does not answer.
    pub tightest: Option<LimitUse>,
    /// Of the last 24 hours: the calls that were drawn, and the upstream's 429s.
    pub totals: Totals,
    #[serde(flatten)]
    pub state: OutboundState,
}
