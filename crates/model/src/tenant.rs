use std::{fmt, net::IpAddr, str::FromStr};

use ipnet::IpNet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Address, Challenge, Contact, HeaderOptions, Invalid, Label, Limit, Lives, MAX_AMOUNT,
    Malformed, Name, Pattern, Purpose, Residency, Retention, Span, TenantId, TenantPrivacy,
    Timestamp,
    problem::ensure,
    text_type::{is_default, text_type, word_enum},
    validate_limits, validate_shared_limits, words,
};

const MAX_EXEMPTIONS: usize = 64;
const MAX_REGIONS: usize = 250;

/// What an administrator sets. A field that is left out takes its default, except `store`,
/// `residency`, `retention` and `controller`, which stay as they were.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TenantSettings {
    pub name: Label,
    #[serde(default)]
    pub plan: Option<Name>,
    /// In addition to the plan's, or in place of those with the same name.
    #[serde(default)]
    pub limits: Vec<Limit>,
    /// In place of the default login limits.
    #[serde(default)]
    pub login_limits: Vec<Limit>,
    #[serde(default)]
    pub login_challenge: Challenge,
    /// The IANA time zone of calendar quotas.
    #[serde(default = "utc")]
    pub timezone: String,
    /// Where its counters and denials live. Another store than its present one moves it there.
    #[serde(default)]
    pub store: Option<Name>,
    #[serde(default)]
    pub residency: Option<Residency>,
    /// Shorter lives than the installation's.
    #[serde(default)]
    pub retention: Option<Lives>,
    /// The controller that the operator processes this tenant's data for.
    #[serde(default)]
    pub controller: Option<Contact>,
    /// IPv6 addresses that share this many leading bits count as one.
    #[serde(default = "subnet_bits")]
    #[schema(minimum = 32, maximum = 128)]
    pub ipv6_prefix: u8,
    #[serde(default)]
    pub exempt: Exemptions,
    #[serde(default)]
    pub headers: HeaderOptions,
    /// It is no customer, but the budget for your own calls to someone else's API.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outbound: bool,
}

fn utc() -> String {
    "UTC".to_owned()
}

const fn subnet_bits() -> u8 {
    64
}

impl TenantSettings {
    pub fn named(name: Label) -> Self {
        Self {
            name,
            plan: None,
            limits: Vec::new(),
            login_limits: Vec::new(),
            login_challenge: Challenge::default(),
            timezone: utc(),
            store: None,
            residency: None,
            retention: None,
            controller: None,
            ipv6_prefix: subnet_bits(),
            exempt: Exemptions::default(),
            headers: HeaderOptions::default(),
            outbound: false,
        }
    }

    pub fn privacy(&self) -> TenantPrivacy {
        let Self { store, residency, retention, controller, .. } = self.clone();
        TenantPrivacy { store, residency, retention, controller }
    }

    /// With what `privacy` gives in place of its own.
    pub fn with_privacy(self, privacy: TenantPrivacy) -> Self {
        Self {
            store: privacy.store.or(self.store),
            residency: privacy.residency.or(self.residency),
            retention: privacy.retention.or(self.retention),
            controller: privacy.controller.or(self.controller),
            ..self
        }
    }

    /// `retention` is the tenant's, with its own lives.
    pub fn validate(&self, retention: &Retention) -> Result<(), Invalid> {
        let regions = self.residency.as_ref().map_or(0, |residency| residency.0.len());
        ensure!(regions <= MAX_REGIONS, "residency", "may hold at most {MAX_REGIONS} entries");
        validate_shared_limits(&self.limits, retention)?;
        validate_limits(&self.login_limits, Purpose::Logins, retention)?;
        let Challenge { failures, window } = self.login_challenge;
        ensure!(
            failures <= MAX_AMOUNT,
            "login_challenge.failures",
            "must be at most {}",
            words::number(MAX_AMOUNT)
        );
        ensure!(
            (Span::seconds(1)..=Span::days(1)).contains(&window),
            "login_challenge.window",
            "must be from 1s to 1d"
        );
        ensure!((32..=128).contains(&self.ipv6_prefix), "ipv6_prefix", "must be from 32 to 128");
        let Exemptions { networks, routes } = &self.exempt;
        for (field, count) in [("exempt.networks", networks.len()), ("exempt.routes", routes.len())]
        {
            ensure!(count <= MAX_EXEMPTIONS, field, "may hold at most {MAX_EXEMPTIONS} entries");
        }
        Ok(())
    }
}

/// Traffic that no limit counts, such as health checks. A key is made exempt on the key.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Exemptions {
    pub networks: Vec<Network>,
    pub routes: Vec<Pattern>,
}

/// A range of the operator's own addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Network(IpNet);

text_type!(Network + Serialize, "A network in CIDR form, or one address.", "10.0.0.0/8");

impl Network {
    pub fn contains(&self, address: Address) -> bool {
        self.0.contains(&address.expose())
    }
}

impl FromStr for Network {
    type Err = Malformed;

    fn from_str(text: &str) -> Result<Self, Malformed> {
        let text = text.trim();
        let network = text.parse().or_else(|_| text.parse::<IpAddr>().map(IpNet::from));
        network
            .map(|network| Self(unmapped(network).trunc()))
            .map_err(|_| Malformed("must be a network such as 10.0.0.0/8, or one address"))
    }
}

/// IPv4-mapped addresses count as IPv4, so a network of them must too.
fn unmapped(network: IpNet) -> IpNet {
    match (network.addr().to_canonical(), network.prefix_len().checked_sub(96)) {
        (address @ IpAddr::V4(_), Some(prefix)) => IpNet::new_assert(address, prefix),
        _ => network,
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A customer. Every decision belongs to exactly one.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Tenant {
    pub id: TenantId,
    pub slug: Name,
    #[serde(flatten)]
    pub settings: TenantSettings,
    /// Its checks and logins are answered with 403.
    pub suspended: bool,
    /// The store that some of its entries have yet to leave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moving_from: Option<Name>,
    pub created_at: Timestamp,
    /// Send it as `If-Match` to be sure that nobody has edited the tenant since.
    pub revision: u64,
}

word_enum! {
    #[derive(Default)]
    TenantOrder {
        #[default]
        Slug = "slug",
        Name = "name",
        Newest = "newest",
    }
}

#[derive(Debug, Clone, Default)]
pub struct TenantQuery {
    /// A part of the name or slug, in any letter case.
    pub search: String,
    pub plan: Option<Name>,
    pub sort: TenantOrder,
}
