//! Login protection: ask before checking a password, and report how it went.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Account, Address, Limit, Name, Per, Purpose, Refusal, Retention, Span, text_type::is_default,
};

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginAttempt {
    pub tenant: Name,
    pub account: Account,
    pub ip: Address,
    /// The device token from this client's last successful login, if it has one.
    pub device: Option<String>,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct LoginDecision {
    pub allowed: bool,
    /// To be passed to `/v1/login/result`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub attempt: Option<String>,
    /// The tenant is under a spread-out attack and this device is unknown: ask for more proof.
    pub challenge: bool,
    /// Decided without the store.
    #[serde(default, skip_serializing_if = "is_default")]
    pub degraded: bool,
    #[serde(flatten)]
    #[schema(ignore)]
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginResult {
    pub attempt: String,
    pub success: bool,
}

/// Asks for a device token without a login, as after a completed password reset.
#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct DeviceRequest {
    pub tenant: Name,
    pub account: Account,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct DeviceReply {
    /// For the client to keep, as a cookie for example. Absent after a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
}

/// The tenant-wide failure rate above which unknown devices are challenged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Challenge {
    pub failures: u64,
    pub window: Span,
}

impl Default for Challenge {
    fn default() -> Self {
        Self { failures: 100, window: Span::minutes(5) }
    }
}

/// What a tenant without `login_limits` allows. Where retention is shorter than a window, the
/// window shrinks to it, and the amount in proportion, but not below 5.
pub fn default_login_limits(retention: &Retention) -> Vec<Limit> {
    let limit = |name, per, amount: u64, window: Span| {
        let full = Limit::new(Name::fixed(name), per, amount, window);
        let kept = window.min(retention.longest(full.classes(Purpose::Logins)));
        let amount = (amount * kept.millis()).div_ceil(window.millis()).max(5);
        Limit::new(full.name, per, amount, kept)
    };
    vec![
        limit("logins-per-account-and-ip", &[Per::Account, Per::Ip], 5, Span::minutes(15)),
        limit("logins-per-account", &[Per::Account], 20, Span::hours(1)),
        limit("logins-per-ip", &[Per::Ip], 100, Span::hours(1)),
    ]
}
