//! Notices what is worth an alert. Every node does, and a mark in the database makes it one alert.

use ebbgate_limiter::QuotaMark;
use ebbgate_model::{
    Event, Finding, FindingKind, Purpose, Range, Span, TenantId, Timestamp, Webhook, words,
};
use serde_json::{Value, json};

use super::deliveries;
use crate::{
    Result, Service,
    credential::Digest,
    database::{millis, time},
    usage::{HOUR, LOGIN_ATTEMPTS},
};

/// A surge has at least this many in the present hour, and five times the mean of the hours before.
const SURGE_FROM: u64 = 100;
const SURGE_FACTOR: u64 = 5;
const EXPIRING_WITHIN: Span = Span::days(7);
/// A finding that comes back after this long is a new one.
const QUIET_FOR: Span = Span::minutes(10);

struct Alert {
    event: Event,
    /// What makes it this alert and no other of its kind.
    about: String,
    /// Until then it is not raised again.
    until: Timestamp,
    /// Names no person, not even by a pseudonym.
    data: Value,
}

impl Service {
    /// To be called every few seconds.
    pub async fn notice_alerts(&self) -> Result<()> {
        let webhooks = super::all(&self.database.pool).await?;
        let quotas = self.limiter.take_quota_marks();
        if webhooks.is_empty() {
            return Ok(());
        }
        let mut alerts: Vec<_> = quotas.iter().flat_map(|mark| self.of_quota(mark)).collect();
        alerts.extend(self.surges().await?);
        alerts.extend(self.expiries().await?);
        self.raise(&webhooks, alerts).await
    }

    pub(crate) async fn alert_findings(&self, findings: &[Finding]) -> Result<()> {
        let alert = |Finding { severity, kind, title, detail, store, tenant }: &Finding| Alert {
            event: if kind.is_store_trouble() { Event::StoreTrouble } else { Event::Finding },
            about: format!("{severity} {title}"),
            until: self.now() + QUIET_FOR,
            data: json!({
                // A request's reference is free text, and may be someone's name.
                "message": if *kind == FindingKind::RequestOpen { "A subject request is open" } else { title },
                "detail": detail, "severity": severity, "kind": kind, "store": store, "tenant": tenant,
            }),
        };
        self.raise(&super::all(&self.database.pool).await?, findings.iter().map(alert).collect())
            .await
    }

    /// One check can pass both marks.
    fn of_quota(&self, mark: &QuotaMark) -> Vec<Alert> {
        let QuotaMark { limit, used, until, .. } = mark;
        let Some(tenant) = self.policy_of(mark.tenant) else { return Vec::new() };
        let key = mark.key.and_then(|budget| {
            self.directory.read(|known| Some(known.key_with_budget(tenant.id, budget)?.policy.id))
        });
        let alert = |(event, share): &(Event, &str)| Alert {
            event: *event,
            about: format!("{} {:?} {} {} {until}", tenant.id, mark.key, limit.name, limit.limit),
            until: *until + QUIET_FOR,
            data: json!({
                "message": format!("{} has used {share} of {}", tenant.slug, limit.sentence(Purpose::Requests)),
                "tenant": tenant.slug, "key": key, "name": limit.name, "limit": limit.limit, "unit": limit.unit, "used": used,
            }),
        };
        [(Event::QuotaNear, "80%"), (Event::QuotaExhausted, "all")][..=usize::from(mark.exhausted)]
            .iter()
            .map(alert)
            .collect()
    }

