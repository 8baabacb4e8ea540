-- One schema for SQLite and PostgreSQL, so only BIGINT and TEXT. Times are milliseconds since the
-- Unix epoch, flags are 0 or 1, and `hash` is a SHA-256 in hexadecimal. Nothing here is about an
-- end user.

-- One row. Every settings write first bumps `revision`, whose lock puts the writes in order.
CREATE TABLE installation (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL,
    audit_position BIGINT NOT NULL,
    -- The head of the audit log's chain, and a signature that it is the head.
    audit_sealed BIGINT NOT NULL DEFAULT 0,
    audit_seal TEXT NOT NULL DEFAULT '',
    audit_proof TEXT NOT NULL DEFAULT '',
    next_retention_check BIGINT NOT NULL DEFAULT 0,
    -- Set by the first node that starts.
    secret_fingerprint TEXT,
    short_id TEXT
);
INSERT INTO installation (id, revision, audit_position) VALUES (1, 1, 0);

-- One row. `adequacy` is null until the operator amends the built-in table.
CREATE TABLE rulebook (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    retention TEXT NOT NULL,
    record TEXT NOT NULL,
    adequacy TEXT,
    default_store TEXT NOT NULL
);
INSERT INTO rulebook (id, retention, record, default_store) VALUES (1, '{}', '{}', 'default');

CREATE TABLE plans (
    name TEXT PRIMARY KEY,
    settings TEXT NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX plans_by_revision ON plans (revision);

CREATE TABLE tenants (
    id TEXT PRIMARY KEY,
    slug TEXT NOT NULL UNIQUE,
    settings TEXT NOT NULL,
    -- Copies of what `settings` says, for queries.
    plan TEXT REFERENCES plans (name),
    store TEXT NOT NULL,
    retention TEXT,
    moving_from TEXT,
    -- With the master secret, keys the tenant's pseudonyms.
    salt TEXT NOT NULL,
    suspended BIGINT NOT NULL DEFAULT 0,
    blocks_until BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    -- The revision of the last edit. A block changes the row, but conflicts with no edit.
    edited BIGINT NOT NULL,
    revision BIGINT NOT NULL
);
CREATE INDEX tenants_by_revision ON tenants (revision);
CREATE INDEX tenants_by_plan ON tenants (plan, slug);
CREATE INDEX tenants_by_store ON tenants (store);
CREATE INDEX tenants_with_own_retention ON tenants (plan) WHERE retention IS NOT NULL;
-- The dashboard's own sign-in is counted, placed and moved like a tenant, and is in no list.
INSERT INTO tenants (id, slug, settings, store, salt, created_at, edited, revision)
VALUES ('00000000', '', '{"name": "Dashboard sign-in", "store": "default"}', 'default', '', 0, 0, 1);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    hash TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    limits TEXT NOT NULL,
    exempt BIGINT NOT NULL,
    scopes TEXT NOT NULL,
    disabled BIGINT NOT NULL,
    -- The id that its counters are named by. A rotation hands it on.
    budget TEXT NOT NULL,
    replaced_by TEXT,
    -- That of the audit entry that issued it: the order of lists.
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    revision BIGINT NOT NULL
);
CREATE INDEX api_keys_by_revision ON api_keys (revision);
CREATE INDEX api_keys_by_tenant ON api_keys (tenant_id, position);
CREATE INDEX api_keys_by_expiry ON api_keys (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX api_keys_by_budget ON api_keys (budget);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    disabled BIGINT NOT NULL,
    replaced_by TEXT,
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    revision BIGINT NOT NULL
);
CREATE INDEX tokens_by_revision ON tokens (revision);

-- Tells other nodes of the plans (by name) and tenants (by id) that are gone, and of the tenants
-- (by id, or * for all) for which a person is being erased.
CREATE TABLE deletions (
    revision BIGINT NOT NULL,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    PRIMARY KEY (revision, kind, id)
);

CREATE TABLE accounts (
    id TEXT PRIMARY KEY,
    -- In lower case.
    email TEXT NOT NULL UNIQUE,
    -- Null until the invitation is accepted.
    password_hash TEXT,
    role TEXT NOT NULL,
    tenant_id TEXT REFERENCES tenants (id) ON DELETE CASCADE,
    -- With the master secret, gives the second factor. `totp_step` is that of the last code used.
    totp_salt TEXT,
    totp_step BIGINT NOT NULL DEFAULT 0,
    created_at BIGINT NOT NULL,
    signed_in_at BIGINT
);
CREATE INDEX accounts_by_tenant ON accounts (tenant_id);

CREATE TABLE recovery_codes (
    hash TEXT PRIMARY KEY,
    account_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE
);
CREATE INDEX recovery_codes_by_account ON recovery_codes (account_id);

