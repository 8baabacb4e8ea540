use std::{io::IsTerminal, net::SocketAddr};

use anyhow::Result;
use clap::{Parser, ValueEnum};
use ebbgate_limiter::Clock;
use ebbgate_model::Network;
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};
use url::Url;

use super::{Connections, Storage};
use crate::Node;

#[derive(Parser, Clone)]
pub struct ServeOptions {
    /// The address and port to listen on
    #[arg(long, env = "EBBGATE_LISTEN", value_name = "ADDRESS", default_value = "127.0.0.1:8429")]
    pub listen: SocketAddr,

    #[command(flatten)]
    pub storage: Storage,

    #[command(flatten)]
    pub connections: Connections,
    /// Where browsers reach Ebbgate; with https, cookies are marked secure [default: http://ADDRESS]
    #[arg(long, env = "EBBGATE_PUBLIC_URL", value_name = "URL", value_parser = origin)]
    pub public_url: Option<String>,

    /// A proxy whose X-Forwarded-For is believed
    #[arg(
        long = "trusted-proxy",
        env = "EBBGATE_TRUSTED_PROXY",
        value_name = "CIDR",
        value_delimiter = ','
    )]
    pub trusted_proxies: Vec<Network>,

    /// error, warn, info, debug or trace
    #[arg(long, env = "EBBGATE_LOG_LEVEL", value_name = "LEVEL", default_value = "info")]
    log_level: Level,
    #[arg(long, env = "EBBGATE_LOG_FORMAT", value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    /// One object to a line
    Json,
}

pub fn origin(text: &str) -> Result<String> {
    let url = Url::parse(text)?;
    let plain = matches!(url.scheme(), "http" | "https") && url.path() == "/";
    anyhow::ensure!(
        plain,
        "must be an http or https address without a path, such as https://limits.example.com"
    );
    Ok(url.origin().ascii_serialization())
}

pub async fn run(options: ServeOptions) -> Result<()> {
    // Libraries stay quiet at any level: their details can hold addresses and request text.
    let filter =
        Targets::new().with_default(Level::ERROR).with_target("ebbgate", options.log_level);
    let log = fmt::layer().with_writer(std::io::stderr).with_ansi(std::io::stderr().is_terminal());
    let log = match options.log_format {
        LogFormat::Text => log.boxed(),
        LogFormat::Json => log.json().flatten_event(true).boxed(),
    };
    tracing_subscriber::registry().with(log).with(filter).init();

    // Listening for signals first, so that one that follows the greeting at once still stops cleanly.
    let stop = stop_signal()?;
    let node = Node::start(&options, Clock::SYSTEM).await?;
    let demo = if options.storage.demo { ", as a demo" } else { "" };
    println!("Ebbgate is running at {}{demo}", node.public_url());
    if let Some(link) = node.setup_link().await? {
        println!(
            "Create the first administrator with this link, which works once:\n\n    {link}\n"
        );
    }
    node.run(stop).await
}

#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};

    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
