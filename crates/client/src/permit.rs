use std::{sync::Arc, time::Duration};

use http::HeaderMap;
use parking_lot::Mutex;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::json;

use crate::{Cost, Ebbgate, Error};

/// Leave to go ahead. When its last clone is dropped its leases are freed, and an estimate that was
/// not settled stands.
#[derive(Debug, Clone)]
pub struct Permit {
    pub tenant: String,
    pub key_id: Option<String>,
    /// How long to wait first, for a leaky bucket's slot.
    pub wait: Duration,
    /// It was decided without the store.
    pub degraded: bool,
    /// The `RateLimit` headers, for your own reply.
    pub headers: HeaderMap,
    open: Arc<Open>,
}

#[derive(Deserialize)]
pub(crate) struct Grant {
    tenant: String,
    key_id: Option<String>,
    #[serde(default)]
    wait_ms: u64,
    #[serde(default)]
    degraded: bool,
    reservation: Option<String>,
}

#[derive(Debug)]
struct Open {
    ebbgate: Ebbgate,
    reservation: Mutex<Option<String>>,
}

impl Permit {
    pub(crate) fn new(ebbgate: &Ebbgate, grant: Grant, headers: HeaderMap) -> Self {
        let Grant { tenant, key_id, wait_ms, degraded, reservation } = grant;
        let open = Arc::new(Open { ebbgate: ebbgate.clone(), reservation: reservation.into() });
        Self { tenant, key_id, wait: Duration::from_millis(wait_ms), degraded, headers, open }
    }

    /// Corrects the estimate. It is safe to repeat after an error.
    pub async fn settle(&self, cost: &Cost) -> Result<(), Error> {
        let Some(reservation) = self.open.reservation.lock().clone() else { return Ok(()) };
        settle(&self.open.ebbgate, &reservation, cost).await?;
        *self.open.reservation.lock() = None;
        Ok(())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        if let (Some(reservation), Ok(runtime)) =
            (self.reservation.get_mut().take(), tokio::runtime::Handle::try_current())
        {
            let ebbgate = self.ebbgate.clone();
            // If this fails, the leases end by themselves.
            runtime.spawn(async move { settle(&ebbgate, &reservation, &Cost::default()).await });
        }
    }
}

async fn settle(ebbgate: &Ebbgate, reservation: &str, cost: &Cost) -> Result<IgnoredAny, Error> {
    ebbgate.tell("/v1/settle", &json!({"reservation": reservation, "cost": cost})).await
}
