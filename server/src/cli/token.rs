use clap::Subcommand;
use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, Label, NewToken, Role};

use super::{Storage, roles};

#[derive(Subcommand)]
pub enum Command {
    /// Make a token and print it, the only time that it is shown
    Create {
        /// A gateway may only ask for decisions, metrics only read /metrics, compliance reads and governs privacy, and admin may do everything
        #[arg(long, env = "EBBGATE_ROLE", value_parser = roles(Role::GLOBAL))]
        role: Role,

        /// What will use it
        #[arg(long, env = "EBBGATE_NAME")]
        name: Label,

        #[command(flatten)]
        storage: Storage,
    },
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self::Create { role, name, storage } = self;
        if storage.ensure_exists().is_err() {
            eprintln!(
                "This begins a new installation in {}. For one that exists, give its --data-dir.",
                storage.path("").display()
            );
        }
        let database = storage.open_database(Clock::SYSTEM).await?;
        let issued = database
            .create_token(&Actor::OPERATOR, NewToken { name, role, expires_at: None })
            .await?;
        database.close().await;
        println!("{}", issued.token);
        Ok(())
    }
}
