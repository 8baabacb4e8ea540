//! Invitations, roles, passwords, second factors and sessions.

use ebbgate_model::Role;
use reqwest::Method;
use serde_json::json;
use totp_rs::{Builder, Secret};

use crate::harness::{App, Browser, EMAIL, Ebbgate, PASSWORD, Reply, command};

on_every_backend![
    a_link_works_once_and_a_new_password_ends_open_sessions,
    a_role_change_or_removal_applies_to_open_sessions,
    a_second_factor_and_each_of_its_codes_work_once,
    a_session_ends_when_idle_and_a_live_page_is_no_activity,
];

const NEW_PASSWORD: &str = "another long password";

async fn a_link_works_once_and_a_new_password_ends_open_sessions(app: App) {
    let invite = async |email: &str| {
        app.post("/v1/accounts", json!({"email": email, "role": "compliance"})).await
    };
    let (stale, browser) = (invite("late@example.com").await, Browser::new(&app));
    invite(" LATE@example.com").await.blames("email");
    browser.sign_in("late@example.com", "").await.expect(400);
    app.wait("7d");
    browser.use_link(&stale.string("link"), PASSWORD).await.expect(404);
    app.service().forget_expired().await.unwrap();
    assert!(
        app.get("/v1/accounts").await.items().is_empty(),
        "an unused invitation leaves no address"
    );

    let first = Browser::of_the_administrator(&app).await;
    let reset = async || {
        app.post(&format!("/v1/accounts/{}/link", first.id), json!({})).await.string("link")
    };
    let (replaced, link) = (reset().await, reset().await);
    assert!(first.is_signed_in().await);
    browser.use_link(&replaced, NEW_PASSWORD).await.expect(404);
    browser.use_link(&link, NEW_PASSWORD).await.expect(303);
    browser.use_link(&link, NEW_PASSWORD).await.expect(404);
    assert_eq!((first.is_signed_in().await, browser.is_signed_in().await), (false, true));

    first.sign_in(EMAIL, PASSWORD).await.expect(400);
    first.sign_in(EMAIL, NEW_PASSWORD).await.expect(303);
    let change = async |current| {
        first
            .post("/account", &[("current", current), ("password", PASSWORD), ("again", PASSWORD)])
            .await
    };
    assert!(change("wrong").await.expect(400).text.contains("Current password is wrong."));
    change(NEW_PASSWORD).await.expect(303);
    assert_eq!(
        (first.is_signed_in().await, browser.get("/live/overview?range=24h").await.status),
        (true, 401)
    );
}

async fn a_role_change_or_removal_applies_to_open_sessions(app: App) {
    let first = Browser::of_the_administrator(&app).await;
    let path = format!("/v1/accounts/{}", first.id);
    app.post("/v1/accounts", json!({"email": "invited@example.com", "role": "admin"}))
        .await
        .expect(201);
    assert!(app.delete(&path).await.expect(409).string("detail").contains("last administrator"));
    app.patch(&path, json!({"role": "compliance"})).await.expect(409);
    app.patch(&path, json!({"role": "owner"})).await.blames("role");

    let second = Browser::invited(&app, "second@example.com", Role::Admin, None).await;
    let other = format!("/v1/accounts/{}", second.id);
    let (one, two) = tokio::join!(
        app.patch(&path, json!({"role": "compliance"})),
        app.patch(&other, json!({"role": "compliance"}))
    );
    assert_eq!(one.status + two.status, 200 + 409, "two administrators cannot both step down");
    let (demoted, path) = if one.status == 200 { (first, path) } else { (second, other) };
    assert_eq!(
        (demoted.get("/new-tenant").await.status, demoted.get("/privacy").await.status),
        (403, 200)
    );
    app.delete(&path).await.expect(204);
    demoted.get("/live/overview?range=24h").await.expect(401);

    app.limits([]).await;
    let owner = Browser::invited(&app, "owner@example.com", Role::Owner, Some("acme")).await;
    owner.post(&format!("/portal/members/{}", owner.id), &[("role", "admin")]).await.expect(400);
    owner.post(&format!("/portal/members/{}", owner.id), &[("role", "viewer")]).await.expect(409);
    owner
        .post("/portal/members", &[("email", "friend@example.com"), ("role", "admin")])
        .await
        .expect(400);
    owner
        .post("/portal/members", &[("email", "friend@example.com"), ("role", "viewer")])
        .await
        .expect(200);
}

