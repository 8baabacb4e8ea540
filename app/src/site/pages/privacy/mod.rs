//! The compliance officer's pages.

mod adequacy;
mod checks;
mod findings;
mod record;
mod requests;
mod results;
mod retention;
mod summary;

pub use self::{
    findings::Findings,
    record::ContactFields,
    retention::{HeldTable, LifeFields, read_lives, with_lives},
};
use crate::site::routes::{Routes, Who::Staff};

pub fn routes() -> Routes {
    Routes::default()
        .get("", Staff, summary::show)
        .form("/checks", Staff, checks::list, checks::run)
        .form("/retention", Staff, retention::show, retention::save)
        .form("/record", Staff, record::show, record::save)
        .form("/adequacy", Staff, adequacy::show, adequacy::save)
        .form("/requests", Staff, requests::list, requests::submit)
}
