use futures_util::future::join_all;
use serde_json::json;

use crate::harness::{App, Reply, limit};

on_every_backend![
    spellings_of_an_account_are_one_account,
    parallel_guesses_cannot_outrun_the_count,
    correct_logins_leave_no_failures,
    a_result_counts_once,
    many_addresses_on_one_account_are_stopped,
    one_address_on_many_accounts_is_stopped,
    a_known_device_signs_in_while_a_stranger_is_locked_out,
    a_device_token_is_good_for_one_account_and_has_its_own_limit,
    hoarded_device_tokens_buy_no_further_guesses,
    a_spread_out_attack_gets_unknown_devices_challenged,
    lockouts_grow_up_to_retention_and_can_be_lifted,
];

const ACCOUNT: &str = "user@example.com";
const HOME: &str = "203.0.113.7";

async fn passed(
    app: &App,
    attempts: impl Iterator<Item = (String, String)>,
    device: Option<&str>,
) -> usize {
    let replies =
        join_all(attempts.map(async |(account, ip)| app.login(&account, &ip, device).await)).await;
    assert!(replies.iter().all(|reply| [200, 429].contains(&reply.status)));
    replies.iter().filter(|reply| reply.status == 200).count()
}

async fn guesses(app: &App, count: usize, device: Option<&str>) -> usize {
    passed(app, (0..count).map(|_| (ACCOUNT.to_owned(), HOME.to_owned())), device).await
}

async fn result(app: &App, attempt: &Reply, success: bool) -> Reply {
    app.post("/v1/login/result", json!({"attempt": attempt["attempt"], "success": success})).await
}

async fn known_device(app: &App) -> String {
    result(app, &app.login(ACCOUNT, HOME, None).await, true).await.string("device")
}

async fn spellings_of_an_account_are_one_account(app: App) {
    app.limits([]).await;
    for spelling in [
        ACCOUNT,
        "USER@example.com",
        "  user@example.com\t",
        "ｕｓｅｒ@example.com",
        "uſer@example.com",
    ] {
        assert_eq!(app.login(spelling, HOME, None).await.expect(200)["challenge"], false);
    }
    let refused = app.login(ACCOUNT, HOME, None).await;
    assert_eq!(refused.retry_after(), 900);
    assert_eq!(refused["detail"], "5 failed logins per 15 minutes per account and IP address");
    app.login("úser@example.com", HOME, None).await.expect(200);
    app.login("  ", HOME, None).await.blames("account");
}

async fn parallel_guesses_cannot_outrun_the_count(app: App) {
    app.limits([]).await;
    assert_eq!(guesses(&app, 40, None).await, 5);
}

async fn correct_logins_leave_no_failures(app: App) {
    app.limits([]).await;
    for parallel in [4, 6, 6, 6] {
        let attempts = join_all((0..parallel).map(|_| app.login(ACCOUNT, HOME, None))).await;
        let passed: Vec<_> = attempts.iter().filter(|attempt| attempt.status == 200).collect();
        assert_eq!(passed.len(), parallel.min(5));
        join_all(passed.into_iter().map(|attempt| result(&app, attempt, true))).await;
        app.wait("1s");
    }
    assert_eq!(guesses(&app, 6, None).await, 5);
}

async fn a_result_counts_once(app: App) {
    app.limits([]).await;
    let [failed, succeeded, forgotten] = [
        app.login(ACCOUNT, HOME, None).await,
        app.login(ACCOUNT, HOME, None).await,
        app.login("other", HOME, None).await,
    ];
    assert_eq!(result(&app, &failed, false).await.expect(200).body, json!({}));
    for attempt in [&failed, &succeeded, &succeeded] {
        result(&app, attempt, true).await.expect(200);
    }
    assert_eq!(guesses(&app, 6, None).await, 4);

    app.wait("15m");
    result(&app, &forgotten, true).await.blames("attempt");
    app.post("/v1/login/result", json!({"attempt": "forged", "success": true}))
        .await
        .blames("attempt");
}

async fn many_addresses_on_one_account_are_stopped(app: App) {
    app.limits([]).await;
    assert_eq!(
        passed(&app, (0..40).map(|n| (ACCOUNT.to_owned(), format!("198.51.100.{n}"))), None).await,
        20
    );
}

