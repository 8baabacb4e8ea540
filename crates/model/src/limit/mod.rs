//! A limit: an amount of a unit per window, counted per something.

mod sentence;
mod validate;
mod window;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::{
    validate::{Purpose, validate_limits, validate_shared_limits},
    window::{Period, Window},
};
use crate::{
    Classes, DataClass, Name, Route, Span, Timestamp,
    text_type::{is_default, word_enum},
};

/// The largest limit, burst, weight or cost.
pub const MAX_AMOUNT: u64 = 1_000_000_000_000;
/// Ten years. The stores' exact arithmetic relies on a window being under 2^39 ms.
pub const MAX_WINDOW: Span = Span::days(3653);
/// In one plan, tenant or key.
pub const MAX_LIMITS: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Limit {
    /// Appears in headers and refusals. A tenant's or key's limit overrides one of the same name.
    pub name: Name,
    /// What gets a budget of its own. Empty counts the whole tenant.
    #[serde(default)]
    pub per: Vec<Per>,
    #[serde(default)]
    pub algorithm: Algorithm,
    #[schema(minimum = 1, maximum = 1_000_000_000_000_u64)]
    pub limit: u64,
    pub window: Window,
    /// A bucket's size; by default `limit`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub burst: Option<u64>,
    #[serde(default = "requests")]
    pub unit: Name,
    /// The routes that it applies to; by default all.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<Route>,
    /// Skip this limit when a check lacks what it counts per, instead of answering 400.
    #[serde(default, skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Record what it would refuse, and refuse nothing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shadow: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_store_failure: OnStoreFailure,
    /// Double the wait of a client that returns before its `Retry-After`, up to this long.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub penalty: Option<Span>,
    /// When it stops applying, and whatever it overrides applies again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub until: Option<Timestamp>,
}

const fn requests() -> Name {
    Name::REQUESTS
}

word_enum! {
    /// Something that a limit counts separately. `account` is for login limits.
    Per {
        Key = "key",
        Account = "account",
        Ip = "ip",
        User = "user",
        Route = "route",
    }
}

word_enum! {
    #[derive(Default)]
    Algorithm {
        #[default]
        SlidingWindow = "sliding_window",
        FixedWindow = "fixed_window",
        TokenBucket = "token_bucket",
        LeakyBucket = "leaky_bucket",
        Calendar = "calendar",
        Concurrency = "concurrency",
    }
}

word_enum! {
    /// What a limit does while its store does not answer.
    #[derive(Default)]
    OnStoreFailure {
        /// Each node enforces its share alone.
        #[default]
        Local = "local",
        /// Answer 503.
        Deny = "deny",
        /// Let the check through.
        Allow = "allow",
    }
}

impl Algorithm {
    pub const fn is_bucket(self) -> bool {
        matches!(self, Self::TokenBucket | Self::LeakyBucket)
    }
}

impl Limit {
    pub const SELF_IMPOSED: &str = "own.";

    /// A sliding window on requests, with every option at its default.
    pub fn new(name: Name, per: &[Per], limit: u64, window: Span) -> Self {
        Self {
            name,
            per: per.to_vec(),
            algorithm: Algorithm::default(),
            limit,
            window: Window::Span(window),
            burst: None,
            unit: Name::REQUESTS,
            routes: Vec::new(),
            optional: false,
            shadow: false,
            on_store_failure: OnStoreFailure::default(),
            penalty: None,
            until: None,
        }
    }

    /// The most that can be spent at once.
    pub fn capacity(&self) -> u64 {
        self.burst.unwrap_or(self.limit)
    }

    /// How full a counter with this amount in it is, in thousandths.
    pub fn fill(&self, used: u64) -> u64 {
        used.min(self.capacity()) * 1000 / self.capacity()
    }

    pub fn applies_at(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }

    /// The classes of data that its counters are.
    pub fn classes(&self, purpose: Purpose) -> Classes {
        let by_pattern = |per: &Per| *per == Per::Route && !self.routes.is_empty();
        let classes = self.per.iter().filter(|per| !by_pattern(per)).filter_map(|per| per.class());
        let logins = purpose == Purpose::Logins && !self.per.is_empty();
        classes.chain(logins.then_some(DataClass::Login)).collect()
    }

    /// How long a counter can outlive its last charge.
    pub fn counter_life(&self) -> Span {
        let window = self.window.longest();
        if !self.algorithm.is_bucket() {
            return window;
        }
        let to_refill = u128::from(window.millis()) * u128::from(self.capacity());
        let millis = to_refill.div_ceil(self.limit.max(1).into());
        Span::from_millis(millis.try_into().unwrap_or(u64::MAX))
    }

    /// Gateways know no user, token cost or lease, so they skip limits that need one.
    pub fn applies_at_gateways(&self) -> bool {
        !self.per.contains(&Per::User)
            && self.unit == Name::REQUESTS
            && self.algorithm != Algorithm::Concurrency
    }

    /// Limits of one name share their counters exactly when this is the same. Any other edit
    /// keeps what was used.
    pub fn counter_identity(&self) -> String {
        let per: Vec<_> = self.per_in_order().map(Per::as_str).collect();
        format!("{} {} {} {}", self.name, self.algorithm, self.unit, per.join(","))
    }

    /// `per` in one fixed order, however it was typed.
    pub fn per_in_order(&self) -> impl Iterator<Item = Per> {
        Per::ALL.iter().copied().filter(|per| self.per.contains(per))
    }

    /// Whether a tenant has set it on one of its keys. No other limit can have such a name, so it
    /// overrides none.
    pub fn is_self_imposed(&self) -> bool {
        self.name.starts_with(Self::SELF_IMPOSED)
    }

    /// As a key's own limit, which counts that key alone.
    pub fn for_one_key(mut self) -> Self {
        if !self.per.contains(&Per::Key) {
            self.per.insert(0, Per::Key);
        }
        self
    }
}
