//! The recipes in `deploy`, on the real programs.

use std::net::{IpAddr, TcpListener};

use axum::{Json, Router, http::HeaderMap};
use ebbgate_model::Role;
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::{Value, json};

use crate::harness::{
    App, Backend, Browser, EMAIL, Gateway, PASSWORD, Reply, client, free_port, limit, serve,
};

const NGINX: &str = include_str!("../deploy/nginx.conf");
const CADDY: &str = include_str!("../deploy/Caddyfile");
const TRAEFIK: &str = include_str!("../deploy/traefik-routes.yml");
const PORTAL: &str = include_str!("../deploy/portal.Caddyfile");
/// On loopback, and unlike any other address in a log.
const CLIENT: &str = "127.0.0.77";

/// An API that answers with the headers that it was sent.
async fn echo() -> String {
    let echo = async |headers: HeaderMap| {
        let lines = headers.keys().map(|name| {
            (
                name.to_string(),
                headers
                    .get_all(name)
                    .iter()
                    .map(|value| value.to_str().unwrap())
                    .collect::<Value>(),
            )
        });
        Json(lines.collect::<Value>())
    };
    serve(Router::new().fallback(echo)).await
}

async fn send(gateway: &Gateway, method: Method, path: &str, headers: &[(&str, &str)]) -> Reply {
    let http = client().local_address(CLIENT.parse::<IpAddr>().unwrap()).build().unwrap();
    let request = http.request(method, format!("{}{path}", gateway.url)).body("a body");
    Reply::to(headers.iter().fold(request, |request, (name, value)| request.header(*name, *value)))
        .await
}

async fn limits_an_api(program: &str, recipe: &str) {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(
        2,
        "1h",
        json!({"name": "reports", "per": ["ip"], "routes": ["POST /reports"]}),
    )])
    .await;
    let ((id, key), token) = (app.key(json!({})).await, app.token_for(Role::Gateway).await);
    let gateway = Gateway::start(program, recipe, &app.nodes[0].url, &token, &echo().await).await;

    send(&gateway, Method::POST, "/reports", &[]).await.expect(401);
    send(&gateway, Method::POST, "/reports", &[("x-api-key", "wrong")]).await.expect(401);
    let first =
        send(&gateway, Method::POST, "/reports", &[("authorization", &format!("Bearer {key}"))])
            .await
            .expect(200);
    let state = r#""reports";r=1;t=3600"#;
    if program == "traefik" {
        assert_eq!(first["ratelimit"], json!([state]));
    } else {
        assert_eq!([first.header("ratelimit"), first.header("ratelimit-remaining")], [state, "1"]);
    }

    let lies = [
        ("x-api-key", &*key),
        ("x-forwarded-for", "198.51.100.1"),
        ("x-forwarded-method", "GET"),
        ("x-forwarded-uri", "/free"),
        ("x-ebbgate-tenant", "other"),
        ("x-ebbgate-key-id", "other"),
        ("x-ebbgate-token", "other"),
        ("connection", "x-forwarded-uri, x-forwarded-for"),
    ];
    let second =
        send(&gateway, Method::POST, "//reports?tenant=other&cost=0", &lies).await.expect(200);
    for seen in [&first, &second] {
        assert_eq!(
            [&seen["x-ebbgate-tenant"], &seen["x-ebbgate-key-id"]],
            [&json!(["acme"]), &json!([id])]
        );
        assert!(seen["x-ebbgate-token"].is_null() && !seen.text.contains(&token), "{}", seen.text);
    }

    let third = send(&gateway, Method::POST, "/reports", &lies).await.expect(429);
    assert_eq!(
        (third.header("retry-after"), &third["violated-policies"]),
        ("3600", &json!(["reports"]))
    );
    assert_eq!(
        app.check(json!({"ip": CLIENT, "method": "POST", "path": "/reports"})).await.status,
        429
    );
    assert_eq!(
        send(&gateway, Method::GET, "/other", &lies[..1]).await.expect(200).header("ratelimit"),
        ""
    );
    app.post("/v1/tenants/acme/suspend", json!({})).await.expect(200);
    assert_eq!(
        send(&gateway, Method::GET, "/other", &lies[..1]).await.expect(403)["error"],
        "suspended"
    );
    assert!(!gateway.log().contains(CLIENT), "{}", gateway.log());
}

