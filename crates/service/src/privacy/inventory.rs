//! Everything that Ebbgate writes down. Tests hold this list against the real schema, the real
//! keys in a store, and `docs/privacy.md`.

use ebbgate_model::{DataClass, HeldItem};

const fn key(name: &'static str, holds: &'static str, kept: &'static str) -> HeldItem {
    HeldItem { home: "store", name, holds, personal_columns: &[], other_columns: &[], kept }
}

const fn table(
    name: &'static str,
    holds: &'static str,
    kept: &'static str,
    personal_columns: &'static [&'static str],
    other_columns: &'static [&'static str],
) -> HeldItem {
    HeldItem { home: "database", name, holds, personal_columns, other_columns, kept }
}

const ITS_CLASS: &str = "The strictest class of what it counts";
const UNTIL_DELETED: &str = "Until deleted";
const AUDIT: &str = "`audit_log`";

#[rustfmt::skip]
pub const INVENTORY: &[HeldItem] = &[
    key("Counter", "Amounts and times, under the pseudonyms that a limit counts per", ITS_CLASS),
    key("Hold", "The end of a penalty or lockout, under its counter's pseudonyms", ITS_CLASS),
    key("Block", "The end of a block, under one pseudonym", ITS_CLASS),
    key("Busiest", "The names of a limit's fullest counters", "Until the first of them can expire"),
    key("Denials", "Time, limit, key id, route pattern and pseudonyms of each 429", "The strictest of `denials` and its subjects' classes"),
    key("DenialIndex", "The names of a tenant's lists of denials; no person", "As long as the last of them"),
    key("Settled", "That a reservation or login attempt has been settled; no person", "At most 24 hours"),
    key("Pause", "The end of an outbound budget's pause; no person", "At most 24 hours"),
    key("Fence", "That a tenant has left this store; no person", "7 days"),
    key("Recent", "The ids of the tenants last active, last refused and fullest; no person", "`denials`"),
    key("Probe", "That the store takes writes; no person", "1 second"),

    table("accounts", "Dashboard accounts", "Until deleted; an invitation that is not accepted, 7 days",
        &["id", "email", "password_hash", "role", "tenant_id", "totp_salt", "totp_step", "created_at", "signed_in_at"], &[]),
    table("recovery_codes", "Hashes of unused recovery codes", "Until used or replaced", &["account_id"], &["hash"]),
    table("links", "Hashes of set-up, invitation and reset links", "Until used; at most 7 days", &["account_id", "issued_by"], &["hash", "expires_at"]),
    table("sessions", "Sign-ins, with the browser's name and no address", "`sessions`",
        &["account_id", "browser", "data", "created_at", "active_at"], &["hash", "id", "expires_at"]),
    table("audit_log", "Who did what. Actors appear by id; the contacts in the record appear when they are edited", AUDIT,
        &["actor", "target", "state_before", "state_after"], &["position", "revision", "at", "action", "tenant_id", "previous", "seal"]),
    table("audit_gaps", "Which audit entries retention has removed", "For good", &[], &["first_position", "last_position", "proof"]),
    table("subject_requests", "References and deadlines of subject requests, without identifiers", "`audit_log`, once handled",
        &["reference", "tag"], &["kind", "subject", "tenant_id", "tenant", "position", "received_at", "handled_at", "entries"]),
    table("retention_checks", "The results of retention checks", AUDIT, &[], &["position", "at", "result"]),
    table("tenant_evidence", "Each tenant's share of the latest check", "Until the next", &[], &["tenant_id", "evidence"]),
    table("usage_totals", "Decisions by tenant, key, limit and hour", "`usage_totals`",
        &[], &["tenant_id", "key_id", "limit_name", "hour", "allowed", "refused", "last_at"]),
    table("usage_receipts", "Which totals each node has written", "30 days", &[], &["node_id", "serial", "at"]),
    table("rulebook", "Retention, the adequacy table, and the record with its contacts", "Until edited",
        &["record"], &["id", "retention", "adequacy", "default_store"]),
    table("tenants", "Settings, with exempt networks and the controller's contact in the clear", UNTIL_DELETED,
        &["settings"], &["id", "slug", "plan", "store", "retention", "moving_from", "salt", "suspended", "blocks_until", "created_at", "edited", "revision"]),
    table("plans", "Limits", UNTIL_DELETED, &[], &["name", "settings", "revision"]),
    table("api_keys", "Hashes and settings of API keys", "As long as their tenant",
        &[], &["id", "tenant_id", "hash", "hint", "name", "limits", "exempt", "scopes", "disabled", "budget", "replaced_by", "position", "created_at", "expires_at", "revoked_at", "revision"]),
    table("tokens", "Hashes and settings of tokens", "For good",
        &[], &["id", "hash", "hint", "name", "role", "disabled", "replaced_by", "position", "created_at", "expires_at", "revoked_at", "revision"]),
    table("webhooks", "Where alerts go", UNTIL_DELETED, &[], &["id", "url", "events", "salt", "created_at", "failure"]),
    table("deliveries", "Alerts, and whether they arrived", "7 days", &[], &["id", "webhook_id", "event", "at", "body", "attempts", "next_at", "failure"]),
    table("alert_marks", "Hashes of what has been alerted about", "Until it can be alerted about again", &[], &["mark", "sightings", "until"]),
    table("places", "Declarations of stores, the database and nodes", "Until edited",
        &[], &["kind", "name", "addresses", "site", "declaration", "health", "evicted_keys", "evicted_at"]),
    table("declarations", "Each store's earlier declarations", "For good", &[], &["store", "revision", "site", "since", "declaration"]),
    table("stays", "Which stores have held a tenant's data", "As long as the tenant", &[], &["tenant_id", "revision", "store", "since", "until"]),
    table("departures", "Moves and deletions that are under way", "Until finished", &[], &["store", "tenant_id", "target", "revision"]),
    table("deletions", "Notices to other nodes of deletions and erasures, by tenant or plan", "For good", &[], &["revision", "kind", "id"]),
    table("nodes", "The running nodes and their stores' addresses", "30 seconds after a node stops", &[], &["id", "name", "addresses", "settled", "seen_at"]),
    table("installation", "Revision, the audit chain's head and the secret's fingerprint", "For good",
        &[], &["id", "revision", "audit_position", "audit_sealed", "audit_seal", "audit_proof", "next_retention_check", "secret_fingerprint", "short_id"]),
];

/// Whom a class is about, and what it holds.
pub(super) const fn describe(class: DataClass) -> (&'static str, &'static str) {
    match class {
        DataClass::Ip => ("Callers of the API", "a pseudonym of the IP address, amounts and times"),
        DataClass::Login => (
            "People who try to log in",
            "pseudonyms of the account name, IP address and device, failures and lockouts",
        ),
        DataClass::User => {
            ("Users of the API", "a pseudonym of the user id or path, amounts and times")
        }
        DataClass::Denials => {
            ("Callers who were refused", "time, limit, route pattern, key id and pseudonyms")
        }
        DataClass::Usage => ("No person", "counts by tenant, key, limit and hour"),
        DataClass::Sessions => ("Dashboard users", "account id, browser name and times"),
        DataClass::Audit => {
            ("Dashboard users", "account id, action, time, and settings before and after")
        }
    }
}
