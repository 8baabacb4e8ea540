//! The server functions that the islands ask. They only read.

use ebbgate_model::{DenialList, Name, Overview, TenantActivity};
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
pub async fn overview() -> Result<Overview, LiveError> {
    answer(async |viewer| viewer.service.overview(&viewer.actor).await).await
}

#[server(prefix = "/live", endpoint = "tenant", input = GetUrl)]
pub async fn activity(slug: Name) -> Result<TenantActivity, LiveError> {
    answer(async |viewer| viewer.service.tenant_activity(&viewer.actor, &slug).await).await
}

#[server(prefix = "/live", endpoint = "denials", input = GetUrl)]
pub async fn denials(slug: Option<Name>, cursor: Option<String>) -> Result<DenialList, LiveError> {
    answer(async |viewer| viewer.denials(slug.as_ref(), cursor).await).await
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
