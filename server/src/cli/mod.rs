//! The command line.

mod serve;
mod storage;
mod token;

use clap::{Parser, Subcommand};

pub use self::{serve::ServeOptions, storage::Storage};
use crate::replay;

#[derive(Parser)]
#[command(name = "ebbgate", version, about)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API and the dashboard, which is also what happens without a command
    Serve(ServeOptions),
    /// Manage the credentials for calling Ebbgate
    #[command(subcommand)]
    Token(token::Command),
    /// Show what limits would have refused in an Apache or nginx access log
    Replay(replay::Options),
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        // sqlx and redis would each choose another provider. Failing means that one is set already.
        #[expect(deprecated, reason = "sqlx is built with ring too, and one provider is enough")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        match self.command.unwrap_or_else(|| Command::Serve(ServeOptions::parse_from(["ebbgate"])))
        {
            Command::Serve(options) => serve::run(options).await,
            Command::Token(command) => command.run().await,
            Command::Replay(options) => replay::run(options).await,
        }
    }
}
