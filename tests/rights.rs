//! Every call in the OpenAPI document and every route of the dashboard, with every kind of caller.
//! The lists come from the program; who may use what is stated here.

use ebbgate_app::Dashboard;
use ebbgate_model::Role;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{App, Backend, Browser, Reply, limit};

/// A body that the call can read, so that only the right is in question.
fn body_for(path: &str) -> Value {
    match path.rsplit('/').next().unwrap() {
        _ if ["/v1/stores/{name}", "/v1/nodes/{name}", "/v1/database"].contains(&path) => {
            json!({"country": "DE", "provider": "A"})
        }
        _ if path.starts_with("/v1/accounts/{id}") => json!({"role": "admin"}),
        _ if path.ends_with("{denial}/block") => json!({"subject": "ip", "for": "1h"}),
        _ if path.ends_with("{denial}/unblock") => json!({"subject": "ip"}),
        "batch" => json!({"checks": []}),
        "settle" => json!({"reservation": ""}),
        "attempt" => json!({"tenant": "acme", "account": "a", "ip": "::1"}),
        "result" => json!({"attempt": "", "success": true}),
        "device" => json!({"tenant": "acme", "account": "a"}),
        "block" => json!({"ip": "::1", "for": "1h"}),
        "tokens" => json!({"name": "A", "role": "admin"}),
        "accounts" => json!({"email": "a@example.com", "role": "admin"}),
        "rotate" => json!({"grace": "1h"}),
        "search" => json!({"email": "a"}),
        "webhooks" => json!({"url": "https://localhost"}),
        "find" => json!({"secret": "a"}),
        "access" | "erase" => json!({"ip": "::1", "reference": "DSR"}),
        "adequacy" => json!({"as_of": "2027-01-01", "eea": [], "adequate": []}),
        "empty" => json!({"to": "acme"}),
        "default-store" => json!({"store": "default"}),
        "{name}" => json!({"limits": []}),
        "{slug}" | "keys" => json!({"name": "A"}),
        _ => json!({}),
    }
}

fn compliance_may(method: &str, path: &str, tag: &str) -> bool {
    let looks_up =
        ["/v1/accounts/search", "/v1/explain", "/v1/keys/find", "/v1/tenants/{slug}/try"]
            .contains(&path);
    let reads = method == "get" && !["Deciding", "Alerts"].contains(&tag);
    reads
        || looks_up
        || ["Privacy", "Places"].contains(&tag)
        || (method, path) == ("delete", "/v1/accounts/{id}")
}

#[tokio::test]
async fn each_call_refuses_whoever_lacks_its_right() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(9, "1h", json!({}))]).await;
    let (id, key) = app.key(json!({})).await;
    let revoked = app.post("/v1/tokens", json!({"name": "Old", "role": "admin"})).await.expect(201);
    app.delete(&format!("/v1/tokens/{}", revoked.string("id"))).await.expect(204);
    let (gateway, compliance) =
        (app.token_for(Role::Gateway).await, app.token_for(Role::Compliance).await);
    let settings = async || {
        [
            app.get("/v1/tenants").await.text,
            app.get("/v1/plans").await.text,
            app.get("/v1/audit?action=key.c").await.text,
        ]
    };
    let before = settings().await;

    let document = app.get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap();
    assert!(paths.len() > 50);
    let calls = paths
        .iter()
        .flat_map(|(path, item)| item.as_object().unwrap().iter().map(move |call| (path, call)));
    for (template, (method, operation)) in calls {
        let path = ["{slug}", "{tenant}", "{name}"]
            .iter()
            .fold(template.replace("{id}", &id).replace("{denial}", "1-1"), |path, name| {
                path.replace(name, "acme")
            });
        let call = async |token: &str| {
            let request = app
                .request(Method::from_bytes(method.to_uppercase().as_bytes()).unwrap(), &path)
                .json(&body_for(template));
            let request = if path.contains("forward-auth") {
                request.header("x-ebbgate-token", token).bearer_auth(&key)
            } else {
                request.bearer_auth(token)
            };
            Reply::to(request).await
        };
        if template == "/v1/me" {
            assert_eq!(
                [call(&app.token).await.status, call("").await.status, call(&key).await.status],
                [401, 401, 200]
            );
            continue;
        }
        for stranger in ["", "nonsense", &key, &revoked.string("token")] {
            assert_eq!(call(stranger).await["error"], "invalid_token", "{method} {template}");
        }
        let tag = operation["tags"][0].as_str().unwrap();
        assert_eq!(
            call(&gateway).await.status != 403,
            ["Deciding", "Logins"].contains(&tag),
            "gateway: {method} {template}"
        );
        assert_eq!(
            call(&compliance).await.status != 403,
            compliance_may(method, template, tag),
            "compliance: {method} {template}"
        );
    }
    assert_eq!(settings().await, before);
}

/// Whether a role may use a route. Members are of the tenant that the route is about.
fn may_use(role: Role, method: &Method, route: &str) -> bool {
    let changes = method == Method::POST
        || [
            "/alerts",
            "/new-",
            "/delete",
            "/revoke",
            "/rotate",
            "/editor",
            "/remove",
            "/suspend",
            "/import",
            "/controls",
            "/settings",
        ]
        .iter()
        .any(|part| route.contains(part));
    let governs = [
        "/privacy",
        "/stores",
        "/database",
        "/nodes",
        "/look-up",
        "/find-key",
        "/try",
        "/people/search",
        "/people/{account}/delete",
    ];
    match role {
        _ if route == "/" || route == "/sign-out" || route.starts_with("/account") => true,
        Role::Owner | Role::Viewer if route.starts_with("/live/") => route != "/live/overview",
        Role::Owner => route.starts_with("/portal"),
        Role::Viewer => route.starts_with("/portal") && (!changes || route == "/portal/find-key"),
        _ if route.starts_with("/portal") => false,
        Role::Compliance => {
            !route.ends_with("/second-factor")
                && (!changes || governs.iter().any(|part| route.contains(part)))
        }
        _ => true,
    }
}

