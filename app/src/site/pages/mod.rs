//! One file for each page, or for a few that belong together.

mod audit;
mod confirm;
mod denials;
mod limits;
mod overview;
mod plans;
mod secret;
mod setup;
mod sign_in;
mod tenant;
mod tenants;
mod tokens;

use axum::{
    Router,
    routing::{get, post},
};

use super::Dashboard;

/// Forms for new things are at `/new-…`, where no name that a user chose can be in the way.
pub fn routes() -> Router<Dashboard> {
    Router::new()
        .route("/setup", get(setup::show).post(setup::submit))
        .route("/sign-in", get(sign_in::show).post(sign_in::submit))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/", get(overview::show))
        .route("/denials", get(denials::show))
        .route("/audit", get(audit::show))
        .route("/tokens", get(tokens::list).post(tokens::create))
        .route("/tokens/{id}/revoke", get(tokens::confirm_revoke).post(tokens::revoke))
        .route("/plans", get(plans::list))
        .route("/new-plan", get(plans::new).post(plans::create))
        .route("/plans/{plan}", get(plans::show).post(plans::save))
        .route("/plans/{plan}/delete", get(plans::confirm_delete).post(plans::delete))
        .route("/tenants", get(tenants::list))
        .route("/new-tenant", get(tenants::new).post(tenants::create))
        .nest("/tenants/{slug}", tenant::routes())
        .merge(limits::routes())
}
