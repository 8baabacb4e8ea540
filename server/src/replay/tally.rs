//! Counts who a replay refuses, by limit and route.

use std::cmp::Reverse;

use ebbgate_model::{Address, Check, Decision, Limit, Purpose, RouteMatch, Span, best_route};
use foldhash::{HashMap, HashSet};

use super::{
    limits::LeftOut,
    line::Entry,
    report::{ClientHit, LimitHit, Report, RouteHit},
};

/// Of skipped lines, and of a limit's routes and clients.
const SHOWN: usize = 10;
/// A limit's further routes count as one, so that a scanner's paths cannot fill the memory.
const MAX_ROUTES: usize = 500;
const OTHER_ROUTES: &str = "(other)";

#[derive(Default)]
pub struct Tally {
    pub late: u64,
    requests: u64,
    refused: u64,
    skipped: u64,
    skipped_lines: Vec<u64>,
    clients: HashMap<Address, Client>,
    limits: Vec<LimitTally>,
}

/// People are told apart by the line where they first appear, never by their address.
#[derive(Clone, Copy)]
struct Client {
    first_line: u64,
    requests: u64,
    refused: bool,
}

struct LimitTally {
    limit: Limit,
    clients: HashMap<Address, u64>,
    routes: HashMap<String, (u64, HashSet<Address>)>,
}

impl Tally {
    pub fn new(limits: &[Limit]) -> Self {
        let tally = |limit: &Limit| LimitTally {
            limit: limit.clone(),
            clients: HashMap::default(),
            routes: HashMap::default(),
        };
        Self { limits: limits.iter().map(tally).collect(), ..Self::default() }
    }

    pub fn skip(&mut self, line: u64) {
        self.skipped += 1;
        if self.skipped_lines.len() < SHOWN {
            self.skipped_lines.push(line);
        }
    }

    pub fn count(&mut self, entry: &Entry, decision: &Decision) {
        let Some(address) = entry.check.ip else { return };
        let client = self.clients.entry(address).or_insert(Client {
            first_line: entry.line,
            requests: 0,
            refused: false,
        });
        client.first_line = client.first_line.min(entry.line);
        client.requests += 1;
        self.requests += 1;

        let Some(refusal) = &decision.refusal else { return };
        client.refused = true;
        self.refused += 1;
        for tally in self
            .limits
            .iter_mut()
            .filter(|tally| refusal.violated_policies.contains(&tally.limit.name))
        {
            *tally.clients.entry(address).or_default() += 1;
            let route = route(&tally.limit, &entry.check).filter(|route| {
                tally.routes.len() < MAX_ROUTES || tally.routes.contains_key(route)
            });
            let (refused, clients) =
                tally.routes.entry(route.unwrap_or_else(|| OTHER_ROUTES.to_owned())).or_default();
            *refused += 1;
            clients.insert(address);
        }
    }

    pub fn report(self, left_out: Vec<LeftOut>, reorder: Span) -> Report {
        Report {
            requests: self.requests,
            refused: self.refused,
            skipped: self.skipped,
            skipped_lines: self.skipped_lines,
            late: self.late,
            reorder,
            clients: self.clients.len() as u64,
            clients_refused: self.clients.values().filter(|client| client.refused).count() as u64,
            limits: self.limits.into_iter().map(|tally| tally.report(&self.clients)).collect(),
            left_out,
        }
    }
}

impl LimitTally {
    fn report(self, everyone: &HashMap<Address, Client>) -> LimitHit {
        let route = |(route, (refused, clients)): (String, (u64, HashSet<Address>))| RouteHit {
            route,
            refused,
            clients: clients.len() as u64,
        };
        let mut routes: Vec<_> = self.routes.into_iter().map(route).collect();
        routes.sort_by(|one, other| {
            other.refused.cmp(&one.refused).then_with(|| one.route.cmp(&other.route))
        });
        routes.truncate(SHOWN);

        let client = |(address, refused): (&Address, &u64)| {
            let Client { first_line, requests, .. } = everyone[address];
            ClientHit { first_line, requests, refused: *refused }
        };
        let mut hardest_hit: Vec<_> = self.clients.iter().map(client).collect();
        hardest_hit.sort_by_key(|client| (Reverse(client.refused), client.first_line));
        hardest_hit.truncate(SHOWN);

        LimitHit {
            detail: self.limit.sentence(Purpose::Requests),
            name: self.limit.name,
            refused: self.clients.values().sum(),
            clients: self.clients.len() as u64,
            routes,
            hardest_hit,
        }
    }
}

/// The limit's own pattern, or else the path's first segment if that is a plain word: anything
/// else, and everything deeper, may name a person.
fn route(limit: &Limit, check: &Check) -> Option<String> {
    let (method, path) = (check.method.as_ref()?, check.path.as_ref()?.segments());
    if let RouteMatch::Route(index) =
        best_route(limit.routes.iter().map(|route| &route.pattern), Some(method), &path)
    {
        return Some(limit.routes[index].pattern.to_string());
    }
    let first = path
        .first()
        .map_or(Some(""), |first| str::from_utf8(first).ok().filter(|text| is_word(text)));
    Some(format!(
        "{} /{}{}",
        method.handled_as(),
        first.unwrap_or("{name}"),
        if path.len() > 1 { "/**" } else { "" }
    ))
}

/// Such as `reports`, `sign-in` or `v2`.
fn is_word(text: &str) -> bool {
    let stem = text.strip_suffix(|c: char| c.is_ascii_digit()).unwrap_or(text);
    (1..=24).contains(&stem.len())
        && stem.chars().all(|c| c.is_ascii_alphabetic() || "-_".contains(c))
}