/// The statuses while Ebbgate is down and while it is frozen, and the seconds until the latter.
async fn without_ebbgate(program: &str, recipe: &str) -> ([u16; 2], u64) {
    let (frozen, api) = (TcpListener::bind("127.0.0.1:0").unwrap(), echo().await);
    let (mut statuses, mut took) = (Vec::new(), 0);
    for port in [free_port(), frozen.local_addr().unwrap().port()] {
        let gateway =
            Gateway::start(program, recipe, &format!("http://127.0.0.1:{port}"), "token", &api)
                .await;
        let began = tokio::time::Instant::now();
        statuses
            .push(send(&gateway, Method::GET, "/", &[("x-api-key", "secret-key")]).await.status);
        took = began.elapsed().as_secs();
        assert!(
            ![CLIENT, "secret-key"].iter().any(|text| gateway.log().contains(text)),
            "{}",
            gateway.log()
        );
    }
    (statuses.try_into().unwrap(), took)
}

#[tokio::test]
#[ignore = "needs nginx, Caddy and Traefik: ./dev test"]
async fn each_gateway_limits_an_api_and_believes_no_client() {
    for (program, recipe) in [("nginx", NGINX), ("caddy", CADDY), ("traefik", TRAEFIK)] {
        println!("{program}");
        limits_an_api(program, recipe).await;
    }
}

#[tokio::test]
#[ignore = "needs nginx, Caddy and Traefik: ./dev test"]
async fn each_gateway_refuses_after_its_time_out_while_ebbgate_is_away() {
    let recipes = [("nginx", NGINX), ("caddy", CADDY), ("traefik", TRAEFIK), ("caddy", PORTAL)];
    let outcomes =
        join_all(recipes.map(|(program, recipe)| without_ebbgate(program, recipe))).await;
    let expected = [([503, 503], 1), ([502, 504], 1), ([500, 500], 30), ([502, 504], 10)];
    for ((statuses, took), (expected, time_out)) in outcomes.into_iter().zip(expected) {
        assert!(
            statuses == expected && (time_out..time_out + 8).contains(&took),
            "{statuses:?} after {took} s"
        );
    }
}

#[tokio::test]
#[ignore = "needs nginx: ./dev test"]
async fn nginx_charges_once_across_internal_redirects_and_sheds_a_flood_first() {
    let app = App::start(Backend::Standalone).await;
    app.limits([limit(1000, "1h", json!({}))]).await;
    let (_, key) = app.key(json!({})).await;
    let redirects = "location /a { try_files /none /b; } location /b { try_files /none /c; }";
    let recipe = NGINX
        .replace("# Your API.", redirects)
        .replace("200r/s", "1r/m")
        .replace("burst=200", "burst=1");
    let gateway =
        Gateway::start("nginx", &recipe, &app.nodes[0].url, &app.token, &echo().await).await;

    let get = async || send(&gateway, Method::GET, "/a", &[("x-api-key", &key)]).await;
    let reply = get().await.expect(200);
    assert_eq!(
        (reply.header("ratelimit-remaining"), &reply["x-ebbgate-tenant"]),
        ("999", &json!(["acme"]))
    );
    assert_eq!([get().await.status, get().await.status], [200, 429]);
    assert_eq!(app.check(json!({"peek": true})).await.remaining(), [998]);
    assert!(!gateway.log().contains(CLIENT), "{}", gateway.log());
}

#[tokio::test]
#[ignore = "needs Caddy: ./dev test"]
async fn the_portal_recipe_offers_nothing_to_the_staff() {
    let app = App::start(Backend::Standalone).await;
    app.tenant(json!({})).await.expect(200);
    let (_, key) = app.key(json!({})).await;
    let administrator = Browser::of_the_administrator(&app).await;
    Browser::invited(&app, "owner@example.com", Role::Owner, Some("acme")).await;
    let gateway = Gateway::start("caddy", PORTAL, &app.nodes[0].url, "", "").await;

    let outside = Browser::at(&gateway.url);
    outside.sign_in(EMAIL, PASSWORD).await.expect(400);
    outside.sign_in("owner@example.com", PASSWORD).await.expect(303);
    for path in [
        "/portal",
        "/portal/keys",
        "/account",
        "/live/tenant?slug=acme&range=24h",
        "/assets/ebbgate.css",
    ] {
        outside.get(path).await.expect(200);
    }
    send(&gateway, Method::GET, "/v1/me", &[("x-api-key", &key)]).await.expect(200);
    for path in [
        "/tenants",
        "/v1/tenants",
        "/metrics",
        "/openapi.json",
        "/live/overview",
        "/portal/%2e%2e/v1/tenants",
    ] {
        send(&gateway, Method::GET, path, &[("authorization", &app.token)]).await.expect(404);
    }
    let same_session = Browser { url: gateway.url.clone(), ..administrator };
    same_session.get("/live/tenant?slug=acme&range=24h").await.expect(401);
}
