//! Runs a retention check, and prints it with the open findings.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use ebbgate_limiter::Clock;
use ebbgate_model::{Actor, PageRequest, Report, RetentionCheck, Severity, words};
use ebbgate_service::Service;
use tokio::time::{Instant, sleep};

use super::{Connections, Storage};
use crate::node;

const ACTOR: &Actor = &Actor::OPERATOR;
/// A running node looks for the request every second.
const TAKEN_WITHIN: Duration = Duration::from_secs(10);

#[derive(Args)]
pub struct Options {
    #[command(flatten)]
    storage: Storage,
    #[command(flatten)]
    connections: Connections,
    /// Print the whole compliance report as JSON
    #[arg(long)]
    json: bool,
}

pub async fn run(Options { storage, connections, json }: Options) -> Result<()> {
    storage.ensure_exists()?;
    let database = storage.open_database(Clock::SYSTEM).await?;
    ensure!(
        database.has_secret().await?,
        "no node has run on this database yet, so there is nothing to check"
    );
    let (service, _lock) = node::inspect(&database, &storage, &connections).await?;
    let report = match service.has_the_nodes_stores().await? {
        true => {
            service.check_retention(ACTOR).await?;
            service.privacy(ACTOR, None).await?
        }
        false => ask_a_node(&service).await?,
    };
    database.close().await;

    match json {
        true => println!("{}", serde_json::to_string_pretty(&report)?),
        false => print(&report),
    }
    match report.findings.iter().filter(|finding| finding.severity == Severity::Critical).count() {
        0 => Ok(()),
        critical => bail!("{}", words::count(critical as u64, "critical finding")),
    }
}

/// Only its node can walk an embedded store, or one whose address this command was not given.
async fn ask_a_node(service: &Service) -> Result<Report> {
    let advice = "give this command the same --data-dir, --redis-url and --store as `serve`, or start a node";
    ensure!(!service.running_nodes().await?.is_empty(), "the stores cannot be reached; {advice}");
    let latest = async || {
        Ok::<_, anyhow::Error>(
            service.retention_checks(ACTOR, &PageRequest::first(1)).await?.items.pop(),
        )
    };
    let (before, asked) = (latest().await?, Instant::now());
    service.request_retention_check().await?;
    while latest().await? == before {
        let waiting = asked.elapsed() < TAKEN_WITHIN || !service.is_retention_check_due().await?;
        (waiting && !service.running_nodes().await?.is_empty())
            .then_some(())
            .with_context(|| format!("no node has taken up the check; {advice}"))?;
        sleep(Duration::from_millis(100)).await;
    }
    Ok(service.privacy(ACTOR, None).await?)
}

fn print(report: &Report) {
    if let Some(check) = report.checks.first() {
        print_check(report, check);
    }
    println!("\n{}", words::count(report.findings.len() as u64, "open finding"));
    for finding in &report.findings {
        println!("\n  {}: {}\n  {}", finding.severity, finding.title, finding.detail);
    }
}

fn print_check(report: &Report, check: &RetentionCheck) {
    println!(
        "Retention: {} entries checked. {}.\n",
        words::number(check.evidence.total().entries),
        check.outcome()
    );
    println!(
        "  {:<16}{:>12}{:>14}{:>24}",
        "Class", "Entries", "Retention", "Longest remaining life"
    );
    for class in &report.retention {
        let found = class.evidence.unwrap_or_default();
        let (entries, life) = (words::number(found.entries), words::roughly(found.longest_life));
        println!(
            "  {:<16}{entries:>12}{:>14}{life:>24}",
            class.class.title(),
            words::exactly(class.longest_life)
        );
    }
    let head = &report.audit_head;
    match &*check.audit_faults {
        [] => println!(
            "\nAudit log: the chain is intact. Its head is entry {}, seal {}",
            head.position, head.seal
        ),
        faults => println!("\nAudit log: {}", faults.join("\n           ")),
    }
}
