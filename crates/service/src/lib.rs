//! Everything that Ebbgate can be asked to do, and all of its SQL.
//!
//! Each operation is one method of [`Service`]. It takes an authenticated actor, checks the
//! actor's right, and writes its audit entry in the same transaction as its change.

mod accounts;
mod alerts;
mod audit;
mod backup;
mod change;
mod config;
mod control;
mod credential;
mod database;
mod decisions;
mod directory;
mod error;
mod export;
mod import;
mod insert;
mod installation;
mod keys;
mod live;
mod logins;
mod metrics;
mod nodes;
mod outbound;
mod plans;
mod privacy;
mod service;
mod tenants;
mod tokens;
mod trouble;
mod usage;

pub use ebbgate_limiter::{DENIALS_PER_LIST, Zone};

pub use self::{
    accounts::{
        Admitted, Client, Enrolment, LinkPurpose, SessionOwner, SessionStore, SignIn, SignedIn,
    },
    change::Expect,
    database::Database,
    error::{Error, Result},
    export::Export,
    import::{Batch, MAX_IMPORT},
    installation::Installation,
    nodes::NodeInfo,
    privacy::{INVENTORY, Sheet, sheets, sheets_as_csv},
    service::{Service, Tuning},
};
