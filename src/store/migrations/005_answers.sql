-- A row for each job whose answers were ever changed. Every change is a revision.
CREATE TABLE answers (
    job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    -- The newest revision that is stored, and the one that the results show.
    stored_revision BIGINT NOT NULL,
    learned_revision BIGINT NOT NULL,
    -- How many answers stand, and how many of those the results include.
    stored_answers BIGINT NOT NULL,
    learned_answers BIGINT NOT NULL,
    -- What the learned revision is like and where its file is. Null at revision 0.
    revision_outcome TEXT,
    learning_error TEXT,
    -- When any process may take up the learning, and how often one has. Null once it is done.
    learning_due_at BIGINT,
    learning_attempts BIGINT NOT NULL,
    revision_file TEXT,
    -- Last, so that SQLite reads the other columns without it.
    history TEXT NOT NULL
);
CREATE INDEX answers_due ON answers (learning_due_at) WHERE learning_due_at IS NOT NULL;

CREATE TABLE answer_requests (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    idempotency_key TEXT NOT NULL,
    request_digest TEXT NOT NULL,
    revision BIGINT NOT NULL,
    PRIMARY KEY (job, idempotency_key)
);

-- The documents that were put to a person, a few in each row.
CREATE TABLE questions (job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, documents TEXT NOT NULL);
CREATE INDEX questions_of_job ON questions (job);
