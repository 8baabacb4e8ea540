//! A check, from the request to the decision.

use std::cell::OnceCell;

use ebbgate_model::{
    Algorithm, Check, Decision, Invalid, LimitState, Method, Name, Pattern, Per, RequestPath,
    RouteMatch, Segments, Span, Timestamp, Window, best_route,
};

use crate::{
    Error, Limiter, Policy, TenantPolicy,
    decide::{Demands, Verdict},
    names::{Part, Subjects},
    penalty,
    rule::{Demand, Rule},
    store::EntryName,
};

impl Limiter {
    pub async fn check(&self, policy: Policy<'_>, check: &Check) -> Result<Decision, Error> {
        check.validate()?;
        let (tenant, now) = (policy.tenant, self.clock.now());
        let subjects = Subjects {
            key: policy.key.map(|key| key.budget),
            account: None,
            ip: check.ip.map(|address| tenant.pseudonyms.address(address)),
            user: check.user.as_ref().map(|user| tenant.pseudonyms.user(user)),
        };
        let demands = Request::new(tenant, check, subjects).demands(policy, now)?;
        let (exempt, key_id) = (demands.is_none(), policy.key.map(|key| key.id));

        let mut verdict =
            self.decide(tenant, &subjects, demands.unwrap_or_default(), check.peek, now).await?;
        let mut refusal = verdict.refusal();
        if refusal.is_some()
            && !check.peek
            && verdict.demands.iter().any(|demand| demand.rule.has_hold())
        {
            verdict.raise_holds(self, tenant, penalty::lengthen).await;
            refusal = verdict.refusal();
        }
        // A worker that waits for an outbound budget has not been denied anything.
        let waits =
            refusal.as_ref().filter(|_| tenant.outbound).map(|refusal| refusal.wait.millis());
        if !check.peek {
            self.quotas.note(tenant.id, &verdict);
        }
        if !check.peek && waits.is_none() {
            self.journal.record(
                tenant,
                &Subjects { key: key_id, ..subjects },
                &verdict,
                refusal.as_ref(),
            );
        }

        let allowed = refusal.is_none();
        let charged = allowed && !check.peek;
        let slots = verdict
            .enforced()
            .filter_map(|(demand, standing)| standing.slot(demand, verdict.quota(demand), charged));
        Ok(Decision {
            allowed,
            tenant: tenant.slug.clone(),
            key_id,
            limits: limit_states(tenant, &verdict),
            wait_ms: slots.max().filter(|_| allowed).or(waits),
            reservation: charged.then(|| self.reserve(policy, &verdict, check.reserve)).flatten(),
            shadowed: verdict
                .shadowed()
                .map(|(demand, _)| demand.rule.limit.name.clone())
                .collect(),
            exempt,
            degraded: verdict.degraded(),
            refusal,
            at: verdict.now,
            header_options: tenant.headers,
        })
    }
}

fn limit_states(tenant: &TenantPolicy, verdict: &Verdict) -> Vec<LimitState> {
    let states = verdict.enforced().map(|(demand, standing)| {
        let limit = &demand.rule.limit;
        let window = match limit.window {
            _ if limit.algorithm == Algorithm::Concurrency => None,
            Window::Span(span) => Some(span),
            Window::Calendar(period) => {
                let periods = tenant.zone.periods(period, verdict.now);
                Some(periods.start.until(periods.end))
            }
        };
        standing.state(demand, window, verdict.now)
    });
    states.collect()
}

/// A check while its limits are being matched.
pub(crate) struct Request<'a> {
    tenant: &'a TenantPolicy,
    check: &'a Check,
    subjects: Subjects,
    /// Worked out when a limit first needs them.
    segments: OnceCell<Segments<'a>>,
}

