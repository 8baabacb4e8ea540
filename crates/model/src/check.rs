//! What a caller asks: may this request go ahead, and what did it cost in the end?

use std::collections::BTreeMap;

use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Address, Invalid, MAX_AMOUNT, MAX_LIMITS, Method, Name, RequestPath, Scope, Span, UserId,
    problem::ensure, text_type::word_enum, words,
};

/// The most checks in one batch.
pub const MAX_BATCH: usize = 1000;
/// The longest reservation, lease or offered wait.
pub const MAX_RESERVE: Span = Span::hours(24);

#[derive(Debug, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// The API key that the client presented.
    #[schema(value_type = Option<String>)]
    pub key: Option<SecretString>,
    /// Stands in place of `key`. With neither, the tenant is `public`.
    pub tenant: Option<Name>,
    pub ip: Option<Address>,
    pub user: Option<UserId>,
    pub method: Option<Method>,
    pub path: Option<RequestPath>,
    #[serde(default)]
    pub cost: Costs,
    /// The key must have each of these, or the answer is a 403 and nothing is charged.
    #[serde(default)]
    pub scopes: Vec<Scope>,
    /// Answer as a check would, and spend nothing.
    #[serde(default)]
    pub peek: bool,
    /// The cost is an estimate, to be settled within this time.
    pub reserve: Option<Span>,
    /// How long the caller will wait for a leaky bucket's next slot.
    pub max_wait: Option<Span>,
    /// It comes from a gateway, which skips the limits that it cannot serve.
    #[serde(skip)]
    pub from_gateway: bool,
}

impl Check {
    pub fn validate(&self) -> Result<(), Invalid> {
        self.cost.validate()?;
        if let Some(reserve) = self.reserve {
            ensure!(!self.peek, "reserve", "cannot be combined with `peek`, which spends nothing");
            ensure!(
                (Span::seconds(1)..=MAX_RESERVE).contains(&reserve),
                "reserve",
                "must be from 1s to {MAX_RESERVE}"
            );
        }
        ensure!(self.max_wait <= Some(MAX_RESERVE), "max_wait", "must be at most {MAX_RESERVE}");
        Ok(())
    }
}

/// Amounts by unit. In a check, `requests` is 1 unless given and other units are 0.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[schema(value_type = BTreeMap<String, u64>, example = json!({"tokens": 1200}))]
pub struct Costs(pub BTreeMap<Name, u64>);

impl Costs {
    pub fn of(&self, unit: &Name) -> u64 {
        self.0.get(unit).copied().unwrap_or((*unit == Name::REQUESTS).into())
    }

    pub fn validate(&self) -> Result<(), Invalid> {
        ensure!(self.0.len() <= MAX_LIMITS, "cost", "may hold at most {MAX_LIMITS} units");
        for (unit, amount) in &self.0 {
            ensure!(
                *amount <= MAX_AMOUNT,
                format!("cost.{unit}"),
                "must be at most {}",
                words::number(MAX_AMOUNT)
            );
        }
        Ok(())
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct SettleRequest {
    pub reservation: String,
    /// What the request really cost. A unit that is left out stays as reserved.
    #[serde(default)]
    pub cost: Costs,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Settlement {
    /// Whether this call corrected the charge.
    pub settled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Unsettled>,
}

word_enum! {
    /// Why a settlement changed nothing.
    Unsettled {
        AlreadySettled = "already_settled",
        Expired = "expired",
        /// It was made without the store, and only the node that made it has its charge.
        OtherNode = "other_node",
    }
}

impl From<Option<Unsettled>> for Settlement {
    fn from(reason: Option<Unsettled>) -> Self {
        Self { settled: reason.is_none(), reason }
    }
}