-- Single-use links that set a password. Without an account, one makes the first administrator.
CREATE TABLE links (
    hash TEXT PRIMARY KEY,
    account_id TEXT REFERENCES accounts (id) ON DELETE CASCADE,
    -- As in the audit log. A link ends with the rights of whoever made it.
    issued_by TEXT,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL REFERENCES accounts (id) ON DELETE CASCADE,
    -- Such as "Firefox on Linux".
    browser TEXT NOT NULL,
    data TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    active_at BIGINT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_account ON sessions (account_id);

CREATE TABLE audit_log (
    position BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    tenant_id TEXT,
    target TEXT NOT NULL,
    state_before TEXT,
    state_after TEXT,
    -- The seal of the entry before, and this one's.
    previous TEXT,
    seal TEXT
);
CREATE INDEX audit_log_by_tenant ON audit_log (tenant_id, position);
CREATE INDEX audit_log_by_time ON audit_log (at);

-- Signed statements that retention, and nobody else, removed these positions.
CREATE TABLE audit_gaps (
    first_position BIGINT PRIMARY KEY,
    last_position BIGINT NOT NULL UNIQUE,
    proof TEXT NOT NULL
);

-- Decisions by the hour. An empty `key_id` or `limit_name` stands for all of them, and the tenant
-- 00000000 for the installation. Rows for one limit count only its refusals. The installation's
-- rows with a `key_id` count a token's calls, and names in brackets count logins.
CREATE TABLE usage_totals (
    tenant_id TEXT NOT NULL,
    key_id TEXT NOT NULL,
    limit_name TEXT NOT NULL,
    hour BIGINT NOT NULL,
    allowed BIGINT NOT NULL,
    refused BIGINT NOT NULL,
    last_at BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, key_id, limit_name, hour)
);
CREATE INDEX usage_totals_by_hour ON usage_totals (hour);

-- The last batch of totals that each process has added, so that none is added twice.
CREATE TABLE usage_receipts (
    node_id TEXT PRIMARY KEY,
    serial BIGINT NOT NULL,
    at BIGINT NOT NULL
);

-- The processes that are running. `settled` is the revision since which one has written out
-- all that it held in memory.
CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    addresses TEXT NOT NULL,
    settled BIGINT NOT NULL,
    seen_at BIGINT NOT NULL
);

-- Stores, the database and nodes. A declaration holds for `addresses`; `site` counts their changes.
CREATE TABLE places (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    addresses TEXT NOT NULL,
    site BIGINT NOT NULL,
    declaration TEXT,
    -- What a node last heard from a store.
    health TEXT,
    evicted_keys BIGINT,
    evicted_at BIGINT,
    PRIMARY KEY (kind, name)
);

-- Every declaration that a store has had; null for none.
CREATE TABLE declarations (
    store TEXT NOT NULL,
    revision BIGINT NOT NULL,
    site BIGINT NOT NULL,
    since BIGINT NOT NULL,
    declaration TEXT,
    PRIMARY KEY (store, revision)
);

-- Every store that has held a tenant's data.
CREATE TABLE stays (
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    revision BIGINT NOT NULL,
    store TEXT NOT NULL,
    since BIGINT NOT NULL,
    until BIGINT,
    PRIMARY KEY (tenant_id, revision)
);

-- Entries that have yet to leave a store: for `target`, or without one for good.
CREATE TABLE departures (
    store TEXT NOT NULL,
    tenant_id TEXT NOT NULL,
    target TEXT,
    revision BIGINT NOT NULL,
    PRIMARY KEY (store, tenant_id)
);

-- An empty `tenant_id` stands for all tenants. `subject` is the kind of identifier.
CREATE TABLE subject_requests (
    reference TEXT NOT NULL,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    tenant_id TEXT NOT NULL,
    tenant TEXT,
    position BIGINT PRIMARY KEY,
    -- While it is open: 16 bits that tell identifiers under one reference apart.
    tag TEXT,
    received_at BIGINT NOT NULL,
    handled_at BIGINT,
    entries BIGINT NOT NULL,
    UNIQUE (reference, kind, subject, tenant_id, tag)
);

CREATE TABLE retention_checks (
    position BIGINT PRIMARY KEY,
    at BIGINT NOT NULL,
    result TEXT NOT NULL
);

-- Each tenant's share of the latest retention check.
CREATE TABLE tenant_evidence (
    tenant_id TEXT PRIMARY KEY,
    evidence TEXT NOT NULL
);

-- With the master secret, `salt` gives the signing secret. `failure` is that of the latest attempt.
CREATE TABLE webhooks (
    id TEXT PRIMARY KEY,
    url TEXT NOT NULL,
    events TEXT NOT NULL,
    salt TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    failure TEXT
);

-- `next_at` is null once an alert is delivered or given up.
CREATE TABLE deliveries (
    id TEXT PRIMARY KEY,
    webhook_id TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    event TEXT NOT NULL,
    at BIGINT NOT NULL,
    body TEXT NOT NULL,
    attempts BIGINT NOT NULL,
    next_at BIGINT,
    failure TEXT
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook_id, id);
CREATE INDEX deliveries_due ON deliveries (next_at) WHERE next_at IS NOT NULL;

-- What has been alerted about. Only the first sighting is sent.
CREATE TABLE alert_marks (
    mark TEXT PRIMARY KEY,
    sightings BIGINT NOT NULL,
    until BIGINT NOT NULL
);
