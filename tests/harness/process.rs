//! Real processes that a test starts and ends.

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
    process::{Child, ChildStdout, Command, ExitStatus, Stdio},
};

use reqwest::Client;
use serde_json::Value;

use super::Reply;

/// The `ebbgate` program, in `folder` and with none of the caller's settings.
pub fn command(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ebbgate"));
    command.env_clear().current_dir(folder).args(arguments).stdin(Stdio::null());
    command
}

/// Runs a command to its end without holding up the test's own servers. A failure gives its message.
pub async fn run(folder: &Path, arguments: &[&str]) -> Result<String, String> {
    run_with(folder, arguments, &[]).await
}

pub async fn run_with(
    folder: &Path,
    arguments: &[&str],
    variables: &[(&str, &Path)],
) -> Result<String, String> {
    let mut command = command(folder, arguments);
    command.envs(variables.iter().copied());
    let output = tokio::task::spawn_blocking(move || command.output()).await.unwrap().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Ended when dropped.
pub(super) struct Process {
    child: Child,
    output: Option<BufReader<ChildStdout>>,
}

impl Process {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        Self { output: child.stdout.take().map(BufReader::new), child }
    }

    pub fn logging_to(command: &mut Command, log: &Path) -> Self {
        let log = File::options().create(true).append(true).open(log).unwrap();
        Self {
            child: command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap(),
            output: None,
        }
    }

    /// What follows `marker` in the next line of output that has it.
    pub fn line_after(&mut self, marker: &str) -> String {
        let mut lines = self.output.as_mut().unwrap().lines().map(Result::unwrap);
        let found = lines.find_map(|line| Some(line.split_once(marker)?.1.to_owned()));
        found.unwrap_or_else(|| panic!("it ended without saying {marker:?}"))
    }

    pub fn signal(&self, name: &str) {
        let command = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &command]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

pub struct Ebbgate {
    pub url: String,
    process: Process,
    log: PathBuf,
}

impl Ebbgate {
    pub fn serve(folder: &Path, arguments: &[&str]) -> Self {
        Self::serve_with(folder, arguments, &[])
    }

    pub fn serve_with(folder: &Path, arguments: &[&str], variables: &[(&str, &Path)]) -> Self {
        let log = folder.join(format!("{:x}.log", rand::random::<u32>()));
        let mut command = command(folder, &["serve", "--listen=127.0.0.1:0"]);
        command.envs(variables.iter().copied());
        let mut process =
            Process::start(command.args(arguments).stderr(File::create(&log).unwrap()));
        let url = process.line_after("running at ").split(',').next().unwrap().to_owned();
        Self { url, process, log }
    }

    pub fn setup_link(&mut self) -> String {
        format!("http{}", self.process.line_after("    http"))
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap()
    }

    /// Returns how it ended, and its log.
    pub fn stop(mut self, signal: &str) -> (ExitStatus, String) {
        self.process.signal(signal);
        (self.process.child.wait().unwrap(), self.log())
    }
}

/// The API of an [`Ebbgate`], with an admin token from the command line.
pub struct Remote {
    pub url: String,
    pub token: String,
    pub http: Client,
}

impl Remote {
    pub fn new(folder: &Path, storage: &[&str], node: &Ebbgate) -> Self {
        let output = command(folder, &["token", "create", "--role=admin", "--name=Test"])
            .args(storage)
            .output()
            .unwrap();
        let token = String::from_utf8(output.stdout).unwrap().trim().to_owned();
        Self { url: node.url.clone(), token, http: crate::harness::http() }
    }

    pub fn at(&self, node: &Ebbgate) -> Self {
        Self { url: node.url.clone(), token: self.token.clone(), http: self.http.clone() }
    }

    pub async fn send(&self, method: &str, path: &str, body: Value) -> Reply {
        let request = self.http.request(method.parse().unwrap(), format!("{}{path}", self.url));
        Reply::to(request.bearer_auth(&self.token).json(&body)).await
    }
}
