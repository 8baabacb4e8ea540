//! This node's figures for Prometheus. No label holds a tenant, key or person, so the number of
//! series depends only on the number of stores.

use std::sync::atomic::{AtomicU64, Ordering};

use ebbgate_model::{Actor, Right};
use prometheus_client::{
    metrics::{counter::Counter, family::Family, gauge::Gauge},
    registry::Registry,
};

use crate::{Error, Result, Service, change::require, directory::Known};

type Labels = Vec<(&'static str, String)>;

/// How one kind of decision has turned out so far.
#[derive(Default)]
pub(crate) struct Outcomes {
    allowed: AtomicU64,
    refused: AtomicU64,
    /// The key or the request was at fault.
    rejected: AtomicU64,
    failed: AtomicU64,
    /// Of those allowed and refused.
    degraded: AtomicU64,
}

impl Outcomes {
    /// Takes whether it was allowed, and whether it was degraded.
    pub fn count(&self, outcome: Result<(bool, bool), &Error>) {
        let counter = match outcome {
            Ok((true, _)) => &self.allowed,
            Ok((false, _)) => &self.refused,
            Err(Error::Store(_) | Error::Database(_) | Error::Internal(_)) => &self.failed,
            Err(_) => &self.rejected,
        };
        counter.fetch_add(1, Ordering::Relaxed);
        if let Ok((_, true)) = outcome {
            self.degraded.fetch_add(1, Ordering::Relaxed);
        }
    }
}

#[derive(Default)]
struct Sheet(Registry);

impl Sheet {
    fn counter(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = (Labels, f64)>) {
        let family = Family::<Labels, Counter<f64, AtomicU64>>::default();
        for (labels, value) in series {
            family.get_or_create(&labels).inc_by(value);
        }
        self.0.register(format!("ebbgate_{name}"), help, family);
    }

    fn gauge(&mut self, name: &str, help: &str, series: impl IntoIterator<Item = (Labels, f64)>) {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in series {
            family.get_or_create(&labels).set(value);
        }
        self.0.register(format!("ebbgate_{name}"), help, family);
    }

    fn single(&mut self, name: &str, help: &str, value: f64) {
        let gauge = Gauge::<f64, AtomicU64>::default();
        gauge.set(value);
        self.0.register(format!("ebbgate_{name}"), help, gauge);
    }
}

impl Service {
    /// In the OpenMetrics text format. It asks neither the database nor a store.
    pub fn metrics(&self, actor: &Actor) -> Result<String> {
        require(actor, Right::Observe)?;
        let mut sheet = Sheet::default();
        let read = |count: &AtomicU64| count.load(Ordering::Relaxed) as f64;
        let kinds = [("check", &self.checks), ("login", &self.logins)];
        let outcomes =
            kinds.iter().flat_map(|(kind, Outcomes { allowed, refused, rejected, failed, .. })| {
                [
                    ("allowed", allowed),
                    ("refused", refused),
                    ("rejected", rejected),
                    ("failed", failed),
                ]
                .map(|(outcome, count)| {
                    (vec![("kind", kind.to_string()), ("outcome", outcome.to_owned())], read(count))
                })
            });
        sheet.counter("decisions", "Checks and login attempts", outcomes);
        let degraded = kinds
            .map(|(kind, outcomes)| (vec![("kind", kind.to_owned())], read(&outcomes.degraded)));
        sheet.counter("degraded_decisions", "Those that were not exact", degraded);

        let stores = self.limiter.stores().iter().map(|(name, store)| {
            (vec![("store", name.to_string())], u8::from(store.is_answering()).into())
        });
        sheet.gauge("store_up", "Whether the store answers this node", stores);

        let privacy = self.privacy_status.lock().clone();
        let findings =
            [("critical", privacy.critical), ("warning", privacy.findings - privacy.critical)];
        sheet.gauge(
            "findings",
            "Open findings",
            findings
                .map(|(severity, count)| (vec![("severity", severity.to_owned())], count as f64)),
        );
        sheet.single(
            "settings_age_seconds",
            "Since the database last confirmed the settings",
            self.settings_age().as_secs_f64(),
        );
        sheet.single(
            "crowded_tenants",
            "Tenants that have filled their share of a store",
            self.limiter.crowded().len() as f64,
        );
        sheet.single("nodes", "Running nodes", self.limiter.nodes() as f64);
        sheet.single("tenants", "Tenants", self.directory.read(Known::tenant_count) as f64);
        sheet.single(
            "webhooks_failing",
            "Webhooks whose latest attempt failed",
            read(&self.alerts.failing),
        );

        let mut text = String::new();
        prometheus_client::encoding::text::encode(&mut text, &sheet.0)
            .expect("a string takes any text");
        Ok(text)
    }
}
