//! Retention, jurisdiction, subject requests, the audit log and exports.

mod audit;
mod doctor;
mod exports;
mod inventory;
mod markers;
mod moves;
mod places;
mod requests;
mod retention;
mod stores;

use serde_json::{Value, json};

use crate::harness::{App, limit};

const IP: &str = "203.0.113.7";

async fn findings(app: &App, kind: &str) -> Vec<Value> {
    let all = app.get("/v1/privacy/findings").await.expect(200);
    all.items().iter().filter(|finding| finding["kind"] == kind).cloned().collect()
}

async fn declare(app: &App, path: &str, country: &str) {
    app.put(path, json!({"country": country, "provider": "Example Hosting"})).await.expect(200);
}

fn per_ip(amount: u64, window: &str) -> Value {
    limit(amount, window, json!({"name": "per-ip", "per": ["ip"]}))
}
