//! Device tokens: proof that a client has signed in to an account before. None is stored.

use ebbgate_model::{Span, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{TenantPolicy, names::Part, pseudonym::Pseudonym};

/// From the last successful login.
const LIFE: Span = Span::days(365);

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Device([u8; 12]);

impl Device {
    pub fn new() -> Self {
        Self(rand::random())
    }

    /// It names no account, but its signature is good for only one.
    pub fn token(self, tenant: &TenantPolicy, account: Pseudonym, now: Timestamp) -> String {
        tenant.devices.seal(&account.0, &(self, (now + LIFE).millis()))
    }

    /// A token that is forged, expired or another account's is just an unknown device.
    pub fn recognise(
        tenant: &TenantPolicy,
        account: Pseudonym,
        token: &str,
        now: Timestamp,
    ) -> Option<Self> {
        let (device, expires): (Self, u64) = tenant.devices.open(&account.0, token)?;
        (now.millis() < expires).then_some(device)
    }

    pub fn part(&self, tenant: &TenantPolicy) -> Part {
        Part::Device(tenant.pseudonyms.device(&self.0))
    }
}
