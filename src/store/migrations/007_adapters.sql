CREATE TABLE adapters (
    -- Also the folder of its models.
    id TEXT PRIMARY KEY,
    tenant TEXT NOT NULL,
    -- Null once it is forgotten. The row stays as long as its jobs, whose models are fitted on one another.
    name TEXT,
    created_at BIGINT NOT NULL,
    last_place BIGINT NOT NULL,
    pin TEXT,
    -- The file of the model in use.
    model TEXT,
    -- A count of all that may call for another model, and the count that the one in use has caught up with.
    changes BIGINT NOT NULL DEFAULT 0,
    fitted BIGINT NOT NULL DEFAULT 0,
    -- A count of the times that documents were taken out. A model from an earlier count may hold their words.
    removals BIGINT NOT NULL DEFAULT 0,
    -- When any process may take up the refit, how often it has failed, and why. Null once it is done.
    upkeep_due_at BIGINT,
    upkeep_failures BIGINT NOT NULL DEFAULT 0,
    upkeep_error TEXT,
    -- When something was last erased, which every process then drops from its memory.
    erased_at BIGINT
);
CREATE UNIQUE INDEX adapters_by_name ON adapters (tenant, name);
CREATE INDEX adapters_due ON adapters (upkeep_due_at) WHERE upkeep_due_at IS NOT NULL;
CREATE INDEX adapters_erased ON adapters (erased_at) WHERE erased_at IS NOT NULL;

CREATE TABLE adapter_models (
    file TEXT PRIMARY KEY,
    adapter TEXT NOT NULL REFERENCES adapters (id) ON DELETE CASCADE,
    job TEXT NOT NULL,
    place BIGINT NOT NULL,
    revision BIGINT NOT NULL,
    -- A hash of the batches and answers that it was fitted on.
    recipe TEXT NOT NULL,
    -- The adapter's counts when those were read.
    changes BIGINT NOT NULL,
    removals BIGINT NOT NULL
);
CREATE INDEX adapter_models_of_adapter ON adapter_models (adapter);

ALTER TABLE jobs ADD COLUMN adapter TEXT;
ALTER TABLE jobs ADD COLUMN adapter_place BIGINT;
-- Retention has taken it out of the adapter, and deletes it once no model has its documents.
ALTER TABLE jobs ADD COLUMN retired BIGINT NOT NULL DEFAULT 0;
CREATE INDEX jobs_of_adapter ON jobs (adapter, status, adapter_place) WHERE adapter IS NOT NULL;

-- Erasing a document replaces it.
ALTER TABLE jobs ADD COLUMN batch_file TEXT NOT NULL DEFAULT 'batch';
-- How many documents are being erased, and how many the batch has lost.
ALTER TABLE jobs ADD COLUMN erasing BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN erased BIGINT NOT NULL DEFAULT 0;
-- As in `adapters`, for the erasure.
ALTER TABLE jobs ADD COLUMN upkeep_due_at BIGINT;
ALTER TABLE jobs ADD COLUMN upkeep_failures BIGINT NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN upkeep_error TEXT;
ALTER TABLE jobs ADD COLUMN erased_at BIGINT;
CREATE INDEX jobs_due ON jobs (upkeep_due_at) WHERE upkeep_due_at IS NOT NULL;
CREATE INDEX jobs_erased ON jobs (erased_at) WHERE erased_at IS NOT NULL;

-- The ids of the documents that a job's files must yet be written without.
CREATE TABLE erasures (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    document TEXT NOT NULL
);
CREATE INDEX erasures_of_job ON erasures (job);
