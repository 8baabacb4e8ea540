//! Retention, jurisdiction, subject requests, and the evidence for them.

mod article15;
mod check;
mod expiry;
mod findings;
mod history;
mod inventory;
pub(crate) mod moves;
pub(crate) mod places;
mod report;
mod request_log;
pub(crate) mod retention;
mod rulebook;
mod sheets;
mod subjects;
mod take_on;

pub(crate) use self::{findings::TenantFindings, rulebook::Rulebook};
pub use self::{
    inventory::INVENTORY,
    sheets::{Sheet, sheets, sheets_as_csv},
};
