use std::process::Command;

use redis::FromRedisValue;

use super::{free_port, process::Process, until};

/// A Redis that one test may stop, freeze and watch.
pub struct OwnRedis {
    pub port: u16,
    settings: String,
    process: Option<Process>,
    folder: tempfile::TempDir,
}

impl OwnRedis {
    pub fn start() -> Self {
        Self::with("")
    }

    /// `settings` are lines of its configuration file.
    pub fn with(settings: &str) -> Self {
        let (port, folder) = (free_port(), tempfile::tempdir().unwrap());
        let mut redis = Self { port, settings: settings.to_owned(), process: None, folder };
        redis.start_again();
        redis
    }

    pub fn start_again(&mut self) {
        let is_sentinel = self.settings.starts_with("sentinel");
        let storage = if is_sentinel { "" } else { "save \"\"\nrepl-diskless-sync-delay 0" };
        let settings =
            format!("bind 127.0.0.1\nport {}\n{storage}\n{}\n", self.port, self.settings);
        std::fs::write(self.folder.path().join("redis.conf"), settings).unwrap();
        let mut command = Command::new("redis-server");
        command
            .arg("redis.conf")
            .args(is_sentinel.then_some("--sentinel"))
            .current_dir(&self.folder);
        let mut process = Process::start(&mut command);
        process.line_after(if is_sentinel { "+monitor" } else { "Ready to accept" });
        self.process = Some(process);
    }

    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port)
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address())
    }

    pub fn connection(&self) -> redis::Connection {
        redis::Client::open(self.url()).unwrap().get_connection().unwrap()
    }

    pub fn ask<T: FromRedisValue>(&self, words: &[&str]) -> T {
        redis::cmd(words[0]).arg(&words[1..]).query(&mut self.connection()).unwrap()
    }

    pub fn run(&self, words: &[&str]) {
        self.ask(words)
    }

    pub async fn until_it_says(&self, words: &[&str], text: &str) {
        until(async || {
            format!("{:?}", self.ask::<redis::Value>(words)).contains(text).then_some(())
        })
        .await;
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn signal(&self, name: &str) {
        self.process.as_ref().unwrap().signal(name);
    }
}
