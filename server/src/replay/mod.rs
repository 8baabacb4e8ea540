//! Runs limits over an access log on the log's own clock, through the real limiter, in memory.

mod input;
mod limits;
mod line;
mod reorder;
mod report;
mod tally;

use std::{io::Write, path::PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use ebbgate_limiter::{
    Clock, Limiter, MasterSecret, Policy, TenantPolicy,
    store::{EmbeddedStore, Store},
};
use ebbgate_model::{Name, Retention, Span, TenantId, TenantSettings, Timestamp};

use self::{input::Lines, line::Entry, reorder::Reorder, tally::Tally};

#[derive(Args)]
pub struct Options {
    /// In the common or combined format, plain or gzipped; - for standard input
    log: PathBuf,

    /// {"limits": [...]} as JSON or TOML, and optionally timezone, ipv6_prefix and exempt
    #[arg(long, env = "EBBGATE_LIMITS", value_name = "FILE")]
    limits: PathBuf,

    /// Lines up to this much out of order are put back in order; later ones are only counted
    #[arg(long, env = "EBBGATE_REORDER", value_name = "DURATION", default_value = "5m")]
    reorder: Span,

    /// Print the report as JSON
    #[arg(long, env = "EBBGATE_JSON", value_parser = clap::builder::FalseyValueParser::new())]
    json: bool,
}

pub async fn run(options: Options) -> Result<()> {
    let (settings, left_out) = limits::read(&options.limits)
        .with_context(|| format!("in {}", options.limits.display()))?;
    let unreadable = || format!("cannot read {}", options.log.display());
    let mut lines = Lines::open(&options.log).with_context(unreadable)?;
    let mut replay = Replay::new(settings)?;
    let mut reorder = Reorder::new(options.reorder);

    while let Some((number, line)) = lines.next().with_context(unreadable)? {
        let Some(entry) = Entry::parse(number, &line) else {
            replay.tally.skip(number);
            continue;
        };
        reorder.push(entry);
        while let Some(entry) = reorder.pop_due() {
            replay.decide(entry).await?;
        }
    }
    while let Some(entry) = reorder.pop() {
        replay.decide(entry).await?;
    }
    drop(lines);

    let report = replay.tally.report(left_out, options.reorder);
    if report.requests == 0 {
        bail!(
            "no line of {} is in the common or combined log format, which reads: \
             ADDRESS - USER [31/Jan/2027:12:00:00 +0000] \"GET /path HTTP/1.1\" …",
            options.log.display()
        );
    }
    let text = if options.json {
        serde_json::to_string_pretty(&report)? + "\n"
    } else {
        report.to_string()
    };
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

struct Replay {
    clock: Clock,
    store: EmbeddedStore,
    limiter: Limiter,
    tenant: TenantPolicy,
    tally: Tally,
    until_sweep: usize,
}

impl Replay {
    fn new(settings: TenantSettings) -> Result<Self> {
        let (clock, secret) = (Clock::starting_at(Timestamp::default()), MasterSecret::generate());
        let store = EmbeddedStore::new(clock.clone());
        let stores = [(Name::DEFAULT_STORE, Store::Embedded(store.clone()))].into();
        Ok(Self {
            limiter: Limiter::new(stores, &secret, clock.clone()),
            tally: Tally::new(&settings.limits),
            tenant: TenantPolicy::new(
                TenantId::INSTALLATION,
                Name::PUBLIC_TENANT,
                settings,
                &Retention::STANDARD,
                &secret,
                "",
            )?,
            clock,
            store,
            until_sweep: 0,
        })
    }

    async fn decide(&mut self, entry: Entry) -> Result<()> {
        // Deciding it at a time when it did not happen would invent refusals.
        if entry.at < self.clock.now() {
            self.tally.late += 1;
            return Ok(());
        }
        self.clock.set(entry.at);
        let decision = self
            .limiter
            .check(Policy { plan: None, tenant: &self.tenant, key: None }, &entry.check)
            .await?;
        self.tally.count(&entry, &decision);

        if self.until_sweep == 0 {
            self.store.sweep();
            self.until_sweep = self.store.entries().max(10_000);
        }
        self.until_sweep -= 1;
        Ok(())
    }
}
