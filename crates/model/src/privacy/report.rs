//! The compliance report. It states settings and measurements, and draws no conclusion.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{
    Capacity, ChainHead, ClassEvidence, Contact, Country, DataClass, Finding, Grounds,
    Jurisdiction, LoggedRequest, Place, Residency, RetentionCheck, Stay,
};
use crate::{Day, Label, Name, Span, Timestamp};

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Report {
    pub generated_at: Timestamp,
    /// Null in the report of the whole installation.
    pub tenant: Option<ReportedTenant>,
    pub acting_as: Option<Capacity>,
    pub operator: Contact,
    pub representative: Contact,
    pub data_protection_officer: Contact,
    /// Filled in when the operator acts as a processor.
    pub controllers: Vec<ServedController>,
    pub retention: Vec<ClassReport>,
    pub recipients: Vec<String>,
    pub security_measures: Vec<String>,
    /// The newest first. A tenant's report has only the latest, with its own entries.
    pub checks: Vec<RetentionCheck>,
    pub locations: Vec<Place>,
    pub placements: Vec<Placement>,
    pub adequacy_as_of: Day,
    pub transfers: Vec<Transfer>,
    pub findings: Vec<Finding>,
    pub requests: Vec<LoggedRequest>,
    pub inventory: Vec<HeldItem>,
    pub audit_head: ChainHead,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ReportedTenant {
    pub slug: Name,
    pub name: Label,
    pub residency: Residency,
    pub history: Vec<Stay>,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Placement {
    pub tenant: Name,
    pub store: Name,
    pub residency: Residency,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ServedController {
    pub tenant: Name,
    pub controller: Contact,
}

#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct ClassReport {
    pub class: DataClass,
    pub people: &'static str,
    pub data: &'static str,
    #[serde(flatten)]
    pub grounds: Grounds,
    pub longest_life: Span,
    /// From the latest retention check; null if there has been none, or it missed a store.
    pub evidence: Option<ClassEvidence>,
}

/// Data in a country outside the EEA.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Transfer {
    pub place: String,
    pub country: Country,
    pub jurisdiction: Jurisdiction,
    pub provider: Label,
    /// Null where one is needed and none is declared.
    pub safeguard: Option<String>,
}

/// A line of the data inventory: a table, or a kind of store key.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, ToSchema)]
pub struct HeldItem {
    /// `store` or `database`.
    pub home: &'static str,
    pub name: &'static str,
    pub holds: &'static str,
    /// The columns that are about a person.
    pub personal_columns: &'static [&'static str],
    pub other_columns: &'static [&'static str],
    pub kept: &'static str,
}

/// The state of privacy at a glance.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PrivacyStatus {
    pub checked_at: Option<Timestamp>,
    pub entries: u64,
    pub passed: bool,
    /// The codes of the countries that stores are declared to be in.
    pub countries: Vec<String>,
    pub findings: u64,
    pub critical: u64,
}