/// The field that a limit needs and the check lacks.
pub(crate) struct Missing(&'static str);

impl<'a> Request<'a> {
    pub fn new(tenant: &'a TenantPolicy, check: &'a Check, subjects: Subjects) -> Self {
        Self { tenant, check, subjects, segments: OnceCell::new() }
    }

    /// `None` if the request is exempt.
    fn demands<'p>(
        &self,
        policy: Policy<'p>,
        now: Timestamp,
    ) -> Result<Option<Demands<'p>>, Error> {
        if policy.key.is_some_and(|key| key.exempt) || self.is_exempt() {
            return Ok(None);
        }
        let mut demands = Demands::new();
        for rule in policy.rules(now) {
            let limit = &rule.limit;
            if self.check.from_gateway && !limit.applies_at_gateways() {
                continue;
            }
            match self.demand(rule) {
                Ok(Some(demand)) if demand.can_never_fit() && !limit.shadow => {
                    let (cost, capacity) = (demand.cost, limit.capacity());
                    return Err(Error::CostExceedsLimit {
                        limit: limit.name.clone(),
                        cost,
                        capacity,
                    });
                }
                Ok(demand) => demands.extend(demand),
                Err(_) if limit.optional || limit.shadow => {}
                Err(missing) => return Err(missing.required_by(&limit.name).into()),
            }
        }
        Ok(Some(demands))
    }

    fn is_exempt(&self) -> bool {
        let exempt = &self.tenant.exempt;
        let on_network = |address| exempt.networks.iter().any(|network| network.contains(address));
        // A backend that does not resolve `..` would serve such a path from another route.
        let on_route = |path: &RequestPath| {
            matches!(self.route(&exempt.routes), Ok(Some(_))) && !path.climbs()
        };
        self.check.ip.is_some_and(on_network)
            || (!exempt.routes.is_empty() && self.check.path.as_ref().is_some_and(on_route))
    }

    /// `None` if the limit is for other routes, or this one weighs nothing.
    fn demand<'r>(&self, rule: &'r Rule) -> Result<Option<Demand<'r>>, Missing> {
        let limit = &rule.limit;
        let route = match self.route_in(rule)? {
            None if !limit.routes.is_empty() => return Ok(None),
            route => route,
        };
        let mut demand = Demand {
            rule,
            counter: self.counter(rule, route)?,
            cost: self.check.cost.of(&limit.unit),
            route,
            lease: self.check.reserve.map_or(rule.window(), |reserve| reserve.min(rule.window())),
            max_wait: self.check.max_wait.unwrap_or(Span::ZERO),
        };
        demand.cost = demand.cost.saturating_mul(demand.weight());
        Ok((demand.weight() > 0).then_some(demand))
    }

    pub fn route_in(&self, rule: &Rule) -> Result<Option<usize>, Missing> {
        match &*rule.limit.routes {
            [] => Ok(None),
            routes => self.route(routes.iter().map(|route| &route.pattern)),
        }
    }

    pub fn counter(&self, rule: &Rule, route: Option<usize>) -> Result<EntryName, Missing> {
        rule.limit.per_in_order().try_fold(rule.stem(self.tenant.id), |name, per| {
            let part = match (per, route) {
                (Per::Route, Some(index)) => Part::Pattern(rule.route_tags[index]),
                (Per::Route, None) => {
                    let method = self.check.method.clone().unwrap_or(Method::GET);
                    Part::Path(self.tenant.pseudonyms.path(&method, self.segments()?))
                }
                _ => self.subjects.part(per).ok_or(Missing(per.as_str()))?,
            };
            Ok(name.with(part))
        })
    }

    fn route<'p>(
        &self,
        patterns: impl IntoIterator<Item = &'p Pattern>,
    ) -> Result<Option<usize>, Missing> {
        match best_route(patterns, self.check.method.as_ref(), self.segments()?) {
            RouteMatch::Route(index) => Ok(Some(index)),
            RouteMatch::None => Ok(None),
            RouteMatch::NeedsMethod => Err(Missing("method")),
        }
    }

    fn segments(&self) -> Result<&Segments<'a>, Missing> {
        let path = self.check.path.as_ref().ok_or(Missing("path"))?;
        Ok(self.segments.get_or_init(|| path.segments()))
    }
}

impl Missing {
    pub fn required_by(self, limit: &Name) -> Invalid {
        Invalid::new(self.0, format_args!("is required by the limit `{limit}`"))
    }
}
