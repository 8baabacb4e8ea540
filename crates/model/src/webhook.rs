//! Alerts, and where they are sent.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Timestamp, WebhookId, subject::redacted, text_type::word_enum};

word_enum! {
    Event {
        QuotaNear = "quota.near",
        QuotaExhausted = "quota.exhausted",
        RefusalSurge = "refusals.surge",
        LoginSurge = "logins.surge",
        KeyExpiring = "key.expiring",
        StoreTrouble = "store.trouble",
        Finding = "privacy.finding",
        Test = "webhook.test",
    }
}

impl Event {
    pub const fn title(self) -> &'static str {
        match self {
            Self::QuotaNear => "A quota at 80%",
            Self::QuotaExhausted => "A quota at 100%",
            Self::RefusalSurge => "A surge of 429s",
            Self::LoginSurge => "A surge of failed logins",
            Self::KeyExpiring => "An expiring key or token",
            Self::StoreTrouble => "Trouble with a store",
            Self::Finding => "A privacy finding",
            Self::Test => "A test",
        }
    }
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewWebhook {
    #[schema(example = "https://hooks.example.com/ebbgate")]
    pub url: String,
    /// Empty for all.
    #[serde(default)]
    pub events: Vec<Event>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Webhook {
    pub id: WebhookId,
    pub url: String,
    /// Empty for all.
    pub events: Vec<Event>,
    pub created_at: Timestamp,
    /// Why the latest attempt failed; null if it did not.
    pub failure: Option<String>,
}

/// The only time that the signing secret is shown.
#[derive(Serialize, ToSchema)]
pub struct IssuedWebhook {
    pub id: WebhookId,
    pub secret: String,
}

redacted!(IssuedWebhook);

/// One alert on its way to one webhook.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Delivery {
    /// Sent as `webhook-id`, the same in each attempt.
    pub id: String,
    pub event: Event,
    pub at: Timestamp,
    pub body: String,
    pub attempts: u32,
    /// Null once it is delivered or given up.
    pub next_at: Option<Timestamp>,
    /// Why the latest attempt failed; null if it did not.
    pub failure: Option<String>,
}
