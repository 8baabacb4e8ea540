//! Who is asking, and what they may do.

use std::fmt;

use crate::{AccountId, TenantId, TokenId, text_type::word_enum};

word_enum! {
    Role {
        /// May do everything.
        Admin = "admin",
        /// Reads everything and governs privacy, but changes no limit or key.
        Compliance = "compliance",
        /// May only ask for decisions.
        Gateway = "gateway",
        /// May only read `/metrics`.
        Metrics = "metrics",
        /// Reads one tenant and manages its keys and members.
        Owner = "owner",
        /// Reads one tenant.
        Viewer = "viewer",
    }
}

impl Role {
    /// The roles that belong to no tenant, which are those that a token can have.
    pub const GLOBAL: &[Self] = &[Self::Gateway, Self::Metrics, Self::Compliance, Self::Admin];

    /// Those that an account can have, with a tenant or without one.
    pub const fn of_accounts(in_tenant: bool) -> [Self; 2] {
        if in_tenant { [Self::Owner, Self::Viewer] } else { [Self::Admin, Self::Compliance] }
    }

    pub const fn title(self) -> &'static str {
        match self {
            Self::Admin => "Administrator",
            Self::Compliance => "Compliance officer",
            Self::Gateway => "Gateway",
            Self::Metrics => "Metrics",
            Self::Owner => "Owner",
            Self::Viewer => "Viewer",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Right {
    Decide,
    /// Read the metrics.
    Observe,

    /// Change plans, tenants, limits, tokens and counters.
    Administer,
    /// Read across tenants, and the audit log.
    Oversee,
    /// Set retention, declare places, move tenants, and answer subject requests.
    Govern,
    Read(TenantId),
    /// A tenant's keys and members.
    Manage(TenantId),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ActorId {
    Account(AccountId),
    Token(TokenId),
    /// Someone with the database's own credentials, on the command line.
    Operator,
    /// Ebbgate itself, recording what it has noticed.
    System,
}

/// As the audit log shows it.
impl fmt::Display for ActorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Account(id) => write!(f, "account:{id}"),
            Self::Token(id) => write!(f, "token:{id}"),
            Self::Operator => f.write_str("operator"),
            Self::System => f.write_str("ebbgate"),
        }
    }
}

/// An authenticated caller.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Actor {
    pub id: ActorId,
    pub role: Role,
    /// The tenant of an owner or viewer.
    pub tenant: Option<TenantId>,
}

impl Actor {
    pub const OPERATOR: Self = Self { id: ActorId::Operator, role: Role::Admin, tenant: None };

    pub fn may(&self, right: Right) -> bool {
        match (self.role, right) {
            (Role::Admin, _)
            | (Role::Gateway, Right::Decide)
            | (Role::Metrics, Right::Observe)
            | (
                Role::Compliance,
                Right::Observe | Right::Oversee | Right::Govern | Right::Read(_),
            ) => true,
            (Role::Owner, Right::Manage(tenant))
            | (Role::Owner | Role::Viewer, Right::Read(tenant)) => self.tenant == Some(tenant),
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_role_has_exactly_its_rights() {
        let (own, other) = ("aaaaaaaa".parse().unwrap(), "bbbbbbbb".parse().unwrap());
        let rights = [
            Right::Decide,
            Right::Administer,
            Right::Oversee,
            Right::Read(own),
            Right::Read(other),
            Right::Manage(own),
            Right::Manage(other),
        ];
        for (role, granted) in [
            (Role::Admin, "yyyyyyy"),
            (Role::Compliance, "--yyy--"),
            (Role::Gateway, "y------"),
            (Role::Metrics, "-------"),
            (Role::Owner, "---y-y-"),
            (Role::Viewer, "---y---"),
        ] {
            let actor = Actor { role, tenant: Some(own), ..Actor::OPERATOR };
            let actual: String =
                rights.iter().map(|right| if actor.may(*right) { 'y' } else { '-' }).collect();
            assert_eq!(actual, granted, "{role}");
        }
    }
}
