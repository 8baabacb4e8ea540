use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{KeyId, Name, Timestamp};

/// The record of a 429. People appear as pseudonyms, and routes as patterns.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Denial {
    pub at: Timestamp,
    /// When the store forgets it.
    pub expires_at: Timestamp,
    /// The limit that asked for the longest wait.
    pub limit: Name,
    /// That limit in words, as it was then.
    pub detail: String,
    /// In seconds.
    pub retry_after: u64,
    /// A shadow limit would have refused; the request went ahead.
    pub shadow: bool,
    pub key: Option<KeyId>,
    pub route: Option<String>,
    /// The pseudonym of the address.
    pub ip: Option<String>,
    /// The pseudonym of the user id.
    pub user: Option<String>,
    /// The pseudonym of the login account.
    pub account: Option<String>,
}
