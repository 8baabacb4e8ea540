//! What is left of a tenant's limits. Nothing here spends anything.

use std::{cmp::Reverse, sync::Arc};

use ebbgate_model::{Algorithm, Budget, Busy, KeyId, LimitUse, Per, Source, Span, Window};

use crate::{
    KeyPolicy, Limiter, Policy, TenantPolicy,
    journal::busiest,
    names::Part,
    rule::{Demand, Rule, When},
    standing::Standing,
    store::{Cell, EntryName, Mode, StoreError},
};

const CELLS_PER_OPERATION: usize = 512;

impl Limiter {
    /// The budgets of the whole tenant if `whole_tenant`, and then those of each of `keys`.
    pub async fn budgets(
        &self,
        policy: Policy<'_>,
        whole_tenant: bool,
        keys: &[Arc<KeyPolicy>],
    ) -> Result<Vec<Budget>, StoreError> {
        let (tenant, now) = (policy.tenant, self.clock.now());
        let (mut owners, mut demands) = (Vec::new(), Vec::new());
        for rule in policy.rules(now).filter(|rule| whole_tenant && rule.limit.per.is_empty()) {
            owners.push(None);
            demands.push(Demand::unit(rule, rule.stem(tenant.id)));
        }
        for key in keys {
            let rules = Policy { key: Some(key), ..policy }.rules(now);
            for rule in rules.filter(|rule| rule.limit.per == [Per::Key]) {
                owners.push(Some(key.id));
                demands.push(Demand::unit(rule, rule.stem(tenant.id).with(Part::Key(key.budget))));
            }
        }
        let standings = self.peek(tenant, &demands).await?;
        let budgets =
            owners.into_iter().zip(demands).zip(standings).map(|((key, demand), standing)| {
                let limit = &demand.rule.limit;
                Budget {
                    name: limit.name.clone(),
                    unit: limit.unit.clone(),
                    per: limit.per.clone(),
                    key,
                    limit: limit.limit,
                    used: standing.used,
                    remaining: standing.remaining,
                    reset: standing.wait.whole_seconds(),
                    shadow: limit.shadow,
                }
            });
        Ok(budgets.collect())
    }

    /// Each limit in force, with the fullest of its counters; with a key, of that key's.
    ///
    /// Reading a counter makes it adopt the limit that it is read with, so a key's counter must not
    /// be read with a limit that the key overrides. `key` finds the key of a budget for that.
    pub async fn limit_use(
        &self,
        policy: Policy<'_>,
        key: impl Fn(KeyId) -> Option<Arc<KeyPolicy>>,
    ) -> Result<Vec<LimitUse>, StoreError> {
        let (tenant, now) = (policy.tenant, self.clock.now());
        let store = self.store_of(tenant)?;
        let store_time = store.apply(Vec::new()).await?.now;
        let rules: Vec<_> = policy.rules(now).collect();
        let mut demands = Vec::new();
        for rule in &rules {
            let counters = match (&*rule.limit.per, policy.key) {
                ([], _) => vec![rule.stem(tenant.id)],
                ([Per::Key], Some(key)) => vec![rule.stem(tenant.id).with(Part::Key(key.budget))],
                _ => busiest::counters(store, tenant.id, rule, store_time).await?,
            };
            let follows_rule = |counter: &EntryName| {
                counter.key().is_none_or(|id| {
                    key(id).filter(|_| policy.key.is_none_or(|only| only.budget == id)).is_some_and(
                        |key| {
                            Policy { key: Some(&key), ..policy }
                                .rules(now)
                                .any(|own| std::ptr::eq(own, *rule))
                        },
                    )
                })
            };
            demands.extend(
                counters
                    .into_iter()
                    .filter(follows_rule)
                    .map(|counter| Demand::unit(rule, counter)),
            );
        }
        let standings = self.peek(tenant, &demands).await?;

        let uses = rules.into_iter().map(|rule| {
            let own = demands
                .iter()
                .zip(&standings)
                .filter(|(demand, _)| std::ptr::eq(demand.rule, rule));
            let mut own: Vec<_> = own.collect();
            own.sort_by_key(|(_, standing)| Reverse(standing.used));
            let (used, wait) =
                own.first().map_or((0, Span::ZERO), |(_, standing)| (standing.used, standing.wait));
            let busiest =
                own.iter().filter(|(_, standing)| standing.used > 0 && !rule.limit.per.is_empty());
            let busy = |(demand, standing): &(&Demand, &Standing)| Busy {
                of: describe(demand),
                used: standing.used,
            };
            LimitUse {
                limit: rule.limit.clone(),
                source: source(policy, rule),
                used,
                reset: wait.whole_seconds(),
                runs_out: forecast(rule, tenant.at(store_time), used, wait)
                    .map(Span::whole_seconds),
                busiest: busiest.take(busiest::LISTED).map(busy).collect(),
            }
        });
        Ok(uses.collect())
    }

