use std::{
    sync::atomic::{AtomicUsize, Ordering},
    time::Duration,
};

use clap::Parser;
use ebbgate::{Node, ServeOptions};
use ebbgate_client::Ebbgate;
use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, NewToken, Range, Role};
use ebbgate_service::{Database, Service};
use futures_util::future::join_all;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};
use sqlx::{AnyConnection, Connection};
use tempfile::TempDir;
use tokio::{sync::oneshot, task::JoinHandle};

use super::{Backend, Reply};

/// Where every test's clock begins: a whole hour, on a Friday.
pub const START: &str = "2027-01-15T12:00:00Z";

/// A limit named `main`, with `more` fields.
pub fn limit(amount: u64, window: &str, more: Value) -> Value {
    merged(json!({"name": "main", "limit": amount, "window": window}), more)
}

fn merged(mut object: Value, more: Value) -> Value {
    let Value::Object(more) = more else { panic!("not an object: {more}") };
    object.as_object_mut().unwrap().extend(more);
    object
}

/// An installation. Requests take turns between its nodes, and the tenant is `acme`.
pub struct App {
    pub clock: Clock,
    pub nodes: Vec<Running>,
    pub token: String,
    redis_url: Option<String>,
    pub arguments: Vec<String>,
    pub folder: TempDir,
    http: Client,
    turn: AtomicUsize,
}

pub struct Running {
    pub url: String,
    pub service: Service,
    stop: oneshot::Sender<()>,
    task: JoinHandle<anyhow::Result<()>>,
}

impl App {
    pub async fn start(backend: Backend) -> Self {
        let clock = Clock::starting_at(START.parse().unwrap());
        Self::custom(
            backend.new_database().await,
            backend.redis_url(),
            clock,
            &["--store-deadline=30s"],
        )
        .await
    }

    pub async fn custom(
        database_url: Option<String>,
        redis_url: Option<String>,
        clock: Clock,
        more: &[&str],
    ) -> Self {
        Self::in_folder(tempfile::tempdir().unwrap(), database_url, redis_url, clock, more).await
    }

    pub async fn in_folder(
        folder: TempDir,
        database_url: Option<String>,
        redis_url: Option<String>,
        clock: Clock,
        more: &[&str],
    ) -> Self {
        let mut arguments = vec![
            "serve".to_owned(),
            "--listen=127.0.0.1:0".to_owned(),
            format!("--data-dir={}", folder.path().display()),
        ];
        arguments.extend(database_url.iter().map(|url| format!("--database-url={url}")));
        arguments.extend(redis_url.iter().map(|url| format!("--redis-url={url}")));
        arguments.extend(more.iter().map(ToString::to_string));

        let http = crate::harness::http();
        let mut app = Self {
            clock,
            nodes: Vec::new(),
            token: String::new(),
            redis_url,
            arguments,
            folder,
            http,
            turn: 0.into(),
        };
        app.start_nodes().await;
        app.token = app.token_for(Role::Admin).await;
        app
    }

    async fn start_nodes(&mut self) {
        for index in 0..if self.redis_url.is_some() { 2 } else { 1 } {
            let arguments =
                self.arguments.iter().cloned().chain([format!("--node-name=node-{index}")]);
            let node = Node::start(&ServeOptions::parse_from(arguments), self.clock.clone())
                .await
                .unwrap();
            let (url, service) =
                (format!("http://{}", node.address().unwrap()), node.service().clone());
            let (stop, stopped) = oneshot::channel();
            let task = tokio::spawn(node.run(async { drop(stopped.await) }));
            self.nodes.push(Running { url, service, stop, task });
        }
        self.service().heartbeat().await.unwrap();
    }

    /// A clean stop of every node, and a new start.
    pub async fn restart(&mut self) {
        for node in self.nodes.drain(..) {
            drop(node.stop);
            node.task.await.unwrap().unwrap();
        }
        self.start_nodes().await;
    }

    /// What the overview warns of.
    pub async fn notices(&self) -> String {
        self.catch_up().await;
        self.service().watch_privacy().await.unwrap();
        self.service().overview(&Actor::OPERATOR, Range::Day).await.unwrap().notices.join("\n")
    }

    pub fn service(&self) -> &Service {
        &self.nodes[0].service
    }

    pub async fn token_for(&self, role: Role) -> String {
        let new = NewToken { name: "Test".parse().unwrap(), role, expires_at: None };
        self.service().create_token(&Actor::OPERATOR, new).await.unwrap().token
    }

