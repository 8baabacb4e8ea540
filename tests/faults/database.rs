use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, Range};
use serde_json::json;

use crate::harness::{App, Backend, Relay, Reply, START, limit, until};

async fn behind_a_relay() -> (App, Relay) {
    let relay = Relay::to(&Backend::Fleet.new_database().await.unwrap()).await;
    let clock = Clock::starting_at(START.parse().unwrap());
    let app = App::custom(
        Some(relay.url.clone()),
        Backend::Fleet.redis_url(),
        clock,
        &["--store-deadline=30s"],
    )
    .await;
    app.limits([limit(10, "1h", json!({}))]).await;
    (app, relay)
}

async fn totals(app: &App) -> (u64, u64) {
    app.catch_up().await;
    let hours =
        app.service().usage(&Actor::OPERATOR, &"acme".parse().unwrap(), Range::Day).await.unwrap();
    hours.last().map(|hour| (hour.totals.allowed, hour.totals.refused)).unwrap()
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn without_the_database_checks_stay_exact_and_totals_follow() {
    let (app, relay) = behind_a_relay().await;
    let (_, key) = app.key(json!({})).await;
    relay.set_cut(true);

    assert_eq!(app.allowed(12, json!({"key": key})).await, 10);
    assert!(app.service().flush_usage().await.is_err());
    let ask = async |path| {
        Reply::to(app.request(reqwest::Method::GET, path).bearer_auth(&app.token)).await
    };
    until(async || {
        (ask("/readyz").await.expect(200)["settings_age"].as_u64() > Some(0)).then_some(())
    })
    .await;
    let metrics = ask("/metrics").await;
    assert!(metrics.between("\nebbgate_settings_age_seconds ", "\n").parse::<f64>().unwrap() > 0.5);
    assert_eq!(ask("/v1/tenants").await.expect(503)["error"], "database_unavailable");

    relay.set_cut(false);
    assert_eq!(totals(&app).await, (10, 2));
    assert!(app.service().settings_age().as_secs() < 5);
}

#[tokio::test]
#[ignore = "needs Redis and PostgreSQL: ./dev test"]
async fn totals_whose_commit_was_not_confirmed_are_added_once() {
    let relay = Relay::to(&Backend::Fleet.new_database().await.unwrap()).await;
    let app =
        App::custom(Some(relay.url.clone()), None, Clock::starting_at(START.parse().unwrap()), &[])
            .await;
    let settings = serde_json::from_value(json!({"name": "Acme"})).unwrap();
    let (slug, anything) = ("acme".parse().unwrap(), ebbgate_service::Expect::Anything);
    app.service().put_tenant(&Actor::OPERATOR, &slug, settings, anything).await.unwrap();

    relay.lose_the_reply_to(&["INSERT INTO usage_totals", "COMMIT"]);
    assert_eq!(app.allowed(3, json!({})).await, 3);
    // Unless the node's own job came first.
    let _ = app.service().flush_usage().await;
    assert!(relay.has_lost_it());
    assert_eq!(totals(&app).await, (3, 0));
}
