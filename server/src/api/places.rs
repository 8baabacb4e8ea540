use axum::{Json, http::StatusCode};
use ebbgate_model::{
    Day, Declaration, EmptyStore, Name, Page, Place, PlaceKind, Stay, StoreDefault,
};
use serde::Deserialize;
use utoipa::IntoParams;

use super::{
    extract::{Asked, At, Body, Caller},
    reply::Reply,
};

async fn list(Caller { service, actor }: Caller, kind: PlaceKind) -> Reply<Json<Page<Place>>> {
    let mut places = service.places(&actor).await?;
    places.retain(|place| place.kind == kind);
    Ok(Json(places.into()))
}

/// List the stores, with their declarations and health
#[utoipa::path(get, path = "/v1/stores", tag = "Places",
    responses((status = OK, body = Page<Place>)),
)]
pub async fn stores(caller: Caller) -> Reply<Json<Page<Place>>> {
    list(caller, PlaceKind::Store).await
}

/// Read a store's declaration and health
#[utoipa::path(get, path = "/v1/stores/{name}", tag = "Places", params(("name" = Name, Path)),
    responses((status = OK, body = Place)),
)]
pub async fn store(Caller { service, actor }: Caller, At(name): At<Name>) -> Reply<Json<Place>> {
    Ok(Json(service.place(&actor, PlaceKind::Store, &name).await?))
}

/// Declare where a store is
///
/// A correction is always taken. Each tenant that it puts in breach becomes a critical finding.
#[utoipa::path(put, path = "/v1/stores/{name}", tag = "Places", params(("name" = Name, Path)),
    request_body = Declaration,
    responses((status = OK, body = Place)),
)]
pub async fn declare_store(
    Caller { service, actor }: Caller,
    At(name): At<Name>,
    Body(declaration): Body<Declaration>,
) -> Reply<Json<Place>> {
    Ok(Json(service.declare(&actor, PlaceKind::Store, &name, declaration).await?))
}

/// Move every tenant out of a store
///
/// It answers after 10 seconds at the latest. The store is empty once it has no `leaving`.
#[utoipa::path(post, path = "/v1/stores/{name}/empty", tag = "Places",
    params(("name" = Name, Path)), request_body = EmptyStore,
    responses((status = OK, body = Place)),
)]
pub async fn empty(
    Caller { service, actor }: Caller,
    At(name): At<Name>,
    Body(request): Body<EmptyStore>,
) -> Reply<Json<Place>> {
    Ok(Json(service.empty_store(&actor, &name, &request.to).await?))
}

/// Choose the store for new tenants
#[utoipa::path(put, path = "/v1/privacy/default-store", tag = "Places", request_body = StoreDefault,
    responses((status = OK, body = StoreDefault)),
)]
pub async fn set_default(
    Caller { service, actor }: Caller,
    Body(default): Body<StoreDefault>,
) -> Reply<Json<StoreDefault>> {
    service.set_default_store(&actor, &default.store).await?;
    Ok(Json(default))
}

/// Read the database's declaration
#[utoipa::path(get, path = "/v1/database", tag = "Places", responses((status = OK, body = Place)))]
pub async fn database(Caller { service, actor }: Caller) -> Reply<Json<Place>> {
    Ok(Json(service.place(&actor, PlaceKind::Database, &Name::DATABASE).await?))
}

/// Declare where the database is
#[utoipa::path(put, path = "/v1/database", tag = "Places", request_body = Declaration,
    responses((status = OK, body = Place)),
)]
pub async fn declare_database(
    Caller { service, actor }: Caller,
    Body(declaration): Body<Declaration>,
) -> Reply<Json<Place>> {
    Ok(Json(service.declare(&actor, PlaceKind::Database, &Name::DATABASE, declaration).await?))
}

/// List the nodes that are running or declared, by name
#[utoipa::path(get, path = "/v1/nodes", tag = "Places",
    responses((status = OK, body = Page<Place>)),
)]
pub async fn nodes(caller: Caller) -> Reply<Json<Page<Place>>> {
    list(caller, PlaceKind::Node).await
}

/// Declare where the nodes with one name are, also before they start
#[utoipa::path(put, path = "/v1/nodes/{name}", tag = "Places", params(("name" = Name, Path)),
    request_body = Declaration,
    responses((status = OK, body = Place)),
)]
pub async fn declare_node(
    Caller { service, actor }: Caller,
    At(name): At<Name>,
    Body(declaration): Body<Declaration>,
) -> Reply<Json<Place>> {
    Ok(Json(service.declare(&actor, PlaceKind::Node, &name, declaration).await?))
}

/// Forget the declaration of a node that no longer runs
#[utoipa::path(delete, path = "/v1/nodes/{name}", tag = "Places", params(("name" = Name, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn retire_node(
    Caller { service, actor }: Caller,
    At(name): At<Name>,
) -> Reply<StatusCode> {
    service.retire_node(&actor, &name).await?;
    Ok(StatusCode::NO_CONTENT)
}

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct OnDay {
    /// Without it, the whole history.
    on: Option<Day>,
}

/// Say where a tenant's data has been
#[utoipa::path(get, path = "/v1/tenants/{slug}/locations", tag = "Places",
    params(("slug" = Name, Path), OnDay),
    responses((status = OK, body = Page<Stay>)),
)]
pub async fn history(
    Caller { service, actor }: Caller,
    At(slug): At<Name>,
    Asked(day): Asked<OnDay>,
) -> Reply<Json<Page<Stay>>> {
    Ok(Json(service.stays(&actor, &slug, day.on).await?.into()))
}
