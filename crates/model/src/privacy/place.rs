//! Where stores, the database and nodes are, and where a tenant's data may be.

use std::fmt;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Adequacy, Backups, Country, Jurisdiction, Lives, Region, StoreHealth};
use crate::{
    Contact, Label, Name, Timestamp,
    text_type::{is_default, word_enum},
};

word_enum! {
    PlaceKind {
        Store = "store",
        Database = "database",
        Node = "node",
    }
}

impl PlaceKind {
    /// "the store eu", "the database".
    pub fn describe(self, name: &Name) -> String {
        match self {
            Self::Database => "the database".to_owned(),
            _ => format!("the {self} {name}"),
        }
    }
}

/// What the operator states about a place. Ebbgate cannot verify it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Declaration {
    pub country: Country,
    pub provider: Label,
    /// The reference of the processor agreement with the provider.
    #[serde(default)]
    pub agreement: Option<Label>,
    #[serde(default)]
    pub backup_location: Option<Backups>,
    /// What covers a transfer to a third country, such as standard contractual clauses.
    #[serde(default)]
    pub safeguard: Option<Label>,
    /// The provider is among the recipients that a partial adequacy decision covers.
    #[serde(default, skip_serializing_if = "is_default")]
    pub qualifies: bool,
}

impl Declaration {
    /// Its own country, and that of its backups if that is another.
    pub fn countries(&self) -> impl Iterator<Item = Country> + use<> {
        let backups = match self.backup_location {
            Some(Backups::In(country)) if country != self.country => Some(country),
            _ => None,
        };
        [self.country].into_iter().chain(backups)
    }
}

/// "Germany, Example Hosting, with backups in France".
impl fmt::Display for Declaration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.country.name(), self.provider)?;
        self.countries()
            .skip(1)
            .try_for_each(|country| write!(f, ", with backups in {}", country.name()))
    }
}

/// A store, the database or a node. Once `declared`, it also has the fields of its declaration.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Place {
    pub kind: PlaceKind,
    pub name: Name,
    /// Without it, the place is undeclared.
    #[serde(flatten)]
    #[schema(ignore)]
    pub declaration: Option<Declaration>,
    pub declared: bool,
    pub jurisdiction: Option<Jurisdiction>,
    /// How the nodes reach it. No password is among them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub addresses: Vec<String>,
    /// Of a store: how many tenants it holds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenants: Option<u64>,
    /// Of a store: how many tenants' entries have yet to leave it.
    #[serde(skip_serializing_if = "is_default")]
    pub leaving: u64,
    /// Of a store: new tenants go there unless they name another.
    #[serde(skip_serializing_if = "is_default")]
    pub for_new_tenants: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub health: Option<StoreHealth>,
}

/// The countries and groups in which a tenant's personal data may be. Empty allows any.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Residency(pub Vec<Region>);

impl Residency {
    pub fn allows(&self, country: Country, class: Jurisdiction) -> bool {
        self.0.is_empty()
            || self.0.iter().any(|region| match region {
                Region::Eea => class == Jurisdiction::Eea,
                Region::Adequate => class == Jurisdiction::Adequate,
                Region::Country(allowed) => *allowed == country,
            })
    }

    /// Why a store breaks this rule, continuing a sentence that starts with the store.
    pub fn objection(
        &self,
        store: Option<&Declaration>,
        adequacy: &Adequacy,
        now: Timestamp,
    ) -> Option<String> {
        let Some(store) = store else {
            return (!self.0.is_empty()).then(|| "has no declared country".to_owned());
        };
        let outside = store.countries().find(|country| {
            !self.allows(*country, adequacy.class(*country, store.qualifies, now))
        })?;
        Some(match outside == store.country {
            true => format!("is in {outside}"),
            false => format!("has its backups in {outside}"),
        })
    }
}

impl fmt::Display for Residency {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let regions: Vec<_> = self.0.iter().map(Region::to_string).collect();
        f.write_str(&regions.join(", "))
    }
}

/// The settings of a tenant that a compliance officer may change. What is left out stays.
#[derive(Debug, Clone, Default, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TenantPrivacy {
    /// Another store than its present one moves it there.
    pub store: Option<Name>,
    pub residency: Option<Residency>,
    /// Takes the place of all its own lives. A class that is left out follows the installation.
    pub retention: Option<Lives>,
    pub controller: Option<Contact>,
}

#[derive(Debug, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EmptyStore {
    /// The store that takes its tenants.
    pub to: Name,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StoreDefault {
    pub store: Name,
}

/// A time for which a tenant's data was in one store, under one declaration.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Stay {
    pub store: Name,
    pub from: Timestamp,
    /// Null while it lasts. During a move, two stays overlap.
    pub until: Option<Timestamp>,
    /// What was declared at the time; null if nothing was.
    pub declaration: Option<Declaration>,
    /// The latest declaration for the same address, if that names other countries.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub corrected_to: Option<Declaration>,
}