/// A tenant with a key, a member and a denial, for filling in routes.
struct Things {
    slug: &'static str,
    key: String,
    account: String,
    denial: String,
}

impl Things {
    async fn make(app: &App, slug: &'static str) -> Self {
        let base = format!("/v1/tenants/{slug}");
        app.put(&base, json!({"name": slug, "plan": "growth"})).await.expect(200);
        let key = app.post(&format!("{base}/keys"), json!({"name": format!("{slug} key")})).await;
        app.allowed(2, json!({"tenant": slug, "key": key["key"]})).await;
        let denial =
            app.get(&format!("{base}/denials")).await.items()[0]["id"].as_str().unwrap().to_owned();
        let account = app
            .post(
                "/v1/accounts",
                json!({"email": format!("{slug}@example.com"), "role": "viewer", "tenant": slug}),
            )
            .await;
        Self { slug, key: key.string("id"), account: account.string("id"), denial }
    }

    async fn visit(&self, browser: &Browser, method: &Method, route: &str) -> Reply {
        let Self { slug, key, account, denial } = self;
        let values = [
            ("{slug}", *slug),
            ("{key}", key),
            ("{account}", account),
            ("{denial}", denial),
            ("{plan}", "growth"),
            ("{store}", "default"),
            ("{node}", "node-0"),
            ("{token}", "12345678"),
            ("{webhook}", "12345678"),
            ("{session}", "12345678"),
        ];
        let path =
            values.iter().fold(route.to_owned(), |path, (name, value)| path.replace(name, value));
        let query = [
            ("slug", *slug),
            ("tenant", slug),
            ("key", key),
            ("range", "24h"),
            ("role", "owner"),
            ("email", "new@example.com"),
        ];
        let query = query
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join("&");
        let request = browser.request(method.clone(), &format!("{path}?{query}"));
        Reply::to(request.header("content-type", "application/x-www-form-urlencoded").body(query))
            .await
    }
}

#[tokio::test]
async fn each_page_form_and_server_function_refuses_the_signed_out_the_wrong_role_and_the_other_tenant()
 {
    let app = App::start(Backend::Standalone).await;
    app.put("/v1/plans/growth", json!({"limits": [limit(1, "1h", json!({}))]})).await.expect(200);
    let (own, theirs) = (Things::make(&app, "acme").await, Things::make(&app, "marked").await);
    let mut browsers = Vec::new();
    for (role, tenant) in [
        (Role::Admin, None),
        (Role::Compliance, None),
        (Role::Owner, Some("acme")),
        (Role::Viewer, Some("acme")),
    ] {
        browsers.push((
            role,
            Browser::invited(&app, &format!("{role}@example.com"), role, tenant).await,
        ));
    }
    let routes: Vec<_> = Dashboard::routes()
        .into_iter()
        .filter(|(_, route)| !["/setup", "/sign-in"].contains(&&**route))
        .collect();
    assert!(
        routes.len() > 140
            && routes.iter().filter(|(_, route)| route.starts_with("/live/")).count() == 4
    );

    let changes = async || app.get("/v1/audit?tenant=marked").await.text;
    let before = changes().await;
    for (method, route) in &routes {
        let signed_out = theirs.visit(&Browser::new(&app), method, route).await;
        assert!(
            signed_out.status == 401 || signed_out.header("location").starts_with("/sign-in"),
            "{method} {route}"
        );
        for (role, browser) in browsers.iter().filter(|(role, _)| !may_use(*role, method, route)) {
            assert_eq!(
                own.visit(browser, method, route).await.status,
                403,
                "{role}: {method} {route}"
            );
        }
        // Whatever a member asks for of another tenant, they get their own or nothing.
        for (role, member) in browsers[2..].iter().filter(|_| route != "/sign-out") {
            let reply = theirs.visit(member, method, route).await;
            let names_theirs = ["{key}", "{account}", "{denial}", "{slug}", "/exports/", "/live/"]
                .iter()
                .any(|part| route.contains(part));
            assert!(
                !names_theirs || [403, 404].contains(&reply.status),
                "{role}: {method} {route}: {}",
                reply.status
            );
            assert!(
                !reply.text.contains("marked key") && !reply.text.contains("marked@"),
                "{role}: {method} {route}"
            );
        }
    }
    assert_eq!(changes().await, before);

    for (method, route) in routes.iter().filter(|(method, _)| method == Method::GET) {
        for (role, browser) in browsers.iter().filter(|(role, _)| may_use(*role, method, route)) {
            let status = own.visit(browser, method, route).await.status;
            assert!([200, 303, 404].contains(&status), "{role}: {route}: {status}");
        }
    }
}

#[tokio::test]
async fn probes_need_no_token_and_no_administrator() {
    let app = App::start(Backend::Standalone).await;
    Reply::to(app.request(Method::GET, "/healthz")).await.expect(200);
    assert_eq!(
        Reply::to(app.request(Method::GET, "/readyz")).await.body,
        json!({"ready": true, "degraded": false, "settings_age": 0})
    );
}