async fn a_second_factor_and_each_of_its_codes_work_once(app: App) {
    let browser = Browser::of_the_administrator(&app).await;
    let page = browser.get("/account/second-factor").await.expect(200);
    let secret = page.between("id=\"secret\">", "<");
    let totp =
        Builder::new().with_secret(Secret::try_from_base32(secret).unwrap()).build().unwrap();
    let code = || totp.generate(app.clock.now().millis() / 1000).to_string();
    let enable = async |code: &str| {
        browser
            .post(
                "/account/second-factor",
                &[("salt", page.field("salt")), ("code", code), ("current", PASSWORD)],
            )
            .await
    };
    assert!(
        enable("000000").await.expect(400).text.contains(secret),
        "the same key is shown again"
    );
    let codes = enable(&code()).await.expect(200);
    let recovery: Vec<_> = codes.between("id=\"secret\">", "<").lines().collect();
    assert!(recovery.len() == 10 && !app.files_hold(secret) && !app.files_hold(recovery[0]));

    let sign_in = async |code: &str| {
        let other = Browser::new(&app);
        let asked = other.sign_in(EMAIL, PASSWORD).await.expect(200);
        assert!(!other.is_signed_in().await);
        other.post("/sign-in", &[("ticket", asked.field("ticket")), ("code", code)]).await;
        other.is_signed_in().await
    };
    assert!(!sign_in(&code()).await, "it was used to set it up");
    app.wait("15m");
    assert_eq!([sign_in(&code()).await, sign_in(&code()).await], [true, false]);
    app.wait("15m");
    assert_eq!(
        [sign_in(&recovery[3].to_uppercase()).await, sign_in(recovery[3]).await],
        [true, false]
    );

    // A reset link does not get past it, and guessing codes is limited like guessing passwords.
    app.wait("15m");
    let (thief, link) = (
        Browser::new(&app),
        app.post(&format!("/v1/accounts/{}/link", browser.id), json!({})).await.string("link"),
    );
    thief.use_link(&link, NEW_PASSWORD).await.expect(303);
    let (asked, mut statuses) = (thief.sign_in(EMAIL, NEW_PASSWORD).await, Vec::new());
    for _ in 0..5 {
        statuses.push(
            thief
                .post("/sign-in", &[("ticket", asked.field("ticket")), ("code", "000000")])
                .await
                .status,
        );
    }
    assert_eq!((statuses, thief.is_signed_in().await), (vec![400, 400, 400, 400, 429], false));
}

async fn a_session_ends_when_idle_and_a_live_page_is_no_activity(app: App) {
    let (busy, watching) = (Browser::of_the_administrator(&app).await, Browser::new(&app));
    watching.sign_in(EMAIL, PASSWORD).await.expect(303);
    app.wait("59m");
    assert_eq!(busy.get("/account").await.text.matches("/end\"").count(), 1);
    watching.get("/live/overview?range=24h").await.expect(200);
    Reply::to(watching.request(Method::GET, "/").header("sec-fetch-mode", "navigate"))
        .await
        .expect(200);
    app.wait("1m");
    assert!(!watching.is_signed_in().await);

    watching.sign_in(EMAIL, PASSWORD).await.expect(303);
    let session = busy.get("/account").await.between("/account/sessions/", "/").to_owned();
    busy.post(&format!("/account/sessions/{session}/end"), &[]).await.expect(303);
    assert!(!watching.is_signed_in().await);
    for half_hours in 3..=24 {
        app.wait("30m");
        assert_eq!(busy.is_signed_in().await, half_hours < 24);
    }
}

#[tokio::test]
async fn the_command_line_lets_someone_in_and_back_in() {
    let folder = tempfile::tempdir().unwrap();
    let node = Ebbgate::serve(folder.path(), &[]);
    let run = |arguments: &[&str]| {
        let output = command(folder.path(), &["account"])
            .args(arguments)
            .args(["--public-url", &node.url])
            .output()
            .unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().to_owned()
    };
    let browser = Browser::at(&node.url);
    assert_eq!(run(&["recover", EMAIL]), "ebbgate: there is no such account");
    browser.use_link(&run(&["invite", EMAIL, "--role=admin"]), PASSWORD).await.expect(303);
    let link = run(&["recover", "ADMIN@example.com"]);
    assert!(Reply::to(browser.http.get(&link)).await.text.contains("Choose a new password"));
    browser.use_link(&link, NEW_PASSWORD).await.expect(303);
    browser.sign_in(EMAIL, NEW_PASSWORD).await.expect(303);
}

#[tokio::test]
async fn a_link_ends_with_the_account_that_made_it() {
    let app = App::start(crate::harness::Backend::Standalone).await;
    app.tenant(json!({})).await.expect(200);
    let owner = async |email| Browser::invited(&app, email, Role::Owner, Some("acme")).await;
    let (leaving, staying) = (owner("one@example.com").await, owner("other@example.com").await);
    let page = leaving.post(&format!("/portal/members/{}/link", staying.id), &[]).await;
    app.delete(&format!("/v1/accounts/{}", leaving.id)).await.expect(204);
    leaving.use_link(page.between("?token=", "<"), NEW_PASSWORD).await.expect(404);
}
