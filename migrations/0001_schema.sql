-- One schema for SQLite and PostgreSQL, so only BIGINT and TEXT. Times are milliseconds since the
-- Unix epoch, flags are 0 or 1, and `hash` is a SHA-256 in hexadecimal. Nothing here is about an
-- end user.

-- One row. Every settings write first bumps `revision`, whose lock puts the writes in order.
CREATE TABLE installation (
    id BIGINT PRIMARY KEY CHECK (id = 1),
    revision BIGINT NOT NULL,
    audit_position BIGINT NOT NULL,
    -- Set by the first node that starts.
    secret_fingerprint TEXT,
    short_id TEXT
);
INSERT INTO installation (id, revision, audit_position) VALUES (1, 0, 0);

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
    search_text TEXT NOT NULL,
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
CREATE INDEX tenants_by_plan ON tenants (plan);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    tenant_id TEXT NOT NULL REFERENCES tenants (id) ON DELETE CASCADE,
    hash TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    limits TEXT NOT NULL,
    exempt BIGINT NOT NULL,
    -- That of the audit entry that issued it: the order of lists.
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    revoked_at BIGINT,
    revision BIGINT NOT NULL
);
CREATE INDEX api_keys_by_revision ON api_keys (revision);
CREATE INDEX api_keys_by_tenant ON api_keys (tenant_id, position);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    hint TEXT NOT NULL,
    name TEXT NOT NULL,
    role TEXT NOT NULL,
    position BIGINT NOT NULL,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT,
    revision BIGINT NOT NULL
);
CREATE INDEX tokens_by_revision ON tokens (revision);

-- Tells other nodes of the plans (by name) and tenants (by id) that are gone.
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
    password_hash TEXT NOT NULL,
    role TEXT NOT NULL,
    tenant_id TEXT REFERENCES tenants (id) ON DELETE CASCADE,
    created_at BIGINT NOT NULL
);

CREATE TABLE setup_links (
    hash TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

CREATE TABLE sessions (
    hash TEXT PRIMARY KEY,
    data TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX sessions_by_expiry ON sessions (expires_at);

CREATE TABLE audit_log (
    position BIGINT PRIMARY KEY,
    revision BIGINT NOT NULL,
    at BIGINT NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    tenant_id TEXT,
    target TEXT NOT NULL,
    state_before TEXT,
    state_after TEXT
);
CREATE INDEX audit_log_by_time ON audit_log (at);

-- Decisions by the hour. An empty `key_id` or `limit_name` stands for all of them, and the tenant
-- 00000000 for the installation. Rows for one limit count only its refusals.
CREATE TABLE usage_totals (
    tenant_id TEXT NOT NULL,
    key_id TEXT NOT NULL,
    limit_name TEXT NOT NULL,
    hour BIGINT NOT NULL,
    allowed BIGINT NOT NULL,
    refused BIGINT NOT NULL,
    PRIMARY KEY (tenant_id, key_id, limit_name, hour)
);
CREATE INDEX usage_totals_by_hour ON usage_totals (hour);

CREATE TABLE nodes (
    id TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);