    pub fn wait(&self, span: &str) {
        self.clock.advance(span.parse().unwrap());
    }

    pub fn set_time(&self, time: &str) {
        self.clock.set(time.parse().unwrap());
    }

    /// Does now what the nodes would do within a second or two.
    pub async fn catch_up(&self) {
        for node in &self.nodes {
            node.service.refresh().await.unwrap();
            node.service.flush_denials().await;
            node.service.flush_usage().await.unwrap();
        }
    }

    /// To the next node, with no credentials.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let node = &self.nodes[self.turn.fetch_add(1, Ordering::Relaxed) % self.nodes.len()];
        self.http.request(method, format!("{}{path}", node.url))
    }

    /// As an administrator. Afterwards every node knows of any change.
    pub async fn call(&self, method: Method, path: &str, body: Option<Value>) -> Reply {
        let request = self.request(method, path).bearer_auth(&self.token);
        let reply =
            Reply::to(request.body(body.map(|body| body.to_string()).unwrap_or_default())).await;
        if !["/v1/check", "/v1/settle", "/v1/login"]
            .iter()
            .any(|deciding| path.starts_with(deciding))
        {
            self.catch_up().await;
        }
        reply
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.catch_up().await;
        self.call(Method::GET, path, None).await
    }

    pub async fn put(&self, path: &str, body: Value) -> Reply {
        self.call(Method::PUT, path, Some(body)).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.call(Method::POST, path, Some(body)).await
    }

    pub async fn patch(&self, path: &str, body: Value) -> Reply {
        self.call(Method::PATCH, path, Some(body)).await
    }

    pub async fn access(&self, subject: Value) -> Reply {
        self.post("/v1/privacy/access", merged(subject, json!({"reference": "DSR-A"})))
            .await
            .expect(200)
    }

    pub fn client(&self) -> Ebbgate {
        Ebbgate::with_client(self.http.clone(), &self.nodes[0].url, self.token.clone())
            .timeout(Duration::from_secs(30))
    }

    pub async fn database(&self) -> AnyConnection {
        let given =
            self.arguments.iter().find_map(|argument| argument.strip_prefix("--database-url="));
        let file = Database::sqlite_url(&self.folder.path().join("ebbgate.db")).unwrap();
        AnyConnection::connect(given.unwrap_or(&file)).await.unwrap()
    }

    /// Behind Ebbgate's back.
    pub async fn sql(&self, statements: &'static str) {
        sqlx::raw_sql(statements).execute(&mut self.database().await).await.unwrap();
    }

    /// In another process, since closing a file would release this one's SQLite locks.
    pub fn files_hold(&self, text: &str) -> bool {
        let mut grep = std::process::Command::new("grep");
        grep.args(["-rqsF", "-e", text]).arg(self.folder.path()).status().unwrap().success()
    }

    pub async fn delete(&self, path: &str) -> Reply {
        self.call(Method::DELETE, path, None).await
    }

    pub async fn tenant(&self, settings: Value) -> Reply {
        self.put("/v1/tenants/acme", merged(json!({"name": "Acme"}), settings)).await
    }

    pub async fn limits<const N: usize>(&self, limits: [Value; N]) {
        self.tenant(json!({"limits": limits.to_vec()})).await.expect(200);
    }

    /// Its id and the key.
    pub async fn key(&self, settings: Value) -> (String, String) {
        let issued = self
            .post("/v1/tenants/acme/keys", merged(json!({"name": "Test"}), settings))
            .await
            .expect(201);
        (issued.string("id"), issued.string("key"))
    }

    pub async fn check(&self, fields: Value) -> Reply {
        self.post("/v1/check", merged(json!({"tenant": "acme"}), fields)).await
    }

    /// How many of `count` such checks, sent all at once, are allowed. The rest must be 429s.
    pub async fn allowed(&self, count: usize, fields: Value) -> usize {
        let replies = join_all((0..count).map(|_| self.check(fields.clone()))).await;
        for reply in &replies {
            assert!(
                [200, 429].contains(&reply.status) && reply["degraded"].is_null(),
                "{}",
                reply.text
            );
        }
        replies.iter().filter(|reply| reply.status == 200).count()
    }

    pub async fn login(&self, account: &str, ip: &str, device: Option<&str>) -> Reply {
        self.post(
            "/v1/login/attempt",
            json!({"tenant": "acme", "account": account, "ip": ip, "device": device}),
        )
        .await
    }
}
