//! Work that walks the stores: checking lives, finding one person's entries, and moving tenants.

mod mention;
pub(crate) mod moves;
mod survey;
mod traces;

pub use self::{
    mention::{mentions, request_tag},
    moves::{absorb, copy_impersonal},
    survey::Survey,
    traces::{Trace, Traces},
};
