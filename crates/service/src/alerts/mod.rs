//! Webhooks, and the alerts that go to them.

mod courier;
mod deliveries;
mod events;

use std::sync::atomic::AtomicU64;

use base64::{Engine, engine::general_purpose::STANDARD};
use ebbgate_model::{
    Actor, Event, IssuedWebhook, NewWebhook, Right, Timestamp, Webhook, WebhookId,
};
use foldhash::HashMap;
use parking_lot::Mutex;
use serde_json::json;
use sqlx::{AnyExecutor, FromRow};

use self::courier::Courier;
use crate::{
    Error, Result, Service,
    change::{Entry, require},
    credential::{alphanumeric, random_text},
    database::{millis, time},
};

const MAX_WEBHOOKS: usize = 20;

pub(crate) struct Alerts {
    courier: Courier,
    /// The marks that this node knows to be in the database, and until when.
    marked: Mutex<HashMap<String, Timestamp>>,
    pub failing: AtomicU64,
}

impl Alerts {
    pub fn new(private_targets: bool) -> Self {
        Self {
            courier: Courier::new(private_targets),
            marked: Mutex::default(),
            failing: AtomicU64::default(),
        }
    }
}

#[derive(FromRow)]
struct WebhookRow {
    id: String,
    url: String,
    events: String,
    created_at: i64,
    failure: Option<String>,
}

/// The oldest first.
async fn all(sql: impl AnyExecutor<'_>) -> Result<Vec<Webhook>> {
    let rows: Vec<WebhookRow> =
        sqlx::query_as("SELECT * FROM webhooks ORDER BY created_at, id").fetch_all(sql).await?;
    let read = |WebhookRow { id, url, events, created_at, failure }| {
        Ok(Webhook {
            id: id.parse()?,
            url,
            events: serde_json::from_str(&events)?,
            created_at: time(created_at),
            failure,
        })
    };
    rows.into_iter().map(read).collect()
}

impl Service {
    /// Only for administrators, since a URL may itself be a secret.
    pub async fn webhooks(&self, actor: &Actor) -> Result<Vec<Webhook>> {
        require(actor, Right::Administer)?;
        all(&self.database.pool).await
    }

    pub async fn webhook(&self, actor: &Actor, id: WebhookId) -> Result<Webhook> {
        self.webhooks(actor)
            .await?
            .into_iter()
            .find(|webhook| webhook.id == id)
            .ok_or(Error::NotFound("webhook"))
    }

    pub async fn create_webhook(
        &self,
        actor: &Actor,
        mut new: NewWebhook,
    ) -> Result<IssuedWebhook> {
        let mut change = self.administer(actor).await?;
        let url = self.alerts.courier.vet(&new.url)?;
        if all(change.sql()).await?.len() >= MAX_WEBHOOKS {
            return Err(Error::Conflict(format!("there can be at most {MAX_WEBHOOKS} webhooks")));
        }
        new.events.sort_unstable();
        new.events.dedup();
        let (id, salt) = (WebhookId::generate(alphanumeric), random_text(22));
        sqlx::query(
            "INSERT INTO webhooks (id, url, events, salt, created_at) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(id.as_str())
        .bind(url.as_str())
        .bind(serde_json::to_string(&new.events)?)
        .bind(&salt)
        .bind(millis(change.now))
        .execute(change.sql())
        .await?;
        let details = json!({"host": url.host_str(), "events": new.events});
        change
            .audit(Entry::new("webhook.create", None, id.as_str()).states(None, Some(&details)))?;
        change.commit().await?;
        Ok(IssuedWebhook {
            id,
            secret: format!("whsec_{}", STANDARD.encode(self.signing_key(&salt))),
        })
    }

    /// With the alerts that are still on their way to it.
    pub async fn delete_webhook(&self, actor: &Actor, id: WebhookId) -> Result<()> {
        let mut change = self.administer(actor).await?;
        let deleted = sqlx::query("DELETE FROM webhooks WHERE id = $1")
            .bind(id.as_str())
            .execute(change.sql())
            .await?;
        if deleted.rows_affected() == 0 {
            return Err(Error::NotFound("webhook"));
        }
        change.audit(Entry::new("webhook.delete", None, id.as_str()))?;
        change.commit().await?;
        self.count_failing_webhooks().await
    }

    /// Sends it a test now, and whatever else is waiting for it.
    pub async fn test_webhook(&self, actor: &Actor, id: WebhookId) -> Result<Webhook> {
        self.webhook(actor, id).await?;
        let mut change = self.administer(actor).await?;
        let now = change.now;
        sqlx::query("UPDATE deliveries SET next_at = $1 WHERE webhook_id = $2 AND next_at > $1 AND failure IS NOT NULL")
            .bind(millis(now))
            .bind(id.as_str())
            .execute(change.sql())
            .await?;
        deliveries::queue(
            change.sql(),
            id,
            Event::Test,
            &json!({"message": "This is a test."}),
            now,
        )
        .await?;
        change.audit(Entry::new("webhook.test", None, id.as_str()))?;
        change.commit().await?;
        self.deliver_alerts().await?;
        self.webhook(actor, id).await
    }

    /// From the master secret, so the database alone cannot sign an alert.
    fn signing_key(&self, salt: &str) -> [u8; 32] {
        self.secret.derive("ebbgate 1 webhooks", salt).expose()
    }
}
