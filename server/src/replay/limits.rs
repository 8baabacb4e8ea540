//! The file of limits to try.

use std::{fs::File, io::Read, path::Path};

use anyhow::{Context, Result, ensure};
use ebbgate_limiter::Zone;
use ebbgate_model::{Algorithm, Limit, Name, Per, Retention, TenantSettings, from_json};
use serde::Serialize;
use serde_json::{Map, Value};

use super::input::as_text;

const MAX_FILE: u64 = 1024 * 1024;

/// A limit that needs something that no access log has.
#[derive(Serialize)]
pub struct LeftOut {
    pub name: Name,
    pub reason: &'static str,
}

/// The file is a tenant's settings whose `name` may be left out, so what passes here can be saved.
pub fn read(path: &Path) -> Result<(TenantSettings, Vec<LeftOut>)> {
    let file = File::open(path)?;
    ensure!(file.metadata()?.len() <= MAX_FILE, "a file of limits may be at most 1 MiB");
    let mut text = String::new();
    as_text(file.take(MAX_FILE)).read_to_string(&mut text)?;
    let is_json = text.trim_start().starts_with('{')
        || path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("json"));
    let mut fields: Map<String, Value> = if is_json {
        serde_json::from_str(&text).context("it is not a JSON object")?
    } else {
        toml::from_str(&text).context("it is neither a JSON object nor TOML")?
    };
    fields.entry("name").or_insert("Replay".into());

    let mut settings: TenantSettings = from_json(&serde_json::to_vec(&fields)?)?;
    settings.validate(&Retention::STANDARD)?;
    Zone::named(&settings.timezone)?;
    ensure!(
        settings.plan.is_none(),
        "`plan` cannot be replayed; copy the plan's limits into `limits`"
    );
    ensure!(!settings.limits.is_empty(), "`limits` must hold at least one limit");
    settings.store = None;

    let mut left_out = Vec::new();
    settings.limits.retain_mut(|limit| {
        // The point is to see it enforced, on whatever dates the log has, and on the lines that
        // have what it counts.
        (limit.shadow, limit.until, limit.optional) = (false, None, true);
        let reason = unreplayable(limit);
        left_out.extend(reason.map(|reason| LeftOut { name: limit.name.clone(), reason }));
        reason.is_none()
    });
    if let (true, Some(first)) = (settings.limits.is_empty(), left_out.first()) {
        anyhow::bail!("no limit can be replayed: `{}` {}", first.name, first.reason);
    }
    Ok((settings, left_out))
}

fn unreplayable(limit: &Limit) -> Option<&'static str> {
    if limit.per.contains(&Per::Key) {
        Some("counts API keys, which a log does not have")
    } else if limit.unit != Name::REQUESTS {
        Some("counts a unit that a log does not have")
    } else if limit.algorithm == Algorithm::Concurrency {
        Some("needs to know when requests ended, which a log does not say")
    } else {
        None
    }
}
