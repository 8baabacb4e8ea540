use serde::Serialize;
use utoipa::ToSchema;

use crate::{Name, TenantId, Timestamp};

/// One change, sign-in, look-up, erasure or export. It holds no secret and no subject.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct AuditEntry {
    /// Counts up in the order of commits.
    pub position: u64,
    /// The settings revision that the change made.
    pub revision: u64,
    pub at: Timestamp,
    /// `account:<id>`, `token:<id>`, `operator` for the command line, or `ebbgate`.
    pub actor: String,
    /// Such as `tenant.create` or `key.revoke`.
    pub action: String,
    pub tenant: Option<TenantId>,
    /// The name or id of what was changed.
    pub target: String,
    pub before: Option<serde_json::Value>,
    pub after: Option<serde_json::Value>,
    /// Its link in the chain. Null until a node has sealed what a command wrote without the secret.
    pub seal: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct AuditFilter {
    pub tenant: Option<Name>,
    /// The beginning of the action, such as `key.`.
    pub action: Option<String>,
    pub from: Option<Timestamp>,
    pub to: Option<Timestamp>,
}
