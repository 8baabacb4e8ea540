//! The file of limits to try.

use std::path::Path;

use anyhow::{Result, ensure};
use ebbgate_limiter::Zone;
use ebbgate_model::{Algorithm, Limit, Name, Per, Retention, TenantSettings, from_json};
use serde::Serialize;

use crate::document;

/// A limit that needs something that no access log has.
#[derive(Serialize)]
pub struct LeftOut {
    pub name: Name,
    pub reason: &'static str,
}

/// The file is a tenant's settings whose `name` may be left out, so what passes here can be saved.
pub fn read(path: &Path) -> Result<(TenantSettings, Vec<LeftOut>)> {
    let mut fields = document::read(path, 1)?;
    fields.entry("name").or_insert("Replay".into());

    let mut settings: TenantSettings = from_json(&serde_json::to_vec(&fields)?)?;
    settings.validate(&Retention::STANDARD)?;
    Zone::named(&settings.timezone)?;
    ensure!(
        settings.plan.is_none(),
        "`plan` cannot be replayed; copy the plan's limits into `limits`"
    );
    ensure!(!settings.limits.is_empty(), "`limits` must hold at least one limit");
    (settings.store, settings.outbound) = (None, false);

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
