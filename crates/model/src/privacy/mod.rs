//! What is held about people, where, and for how long.

mod adequacy;
mod country;
mod evidence;
mod finding;
mod place;
mod record;
mod report;
mod request;
mod retention;

pub use self::{
    adequacy::{Adequacy, AdequacyDecision, Jurisdiction},
    country::{Backups, Country, Region},
    evidence::{ChainHead, ClassEvidence, Evidence, RetentionCheck, StoreHealth},
    finding::{Finding, FindingKind, Severity},
    place::{
        Declaration, EmptyStore, Place, PlaceKind, Residency, Stay, StoreDefault, TenantPrivacy,
    },
    record::{Capacity, Contact, Grounds, LegalBasis, Record},
    report::{
        ClassReport, HeldItem, Placement, PrivacyStatus, Report, ReportedTenant, ServedController,
        Transfer,
    },
    request::{
        Access, AccessRequest, Article15, EraseRequest, HeldCounter, HeldDenial, HeldKind,
        LoggedRequest, Receipt, RequestKind, Subject,
    },
    retention::{Classes, DataClass, Lives, Retention},
};
