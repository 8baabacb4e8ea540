//! The `ebbgate` program: its command line, HTTP routes and background jobs.

mod api;
mod assets;
mod cli;
mod demo;
mod document;
mod listener;
mod node;
mod replay;
mod routes;

pub use self::{
    cli::{Cli, ServeOptions, choose_cryptography},
    node::Node,
};
