//! The command line.

mod account;
mod config;
mod connections;
mod doctor;
mod probe;
mod serve;
mod storage;
mod token;

use std::path::PathBuf;

use clap::{
    CommandFactory, Parser, Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use ebbgate_model::Role;

pub use self::{
    connections::Connections,
    serve::ServeOptions,
    storage::{DATABASE, Storage},
};
use crate::{node::backup, replay};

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
    /// Let someone into the dashboard, or back in
    #[command(subcommand)]
    Account(account::Command),
    /// Check retention, the stores and the audit log, and list what is wrong; fails on a critical finding
    Doctor(doctor::Options),
    /// Copy the settings, the secret and the counters of tenants and keys into a new folder, while running
    Backup {
        folder: PathBuf,
        #[command(flatten)]
        storage: Storage,
        #[command(flatten)]
        connections: Connections,
    },
    /// Bring a backup into a new data folder or an empty database
    Restore {
        folder: PathBuf,
        #[command(flatten)]
        storage: Storage,
    },
    /// Show what limits would have refused in an Apache or nginx access log
    Replay(replay::Options),
    /// Print the plans, tenants and policies of a running Ebbgate as TOML
    Export(config::Remote),
    /// Make a running Ebbgate match such a file, all or nothing
    Apply(config::Apply),
    /// Explain the limits of someone else's API
    Probe(probe::Options),
    /// Print the script that completes commands in a shell
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    pub async fn run(self) -> anyhow::Result<()> {
        choose_cryptography();
        match self.command.unwrap_or_else(|| Command::Serve(ServeOptions::parse_from(["ebbgate"])))
        {
            Command::Serve(options) => serve::run(options).await,
            Command::Token(command) => command.run().await,
            Command::Account(command) => command.run().await,
            Command::Doctor(options) => doctor::run(options).await,
            Command::Backup { folder, storage, connections } => {
                backup::make(&folder, &storage, &connections).await?;
                println!("Backed up to {}. Keep it as safe as the data folder.", folder.display());
                Ok(())
            }
            Command::Restore { folder, storage } => {
                backup::restore(&folder, &storage).await?;
                println!(
                    "Restored. Repeat the revocations and removals of accounts that came after the backup."
                );
                Ok(())
            }
            Command::Replay(options) => replay::run(options).await,
            Command::Export(remote) => config::export(remote).await,
            Command::Apply(options) => config::apply(options).await,
            Command::Probe(options) => probe::run(options).await,
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "ebbgate", &mut script);
                Ok(std::io::Write::write_all(&mut std::io::stdout(), &script)?)
            }
        }
    }
}

/// sqlx, redis and reqwest would each choose another provider. Failing means that one is set already.
pub fn choose_cryptography() {
    #[expect(deprecated, reason = "sqlx is built with ring too, and one provider is enough")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

fn roles(roles: &'static [Role]) -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(roles.iter().map(|role| role.as_str())).try_map(|role| role.parse())
}
