use clap::{Args, Subcommand};
use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, Email, Name, NewMember, Role};

use super::{Storage, roles, serve::origin};

#[derive(Subcommand)]
pub enum Command {
    /// Make an account, and print the link with which its owner chooses a password
    Invite {
        email: Email,
        /// An owner or viewer needs --tenant
        #[arg(long, value_parser = roles(&[Role::Admin, Role::Compliance, Role::Owner, Role::Viewer]))]
        role: Role,
        #[arg(long, value_name = "SLUG")]
        tenant: Option<Name>,
        #[command(flatten)]
        site: Site,
    },
    /// Remove an account's second factor, and print a link that sets a new password
    Recover {
        email: Email,
        #[command(flatten)]
        site: Site,
    },
}

#[derive(Args)]
pub struct Site {
    /// Where browsers reach Ebbgate
    #[arg(long, env = "EBBGATE_PUBLIC_URL", value_name = "URL", default_value = "http://127.0.0.1:8429", value_parser = origin)]
    public_url: String,
    #[command(flatten)]
    storage: Storage,
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        let (Self::Invite { site, .. } | Self::Recover { site, .. }) = &self;
        let (database, public_url) =
            (site.storage.open_database(Clock::SYSTEM).await?, site.public_url.clone());
        let issued = match self {
            Self::Invite { email, role, tenant, .. } => {
                database
                    .invite(&Actor::OPERATOR, NewMember { email, role, tenant }, &public_url)
                    .await
            }
            Self::Recover { email, .. } => database.recover(&email, &public_url).await,
        };
        database.close().await;
        println!("{}", issued?.link);
        Ok(())
    }
}
