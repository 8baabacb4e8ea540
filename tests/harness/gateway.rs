//! nginx, Caddy and Traefik, each run on loopback from its file in `deploy`.

use std::{fs, process::Command, time::Duration};

use tempfile::TempDir;

use super::{free_port, process::Process};

pub struct Gateway {
    pub url: String,
    _process: Process,
    folder: TempDir,
}

impl Gateway {
    /// Only the addresses and the token in `recipe` are replaced. `ebbgate` and `api` are URLs.
    pub async fn start(program: &str, recipe: &str, ebbgate: &str, token: &str, api: &str) -> Self {
        let (folder, port) = (tempfile::tempdir().unwrap(), free_port());
        let address = |url: &str| url.trim_start_matches("http://").to_owned();
        let recipe = recipe
            .replace(":8080", &format!(":{port}"))
            .replace("127.0.0.1:8429", &address(ebbgate))
            .replace("127.0.0.1:3000", &address(api))
            .replace("GATEWAY_TOKEN", token);
        let mut command = Command::new(program);
        let (file, text) = match program {
            "nginx" => {
                command.args(["-p", ".", "-e", "stderr", "-c", "nginx.conf"]);
                let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
                    .map(|kind| format!("{kind}_temp_path {kind};"));
                let main = "daemon off; master_process off; pid pid; error_log stderr; events {}";
                ("nginx.conf", format!("{main} http {{ {} {recipe} }}", paths.concat()))
            }
            "caddy" => {
                command
                    .arg("run")
                    .env("CADDY_ADMIN", "unix/admin")
                    .envs([("XDG_CONFIG_HOME", "."), ("XDG_DATA_HOME", ".")]);
                ("Caddyfile", recipe)
            }
            _ => {
                command.args([
                    "--providers.file.filename=traefik-routes.yml",
                    "--global.checknewversion=false",
                ]);
                command.arg(format!("--entrypoints.web.address=127.0.0.1:{port}"));
                ("traefik-routes.yml", recipe)
            }
        };
        fs::write(folder.path().join(file), text).unwrap();
        command.current_dir(&folder).env("EBBGATE_TOKEN", token);
        let process = Process::logging_to(&mut command, &folder.path().join("log"));
        let gateway = Self { url: format!("http://127.0.0.1:{port}"), _process: process, folder };

        // Traefik listens before it has read its routes.
        for _ in 0..1000 {
            let ready = match program {
                "traefik" => match super::http()
                    .get(&gateway.url)
                    .timeout(Duration::from_secs(3))
                    .send()
                    .await
                {
                    Ok(reply) => reply.status() != 404,
                    Err(error) => error.is_timeout(),
                },
                _ => std::net::TcpStream::connect(("127.0.0.1", port)).is_ok(),
            };
            if ready {
                return gateway;
            }
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        panic!("{program} did not start: {}", gateway.log());
    }

    /// nginx's own limiter, which answers 503 and states nothing.
    pub async fn limit_req(rate: &str, burst: u32) -> Self {
        let recipe = format!(
            "limit_req_zone all zone=one:1m rate={rate};
             server {{ listen 127.0.0.1:8080; access_log off; location / {{ limit_req zone=one burst={burst} nodelay; empty_gif; }} }}"
        );
        Self::start("nginx", &recipe, "", "", "").await
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }
}