    async fn surges(&self) -> Result<Vec<Alert>> {
        let hour = self.now().floor(HOUR);
        let busy: Vec<String> = sqlx::query_scalar(
            "SELECT DISTINCT tenant_id FROM usage_totals WHERE hour = $1 AND key_id = ''
             AND (refused >= $2 OR (limit_name = $3 AND allowed + refused >= $2))",
        )
        .bind(millis(hour))
        .bind(SURGE_FROM.cast_signed())
        .bind(LOGIN_ATTEMPTS.to_string())
        .fetch_all(&self.database.pool)
        .await?;
        let mut alerts = Vec::new();
        // The installation's rows only add up the others.
        for tenant in busy.iter().filter_map(|id| {
            self.policy_of(id.parse().ok().filter(|id| *id != TenantId::INSTALLATION)?)
        }) {
            let refusals = self
                .series(tenant.id, None, Range::Day)
                .await?
                .iter()
                .map(|point| point.totals.refused)
                .collect();
            let failures = self
                .login_history(tenant.id, Range::Day)
                .await?
                .iter()
                .map(|point| point.failed + point.refused)
                .collect();
            let both: [(_, _, Vec<u64>); 2] = [
                (Event::RefusalSurge, "429", refusals),
                (Event::LoginSurge, "failed login", failures),
            ];
            for (event, what, counts) in both {
                let Some((&count, earlier)) = counts.split_last() else { continue };
                let usual = earlier.iter().sum::<u64>() / earlier.len() as u64;
                alerts.extend((count >= SURGE_FROM.max(usual * SURGE_FACTOR)).then(|| Alert {
                    event,
                    about: format!("{} {hour}", tenant.id),
                    until: hour + HOUR + QUIET_FOR,
                    data: json!({
                        "message": format!("{} has had {} this hour", tenant.slug, words::count(count, what)),
                        "tenant": tenant.slug, "count": count, "usual": usual, "since": hour,
                    }),
                }));
            }
        }
        Ok(alerts)
    }

    /// One that lives for under two weeks is announced halfway through.
    async fn expiries(&self) -> Result<Vec<Alert>> {
        let expiring: Vec<(String, String, i64)> = sqlx::query_as(
            "SELECT id, tenant_id, expires_at FROM (
                SELECT id, tenant_id, created_at, expires_at, revoked_at, replaced_by FROM api_keys
                UNION ALL SELECT id, '', created_at, expires_at, revoked_at, replaced_by FROM tokens
             ) AS credentials WHERE expires_at > $1 AND expires_at <= $2 AND expires_at - $1 <= $1 - created_at
             AND revoked_at IS NULL AND replaced_by IS NULL",
        )
        .bind(millis(self.now()))
        .bind(millis(self.now() + EXPIRING_WITHIN))
        .fetch_all(&self.database.pool)
        .await?;
        let alert = |(id, tenant, expiry): (String, String, i64)| {
            let (slug, until) = (
                tenant
                    .parse()
                    .ok()
                    .and_then(|id| self.policy_of(id))
                    .map(|tenant| tenant.slug.clone()),
                time(expiry),
            );
            let (kind, whose) = slug
                .as_ref()
                .map_or(("token", String::new()), |slug| ("key", format!(" of {slug}")));
            let message = format!("The {kind} {id}{whose} expires on {}", until.day());
            let data = json!({"message": message, "tenant": slug, kind: id, "expires_at": until});
            Alert { event: Event::KeyExpiring, about: format!("{id} {until}"), until, data }
        };
        Ok(expiring.into_iter().map(alert).collect())
    }

    async fn raise(&self, webhooks: &[Webhook], alerts: Vec<Alert>) -> Result<()> {
        let now = self.now();
        self.alerts.marked.lock().retain(|_, until| *until > now);
        for Alert { event, about, until, data } in alerts {
            let mark = Digest::of(&format!("{event} {about}")).to_hex();
            let wanting: Vec<_> = webhooks
                .iter()
                .filter(|webhook| webhook.events.is_empty() || webhook.events.contains(&event))
                .collect();
            let is_fresh = |known: &Timestamp| known.until(until).times(2) < QUIET_FOR;
            if wanting.is_empty() || self.alerts.marked.lock().get(&mark).is_some_and(is_fresh) {
                continue;
            }
            let mut transaction = self.database.pool.begin().await?;
            let sightings: i64 = sqlx::query_scalar(
                "INSERT INTO alert_marks (mark, sightings, until) VALUES ($1, 1, $2) ON CONFLICT (mark) DO UPDATE
                 SET sightings = CASE WHEN alert_marks.until <= $3 THEN 1 ELSE alert_marks.sightings + 1 END, until = $2
                 RETURNING sightings",
            )
            .bind(&mark)
            .bind(millis(until))
            .bind(millis(now))
            .fetch_one(&mut *transaction)
            .await?;
            if sightings == 1 {
                for webhook in wanting {
                    deliveries::queue(&mut transaction, webhook.id, event, &data, now).await?;
                }
            }
            transaction.commit().await?;
            self.alerts.marked.lock().insert(mark, until);
        }
        Ok(())
    }
}
