use ebbgate_limiter::{Clock, Policy};
use ebbgate_model::{Check, Span};
use serde_json::json;

use super::{limiter, store, tenant};
use crate::harness::{Backend, limit};

async fn nodes_whose_clocks_differ_share_one_budget(backend: Backend) {
    // The store keeps its own time. Each node's clock is wrong in its own way.
    let (store, now) = (store(backend, &Clock::SYSTEM).await, Clock::SYSTEM.now());
    let nodes = [now - Span::minutes(2), now + Span::minutes(3)]
        .map(|time| limiter(store.clone(), Clock::starting_at(time)));
    for algorithm in ["token_bucket", "sliding_window"] {
        let tenant = tenant(
            json!({"name": "A", "limits": [limit(5, "5m", json!({"algorithm": algorithm}))]}),
        );
        let mut allowed = 0;
        for node in nodes.iter().cycle().take(20) {
            let decision = node
                .check(Policy { plan: None, tenant: &tenant, key: None }, &Check::default())
                .await;
            allowed += u32::from(decision.unwrap().allowed);
        }
        assert_eq!(allowed, 5, "{algorithm}");
    }
}

#[tokio::test]
async fn on_the_embedded_store() {
    nodes_whose_clocks_differ_share_one_budget(Backend::Standalone).await;
}

#[tokio::test]
#[ignore = "needs Redis: ./dev test"]
async fn on_redis() {
    nodes_whose_clocks_differ_share_one_budget(Backend::Fleet).await;
}

#[tokio::test]
async fn the_stores_clock_decides_which_calendar_day_it_is() {
    let at = |time: &str| Clock::starting_at(time.parse().unwrap());
    let tenant =
        tenant(json!({"name": "A", "limits": [limit(1, "day", json!({"algorithm": "calendar"}))]}));
    for (store_time, wait) in [("2027-01-15T23:59:00Z", 60), ("2027-01-16T00:01:00Z", 86_340)] {
        let store = store(Backend::Standalone, &at(store_time)).await;
        let mut waits = Vec::new();
        for node_time in ["2027-01-15T23:57:00Z", "2027-01-16T00:02:00Z", "2027-01-15T23:57:00Z"] {
            let node = limiter(store.clone(), at(node_time));
            let decision = node
                .check(Policy { plan: None, tenant: &tenant, key: None }, &Check::default())
                .await
                .unwrap();
            waits.push(decision.refusal.map(|refusal| refusal.retry_after));
        }
        assert_eq!(waits, [None, Some(wait), Some(wait)]);
    }
}
