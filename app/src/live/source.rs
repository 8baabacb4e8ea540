//! The server functions that the islands ask. They only read.

use ebbgate_model::{DenialList, KeyId, LimitUse, Name, Overview, Range, TenantActivity};
use leptos::{
    prelude::*,
    server_fn::{
        codec::{GetUrl, JsonEncoding},
        error::ServerFnErrorErr,
    },
};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum LiveError {
    /// The session has ended, or what the page shows is no longer there for this viewer.
    Gone,
    Failed,
}

impl FromServerFnError for LiveError {
    type Encoder = JsonEncoding;

    fn from_server_fn_error(_: ServerFnErrorErr) -> Self {
        Self::Failed
    }
}

#[server(name = ReadOverview, prefix = "/live", endpoint = "overview", input = GetUrl)]
pub async fn overview(range: Range) -> Result<Overview, LiveError> {
    answer(async |viewer| viewer.service.recent_overview(&viewer.actor, range).await).await
}

#[server(prefix = "/live", endpoint = "tenant", input = GetUrl)]
pub async fn activity(slug: Name, range: Range) -> Result<TenantActivity, LiveError> {
    answer(async |viewer| viewer.service.tenant_activity(&viewer.actor, &slug, range).await).await
}

#[server(name = ReadKey, prefix = "/live", endpoint = "key", input = GetUrl)]
pub async fn key(slug: Name, key: KeyId) -> Result<Option<Vec<LimitUse>>, LiveError> {
    answer(async |viewer| crate::site::key_budgets(&viewer, &slug, key).await).await
}

#[server(prefix = "/live", endpoint = "denials", input = GetUrl)]
pub async fn denials(
    slug: Option<Name>,
    #[server(default)] filter: String,
    cursor: Option<String>,
) -> Result<DenialList, LiveError> {
    let query = serde_urlencoded::from_str(&filter).unwrap_or_default();
    answer(async |viewer| {
        crate::site::filtered_denials(&viewer, slug.as_ref(), &query, cursor).await
    })
    .await
}

#[cfg(feature = "ssr")]
async fn answer<T>(
    read: impl AsyncFnOnce(crate::site::Viewer) -> ebbgate_service::Result<T>,
) -> Result<T, LiveError> {
    use ebbgate_model::{ErrorCode, Problem};

    let response = expect_context::<leptos_axum::ResponseOptions>();
    let code = match expect_context::<Option<crate::site::Viewer>>() {
        Some(viewer) => match read(viewer).await {
            Ok(value) => return Ok(value),
            Err(error) => Problem::from(error).error,
        },
        None => ErrorCode::InvalidToken,
    };
    response.set_status(code.status());
    Err(if code.status().is_client_error() { LiveError::Gone } else { LiveError::Failed })
}
