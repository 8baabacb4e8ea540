use axum::{Json, extract::State, http::StatusCode};
use ebbgate_model::{
    AccountId, IssuedLink, Member, MemberChange, MemberExport, Name, NewMember, Page, PageRequest,
};
use serde::Deserialize;
use utoipa::{IntoParams, ToSchema};

use super::{
    Api,
    extract::{Asked, At, Body, Caller},
    reply::Reply,
};

#[derive(Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct Whose {
    /// Without it, the administrators and compliance officers.
    tenant: Option<Name>,
    cursor: Option<String>,
    limit: Option<usize>,
}

/// List dashboard accounts
#[utoipa::path(get, path = "/v1/accounts", tag = "Accounts", params(Whose),
    responses((status = OK, body = Page<Member>)),
)]
pub async fn list(
    Caller { service, actor }: Caller,
    Asked(query): Asked<Whose>,
) -> Reply<Json<Page<Member>>> {
    let Whose { tenant, cursor, limit } = query;
    Ok(Json(service.members(&actor, tenant.as_ref(), "", &PageRequest { cursor, limit }).await?))
}

/// Invite someone, with a link that is shown only now
#[utoipa::path(post, path = "/v1/accounts", tag = "Accounts", request_body = NewMember,
    responses((status = CREATED, body = IssuedLink)),
)]
pub async fn invite(
    State(api): State<Api>,
    Caller { service, actor }: Caller,
    Body(new): Body<NewMember>,
) -> Reply<(StatusCode, Json<IssuedLink>)> {
    Ok((StatusCode::CREATED, Json(service.invite(&actor, new, &api.public_url).await?)))
}

/// Read an account
#[utoipa::path(get, path = "/v1/accounts/{id}", tag = "Accounts", params(("id" = AccountId, Path)),
    responses((status = OK, body = Member)),
)]
pub async fn get(Caller { service, actor }: Caller, At(id): At<AccountId>) -> Reply<Json<Member>> {
    Ok(Json(service.member(&actor, id).await?))
}

/// Change an account's role
#[utoipa::path(patch, path = "/v1/accounts/{id}", tag = "Accounts",
    params(("id" = AccountId, Path)), request_body = MemberChange,
    responses((status = OK, body = Member)),
)]
pub async fn change(
    Caller { service, actor }: Caller,
    At(id): At<AccountId>,
    Body(change): Body<MemberChange>,
) -> Reply<Json<Member>> {
    Ok(Json(service.change_role(&actor, id, change.role).await?))
}

/// Delete an account, unless it is the last administrator's
#[utoipa::path(delete, path = "/v1/accounts/{id}", tag = "Accounts",
    params(("id" = AccountId, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn remove(Caller { service, actor }: Caller, At(id): At<AccountId>) -> Reply<StatusCode> {
    service.remove_member(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Make a link that sets an account's password, once
#[utoipa::path(post, path = "/v1/accounts/{id}/link", tag = "Accounts",
    params(("id" = AccountId, Path)),
    responses((status = OK, body = IssuedLink)),
)]
pub async fn link(
    State(api): State<Api>,
    Caller { service, actor }: Caller,
    At(id): At<AccountId>,
) -> Reply<Json<IssuedLink>> {
    Ok(Json(service.issue_link(&actor, id, &api.public_url).await?))
}

/// Remove an account's second factor
#[utoipa::path(delete, path = "/v1/accounts/{id}/second-factor", tag = "Accounts",
    params(("id" = AccountId, Path)),
    responses((status = NO_CONTENT)),
)]
pub async fn remove_second_factor(
    Caller { service, actor }: Caller,
    At(id): At<AccountId>,
) -> Reply<StatusCode> {
    service.remove_second_factor(&actor, id).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Export everything that is held about an account
#[utoipa::path(get, path = "/v1/accounts/{id}/export", tag = "Accounts",
    params(("id" = AccountId, Path)),
    responses((status = OK, body = MemberExport)),
)]
pub async fn export(
    Caller { service, actor }: Caller,
    At(id): At<AccountId>,
) -> Reply<Json<MemberExport>> {
    Ok(Json(service.export_member(&actor, id).await?))
}

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct AccountSearch {
    /// A part of the address.
    email: String,
}

/// Find up to 1,000 accounts, of any tenant or of the staff
#[utoipa::path(post, path = "/v1/accounts/search", tag = "Accounts", request_body = AccountSearch,
    responses((status = OK, body = Page<Member>)))]
pub async fn search(
    Caller { service, actor }: Caller,
    Body(search): Body<AccountSearch>,
) -> Reply<Json<Page<Member>>> {
    Ok(Json(
        service.members(&actor, None, &search.email, &PageRequest::first(1000)).await?.items.into(),
    ))
}
