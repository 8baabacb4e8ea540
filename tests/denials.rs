//! Denials, budgets and totals: what decisions leave for people to see.

use ebbgate_model::{Actor, Per, Range};
use serde_json::{Value, json};

use crate::harness::{App, limit};

on_every_backend![
    a_denial_explains_itself_and_names_no_one,
    denials_come_in_pages_and_are_forgotten_within_a_day,
    a_flood_is_capped_in_the_list_and_exact_in_the_totals,
    budgets_show_the_tenant_and_its_keys_and_spend_nothing,
    the_overview_finds_the_fullest_counter_and_the_newest_denials,
    a_busy_counter_stays_in_view_while_its_oldest_charges_lapse,
];

async fn all_denials(app: &App, page_size: usize) -> Vec<Value> {
    let (mut all, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = app
            .get(&format!("/v1/tenants/acme/denials?limit={page_size}{cursor}"))
            .await
            .expect(200);
        all.extend_from_slice(page.items());
        match page["next"].as_str() {
            Some(next) => cursor = format!("&cursor={next}"),
            None => return all,
        }
    }
}

async fn a_denial_explains_itself_and_names_no_one(app: App) {
    app.limits([limit(1, "1m", json!({"per": ["ip"], "routes": ["GET /people/{id}"]}))]).await;
    let (id, key) = app.key(json!({})).await;
    app.wait("20m");
    app.allowed(
        2,
        json!({"key": key, "ip": "203.0.113.7", "method": "GET", "path": "/people/8241"}),
    )
    .await;

    let [mut denial] = all_denials(&app, 10).await.try_into().unwrap();
    assert_eq!(denial["ip"].take().as_str().unwrap().len(), 12);
    assert!(denial["id"].take().is_string());
    let expected = json!({
        "id": null, "at": "2027-01-15T12:20:00Z", "expires_at": "2027-01-16T12:00:00Z", "limit": "main",
        "detail": "1 request per minute per IP address", "retry_after": 60, "shadow": false, "key": id,
        "route": "GET /people/{id}", "ip": null, "user": null, "account": null,
    });
    assert_eq!(denial, expected);
}

async fn denials_come_in_pages_and_are_forgotten_within_a_day(app: App) {
    app.limits([limit(1, "7d", json!({}))]).await;
    app.check(json!({})).await.expect(200);
    for round in 0..3 {
        for user in 0..7 {
            app.check(json!({"user": format!("{round}-{user}")})).await.expect(429);
        }
        app.catch_up().await;
        app.wait("50m");
    }
    let whole = all_denials(&app, 100).await;
    assert_eq!(whole.len(), 21);
    assert!(whole.is_sorted_by(|newer, older| newer["at"].as_str() >= older["at"].as_str()));
    for page_size in [1, 3, 7] {
        assert_eq!(all_denials(&app, page_size).await, whole);
    }
    for (time, left) in
        [("2027-01-16T11:59:59Z", 21), ("2027-01-16T12:00:00Z", 7), ("2027-01-16T13:00:00Z", 0)]
    {
        app.set_time(time);
        assert_eq!(all_denials(&app, 100).await.len(), left);
    }
}

async fn a_flood_is_capped_in_the_list_and_exact_in_the_totals(app: App) {
    app.limits([limit(1, "1h", json!({}))]).await;
    for _ in 0..6 {
        app.post("/v1/check/batch", json!({"checks": vec![json!({"tenant": "acme"}); 1000]}))
            .await
            .expect(200);
        app.catch_up().await;
    }
    assert_eq!(all_denials(&app, 1000).await.len(), 5000);
    let this_hour = app.get("/v1/tenants/acme/usage").await.items()[23].clone();
    assert_eq!((&this_hour["allowed"], &this_hour["refused"]), (&json!(1), &json!(5999)));
}

async fn budgets_show_the_tenant_and_its_keys_and_spend_nothing(app: App) {
    let per = |name: &str| limit(10, "1m", json!({"name": name, "per": [name], "optional": true}));
    app.limits([limit(100, "1h", json!({})), per("key"), per("ip")]).await;
    let [(busy, key), (idle, _), (revoked, _)] =
        [app.key(json!({})).await, app.key(json!({})).await, app.key(json!({})).await];
    app.delete(&format!("/v1/tenants/acme/keys/{revoked}")).await.expect(204);
    app.allowed(3, json!({"key": key})).await;

    for _ in 0..2 {
        let of_key = |id: &str, used: u64, reset: u64| json!({"name": "key", "unit": "requests", "per": ["key"], "key": id, "limit": 10, "used": used, "remaining": 10 - used, "reset": reset});
        let of_tenant = json!({"name": "main", "unit": "requests", "per": [], "limit": 100, "used": 3, "remaining": 97, "reset": 3600});
        assert_eq!(
            app.get("/v1/tenants/acme/budgets").await.items(),
            [of_tenant, of_key(&idle, 0, 0), of_key(&busy, 3, 60)]
        );
    }
}

async fn the_overview_finds_the_fullest_counter_and_the_newest_denials(app: App) {
    app.limits([limit(5, "1h", json!({"per": ["ip"]}))]).await;
    app.put("/v1/tenants/calm", json!({"name": "Calm", "limits": [limit(10, "1h", json!({}))]}))
        .await
        .expect(200);
    app.allowed(2, json!({"ip": "203.0.113.8"})).await;
    app.allowed(6, json!({"ip": "203.0.113.7"})).await;
    app.allowed(4, json!({"tenant": "calm"})).await;
    app.wait("1s");
    app.allowed(1, json!({"tenant": "calm", "cost": {"requests": 7}})).await;
    app.catch_up().await;

    let overview = app.service().overview(&Actor::OPERATOR, Range::Day).await.unwrap();
    let pressure: Vec<_> =
        overview.pressure.iter().map(|tenant| (&*tenant.slug, tenant.tightest.used)).collect();
    assert_eq!(pressure, [("acme", 5), ("calm", 4)]);
    let [calm, acme] = overview.denials.items.try_into().unwrap();
    assert_eq!((&*calm.slug, &*acme.slug), ("calm", "acme"));
    assert_eq!(overview.pressure[0].tightest.busiest[0].of, [(Per::Ip, acme.denial.ip.unwrap())]);
    assert_eq!((overview.usage[23].totals.allowed, overview.usage[23].totals.refused), (11, 2));
}

async fn a_busy_counter_stays_in_view_while_its_oldest_charges_lapse(app: App) {
    app.limits([limit(100, "1m", json!({"per": ["user"]}))]).await;
    let mut shown = Vec::new();
    for _ in 0..6 {
        app.check(json!({"user": "17"})).await.expect(200);
        app.catch_up().await;
        app.wait("25s");
        let activity = app
            .service()
            .tenant_activity(&Actor::OPERATOR, &"acme".parse().unwrap(), Range::Day)
            .await;
        shown.push(activity.unwrap().limits.unwrap()[0].used);
    }
    assert_eq!(shown, [1, 2, 2, 2, 2, 2]);
}
