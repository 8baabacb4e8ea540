//! Everything about a tenant, its plan and one of its keys that a decision needs.

use std::sync::{Arc, LazyLock};

use ebbgate_model::{
    Exemptions, HeaderOptions, Invalid, KeyId, Limit, MAX_AMOUNT, Name, Purpose, Retention,
    TenantId, TenantSettings, Timestamp, default_login_limits,
};

use crate::{
    MasterSecret, Rules, Zone,
    names::Tag,
    pseudonym::Pseudonymiser,
    rule::{Rule, When},
    secret::Key,
};

/// Shared by all tenants whose retention leaves them as they are.
static DEFAULT_LOGIN_RULES: LazyLock<Rules> =
    LazyLock::new(|| default_login_rules(&Retention::STANDARD));

fn default_login_rules(retention: &Retention) -> Rules {
    Rules::new(default_login_limits(retention), Purpose::Logins)
}

pub struct TenantPolicy {
    pub id: TenantId,
    pub slug: Name,
    pub store: Name,
    /// The store that may still hold some of its entries, behind a fence.
    pub moving_from: Option<Name>,
    /// The installation's, shortened by its own.
    pub retention: Retention,
    /// Until then some subject may be blocked. At other times checks need not look.
    pub blocks_until: Timestamp,
    pub outbound: bool,
    pub(crate) rules: Rules,
    pub(crate) login_rules: Rules,
    default_login_rules: Rules,
    /// Counts the failed logins of unknown devices, and refuses none.
    pub(crate) login_failures: Rule,
    pub(crate) challenge_above: u64,
    pub(crate) zone: Zone,
    pub(crate) exempt: Exemptions,
    pub(crate) headers: HeaderOptions,
    pub(crate) pseudonyms: Pseudonymiser,
    pub(crate) devices: Key,
}

impl TenantPolicy {
    /// `salt` makes its pseudonyms and device tokens its own.
    pub fn new(
        id: TenantId,
        slug: Name,
        settings: TenantSettings,
        retention: &Retention,
        secret: &MasterSecret,
        salt: &str,
    ) -> Result<Self, Invalid> {
        let retention = retention.tightened(settings.retention.as_ref());
        let challenge = settings.login_challenge;
        let failures = Limit::new(Name::fixed("failures"), &[], MAX_AMOUNT, challenge.window);
        Ok(Self {
            id,
            slug,
            store: settings.store.unwrap_or(Name::DEFAULT_STORE),
            moving_from: None,
            retention,
            blocks_until: Timestamp::default(),
            outbound: settings.outbound,
            rules: Rules::new(settings.limits, Purpose::Requests),
            login_rules: Rules::new(settings.login_limits, Purpose::Logins),
            default_login_rules: match retention.shortens(&Retention::STANDARD) {
                true => default_login_rules(&retention),
                false => DEFAULT_LOGIN_RULES.clone(),
            },
            login_failures: Rule::new(failures, Purpose::Logins),
            challenge_above: challenge.failures,
            zone: Zone::named(&settings.timezone)?,
            exempt: settings.exempt,
            headers: settings.headers,
            pseudonyms: Pseudonymiser::new(secret, salt, settings.ipv6_prefix),
            devices: secret.derive("ebbgate 1 devices", salt),
        })
    }

    pub(crate) fn at(&self, now: Timestamp) -> When<'_> {
        When { now, zone: &self.zone, retention: &self.retention }
    }

    /// When all that it enforces have run out, the defaults apply again.
    pub(crate) fn login_rules(&self, now: Timestamp) -> impl Iterator<Item = &Rule> {
        let applies = move |rule: &&Rule| rule.limit.applies_at(now);
        let own = self.login_rules.iter().any(|rule| applies(&rule) && !rule.limit.shadow);
        if own { &self.login_rules } else { &self.default_login_rules }.iter().filter(applies)
    }
}

/// Finds a tenant as it is now; `None` for one that has been deleted.
pub type Tenants<'a> = &'a (dyn Fn(TenantId) -> Option<Arc<TenantPolicy>> + Sync);

pub struct KeyPolicy {
    pub id: KeyId,
    /// Names its counters. Keys that a rotation has made of one another have the same.
    pub budget: KeyId,
    pub(crate) rules: Rules,
    pub(crate) exempt: bool,
}

impl KeyPolicy {
    pub fn new(id: KeyId, budget: KeyId, limits: Vec<Limit>, exempt: bool) -> Self {
        let rules = Rules::new(limits.into_iter().map(Limit::for_one_key), Purpose::Requests);
        Self { id, budget, rules, exempt }
    }
}

/// The three layers of limits that meet in a check.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub plan: Option<&'a Rules>,
    pub tenant: &'a TenantPolicy,
    pub key: Option<&'a KeyPolicy>,
}

impl<'a> Policy<'a> {
    pub fn plan_limits(self) -> impl Iterator<Item = &'a Limit> {
        self.layers()[0].iter().map(|rule| &rule.limit)
    }

    pub fn limits(self, now: Timestamp) -> impl Iterator<Item = &'a Limit> {
        self.rules(now).map(|rule| &rule.limit)
    }

    /// The rules in force: of those with one name, the key's, else the tenant's, else the plan's.
    pub(crate) fn rules(self, now: Timestamp) -> impl Iterator<Item = &'a Rule> {
        let layers = self.layers();
        (0..layers.len()).flat_map(move |depth| {
            layers[depth].iter().filter(move |rule| {
                let overrides = |other: &Rule| {
                    other.limit.name == rule.limit.name && other.limit.applies_at(now)
                };
                rule.limit.applies_at(now)
                    && !layers[depth + 1..].iter().copied().flatten().any(overrides)
            })
        })
    }

    /// The rule of a counter, for requests or logins, whether in force or overridden.
    pub(crate) fn rule_tagged(self, tag: Tag, now: Timestamp) -> Option<&'a Rule> {
        let overridden = self.layers().into_iter().flatten();
        self.rules(now)
            .chain(self.tenant.login_rules(now))
            .chain(overridden)
            .find(|rule| rule.tag == tag)
    }

    /// The plan's, the tenant's and the key's rules, whether in force or not.
    pub(crate) fn layers(self) -> [&'a [Rule]; 3] {
        [
            self.plan.map_or(&[], |plan| plan),
            &self.tenant.rules,
            self.key.map_or(&[], |key| &key.rules),
        ]
    }
}
