use serde::Serialize;
use utoipa::ToSchema;

use crate::{TenantId, Timestamp};

/// One change or sign-in. It holds no secret and no subject.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct AuditEntry {
    /// Counts up without gaps, in the order of commits.
    pub position: u64,
    /// The settings revision that the change made.
    pub revision: u64,
    pub at: Timestamp,
    /// `account:<id>`, `token:<id>` or `operator`.
    pub actor: String,
    /// Such as `tenant.create` or `key.revoke`.
    pub action: String,
    pub tenant: Option<TenantId>,
    /// The name or id of what was changed.
    pub target: String,
    pub before: Option<serde_json::Value>,
    pub after: Option<serde_json::Value>,
}
