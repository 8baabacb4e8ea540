//! Limits made ready for the decision path, and what a request demands of each.

use std::{ops::Deref, sync::Arc};

use ebbgate_model::{
    Algorithm, Classes, DataClass, Limit, Purpose, Retention, Span, TenantId, Timestamp, Window,
};

use crate::{
    Zone,
    journal::quotas::is_quota,
    names::{Tag, tag},
    store::{Change, EntryName, Level, Periods, Rate, Slots, Step},
};

/// A plan's, tenant's or key's limits. They hold nothing of any tenant, so a plan's are shared.
#[derive(Debug, Clone, Default)]
pub struct Rules(Arc<[Rule]>);

impl Rules {
    pub fn new(limits: impl IntoIterator<Item = Limit>, purpose: Purpose) -> Self {
        Self(limits.into_iter().map(|limit| Rule::new(limit, purpose)).collect())
    }
}

impl Deref for Rules {
    type Target = [Rule];

    fn deref(&self) -> &[Rule] {
        &self.0
    }
}

#[derive(Debug)]
pub struct Rule {
    pub(crate) limit: Limit,
    pub(crate) classes: Classes,
    pub(crate) tag: Tag,
    /// One for each of the limit's routes.
    pub(crate) route_tags: Box<[Tag]>,
    pub(crate) sentence: Arc<str>,
    pub(crate) is_quota: bool,
}

impl Rule {
    pub(crate) fn new(limit: Limit, purpose: Purpose) -> Self {
        Self {
            classes: limit.classes(purpose),
            tag: tag(format!("{} {}", purpose.field(), limit.counter_identity()).as_bytes()),
            route_tags: limit.routes.iter().map(|route| tag(&route.pattern.identity())).collect(),
            sentence: limit.sentence(purpose).into(),
            is_quota: is_quota(&limit),
            limit,
        }
    }

    pub(crate) fn stem(&self, tenant: TenantId) -> EntryName {
        EntryName::of(tenant, self.classes, &self.tag)
    }

    pub(crate) fn window(&self) -> Span {
        self.limit.window.longest()
    }

    /// Whether its counter has a penalty or lockout beside it.
    pub(crate) fn has_hold(&self) -> bool {
        !self.limit.shadow && (self.classes.has(DataClass::Login) || self.limit.penalty.is_some())
    }

    /// The counter that its algorithm needs. `lease` matters only to a limit on concurrency.
    pub(crate) fn step(&self, quota: Quota, lease: Span, change: Change, when: When) -> Step {
        let window = self.window();
        match (self.limit.algorithm, self.limit.window) {
            (_, Window::Calendar(period)) => {
                Step::Tally(when.zone.periods(period, when.now), change)
            }
            (Algorithm::FixedWindow | Algorithm::Calendar, _) => {
                Step::Tally(Periods::every(window), change)
            }
            (Algorithm::SlidingWindow, _) => Step::Ledger(Slots { lasts: window, window }, change),
            (Algorithm::Concurrency, _) => {
                Step::Ledger(Slots { lasts: lease, window: Span::ZERO }, change)
            }
            (Algorithm::TokenBucket | Algorithm::LeakyBucket, _) => {
                let longest_life = when.retention.longest(self.classes);
                Step::Drain(Rate { amount: quota.amount, window, longest_life }, change)
            }
        }
    }

    /// The share that each of `nodes` enforces when they cannot count together, rounded up.
    pub(crate) fn quota(&self, nodes: u64) -> Quota {
        Quota {
            amount: self.limit.limit.div_ceil(nodes),
            capacity: self.limit.capacity().div_ceil(nodes),
        }
    }
}

/// The node's time and the tenant's zone, which place a calendar period, and its retention.
#[derive(Clone, Copy)]
pub(crate) struct When<'a> {
    pub now: Timestamp,
    pub zone: &'a Zone,
    pub retention: &'a Retention,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Quota {
    /// Per window.
    pub amount: u64,
    /// At once.
    pub capacity: u64,
}

/// What one request asks of one limit.
#[derive(Debug)]
pub(crate) struct Demand<'a> {
    pub rule: &'a Rule,
    pub counter: EntryName,
    /// With the route's weight.
    pub cost: u64,
    /// The index of the limit's route that matched.
    pub route: Option<usize>,
    pub lease: Span,
    pub max_wait: Span,
}

impl<'a> Demand<'a> {
    /// One unit, as for a login or a look at what is left.
    pub fn unit(rule: &'a Rule, counter: EntryName) -> Self {
        Self {
            rule,
            counter,
            cost: 1,
            route: None,
            lease: rule.window(),
            max_wait: Span::from_millis(u64::MAX),
        }
    }

    pub fn weight(&self) -> u64 {
        self.route.map_or(1, |index| self.rule.limit.routes[index].weight)
    }

    /// That fails a check, unless the limit is a shadow.
    pub fn can_never_fit(&self) -> bool {
        self.cost > self.rule.limit.capacity()
    }

    pub fn step(&self, quota: Quota, when: When) -> Step {
        let cost = if self.can_never_fit() { 0 } else { self.cost };
        let change = Change::Charge { cost, ceiling: self.ceiling(quota, cost) };
        self.rule.step(quota, self.lease, change, when)
    }

    /// The highest level at which `cost` is still admitted.
    pub fn ceiling(&self, quota: Quota, cost: u64) -> Level {
        let room = Level::whole(quota.capacity.saturating_sub(cost));
        if self.rule.limit.algorithm != Algorithm::LeakyBucket {
            return room;
        }
        // Whatever is in the bucket goes first. A wait of under a millisecond is no wait.
        let window = self.rule.window();
        let patience = (u128::from(self.max_wait.millis()) + 1) * u128::from(quota.amount) - 1;
        Level::from_parts(patience.min(room.in_parts(window)), window)
    }
}
