//! Checks for gateways, which describe the client's request in headers. The query is the client's,
//! and is never read.

use std::str::FromStr;

use axum::{
    extract::State,
    http::{HeaderMap, HeaderName, HeaderValue},
};
use ebbgate_model::{
    Actor, Check, Decision, Invalid, KeyId, Malformed, Name, Scope, api_key, credential,
};
use ebbgate_service::Error;

use super::{
    Api,
    checks::Refused,
    extract::At,
    reply::{Reply, decided},
};

const TOKEN: HeaderName = HeaderName::from_static("x-ebbgate-token");
const SCOPES: HeaderName = HeaderName::from_static("x-ebbgate-scopes");
const TENANT: HeaderName = HeaderName::from_static("x-ebbgate-tenant");
const KEY_ID: HeaderName = HeaderName::from_static("x-ebbgate-key-id");

/// Decide for a gateway, by the client's key
///
/// Takes any method. The key is read from `X-API-Key` or else `Authorization`, and the request from
/// `X-Forwarded-For`, `X-Forwarded-Method` and `X-Forwarded-Uri`. `X-Ebbgate-Scopes` lists the
/// scopes that the key must have.
#[utoipa::path(get, path = "/v1/forward-auth", tag = "Deciding", security(("gateway" = [])), responses(
    (status = OK, body = Decision),
    (status = TOO_MANY_REQUESTS, body = Refused, content_type = "application/problem+json"),
))]
pub async fn with_key(State(api): State<Api>, headers: HeaderMap) -> Reply {
    let actor = gateway(&api, &headers).await?;
    let mut check =
        Check { key: Some(api_key(&headers).ok_or(Error::InvalidKey)?.into()), ..Check::default() };
    // All of them: whatever a client adds to the gateway's can only ask more of its key.
    for line in headers.get_all(SCOPES) {
        let scopes = Scope::list(&String::from_utf8_lossy(line.as_bytes()));
        check.scopes.extend(scopes.map_err(|error| Invalid::new("X-Ebbgate-Scopes", error))?);
    }
    decide(&api, &actor, &headers, check).await
}

/// Decide for a gateway, for traffic that has no key
#[utoipa::path(get, path = "/v1/forward-auth/{tenant}", tag = "Deciding", security(("gateway" = [])),
    params(("tenant" = Name, Path)),
    responses(
        (status = OK, body = Decision),
        (status = TOO_MANY_REQUESTS, body = Refused, content_type = "application/problem+json"),
    ),
)]
pub async fn for_tenant(State(api): State<Api>, At(tenant): At<Name>, headers: HeaderMap) -> Reply {
    let actor = gateway(&api, &headers).await?;
    decide(&api, &actor, &headers, Check { tenant: Some(tenant), ..Check::default() }).await
}

async fn gateway(api: &Api, headers: &HeaderMap) -> Reply<Actor> {
    Ok(api.service.authenticate(credential(headers, &TOKEN).ok_or(Error::InvalidToken)?).await?)
}

/// Having a token makes the caller a trusted hop, whatever its address.
async fn decide(api: &Api, actor: &Actor, headers: &HeaderMap, whose: Check) -> Reply {
    let check = Check {
        ip: api.trusted_proxies.forwarded_for(headers)?,
        method: forwarded(headers, "X-Forwarded-Method")?,
        path: forwarded(headers, "X-Forwarded-Uri")?,
        from_gateway: true,
        ..whose
    };
    let decision = api.service.check(actor, &check).await?;
    let mut response = decided(&decision);
    let upstream =
        [(TENANT, Some(&*decision.tenant)), (KEY_ID, decision.key_id.as_ref().map(KeyId::as_str))];
    for (name, value) in upstream {
        // Even when empty, so that a gateway that copies it overwrites what a client sent.
        let value =
            HeaderValue::from_str(value.unwrap_or_default()).expect("names and ids are ASCII");
        response.headers_mut().insert(name, value);
    }
    Ok(response)
}

/// The last of its name, which is the gateway's own if a client sent one too.
fn forwarded<T: FromStr<Err = Malformed>>(
    headers: &HeaderMap,
    name: &str,
) -> Result<Option<T>, Invalid> {
    let value = headers.get_all(name).iter().next_back();
    let parsed = value.map(|value| String::from_utf8_lossy(value.as_bytes()).parse());
    parsed.transpose().map_err(|error| Invalid::new(name, error))
}
