//! Ebbgate from the outside. Most scenarios run on every backend; those that need a server are
//! ignored unless `./dev` has started it.

#![allow(clippy::unwrap_used, reason = "in a test, a panic is the report")]

#[macro_use]
mod harness;

mod accounts;
mod alerts;
mod algorithms;
mod applications;
mod backups;
mod bad_input;
mod config;
mod control;
mod costs;
mod counting;
mod denials;
mod edits;
mod faults;
mod forward_auth;
mod gateways;
mod import;
mod key_life;
mod keys;
mod logins;
mod managing;
mod members;
mod observing;

mod polite;
mod privacy;
mod probe;
mod properties;
mod replay;
mod reservations;
mod rights;
mod starting;
mod subjects;
mod support;
