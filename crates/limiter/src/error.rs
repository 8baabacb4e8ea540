use ebbgate_model::{Invalid, Name, words};

use crate::store::StoreError;

/// A failure to decide. A refusal is not one.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error(
        "this check costs {} against the limit `{limit}`, which admits at most {} at once",
        words::number(*cost),
        words::number(*capacity)
    )]
    CostExceedsLimit { limit: Name, cost: u64, capacity: u64 },
    #[error(transparent)]
    Store(#[from] StoreError),
}
