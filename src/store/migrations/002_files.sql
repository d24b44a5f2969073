-- A file is erased only when its row here, or its job's, says so.
CREATE TABLE files (
    -- The folder: a job's id, or an upload's.
    owner TEXT NOT NULL,
    name TEXT NOT NULL,
    tenant TEXT NOT NULL,
    bytes BIGINT NOT NULL,
    -- draft, while it is written and nothing names it; kept; or dead, while it is erased
    state TEXT NOT NULL,
    -- The process that writes a draft.
    writer TEXT,
    -- Null for a file that stays as long as its job.
    erase_at BIGINT,
    PRIMARY KEY (owner, name)
);
CREATE INDEX files_due ON files (erase_at) WHERE erase_at IS NOT NULL;

-- The sum of each tenant's files.
CREATE TABLE storage_use (tenant TEXT PRIMARY KEY, bytes BIGINT NOT NULL);
