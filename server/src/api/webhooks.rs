use axum::{Json, http::StatusCode};
use ebbgate_model::{Delivery, IssuedWebhook, NewWebhook, Page, PageRequest, Webhook, WebhookId};

use super::{
    extract::{Asked, At, Body, Caller},
    reply::Reply,
};

/// List the webhooks
#[utoipa::path(get, path = "/v1/webhooks", tag = "Alerts",
    responses((status = OK, body = Page<Webhook>)),
)]
pub async fn list(Caller { service, actor }: Caller) -> Reply<Json<Page<Webhook>>> {
    Ok(Json(service.webhooks(&actor).await?.into()))
}

/// Add a webhook, whose signing secret is shown only now
#[utoipa::path(post, path = "/v1/webhooks", tag = "Alerts", request_body = NewWebhook,
    responses((status = CREATED, body = IssuedWebhook)))]
pub async fn create(
    Caller { service, actor }: Caller,
    Body(new): Body<NewWebhook>,
) -> Reply<(StatusCode, Json<IssuedWebhook>)> {
    Ok((StatusCode::CREATED, Json(service.create_webhook(&actor, new).await?)))
}

/// Delete a webhook
#[utoipa::path(delete, path = "/v1/webhooks/{id}", tag = "Alerts", params(("id" = WebhookId, Path)),
    responses((status = NO_CONTENT)))]
pub async fn delete(Caller { service, actor }: Caller, At(id): At<WebhookId>) -> Reply<StatusCode> {
    service.delete_webhook(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Send a webhook a test, and whatever is waiting for it, now
#[utoipa::path(post, path = "/v1/webhooks/{id}/test", tag = "Alerts", params(("id" = WebhookId, Path)),
    responses((status = OK, body = Webhook)))]
pub async fn test(
    Caller { service, actor }: Caller,
    At(id): At<WebhookId>,
) -> Reply<Json<Webhook>> {
    Ok(Json(service.test_webhook(&actor, id).await?))
}

/// List a webhook's alerts of the last week, the newest first
#[utoipa::path(get, path = "/v1/webhooks/{id}/deliveries", tag = "Alerts", params(("id" = WebhookId, Path), PageRequest),
    responses((status = OK, body = Page<Delivery>)))]
pub async fn deliveries(
    Caller { service, actor }: Caller,
    At(id): At<WebhookId>,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Delivery>>> {
    Ok(Json(service.deliveries(&actor, id, &page).await?))
}
