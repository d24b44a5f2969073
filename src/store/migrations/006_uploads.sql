-- The upload that a job was made from, which holds the job's documents too and so is erased with it.
CREATE TABLE job_uploads (
    job TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    upload TEXT NOT NULL,
    PRIMARY KEY (job, upload)
);
