//! What support does: filter denials, act on one, look someone up, unlock, try a request, and see
//! who is close to a limit.

use ebbgate_model::{Actor, Range};
use serde_json::{Value, json};

use crate::harness::{App, Backend, limit};

on_every_backend![
    a_denial_leads_to_its_counter_and_its_people,
    lockouts_are_listed_explained_and_lifted,
    a_trial_spends_nothing,
    the_busiest_are_ranked_and_a_quota_has_a_forecast,
    tenants_are_sorted_and_paged,
];

const IP: &str = "203.0.113.7";

async fn a_denial_leads_to_its_counter_and_its_people(app: App) {
    app.limits([limit(1, "1h", json!({"per": ["ip", "route"]}))]).await;
    let (first, other) = (
        json!({"ip": IP, "user": "7", "path": "/a"}),
        json!({"ip": IP, "user": "8", "path": "/b"}),
    );
    app.allowed(1, other.clone()).await;
    app.allowed(2, first.clone()).await;
    let denial = format!(
        "/v1/tenants/acme/denials/{}",
        app.get("/v1/tenants/acme/denials").await.items()[0]["id"].as_str().unwrap()
    );

    app.post(&format!("{denial}/block"), json!({"subject": "account", "for": "1h"}))
        .await
        .blames("subject");
    app.post(&format!("{denial}/block"), json!({"subject": "user", "for": "1h"})).await.expect(200);
    app.post(&format!("{denial}/reset"), json!({})).await.expect(200);
    assert_eq!(app.check(first.clone()).await["violated-policies"], json!(["blocked"]));
    app.post(&format!("{denial}/unblock"), json!({"subject": "user"})).await.expect(204);
    assert_eq!((app.allowed(2, first).await, app.allowed(1, other).await), (1, 0));
    app.wait("24h");
    app.post(&format!("{denial}/reset"), json!({})).await.expect(404);
}

async fn lockouts_are_listed_explained_and_lifted(app: App) {
    app.limits([]).await;
    let attempt = app.login("someone", IP, None).await.string("attempt");
    let device = app
        .post("/v1/login/result", json!({"attempt": attempt, "success": true}))
        .await
        .string("device");
    for device in [None, Some(&*device)] {
        for _ in 0..7 {
            app.login("someone", IP, device).await;
        }
    }
    let activity = app.get("/v1/lockouts").await;
    assert_eq!(
        activity["history"][23],
        json!({"start": "2027-01-15T12:00:00Z", "succeeded": 1, "failed": 10, "refused": 4})
    );
    let lockouts = activity["lockouts"].as_array().unwrap();
    assert_eq!(
        lockouts.iter().map(|lockout| &lockout["until"]).collect::<Vec<_>>(),
        ["2027-01-15T12:15:00Z"; 2]
    );

    let why = app.post("/v1/explain", json!({"account": "SOMEONE"})).await.expect(200);
    assert_eq!(
        (&why["counters"][0]["refuses_until"], why["denials"].as_array().unwrap().len()),
        (&json!("2027-01-15T12:15:00Z"), 4)
    );
    assert_eq!(app.get("/v1/audit").await.items()[0]["action"], "subject.explain");
    for lockout in lockouts {
        app.post(
            &format!(
                "/v1/tenants/acme/denials/{}/reset",
                lockout["denial"]["id"].as_str().unwrap()
            ),
            json!({}),
        )
        .await
        .expect(200);
    }
    assert_eq!(app.get("/v1/lockouts?tenant=acme").await["lockouts"], json!([]));
    assert_eq!(
        [
            app.login("someone", IP, None).await.status,
            app.login("someone", IP, Some(&device)).await.status
        ],
        [200, 200]
    );
}

