//! Calls to an Ebbgate server.

use std::{collections::BTreeMap, net::IpAddr, sync::Arc, time::Duration};

use bytes::Bytes;
use http::{HeaderMap, StatusCode, header};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::{ComeBack, Permit};

/// A connection to a server, with a `gateway` token. Clones share it.
#[derive(Debug, Clone)]
pub struct Ebbgate {
    http: reqwest::Client,
    url: Arc<str>,
    token: Arc<SecretString>,
    timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("Ebbgate did not answer")]
    Unreachable(#[from] reqwest::Error),
    #[error("Ebbgate answered {status}: {detail}")]
    Rejected { status: StatusCode, detail: String },
    #[error(transparent)]
    ComeBack(#[from] ComeBack),
}

/// Amounts by unit. `requests` is 1 unless it is given, and other units are 0.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Cost(BTreeMap<String, u64>);

/// The fields of `POST /v1/check`.
#[derive(Clone, Default, Serialize)]
pub struct Check {
    pub key: Option<String>,
    pub tenant: Option<String>,
    pub ip: Option<IpAddr>,
    pub user: Option<String>,
    pub method: Option<String>,
    pub path: Option<String>,
    pub cost: Cost,
    pub scopes: Vec<String>,
    /// The cost is an estimate, to be [settled](Permit::settle) within this time.
    #[serde(serialize_with = "as_text")]
    pub reserve: Option<Duration>,
    #[serde(serialize_with = "as_text")]
    pub max_wait: Option<Duration>,
}

#[derive(Debug)]
pub enum Verdict<T = Permit> {
    Allowed(T),
    Refused(Refusal),
}

/// A reply that is meant for your own client: a 429, or a fault in its key or request.
#[derive(Debug)]
pub struct Refusal {
    pub status: StatusCode,
    pub detail: String,
    /// Of a 429.
    pub wait: Option<Duration>,
    pub headers: HeaderMap,
    /// The problem document.
    pub body: Bytes,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Problem {
    error: String,
    detail: String,
    retry_after: Option<u64>,
    wait_ms: Option<u64>,
}

impl Ebbgate {
    /// Gives up on a call after a second.
    pub fn new(url: &str, token: impl Into<SecretString>) -> Self {
        Self::with_client(reqwest::Client::new(), url, token)
    }

    pub fn with_client(http: reqwest::Client, url: &str, token: impl Into<SecretString>) -> Self {
        let (url, token) = (url.trim_end_matches('/').into(), Arc::new(token.into()));
        Self { http, url, token, timeout: Duration::from_secs(1) }
    }

    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub async fn check(&self, check: &Check) -> Result<Verdict, Error> {
        Ok(match self.ask("/v1/check", check).await? {
            Verdict::Allowed((grant, headers)) => {
                Verdict::Allowed(Permit::new(self, grant, headers))
            }
            Verdict::Refused(refusal) => Verdict::Refused(refusal),
        })
    }

    /// For a call that has no refusal to pass on.
    pub(crate) async fn tell<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<T, Error> {
        match self.ask(path, body).await? {
            Verdict::Allowed((reply, _)) => Ok(reply),
            Verdict::Refused(refusal) => Err(refusal.into()),
        }
    }

    pub(crate) async fn ask<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> Result<Verdict<(T, HeaderMap)>, Error> {
        let request = self.http.post(format!("{}{path}", self.url)).timeout(self.timeout);
        let response = request.bearer_auth(self.token.expose_secret()).json(body).send().await?;
        let (status, mut headers) = (response.status(), passed_on(response.headers()));
        if status.is_success() {
            headers.remove(header::CONTENT_TYPE);
            return Ok(Verdict::Allowed((response.json().await?, headers)));
        }
        let body = response.bytes().await?;
        let Problem { error, detail, retry_after, wait_ms } =
            serde_json::from_slice(&body).unwrap_or_default();
        match &*error {
            "rate_limit_exceeded"
            | "cost_exceeds_limit"
            | "invalid_key"
            | "insufficient_scope"
            | "suspended"
            | "invalid_request" => {
                let wait =
                    wait_ms.map(Duration::from_millis).or(retry_after.map(Duration::from_secs));
                Ok(Verdict::Refused(Refusal { status, detail, wait, headers, body }))
            }
            _ => Err(Error::Rejected { status, detail }),
        }
    }
}

impl Error {
    /// Whether it may end by itself, unlike a wrong token.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable(error) => !error.is_builder(),
            Self::Rejected { status, .. } => status.is_server_error(),
            Self::ComeBack(_) => false,
        }
    }
}

impl From<Refusal> for Error {
    fn from(Refusal { status, detail, .. }: Refusal) -> Self {
        Self::Rejected { status, detail }
    }
}

impl Refusal {
    pub fn into_response<B: From<Bytes>>(self) -> http::Response<B> {
        let mut response = http::Response::new(self.body.into());
        (*response.status_mut(), *response.headers_mut()) = (self.status, self.headers);
        response
    }
}

impl Cost {
    pub fn tokens(amount: u64) -> Self {
        Self::default().and("tokens", amount)
    }

    pub fn and(mut self, unit: &str, amount: u64) -> Self {
        self.0.insert(unit.to_owned(), amount);
        self
    }

    pub fn of(&self, unit: &str) -> u64 {
        self.0.get(unit).copied().unwrap_or((unit == "requests").into())
    }

    /// What a call that the upstream turned away has cost: the request, and nothing else.
    pub(crate) fn unspent(&self) -> Self {
        Self(
            self.0
                .keys()
                .filter(|unit| *unit != "requests")
                .map(|unit| (unit.clone(), 0))
                .collect(),
        )
    }
}

fn passed_on(headers: &HeaderMap) -> HeaderMap {
    let others = [header::RETRY_AFTER, header::CONTENT_TYPE, header::WWW_AUTHENTICATE];
    let wanted = headers
        .iter()
        .filter(|(name, _)| name.as_str().contains("ratelimit") || others.contains(name));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}

pub(crate) fn as_text<S: serde::Serializer>(
    span: &Option<Duration>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    span.map(|span| format!("{}ms", span.as_micros().div_ceil(1000))).serialize(serializer)
}
