use axum::{Json, http::StatusCode};
use ebbgate_model::{Name, Page, PageRequest, Plan, PlanSettings};

use super::{
    extract::{Asked, At, Body, Caller, Precondition},
    reply::Reply,
};

/// List the plans
#[utoipa::path(get, path = "/v1/plans", tag = "Plans", params(PageRequest),
    responses((status = OK, body = Page<Plan>)),
)]
pub async fn list(
    Caller { service, actor }: Caller,
    Asked(page): Asked<PageRequest>,
) -> Reply<Json<Page<Plan>>> {
    Ok(Json(service.plans(&actor, &page).await?))
}

/// Read a plan
#[utoipa::path(get, path = "/v1/plans/{name}", tag = "Plans", params(("name" = Name, Path)),
    responses((status = OK, body = Plan)),
)]
pub async fn get(Caller { service, actor }: Caller, At(name): At<Name>) -> Reply<Json<Plan>> {
    Ok(Json(service.plan(&actor, &name).await?))
}

/// Create a plan or replace its settings
#[utoipa::path(put, path = "/v1/plans/{name}", tag = "Plans", params(("name" = Name, Path)),
    request_body = PlanSettings, responses((status = OK, body = Plan)))]
pub async fn put(
    Caller { service, actor }: Caller,
    At(name): At<Name>,
    Precondition(expect): Precondition,
    Body(settings): Body<PlanSettings>,
) -> Reply<Json<Plan>> {
    Ok(Json(service.put_plan(&actor, &name, settings, expect).await?))
}

/// Delete a plan that no tenant is on
#[utoipa::path(delete, path = "/v1/plans/{name}", tag = "Plans", params(("name" = Name, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn delete(Caller { service, actor }: Caller, At(name): At<Name>) -> Reply<StatusCode> {
    service.delete_plan(&actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}