async fn a_trial_spends_nothing(app: App) {
    app.limits([
        limit(1, "1h", json!({"per": ["key"]})),
        limit(9, "1h", json!({"name": "elsewhere", "routes": ["/b"]})),
    ])
    .await;
    let (id, key) = app.key(json!({})).await;
    let trial = || app.post("/v1/tenants/acme/try", json!({"key": id, "path": "/a"}));
    for _ in 0..2 {
        let trial = trial().await.expect(200);
        assert_eq!(
            (&trial["headers"]["ratelimit"], trial["limits"].as_array().unwrap().len()),
            (&json!("\"main\";r=1;t=0"), 2)
        );
    }
    app.check(json!({"key": key, "path": "/a"})).await.expect(200);
    assert_eq!(trial().await.expect(200)["headers"]["retry-after"], "3600");
    assert!(app.get("/v1/tenants/acme/denials").await.items().is_empty());
}

async fn the_busiest_are_ranked_and_a_quota_has_a_forecast(app: App) {
    let daily = |name, amount| limit(amount, "day", json!({"name": name, "algorithm": "calendar"}));
    app.limits([limit(50, "1h", json!({"per": ["ip"]})), daily("tight", 35), daily("ample", 100)])
        .await;
    for client in 1..=7 {
        app.allowed(client, json!({"ip": format!("203.0.113.{client}")})).await;
    }
    let limits = app.get("/v1/tenants/acme/limits").await;
    let busiest: Vec<_> =
        limits.items()[0]["busiest"].as_array().unwrap().iter().map(|busy| &busy["used"]).collect();
    assert_eq!(busiest, [7, 6, 5, 4, 3]);
    // 28 in the first 12 hours, so the last 7 take 3 more.
    assert_eq!(
        [&limits.items()[1]["runs_out"], &limits.items()[2]["runs_out"]],
        [&json!(3 * 3600), &Value::Null]
    );
}

async fn tenants_are_sorted_and_paged(app: App) {
    for (slug, name) in [("b", "Same"), ("c", "alpha"), ("a", "Same"), ("d", "Zulu 100%")] {
        app.put(&format!("/v1/tenants/{slug}"), json!({"name": name})).await.expect(200);
        app.wait("1s");
    }
    for (query, expected) in [
        ("sort=slug", "abcd"),
        ("sort=name", "cabd"),
        ("sort=newest", "dacb"),
        ("sort=name&search=SAME", "ab"),
        ("search=%25", "d"),
    ] {
        let (mut slugs, mut cursor) = (String::new(), Some(String::new()));
        while let Some(from) = cursor {
            let page = app.get(&format!("/v1/tenants?limit=1&{query}{from}")).await.expect(200);
            slugs.extend(page.items().iter().map(|tenant| tenant["slug"].as_str().unwrap()));
            cursor =
                page["next"].as_str().map(|next| format!("&cursor={}", next.replace('%', "%25")));
        }
        assert_eq!(slugs, expected, "{query}");
    }

    app.put("/v1/tenants/d", json!({"name": "Bravo"})).await.expect(200);
    app.delete("/v1/tenants/a").await.expect(204);
    let page = app.get("/v1/tenants?sort=name&limit=3").await;
    let slugs: Vec<_> = page.items().iter().map(|tenant| &tenant["slug"]).collect();
    assert_eq!(json!([slugs, page["next"]]), json!([["c", "d", "b"], null]));
    assert_eq!(app.get("/v1/stores/default").await["tenants"], 3);
}

#[tokio::test]
async fn the_fullest_tenant_stays_in_view_behind_many_busier_ones() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(10, "1d", json!({}))]).await;
    app.allowed(9, json!({})).await;
    for n in 0..30 {
        app.put(
            &format!("/v1/tenants/t{n}"),
            json!({"name": "T", "limits": [limit(100, "1d", json!({}))]}),
        )
        .await
        .expect(200);
        app.wait("1s");
        app.check(json!({"tenant": format!("t{n}")})).await.expect(200);
    }
    app.catch_up().await;
    assert_eq!(
        &*app.service().overview(&Actor::OPERATOR, Range::Day).await.unwrap().pressure[0].slug,
        "acme"
    );
}
