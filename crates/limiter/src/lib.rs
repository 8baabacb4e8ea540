//! Decides checks and logins against counters in a store. No SQL and no HTTP.
//!
//! A check becomes one [demand](rule::Demand) on each limit that applies, the demands become the
//! [cells](store::Cell) of one atomic store operation, and its readings become the decision.

mod budgets;
mod calendar;
mod check;
mod clock;
mod control;
mod crowding;
mod decide;
mod error;
mod journal;
mod limiter;
mod login;
mod names;
mod pace;
mod pause;
mod penalty;
mod policy;
mod privacy;
mod pseudonym;
mod reservation;
mod rule;
mod secret;
mod standing;
pub mod store;

pub use self::{
    calendar::Zone,
    clock::Clock,
    control::Whom,
    error::Error,
    journal::{DENIALS_PER_LIST, DenialCursor, Erasing, QuotaMark, Refused},
    limiter::Limiter,
    login::Attempt,
    names::EntryKind,
    pace::{Pace, Rest},
    policy::{KeyPolicy, Policy, TenantPolicy, Tenants},
    privacy::{Survey, Trace, Traces, absorb, copy_impersonal, mentions, request_tag},
    reservation::Reservation,
    rule::Rules,
    secret::{Key, MasterSecret},
};
