//! Protects a login form.

use std::net::IpAddr;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Ebbgate, Error, Verdict};

#[derive(Serialize)]
pub struct Login<'a> {
    pub tenant: &'a str,
    /// As it was typed.
    pub account: &'a str,
    pub ip: IpAddr,
    /// The token from this client's last successful login.
    pub device: Option<&'a str>,
}

/// It counts as a failure until it is reported as a success.
#[derive(Debug, Deserialize)]
pub struct Attempt {
    attempt: String,
    /// The tenant is under attack and this device is unknown, so ask for more proof.
    pub challenge: bool,
}

impl Ebbgate {
    /// Ask before you check the password.
    pub async fn login_attempt(&self, login: &Login<'_>) -> Result<Verdict<Attempt>, Error> {
        Ok(match self.ask("/v1/login/attempt", login).await? {
            Verdict::Allowed((attempt, _)) => Verdict::Allowed(attempt),
            Verdict::Refused(refusal) => Verdict::Refused(refusal),
        })
    }

    /// Returns a device token for the client to keep.
    pub async fn login_succeeded(&self, attempt: Attempt) -> Result<String, Error> {
        #[derive(Deserialize)]
        struct Reply {
            device: String,
        }
        let result = json!({"attempt": attempt.attempt, "success": true});
        Ok(self.tell::<Reply>("/v1/login/result", &result).await?.device)
    }
}
