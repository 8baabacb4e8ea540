//! What a replay found, as JSON and for a terminal.

use std::fmt;

use ebbgate_model::{
    Name, Span,
    words::{count, number},
};
use serde::Serialize;

use super::limits::LeftOut;

#[derive(Serialize)]
pub struct Report {
    /// Lines that were decided.
    pub requests: u64,
    pub refused: u64,
    /// Lines that could not be read.
    pub skipped: u64,
    /// The numbers of the first few.
    pub skipped_lines: Vec<u64>,
    /// Lines that were more than `reorder` out of order, and so were not decided.
    pub late: u64,
    pub reorder: Span,
    pub clients: u64,
    pub clients_refused: u64,
    pub limits: Vec<LimitHit>,
    pub left_out: Vec<LeftOut>,
}

/// A request that several limits refuse counts for each.
#[derive(Serialize)]
pub struct LimitHit {
    pub name: Name,
    pub detail: String,
    pub refused: u64,
    pub clients: u64,
    pub routes: Vec<RouteHit>,
    pub hardest_hit: Vec<ClientHit>,
}

#[derive(Serialize)]
pub struct RouteHit {
    pub route: String,
    pub refused: u64,
    pub clients: u64,
}

#[derive(Serialize)]
pub struct ClientHit {
    pub first_line: u64,
    pub requests: u64,
    pub refused: u64,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let share = self.refused as f64 * 100.0 / self.requests.max(1) as f64;
        writeln!(
            f,
            "requests {:>11}  from {}",
            number(self.requests),
            count(self.clients, "client")
        )?;
        writeln!(
            f,
            "refused  {:>11}  {share:.1}%, from {}",
            number(self.refused),
            count(self.clients_refused, "client")
        )?;
        write!(f, "skipped  {:>11}", number(self.skipped))?;
        if self.skipped > 0 {
            let lines: Vec<_> = self.skipped_lines.iter().map(u64::to_string).collect();
            let more = if self.skipped > lines.len() as u64 { ", …" } else { "" };
            write!(f, "  unreadable: line {}{more}", lines.join(", "))?;
        }
        writeln!(f)?;
        if self.late > 0 {
            let reorder = self.reorder;
            writeln!(
                f,
                "late     {:>11}  over {reorder} out of order, so not replayed; raise --reorder",
                number(self.late)
            )?;
        }
        self.limits.iter().try_for_each(|limit| write!(f, "\n{limit}"))?;
        self.left_out.iter().try_for_each(|limit| {
            writeln!(f, "\n{}: not replayed, as it {}", limit.name, limit.reason)
        })
    }
}

impl fmt::Display for LimitHit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.name, self.detail)?;
        writeln!(
            f,
            "  refuses {} from {}",
            count(self.refused, "request"),
            count(self.clients, "client")
        )?;
        if self.refused == 0 {
            return Ok(());
        }
        writeln!(f, "\n  {:>10} {:>10}  route", "refused", "clients")?;
        for RouteHit { route, refused, clients } in &self.routes {
            writeln!(f, "  {:>10} {:>10}  {route}", number(*refused), number(*clients))?;
        }
        writeln!(f, "\n  {:>10} {:>10}  client", "refused", "requests")?;
        for ClientHit { first_line, requests, refused } in &self.hardest_hit {
            writeln!(
                f,
                "  {:>10} {:>10}  first seen on line {first_line}",
                number(*refused),
                number(*requests)
            )?;
        }
        Ok(())
    }
}
