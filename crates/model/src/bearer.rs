//! Credentials in request headers.

use http::{HeaderMap, HeaderName, header};

/// A header's value, without the scheme `Bearer` if it has that.
pub fn credential<'a>(headers: &'a HeaderMap, name: &HeaderName) -> Option<&'a str> {
    let value = headers.get(name)?.to_str().ok()?;
    let bearer = value.split_once(' ').filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
    Some(bearer.map_or(value, |(_, credential)| credential).trim())
        .filter(|credential| !credential.is_empty())
}

/// A tenant's key, from `X-API-Key` or else `Authorization`.
pub fn api_key(headers: &HeaderMap) -> Option<&str> {
    const X_API_KEY: HeaderName = HeaderName::from_static("x-api-key");
    credential(headers, &X_API_KEY).or_else(|| credential(headers, &header::AUTHORIZATION))
}
