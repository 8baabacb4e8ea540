//! Everything about a tenant, its plan and one of its keys that a decision needs.

use std::sync::LazyLock;

use ebbgate_model::{
    Exemptions, HeaderOptions, Invalid, KeyId, Limit, MAX_AMOUNT, Name, Purpose, TenantId,
    TenantSettings, Timestamp, default_login_limits,
};

use crate::{
    MasterSecret, Rules, Zone,
    pseudonym::Pseudonymiser,
    rule::{Rule, When},
    secret::Key,
};

static DEFAULT_LOGIN_RULES: LazyLock<Rules> =
    LazyLock::new(|| Rules::new(default_login_limits(), Purpose::Logins));

pub struct TenantPolicy {
    pub id: TenantId,
    pub slug: Name,
    pub store: Name,
    /// Until then some subject may be blocked. At other times checks need not look.
    pub blocks_until: Timestamp,
    pub(crate) rules: Rules,
    pub(crate) login_rules: Rules,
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
        secret: &MasterSecret,
        salt: &str,
    ) -> Result<Self, Invalid> {
        let challenge = settings.login_challenge;
        let failures = Limit::new(Name::fixed("failures"), &[], MAX_AMOUNT, challenge.window);
        Ok(Self {
            id,
            slug,
            store: settings.store.unwrap_or(Name::DEFAULT_STORE),
            blocks_until: Timestamp::default(),
            rules: Rules::new(settings.limits, Purpose::Requests),
            login_rules: match settings.login_limits {
                limits if limits.is_empty() => DEFAULT_LOGIN_RULES.clone(),
                limits => Rules::new(limits, Purpose::Logins),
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
        When { now, zone: &self.zone }
    }

    /// When all that it enforces have run out, the defaults apply again.
    pub(crate) fn login_rules(&self, now: Timestamp) -> impl Iterator<Item = &Rule> {
        let applies = move |rule: &&Rule| rule.limit.applies_at(now);
        let own = self.login_rules.iter().any(|rule| applies(&rule) && !rule.limit.shadow);
        if own { &self.login_rules } else { &DEFAULT_LOGIN_RULES }.iter().filter(applies)
    }
}

pub struct KeyPolicy {
    pub id: KeyId,
    pub(crate) rules: Rules,
    pub(crate) exempt: bool,
}

impl KeyPolicy {
    pub fn new(id: KeyId, limits: Vec<Limit>, exempt: bool) -> Self {
        let rules = Rules::new(limits.into_iter().map(Limit::for_one_key), Purpose::Requests);
        Self { id, rules, exempt }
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

    /// The plan's, the tenant's and the key's rules, whether in force or not.
    pub(crate) fn layers(self) -> [&'a [Rule]; 3] {
        [
            self.plan.map_or(&[], |plan| plan),
            &self.tenant.rules,
            self.key.map_or(&[], |key| &key.rules),
        ]
    }
}
