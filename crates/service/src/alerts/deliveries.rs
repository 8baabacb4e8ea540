//! The queue of alerts. Any node takes what is due.

use std::sync::atomic::Ordering;

use ebbgate_model::{Actor, Delivery, Event, Page, PageRequest, Span, Timestamp, WebhookId};
use futures_util::future::try_join_all;
use serde_json::{Value, json};
use sqlx::{AnyConnection, FromRow};

use crate::{
    Result, Service,
    credential::random_text,
    database::{millis, one_more_than, page, time},
};

/// With the back-off, about a day.
const ATTEMPTS: i64 = 36;
const FIRST_WAIT: Span = Span::seconds(10);
const LONGEST_WAIT: Span = Span::hours(1);
/// If the node that took one dies, another tries after this.
const TAKEN_FOR: Span = Span::minutes(1);

#[derive(FromRow)]
struct DeliveryRow {
    id: String,
    webhook_id: String,
    event: String,
    at: i64,
    body: String,
    attempts: i64,
    next_at: Option<i64>,
    failure: Option<String>,
}

#[derive(FromRow)]
struct Due {
    #[sqlx(flatten)]
    delivery: DeliveryRow,
    url: String,
    salt: String,
}

pub(super) async fn queue(
    sql: &mut AnyConnection,
    webhook: WebhookId,
    event: Event,
    data: &Value,
    now: Timestamp,
) -> Result<()> {
    sqlx::query("INSERT INTO deliveries (id, webhook_id, event, at, body, attempts, next_at) VALUES ($1, $2, $3, $4, $5, 0, $4)")
        // In order of time, for the list.
        .bind(format!("msg_{:012x}{}", now.millis(), random_text(12)))
        .bind(webhook.as_str())
        .bind(event.as_str())
        .bind(millis(now))
        .bind(json!({"type": event, "timestamp": now, "data": data}).to_string())
        .execute(sql)
        .await?;
    Ok(())
}

impl Service {
    /// Those of the last week, the newest first.
    pub async fn deliveries(
        &self,
        actor: &Actor,
        id: WebhookId,
        request: &PageRequest,
    ) -> Result<Page<Delivery>> {
        let (webhook, size) = (self.webhook(actor, id).await?, request.size()?);
        let rows = sqlx::query_as(
            "SELECT * FROM deliveries WHERE webhook_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3",
        )
        .bind(webhook.id.as_str())
        .bind(request.cursor.as_deref().unwrap_or("n").replace(char::is_control, ""))
        .bind(one_more_than(size))
        .fetch_all(&self.database.pool)
        .await?;
        let read = |DeliveryRow { id, event, at, body, attempts, next_at, failure, .. }| {
            Ok(Delivery {
                id,
                event: event.parse()?,
                at: time(at),
                body,
                attempts: attempts as u32,
                next_at: next_at.map(time),
                failure,
            })
        };
        page(rows, size, |row: &DeliveryRow| row.id.clone(), read)
    }

    /// To be called every second or so.
    pub async fn deliver_alerts(&self) -> Result<()> {
        let due = sqlx::query_as(
            "SELECT deliveries.*, url, salt FROM deliveries JOIN webhooks ON webhooks.id = webhook_id
             WHERE next_at <= $1 ORDER BY attempts, next_at LIMIT 64",
        );
        let due: Vec<Due> = due.bind(millis(self.now())).fetch_all(&self.database.pool).await?;
        try_join_all(due.iter().map(|due| self.deliver(due))).await?;
        self.count_failing_webhooks().await
    }

    async fn deliver(&self, Due { delivery, url, salt }: &Due) -> Result<()> {
        let (pool, attempts) = (&self.database.pool, delivery.attempts + 1);
        let taken = sqlx::query(
            "UPDATE deliveries SET attempts = $1, next_at = $2 WHERE id = $3 AND attempts = $1 - 1",
        )
        .bind(attempts)
        .bind(millis(self.now() + TAKEN_FOR))
        .bind(&delivery.id);
        if taken.execute(pool).await?.rows_affected() == 0 {
            return Ok(());
        }
        let key = self.signing_key(salt);
        let failure = self
            .alerts
            .courier
            .post(url, &key, &delivery.id, &delivery.body, self.now())
            .await
            .err();
        let longest = FIRST_WAIT.times(1 << (attempts - 1).min(20)).min(LONGEST_WAIT).millis();
        let wait = Span::from_millis(rand::random_range(longest / 2..=longest));
        sqlx::query("UPDATE deliveries SET next_at = $1, failure = $2 WHERE id = $3")
            .bind((failure.is_some() && attempts < ATTEMPTS).then(|| millis(self.now() + wait)))
            .bind(&failure)
            .bind(&delivery.id)
            .execute(pool)
            .await?;
        sqlx::query("UPDATE webhooks SET failure = $1 WHERE id = $2")
            .bind(&failure)
            .bind(&delivery.webhook_id)
            .execute(pool)
            .await?;
        failure.inspect(|failure| {
            tracing::warn!(
                webhook = delivery.webhook_id,
                attempts,
                failure,
                "an alert was not delivered"
            )
        });
        Ok(())
    }

    pub(super) async fn count_failing_webhooks(&self) -> Result<()> {
        let failing =
            sqlx::query_scalar::<_, i64>("SELECT COUNT(*) FROM webhooks WHERE failure IS NOT NULL");
        self.alerts.failing.store(
            failing.fetch_one(&self.database.pool).await?.cast_unsigned(),
            Ordering::Relaxed,
        );
        Ok(())
    }
}
