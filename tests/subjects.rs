//! Who is counted: every spelling of one subject is one counter, and no two subjects share one.

use serde_json::{Value, json};

use crate::harness::{App, limit};

on_every_backend![
    spellings_of_an_address_are_one_counter,
    ipv6_is_counted_by_prefix,
    spellings_of_a_path_are_one_route,
    routes_are_counted_by_pattern_where_there_is_one,
    users_are_compared_exactly,
    a_missing_subject_is_an_error_unless_the_limit_is_optional,
];

/// Sends each group's checks in turn, and asserts that each group is one fresh counter.
async fn assert_counters(app: &App, field: &str, groups: &[&[&str]]) {
    for group in groups {
        for (earlier, spelling) in (0..).zip(*group) {
            let reply = app.check(json!({field: spelling})).await.expect(200);
            assert_eq!(reply.remaining(), [99 - earlier], "{spelling}");
        }
    }
}

fn per(subjects: &[&str]) -> Value {
    limit(100, "1h", json!({"per": subjects}))
}

async fn spellings_of_an_address_are_one_counter(app: App) {
    app.limits([per(&["ip"])]).await;
    let groups: &[&[_]] = &[
        &["203.0.113.7:4001", "203.0.113.7:4002", "203.0.113.7", "::ffff:203.0.113.7"],
        &["203.0.113.8"],
        &["::ffff:203.0.113.9"],
    ];
    assert_counters(&app, "ip", groups).await;
}

async fn ipv6_is_counted_by_prefix(app: App) {
    app.limits([per(&["ip"])]).await;
    assert_counters(
        &app,
        "ip",
        &[&["2001:db8:0:1::1", "2001:db8:0:1:ffff::2"], &["2001:db8:0:2::1"]],
    )
    .await;

    app.tenant(json!({"limits": [per(&["ip"])], "ipv6_prefix": 128})).await.expect(200);
    assert_counters(&app, "ip", &[&["[2001:db8::1]:4001", "2001:DB8:0::1"], &["2001:db8::1:443"]])
        .await;
}

const LOGIN: &[&str] = &["/login", "//login", "/login/", "/%6cogin", "/login?x=1", "/a/../login"];

async fn spellings_of_a_path_are_one_route(app: App) {
    app.limits([per(&["route"])]).await;
    assert_counters(&app, "path", &[LOGIN, &["/Login"], &["/a/b"], &["/a%2Fb"], &["/ab"]]).await;
    assert_eq!(app.check(json!({"method": "POST", "path": "/login"})).await.remaining(), [99]);
}

async fn routes_are_counted_by_pattern_where_there_is_one(app: App) {
    app.limits([limit(100, "1h", json!({"per": ["route"], "routes": ["/login", "/items/{id}"]}))])
        .await;
    assert_counters(&app, "path", &[LOGIN, &["/items/1", "/items/2"]]).await;
    assert!(app.check(json!({"path": "/elsewhere"})).await.expect(200).remaining().is_empty());
}

async fn users_are_compared_exactly(app: App) {
    app.limits([per(&["user"])]).await;
    assert_counters(&app, "user", &[&["a}{b", "a}{b"], &["A}{B"], &["a}{b "], &["a:b"], &["\0"]])
        .await;
}

async fn a_missing_subject_is_an_error_unless_the_limit_is_optional(app: App) {
    let posts = limit(5, "1h", json!({"name": "posts", "routes": ["POST /**"]}));
    app.limits([limit(5, "1h", json!({"name": "all"})), per(&["user"]), posts]).await;
    app.check(json!({"method": "GET", "path": "/"})).await.blames("user");
    app.check(json!({"user": "1"})).await.blames("path");
    app.check(json!({"user": "1", "path": "/"})).await.blames("method");

    app.limits([
        limit(5, "1h", json!({"name": "all"})),
        limit(5, "1h", json!({"per": ["key"], "optional": true})),
    ])
    .await;
    assert_eq!(
        app.check(json!({})).await.expect(200).remaining(),
        [4],
        "the errors charged nothing"
    );
}
