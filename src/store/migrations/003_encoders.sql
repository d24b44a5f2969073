-- Where a text's vector may be found: in a row of a job's file of vectors, which has the last word.
CREATE TABLE vector_keys (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    place BIGINT NOT NULL,
    -- A hash of the tenant, the encoder and the text.
    hash BIGINT NOT NULL,
    PRIMARY KEY (job, place)
);
CREATE INDEX vector_keys_by_hash ON vector_keys (hash, job, place);

-- The encoders that each worker has installed.
CREATE TABLE worker_encoders (worker TEXT PRIMARY KEY, encoders TEXT NOT NULL, seen_at BIGINT NOT NULL);
