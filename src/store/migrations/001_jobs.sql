-- Times are Unix milliseconds.

-- One row. Blobs are kept under its id, so that two databases never touch each other's.
CREATE TABLE installation (id TEXT NOT NULL);

CREATE TABLE jobs (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    -- queued, running, succeeded, failed, canceled; or deleted, until its blobs are gone
    status TEXT NOT NULL,
    lane TEXT NOT NULL,
    turn BIGINT NOT NULL,
    memory BIGINT NOT NULL,
    description TEXT NOT NULL,
    outcome TEXT,
    progress TEXT,
    idempotency_key TEXT,
    request_digest TEXT,
    webhook_url TEXT,
    last_event TEXT,
    attempts BIGINT NOT NULL,
    -- The token of the latest attempt. Once the job has succeeded, it names the blob that was published.
    lease TEXT,
    worker TEXT,
    lease_expires_at BIGINT,
    created_at BIGINT NOT NULL,
    started_at BIGINT,
    finished_at BIGINT
);
CREATE INDEX jobs_in_turn ON jobs (status, lane, turn, id);
CREATE INDEX jobs_of_tenant ON jobs (tenant, id);
CREATE INDEX jobs_of_tenant_by_status ON jobs (tenant, status, id);
CREATE INDEX jobs_finished ON jobs (finished_at) WHERE finished_at IS NOT NULL;
CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (tenant, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE outbox (
    event TEXT PRIMARY KEY,
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    payload TEXT NOT NULL,
    -- pending, delivered, failed
    delivery_status TEXT NOT NULL,
    delivery_attempts BIGINT NOT NULL,
    -- Null unless pending.
    due_at BIGINT,
    last_error TEXT
);
CREATE INDEX outbox_due ON outbox (due_at) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_of_job ON outbox (job);

CREATE TABLE api_keys (
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    hash TEXT NOT NULL UNIQUE,
    created_at BIGINT NOT NULL,
    revoked_at BIGINT
);

CREATE TABLE webhook_secrets (tenant TEXT PRIMARY KEY, secret TEXT NOT NULL);
