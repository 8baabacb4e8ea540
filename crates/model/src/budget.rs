//! What is left of a limit right now.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{KeyId, Name, Per, text_type::is_default};

/// The state of one counter of the whole tenant or of one key.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Budget {
    pub name: Name,
    pub unit: Name,
    pub per: Vec<Per>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<KeyId>,
    pub limit: u64,
    /// Above the limit when a settlement left a debt, or the limit was lowered.
    pub used: u64,
    pub remaining: u64,
    /// Whole seconds until there is more.
    pub reset: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadow: bool,
}