    pub(crate) async fn peek(
        &self,
        tenant: &TenantPolicy,
        demands: &[Demand<'_>],
    ) -> Result<Vec<Standing>, StoreError> {
        let when = tenant.at(self.clock.now());
        let mut standings = Vec::with_capacity(demands.len());
        for demands in demands.chunks(CELLS_PER_OPERATION) {
            let cell = |demand: &Demand| Cell {
                name: demand.counter.clone(),
                mode: Mode::Peek,
                step: demand.step(demand.rule.quota(1), when),
            };
            let outcome = self.apply(tenant, demands.iter().map(cell).collect()).await?;
            let read = |(demand, reading): (&Demand, _)| {
                Standing::new(demand, demand.rule.quota(1), reading, outcome.now)
            };
            standings.extend(demands.iter().zip(outcome.readings.iter().copied()).map(read));
        }
        Ok(standings)
    }
}

/// When a quota will be spent at its period's average pace, if that is before its reset.
fn forecast(rule: &Rule, when: When, used: u64, reset_in: Span) -> Option<Span> {
    let period = match (rule.limit.algorithm, rule.limit.window) {
        (_, Window::Calendar(period)) => {
            let periods = when.zone.periods(period, when.now);
            periods.start.until(periods.end)
        }
        (Algorithm::FixedWindow, Window::Span(window)) => window,
        _ => return None,
    };
    // The first moments of a period say little about the rest.
    let elapsed = period.millis().saturating_sub(reset_in.millis()).max(period.millis() / 50);
    let left = rule.limit.limit.checked_sub(used).filter(|left| *left > 0)?;
    let lasts = (u128::from(left) * u128::from(elapsed)).checked_div(used.into())?;
    u64::try_from(lasts).ok().map(Span::from_millis).filter(|lasts| *lasts < reset_in)
}

fn source(policy: Policy, rule: &Rule) -> Source {
    let [plan, _, key] = policy.layers();
    if key.iter().any(|own| std::ptr::eq(own, rule)) {
        return Source::Key;
    }
    match plan.iter().find(|planned| planned.limit.name == rule.limit.name) {
        Some(planned) if std::ptr::eq(planned, rule) => Source::Plan,
        Some(planned) => Source::Override { plan_has: planned.limit.limit },
        None => Source::Tenant,
    }
}

/// Whose counter it is: key ids, pseudonyms and route patterns.
fn describe(demand: &Demand) -> Vec<(Per, String)> {
    let Rule { limit, route_tags, .. } = demand.rule;
    let parts = demand.counter.parts().map(|(per, text)| {
        match route_tags.iter().position(|tag| per == Per::Route && tag == text) {
            Some(index) => (per, limit.routes[index].pattern.to_string()),
            None => (per, String::from_utf8_lossy(text).into_owned()),
        }
    });
    parts.collect()
}
