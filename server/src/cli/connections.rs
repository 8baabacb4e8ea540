//! The stores, the secret and the node's name: the options of every command that opens stores.

use anyhow::{Result, anyhow, ensure};
use clap::Args;
use ebbgate_model::{Name, Span};
use ebbgate_service::Tuning;

#[derive(Args, Clone)]
pub struct Connections {
    /// redis://host:port, redis+sentinel://host:port,…/master or redis+cluster://host:port,… (rediss
    /// for TLS), as the store named `default`, which is otherwise embedded
    #[arg(
        long,
        env = "EBBGATE_REDIS_URL",
        value_name = "URL",
        hide_env_values = true,
        conflicts_with = "demo"
    )]
    redis_url: Option<String>,

    /// A further Redis store that tenants can be placed in
    #[arg(long = "store", env = "EBBGATE_STORE", value_name = "NAME=URL", hide_env_values = true)]
    #[arg(value_delimiter = ' ', conflicts_with = "demo")]
    stores: Vec<String>,

    /// How long a call to Redis may take before limits follow their `on_store_failure`
    #[arg(long, env = "EBBGATE_STORE_DEADLINE", value_name = "DURATION", default_value = "100ms", value_parser = deadline)]
    pub store_deadline: Span,

    /// How many entries a store or shard is to hold. A tenant can take half of what the others leave
    #[arg(
        long,
        env = "EBBGATE_STORE_CAPACITY",
        value_name = "ENTRIES",
        default_value_t = 4_000_000
    )]
    #[arg(value_parser = clap::value_parser!(u64).range(2000..))]
    store_capacity: u64,

    /// Keys the pseudonyms, and must be the same on all nodes. Prefer the variable, which other
    /// users cannot see [default: the file `secret` in the data folder]
    #[arg(long, env = "EBBGATE_SECRET", hide_env_values = true)]
    pub secret: Option<String>,

    /// What this node's location is declared under. Nodes in one place can share it [default: the host's name]
    #[arg(long, env = "EBBGATE_NODE_NAME", value_name = "NAME")]
    node_name: Option<Name>,
    /// Let webhooks go to private addresses, and over plain HTTP
    #[arg(long, env = "EBBGATE_PRIVATE_WEBHOOKS", value_parser = clap::builder::FalseyValueParser::new())]
    private_webhooks: bool,
}

impl Connections {
    /// Each Redis store's name and URL. Parsed here, as clap's error would print the URL's password.
    pub fn redis_stores(&self) -> Result<Vec<(Name, &str)>> {
        let mut stores: Vec<_> =
            self.redis_url.iter().map(|url| (Name::DEFAULT_STORE, url.as_str())).collect();
        for store in &self.stores {
            let (name, url) =
                store.split_once('=').ok_or_else(|| anyhow!("--store takes NAME=URL"))?;
            let name: Name = name.parse().map_err(|error| anyhow!("a store's name {error}"))?;
            ensure!(
                stores.iter().all(|(other, _)| *other != name),
                "the store `{name}` is given twice"
            );
            stores.push((name, url));
        }
        Ok(stores)
    }

    pub fn tuning(&self) -> Tuning {
        Tuning { private_webhooks: self.private_webhooks, store_capacity: self.store_capacity }
    }

    pub fn node_name(&self) -> Result<Name> {
        let of_host = || Name::from_label(&gethostname::gethostname().to_string_lossy());
        self.node_name.clone().or_else(of_host).ok_or_else(|| {
            anyhow!("the host's name cannot name this node; give one with --node-name")
        })
    }
}

fn deadline(text: &str) -> Result<Span> {
    let span = text.parse()?;
    ensure!((Span::from_millis(1)..=Span::minutes(1)).contains(&span), "must be from 1ms to 1m");
    Ok(span)
}
