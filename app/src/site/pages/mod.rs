//! One file for each page, or for a few that belong together.

mod account;
mod alerts;
mod audit;
mod confirm;
mod credentials;
mod denials;
mod exports;
mod find;
mod held;
mod import;
mod limits;
mod logins;
mod look_up;
mod outbound;
mod overview;
mod people;
mod plans;
mod privacy;
mod second_factor;
mod secret;
mod setup;
mod sign_in;
mod stores;
mod tenant;
mod tenants;
mod token;
mod tokens;

pub use self::{denials::filtered_denials, sign_in::ask_to_sign_in, tenant::key_budgets};
use super::routes::{
    Routes,
    Who::{Administrator, Anyone, Member, Owner, SignedIn, Staff},
};

/// Forms for new things are at `/new-…`, where no name that a user chose can be in the way.
pub fn routes() -> Routes {
    Routes::default()
        .form("/setup", Anyone, setup::show, setup::submit)
        .form("/sign-in", Anyone, sign_in::show, sign_in::submit)
        .post("/sign-out", SignedIn, sign_in::sign_out)
        .get("/", SignedIn, overview::show)
        .under("/account", account::routes())
        .get("/denials", Staff, denials::show)
        .get("/logins", Staff, logins::show)
        .get("/outbound", Staff, outbound::list)
        .under("/alerts", alerts::routes())
        .form("/look-up", Staff, look_up::show, look_up::submit)
        .form("/find-key", Staff, find::show, find::submit)
        .get("/audit", Staff, audit::show)
        .get("/exports/audit", Staff, exports::audit_log)
        .under("/exports", exports::routes(Staff))
        .get("/tokens", Staff, tokens::list)
        .post("/tokens", Administrator, tokens::create)
        .under("/tokens/{token}", token::routes())
        .under("/people", people::routes(Staff, Administrator, Staff))
        .post("/people/search", Staff, people::search)
        .get("/plans", Staff, plans::list)
        .form("/new-plan", Administrator, plans::new, plans::create)
        .get("/plans/{plan}", Staff, plans::show)
        .post("/plans/{plan}", Administrator, plans::save)
        .form("/plans/{plan}/delete", Administrator, plans::confirm_delete, plans::delete)
        .under("/plans/{plan}/limits", limits::routes(Administrator))
        .get("/tenants", Staff, tenants::list)
        .form("/new-tenant", Administrator, tenants::new, tenants::create)
        .form("/import", Administrator, import::show, import::submit)
        .under("/tenants/{slug}", tenant::routes(Staff, Administrator))
        .under("/tenants/{slug}", tenant::staff_routes())
        .under("/privacy", privacy::routes())
        .under("", stores::routes())
        .under("/portal", tenant::routes(Member, Owner))
        .under("/portal/members", people::routes(Member, Owner, Owner))
        .under("/portal/exports", exports::routes(Member))
        .form("/portal/find-key", Member, find::show, find::submit)
}
