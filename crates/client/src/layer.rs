//! A tower layer that asks Ebbgate about each request.

use std::{
    net::SocketAddr,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use ebbgate_model::{ErrorCode, Problem, TrustedProxies, api_key};
use futures_util::future::BoxFuture;
use http::{HeaderValue, Request, Response, StatusCode, header, request::Parts};
use http_body_util::{Either, Full};
use percent_encoding::{CONTROLS, utf8_percent_encode};
use tower::{Layer, Service};

use crate::{Check, Ebbgate, Refusal, Verdict};

type Describe = dyn Fn(&Parts, &mut Check) + Send + Sync;

/// Checks each request's key, address, method and path. A refused one is answered here, as gRPC if
/// it is gRPC. An allowed one goes on with its [`Permit`](crate::Permit) among its extensions.
///
/// In axum, serve with `into_make_service_with_connect_info::<SocketAddr>()`.
#[derive(Clone)]
pub struct RateLimitLayer {
    ebbgate: Ebbgate,
    tenant: Option<String>,
    proxies: TrustedProxies,
    describe: Arc<Describe>,
    fail_open: bool,
}

impl RateLimitLayer {
    /// Requests need a key, in `X-API-Key` or else `Authorization`.
    pub fn new(ebbgate: Ebbgate) -> Self {
        Self {
            ebbgate,
            tenant: None,
            proxies: TrustedProxies::default(),
            describe: Arc::new(|_, _| {}),
            fail_open: false,
        }
    }

    /// No key is read, and every request counts for this tenant.
    pub fn keyless(self, tenant: &str) -> Self {
        Self { tenant: Some(tenant.to_owned()), ..self }
    }

    /// Those whose `X-Forwarded-For` is believed. By default the peer is the client.
    pub fn trusting(self, proxies: TrustedProxies) -> Self {
        Self { proxies, ..self }
    }

    /// Adds what only your application knows, such as the user, a cost or scopes.
    pub fn describe(self, describe: impl Fn(&Parts, &mut Check) + Send + Sync + 'static) -> Self {
        Self { describe: Arc::new(describe), ..self }
    }

    /// While Ebbgate is down, requests go on without a permit and with no key checked. By default
    /// they get a 503.
    pub fn fail_open(self) -> Self {
        Self { fail_open: true, ..self }
    }

    fn check_of(&self, parts: &Parts) -> Check {
        let client =
            |peer: SocketAddr| self.proxies.client_of(peer.ip().into(), &parts.headers).expose();
        let mut check = Check {
            // An empty key is a 401, whereas none would count for the tenant `public`.
            key: self
                .tenant
                .is_none()
                .then(|| api_key(&parts.headers).unwrap_or_default().to_owned()),
            tenant: self.tenant.clone(),
            ip: peer(parts).map(client),
            method: Some(parts.method.to_string()),
            path: Some(path(parts).to_owned()),
            ..Check::default()
        };
        (self.describe)(parts, &mut check);
        check
    }
}

impl<S> Layer<S> for RateLimitLayer {
    type Service = RateLimit<S>;

    fn layer(&self, inner: S) -> RateLimit<S> {
        RateLimit { inner, settings: Arc::new(self.clone()) }
    }
}

#[derive(Clone)]
pub struct RateLimit<S> {
    inner: S,
    settings: Arc<RateLimitLayer>,
}

impl<S, B, R> Service<Request<B>> for RateLimit<S>
where
    S: Service<Request<B>, Response = Response<R>, Future: Send> + Clone + Send + 'static,
    B: Send + 'static,
{
    type Response = Response<Either<R, Full<Bytes>>>;
    type Error = S::Error;
    type Future = BoxFuture<'static, Result<Self::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        // The one that was made ready must be the one that is called.
        let (fresh, settings) = (self.inner.clone(), self.settings.clone());
        let mut inner = std::mem::replace(&mut self.inner, fresh);
        Box::pin(async move {
            let (mut parts, body) = request.into_parts();
            let check = settings.check_of(&parts);
            let permit = match settings.ebbgate.check(&check).await {
                Ok(Verdict::Allowed(permit)) => Some(permit),
                Ok(Verdict::Refused(refusal)) => {
                    return Ok(refuse(&parts, refusal).map(Either::Right));
                }
                Err(error) => {
                    tracing::error!(%error, "a request could not be checked");
                    if !(settings.fail_open && error.is_outage()) {
                        return Ok(refuse(&parts, unavailable()).map(Either::Right));
                    }
                    None
                }
            };
            if let Some(permit) = &permit {
                if !permit.wait.is_zero() {
                    tokio::time::sleep(permit.wait).await;
                }
                parts.extensions.insert(permit.clone());
            }
            let mut response = inner.call(Request::from_parts(parts, body)).await?;
            response.headers_mut().extend(permit.map(|permit| permit.headers).unwrap_or_default());
            Ok(response.map(Either::Left))
        })
    }
}

fn peer(parts: &Parts) -> Option<SocketAddr> {
    #[cfg(feature = "axum")]
    if let Some(axum::extract::ConnectInfo(peer)) = parts.extensions.get() {
        return Some(*peer);
    }
    #[cfg(feature = "tonic")]
    if let peer @ Some(_) =
        tonic::Request::from_http(Request::from_parts(parts.clone(), ())).remote_addr()
    {
        return peer;
    }
    parts.extensions.get().copied()
}

/// A nested router sees only the end of the path.
fn path(parts: &Parts) -> &str {
    #[cfg(feature = "axum")]
    if let Some(axum::extract::OriginalUri(uri)) = parts.extensions.get() {
        return uri.path();
    }
    parts.uri.path()
}

fn unavailable() -> Refusal {
    let problem = Problem::new(ErrorCode::StoreUnavailable, "the rate limiter is not available");
    let headers = [(header::CONTENT_TYPE, Problem::CONTENT_TYPE), (header::RETRY_AFTER, "1")];
    Refusal {
        status: problem.error.status(),
        wait: None,
        headers: headers
            .into_iter()
            .map(|(name, value)| (name, HeaderValue::from_static(value)))
            .collect(),
        body: serde_json::to_vec(&problem).expect("a problem is plain data").into(),
        detail: problem.detail,
    }
}

fn refuse(request: &Parts, mut refusal: Refusal) -> Response<Full<Bytes>> {
    let media_type = request.headers.get(header::CONTENT_TYPE);
    let Some(grpc) =
        media_type.filter(|media_type| media_type.as_bytes().starts_with(b"application/grpc"))
    else {
        return refusal.into_response();
    };
    let code: u16 = match refusal.status {
        StatusCode::TOO_MANY_REQUESTS => 8,
        StatusCode::UNAUTHORIZED => 16,
        StatusCode::FORBIDDEN => 7,
        StatusCode::SERVICE_UNAVAILABLE => 14,
        _ => 3,
    };
    const ESCAPED: &percent_encoding::AsciiSet = &CONTROLS.add(b'%');
    let message = utf8_percent_encode(&refusal.detail, ESCAPED).to_string();
    refusal.headers.insert(header::CONTENT_TYPE, grpc.clone());
    refusal.headers.insert("grpc-status", code.into());
    refusal.headers.insert("grpc-message", message.try_into().expect("it has been escaped"));
    if let Some(wait) = refusal.wait {
        refusal.headers.insert("grpc-retry-pushback-ms", (wait.as_millis() as u64).into());
    }
    Refusal { status: StatusCode::OK, body: Bytes::new(), ..refusal }.into_response()
}