async fn one_address_on_many_accounts_is_stopped(app: App) {
    app.limits([]).await;
    assert_eq!(
        passed(&app, (0..120).map(|n| (format!("user{n}"), HOME.to_owned())), None).await,
        100
    );
}

async fn a_known_device_signs_in_while_a_stranger_is_locked_out(app: App) {
    app.limits([]).await;
    let device = known_device(&app).await;
    passed(&app, (0..40).map(|n| (ACCOUNT.to_owned(), format!("198.51.100.{n}"))), None).await;
    app.login(ACCOUNT, HOME, None).await.expect(429);

    let attempt = app.login("User@Example.com", "192.0.2.1", Some(&device)).await.expect(200);
    result(&app, &attempt, true).await.expect(200);
    app.login(ACCOUNT, HOME, None).await.expect(429);

    let after_reset = app
        .post("/v1/login/device", json!({"tenant": "acme", "account": ACCOUNT}))
        .await
        .string("device");
    app.login(ACCOUNT, HOME, Some(&after_reset)).await.expect(200);
}

async fn a_device_token_is_good_for_one_account_and_has_its_own_limit(app: App) {
    app.limits([]).await;
    let device = known_device(&app).await;
    let renewed =
        result(&app, &app.login(ACCOUNT, HOME, Some(&device)).await, true).await.string("device");
    let strangers =
        result(&app, &app.login("stranger", HOME, None).await, true).await.string("device");

    assert_eq!(guesses(&app, 9, None).await, 5);
    assert_eq!(
        guesses(&app, 9, Some(&strangers)).await + guesses(&app, 9, Some("forged")).await,
        0
    );
    assert_eq!(guesses(&app, 9, Some(&device)).await + guesses(&app, 9, Some(&renewed)).await, 5);

    app.wait("365d");
    assert_eq!(guesses(&app, 9, None).await + guesses(&app, 9, Some(&device)).await, 5);
}

async fn a_spread_out_attack_gets_unknown_devices_challenged(app: App) {
    app.tenant(json!({"login_challenge": {"failures": 10, "window": "1m"}})).await.expect(200);
    let device = known_device(&app).await;
    let mut challenged = Vec::new();
    for n in 0..12 {
        challenged.push(app.login(&format!("user{n}"), &format!("198.51.100.{n}"), None).await.expect(200)["challenge"] == true);
    }
    assert_eq!(challenged.iter().position(|challenged| *challenged), Some(10));
    assert_eq!(app.login(ACCOUNT, HOME, Some(&device)).await["challenge"], false);
    app.wait("1m");
    assert_eq!(app.login(ACCOUNT, HOME, None).await["challenge"], false);
}

async fn lockouts_grow_up_to_retention_and_can_be_lifted(app: App) {
    app.tenant(json!({"login_limits": [limit(2, "2h", json!({"per": ["account"]}))]}))
        .await
        .expect(200);
    let mut hours = Vec::new();
    for _ in 0..6 {
        assert_eq!(guesses(&app, 10, None).await, 2);
        let wait = app.login(ACCOUNT, HOME, None).await.retry_after();
        hours.push(wait / 3600);
        app.wait(&format!("{}s", wait - 1));
        assert_eq!(
            app.login(ACCOUNT, HOME, None).await.retry_after(),
            1,
            "trying does not lengthen it"
        );
        app.wait("1s");
    }
    // The strikes are personal data too, and are forgotten with the longest lockout.
    assert_eq!(hours, [2, 4, 8, 16, 24, 2]);

    assert_eq!(guesses(&app, 10, None).await, 2);
    app.post("/v1/tenants/acme/reset", json!({"account": "USER@example.com"})).await.expect(200);
    assert_eq!(guesses(&app, 10, None).await, 2);
}

async fn hoarded_device_tokens_buy_no_further_guesses(app: App) {
    app.limits([]).await;
    let mut admitted = 0;
    for _ in 0..6 {
        admitted += guesses(&app, 6, Some(&known_device(&app).await)).await;
    }
    assert_eq!(admitted, 20);
    let after_reset = app
        .post("/v1/login/device", json!({"tenant": "acme", "account": ACCOUNT}))
        .await
        .string("device");
    app.login(ACCOUNT, HOME, Some(&after_reset)).await.expect(200);
}
