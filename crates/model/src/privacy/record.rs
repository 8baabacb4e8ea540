//! The operator's part of the Article 30 record: who processes, for what, and on what basis.

use std::{collections::BTreeMap, fmt};

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::DataClass;
use crate::{Invalid, Label, problem::ensure, text_type::word_enum};

const MAX_ITEMS: usize = 32;

word_enum! {
    Capacity {
        Controller = "controller",
        Processor = "processor",
    }
}

word_enum! {
    LegalBasis {
        Consent = "consent",
        Contract = "contract",
        LegalObligation = "legal_obligation",
        VitalInterests = "vital_interests",
        PublicTask = "public_task",
        LegitimateInterests = "legitimate_interests",
    }
}

impl LegalBasis {
    pub const fn title(self) -> &'static str {
        match self {
            Self::Consent => "Consent, Art. 6(1)(a)",
            Self::Contract => "Contract, Art. 6(1)(b)",
            Self::LegalObligation => "Legal obligation, Art. 6(1)(c)",
            Self::VitalInterests => "Vital interests, Art. 6(1)(d)",
            Self::PublicTask => "Public task, Art. 6(1)(e)",
            Self::LegitimateInterests => "Legitimate interests, Art. 6(1)(f)",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Contact {
    pub name: Option<Label>,
    /// A postal or email address.
    pub address: Option<Label>,
}

impl Contact {
    pub fn is_complete(&self) -> bool {
        self.name.is_some() && self.address.is_some()
    }
}

impl fmt::Display for Contact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.name, &self.address) {
            (Some(name), Some(address)) => write!(f, "{name}, {address}"),
            (Some(name), None) => write!(f, "{name}; address missing"),
            (None, Some(address)) => write!(f, "Name missing; {address}"),
            (None, None) => f.write_str("Missing"),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Grounds {
    pub purpose: Label,
    pub legal_basis: LegalBasis,
}

/// A field that is left out is reported as missing.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Record {
    /// Whether the operator decides the purposes itself, or processes for its tenants.
    pub acting_as: Option<Capacity>,
    pub operator: Contact,
    pub representative: Contact,
    pub data_protection_officer: Contact,
    /// Who else receives the data, besides the declared providers.
    pub recipients: Vec<Label>,
    /// The operator's own measures, besides those that are built in.
    pub security_measures: Vec<Label>,
    /// A class that is left out has the suggested purpose and basis.
    pub grounds: BTreeMap<DataClass, Grounds>,
}

impl Record {
    pub fn validate(&self) -> Result<(), Invalid> {
        for (field, items) in
            [("recipients", &self.recipients), ("security_measures", &self.security_measures)]
        {
            ensure!(items.len() <= MAX_ITEMS, field, "may hold at most {MAX_ITEMS} entries");
        }
        Ok(())
    }

    pub fn grounds(&self, class: DataClass) -> Grounds {
        use LegalBasis::{Contract, LegitimateInterests};
        let (purpose, legal_basis) = match class {
            DataClass::Ip => ("Limit requests per address", LegitimateInterests),
            DataClass::Login => ("Stop password guessing", LegitimateInterests),
            DataClass::User => ("Apply per-user quotas", Contract),
            DataClass::Denials => ("Explain and investigate refusals", LegitimateInterests),
            DataClass::Usage => ("Show tenants their usage", Contract),
            DataClass::Sessions => ("Keep dashboard users signed in", Contract),
            DataClass::Audit => ("Show who changed what", LegitimateInterests),
        };
        let suggested = || Grounds { purpose: Label::fixed(purpose), legal_basis };
        self.grounds.get(&class).cloned().unwrap_or_else(suggested)
    }
}
