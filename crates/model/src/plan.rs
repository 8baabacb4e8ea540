use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Invalid, Limit, Name, Retention, validate_shared_limits};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PlanSettings {
    pub limits: Vec<Limit>,
    /// The most active keys that a tenant may have; unlimited unless set.
    #[serde(default)]
    pub max_keys: Option<u32>,
}

impl PlanSettings {
    pub fn validate(&self, retention: &Retention) -> Result<(), Invalid> {
        validate_shared_limits(&self.limits, retention)
    }
}

/// A named set of limits that tenants share.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Plan {
    pub name: Name,
    #[serde(flatten)]
    pub settings: PlanSettings,
    /// How many tenants are on it.
    pub tenants: u64,
    /// Send it as `If-Match` to be sure that nobody has edited the plan since.
    pub revision: u64,
}
