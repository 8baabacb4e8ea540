//! `export` and `apply`. They go through a running node, as an edit may have to reach its stores.

use std::{
    collections::{BTreeMap, BTreeSet},
    io::Write,
    path::PathBuf,
};

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ebbgate_model::{Applying, Config, Difference, Label, Name, TenantSettings, words};
use reqwest::{Client, RequestBuilder};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::document;

#[derive(Args)]
pub struct Remote {
    /// Where a node is running
    #[arg(long, env = "EBBGATE_URL", default_value = "http://127.0.0.1:8429")]
    url: String,
    /// An admin token, from `ebbgate token create`. Prefer the variable, which other users cannot see
    #[arg(long, env = "EBBGATE_TOKEN", hide_env_values = true)]
    token: String,
}

#[derive(Args)]
pub struct Apply {
    /// TOML or JSON, as `export` writes it; - for standard input
    file: PathBuf,
    /// Show the difference, and change nothing
    #[arg(long, env = "EBBGATE_DRY_RUN", value_parser = clap::builder::FalseyValueParser::new())]
    dry_run: bool,
    /// Delete the plans and tenants that the file does not list, with their keys and members
    #[arg(long, env = "EBBGATE_PRUNE", value_parser = clap::builder::FalseyValueParser::new())]
    prune: bool,
    #[command(flatten)]
    remote: Remote,
}

pub async fn export(remote: Remote) -> Result<()> {
    let config = remote.call(Client::builder().build()?.get(remote.address())).await?;
    Ok(std::io::stdout().write_all(as_toml(&config)?.as_bytes())?)
}

pub async fn apply(Apply { file, dry_run, prune, remote }: Apply) -> Result<()> {
    let config = document::read(&file, 16).with_context(|| format!("in {}", file.display()))?;
    ensure!(!config.is_empty(), "{} holds no settings", file.display());
    let query = serde_urlencoded::to_string(Applying { dry_run, prune })?;
    let request =
        Client::builder().build()?.put(format!("{}?{query}", remote.address())).json(&config);
    let difference: Difference = remote
        .call(request)
        .await
        .with_context(|| format!("{} was not applied", file.display()))?;

    let (before, after) = (sections(&difference.before)?, sections(&difference.after)?);
    let mut out = std::io::stdout().lock();
    for name in before.keys().chain(after.keys()).collect::<BTreeSet<_>>() {
        let [was, is] =
            [&before, &after].map(|sections| sections.get(name).map_or("", String::as_str));
        for change in similar::TextDiff::from_lines(was, is).iter_all_changes() {
            write!(out, "{} {change}", change.tag())?;
        }
        writeln!(out)?;
    }
    let kept = |slug: &Name| {
        difference.after.tenants.as_ref().is_some_and(|tenants| tenants.contains_key(slug))
    };
    let deleted =
        difference.before.tenants.iter().flatten().filter(|(slug, _)| !kept(slug)).count() as u64;
    let deleted = words::count(deleted, "tenant");
    Ok(match (difference.is_empty(), dry_run) {
        (true, _) => writeln!(out, "Nothing differs."),
        (false, true) => writeln!(out, "Nothing was changed. Applying it would delete {deleted}."),
        (false, false) => writeln!(out, "Applied, and deleted {deleted}."),
    }?)
}

impl Remote {
    fn address(&self) -> String {
        format!("{}/v1/config", self.url.trim_end_matches('/'))
    }

    async fn call<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        let response = request.bearer_auth(&self.token).send().await;
        let response = response.with_context(|| {
            format!("no answer from {}; start a node, or give its --url", self.url)
        })?;
        let status = response.status();
        if !status.is_success() {
            let problem: Value = response.json().await.unwrap_or_default();
            bail!("{}", problem["detail"].as_str().unwrap_or(status.as_str()));
        }
        Ok(response.json().await?)
    }
}

fn as_toml(config: &Config) -> Result<String> {
    Ok(toml::to_string_pretty(&as_table(config)?)?)
}

/// Tenants come without the fields that are at their defaults.
fn as_table(config: &Config) -> Result<toml::Table> {
    let unset = TenantSettings {
        residency: Some(Default::default()),
        retention: Some(Default::default()),
        controller: Some(Default::default()),
        ..TenantSettings::named(Label::fixed(""))
    };
    let (mut table, defaults) = (toml::Table::try_from(config)?, toml::Table::try_from(unset)?);
    let tenants = table
        .get_mut("tenants")
        .and_then(toml::Value::as_table_mut)
        .into_iter()
        .flat_map(toml::Table::iter_mut);
    for tenant in tenants.filter_map(|(_, tenant)| tenant.as_table_mut()) {
        tenant.retain(|field, value| defaults.get(field) != Some(value));
    }
    Ok(table)
}

/// Each plan, tenant, place and policy as TOML of its own, so that each is compared with itself.
fn sections(config: &Config) -> Result<BTreeMap<(String, String), String>> {
    let only = |name: &String, value| toml::Table::from_iter([(name.clone(), value)]);
    let mut sections = BTreeMap::new();
    for (kind, value) in as_table(config)? {
        match value {
            toml::Value::Table(named)
                if ["plans", "tenants", "stores", "nodes"].contains(&&*kind) =>
            {
                for (name, value) in named {
                    let text = toml::to_string_pretty(&only(&kind, only(&name, value).into()))?;
                    sections.insert((kind.clone(), name), text);
                }
            }
            whole => drop(sections.insert(
                (kind.clone(), String::new()),
                toml::to_string_pretty(&only(&kind, whole))?,
            )),
        }
    }
    Ok(sections)
}
