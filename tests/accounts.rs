//! Setting up and signing in, as a browser without scripts does it.

use ebbgate_limiter::Clock;
use serde_json::json;

use crate::harness::{App, Backend, Browser, EMAIL, PASSWORD, START, limit};

on_every_backend![
    the_setup_link_works_once_and_for_a_day,
    a_session_works_on_every_node_until_it_ends,
    sign_in_is_limited_and_a_known_device_is_spared,
];

async fn link(app: &App) -> String {
    app.service().issue_setup_link().await.unwrap().unwrap()
}

async fn the_setup_link_works_once_and_for_a_day(app: App) {
    let (browser, stale) = (Browser::new(&app), link(&app).await);
    app.wait("24h");
    browser.use_link(&stale, PASSWORD).await.expect(404);
    browser.use_link("", PASSWORD).await.expect(404);

    let (first, second) = (link(&app).await, link(&app).await);
    let short = browser.use_link(&first, "too short").await.expect(400);
    assert!(
        short.text.contains("Password must be 12 to 256")
            && short.text.contains(EMAIL)
            && !short.text.contains("too short")
    );
    let (one, other) =
        tokio::join!(browser.use_link(&first, PASSWORD), browser.use_link(&second, PASSWORD));
    assert_eq!(one.status + other.status, 303 + 404);
    assert_eq!(app.service().issue_setup_link().await.unwrap(), None);
}

async fn a_session_works_on_every_node_until_it_ends(app: App) {
    let mut browser = Browser::of_the_administrator(&app).await;
    browser.url.clone_from(&app.nodes.last().unwrap().url);
    browser.get("/tenants").await.expect(200);
    app.wait("12h");
    assert_eq!(browser.get("/tenants").await.header("location"), "/sign-in?next=%2Ftenants");
    browser.get("/live/overview?range=24h").await.expect(401);

    let signed_in = browser.sign_in(" ADMIN@example.com", PASSWORD).await.expect(303);
    browser.get("/live/overview?range=24h").await.expect(200);
    browser.post("/sign-out", &[]).await.expect(303);
    let cookies = signed_in
        .headers
        .get_all("set-cookie")
        .iter()
        .map(|cookie| cookie.to_str().unwrap().split(';').next().unwrap());
    let stolen = Browser::new(&app)
        .post_with(
            "/new-plan",
            &[("name", "x")],
            &[("cookie", &cookies.collect::<Vec<_>>().join("; "))],
        )
        .await;
    assert_eq!(stolen.header("location"), "/sign-in");
}

async fn sign_in_is_limited_and_a_known_device_is_spared(app: App) {
    let (owner, stranger) = (Browser::of_the_administrator(&app).await, Browser::new(&app));
    for email in [EMAIL, "nobody@example.com"] {
        for _ in 0..5 {
            assert!(
                stranger
                    .sign_in(email, "wrong")
                    .await
                    .expect(400)
                    .text
                    .contains("The email or the password is wrong.")
            );
        }
        assert_eq!(
            stranger.sign_in(email, PASSWORD).await.expect(429).header("retry-after"),
            "900"
        );
    }
    owner.sign_in(EMAIL, PASSWORD).await.expect(303);
}

#[tokio::test]
async fn only_a_trusted_proxy_can_say_who_is_signing_in() {
    for (proxy, sixth) in [("--trusted-proxy=10.0.0.0/8", 429), ("--trusted-proxy=127.0.0.1", 400)]
    {
        let app =
            App::custom(None, None, Clock::starting_at(START.parse().unwrap()), &[proxy]).await;
        let mut statuses = Vec::new();
        for n in 0..6 {
            let forwarded = [("x-forwarded-for", &*format!("203.0.113.{n}"))];
            statuses.push(
                Browser::new(&app)
                    .post_with("/sign-in", &[("email", EMAIL), ("password", "wrong")], &forwarded)
                    .await
                    .status,
            );
        }
        assert_eq!(statuses, [400, 400, 400, 400, 400, sixth]);
    }
}

#[tokio::test]
async fn another_site_can_neither_post_a_form_nor_be_redirected_to() {
    let app = App::start(Backend::Standalone).await;
    let browser = Browser::of_the_administrator(&app).await;
    for header in [
        ("sec-fetch-site", "cross-site"),
        ("sec-fetch-site", "same-site"),
        ("origin", "http://other.example"),
    ] {
        browser.post_with("/new-plan", &[("name", "planted")], &[header]).await.expect(403);
    }
    assert!(app.get("/v1/plans").await.items().is_empty());

    for (next, target) in [
        ("//other.example", "/"),
        ("/\\other.example", "/"),
        ("https://other.example", "/"),
        ("/plans", "/plans"),
    ] {
        let reply = browser
            .post("/sign-in", &[("email", EMAIL), ("password", PASSWORD), ("next", next)])
            .await;
        assert_eq!(reply.header("location"), target);
    }
}

#[tokio::test]
async fn cookies_are_secure_behind_tls() {
    let app =
        App::custom(None, None, Clock::SYSTEM, &["--public-url=https://limits.example.com"]).await;
    let reply = Browser::new(&app).use_link(&link(&app).await, PASSWORD).await.expect(303);
    let cookies: Vec<_> =
        reply.headers.get_all("set-cookie").iter().map(|cookie| cookie.to_str().unwrap()).collect();
    assert_eq!(cookies.len(), 2);
    assert!(
        cookies.iter().all(|cookie| cookie.contains("; Secure") && cookie.contains("; HttpOnly")),
        "{cookies:?}"
    );
}

#[tokio::test]
async fn what_people_type_stays_text_on_every_page() {
    const MARKUP: &str = "</textarea></title>'\"><mark>";
    let app = App::start(Backend::Standalone).await;
    let browser = Browser::of_the_administrator(&app).await;
    let limits = [limit(1, "1h", json!({"routes": [format!("/{MARKUP}")]}))];
    app.tenant(
        json!({"name": MARKUP, "limits": limits, "exempt": {"routes": [format!("/x{MARKUP}")]}}),
    )
    .await
    .expect(200);
    let (id, key) = app.key(json!({"name": MARKUP})).await;
    app.post("/v1/tokens", json!({"name": MARKUP, "role": "gateway"})).await.expect(201);
    assert_eq!(app.allowed(2, json!({"key": key, "path": format!("/{MARKUP}")})).await, 1);
    app.catch_up().await;

    let key_page = format!("/keys/{id}");
    let of_tenant: [&str; _] = [
        "",
        "/limits",
        "/limits/editor?edit=main",
        "/keys",
        &key_page,
        "/denials",
        "/controls",
        "/try",
        &format!("{key_page}/rotate"),
        "/privacy",
        "/settings",
        "/delete",
    ];
    let search = format!("/tenants?search={MARKUP}");
    let others = ["/", "/denials", "/tokens", "/audit", &search].map(str::to_owned);
    for path in of_tenant.map(|path| format!("/tenants/acme{path}")).into_iter().chain(others) {
        let page = browser.get(&path).await.expect(200);
        assert!(page.text.contains("&lt;mark") && !page.text.contains("<mark"), "{path}");
        assert!(page.header("content-security-policy").starts_with("default-src 'none'"));
        assert_eq!(Browser::new(&app).get(&path).await.status, 303, "{path}");
    }
}
