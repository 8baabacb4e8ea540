use clap::{
    Subcommand,
    builder::{PossibleValuesParser, TypedValueParser},
};
use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, Label, NewToken, Role};

use super::Storage;

#[derive(Subcommand)]
pub enum Command {
    /// Make a token and print it, the only time that it is shown
    Create {
        /// A gateway may only ask for decisions, compliance only reads, and admin may do everything
        #[arg(long, env = "EBBGATE_ROLE", value_parser = roles())]
        role: Role,

        /// What will use it
        #[arg(long, env = "EBBGATE_NAME")]
        name: Label,

        #[command(flatten)]
        storage: Storage,
    },
}

fn roles() -> impl TypedValueParser<Value = Role> {
    PossibleValuesParser::new(Role::GLOBAL.iter().map(|role| role.as_str()))
        .try_map(|role| role.parse())
}

impl Command {
    pub async fn run(self) -> anyhow::Result<()> {
        let Self::Create { role, name, storage } = self;
        let database = storage.open_database(Clock::SYSTEM).await?;
        let issued = database.create_token(&Actor::OPERATOR, NewToken { name, role }).await?;
        database.close().await;
        println!("{}", issued.token);
        Ok(())
    }
}
