//! A job's answers: their history, which is opaque text, and how far the job's results have followed it.
//!
//! A change names the revision that it was made from, so of two at once one is stored and the other starts again.

use std::time::Duration;

use sqlx::Row;
use sqlx::any::AnyRow;

use super::answers_record::AnswersRecord;
use super::database::{in_time, milliseconds};
use super::{Database, Draft, Result};

/// The wait before learning is taken up again doubles with each attempt, this many times.
const MOST_DOUBLINGS: i64 = 10;

pub struct AnswersChange<'a> {
    pub job: &'a str,
    /// What was read. The change is the revision after its `stored_revision`.
    pub from: &'a AnswersRecord,
    /// How many documents the job had lost, which decides the rows that `history` speaks of.
    pub erased: u64,
    pub history: &'a str,
    pub stored: u64,
    pub learned: u64,
    /// An idempotency key and the request's digest.
    pub request: Option<(&'a str, &'a str)>,
    /// How long other processes leave the learning to this one.
    pub head_start: Duration,
}

impl Database {
    pub async fn answers(&self, job: &str) -> Result<Option<(AnswersRecord, String)>> {
        let statement = self.sql("SELECT {answers}, history FROM answers WHERE job = $1").bind(job);
        let Some(row) = self.read(statement).await?.pop() else { return Ok(None) };
        Ok(AnswersRecord::read(&row)?.zip(Some(row.try_get("history")?)))
    }

    pub async fn history_length(&self, job: &str) -> Result<usize> {
        let statement = self.sql("SELECT CAST(octet_length(history) AS BIGINT) FROM answers WHERE job = $1");
        self.read(statement.bind(job)).await?.first().map_or(Ok(0), |row| Ok(row.try_get::<i64, _>(0)? as usize))
    }

    pub async fn questions(&self, job: &str) -> Result<Vec<String>> {
        let rows = self.read(self.sql("SELECT documents FROM questions WHERE job = $1").bind(job)).await?;
        rows.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    pub async fn add_questions(&self, job: &str, documents: &str) -> Result<()> {
        let insert = self.sql("INSERT INTO questions SELECT id, $2 FROM jobs WHERE id = $1 AND status <> 'deleted'");
        self.write(insert.bind(job).bind(documents)).await.map(drop)
    }

    /// The digest of the request that changed the job's answers under this idempotency key, and the revision it made.
    pub async fn answer_request(&self, job: &str, key: &str) -> Result<Option<(String, u64)>> {
        let statement =
            self.sql("SELECT request_digest, revision FROM answer_requests WHERE job = $1 AND idempotency_key = $2");
        let read = |row: &AnyRow| Ok((row.try_get(0)?, row.try_get::<i64, _>(1)? as u64));
        self.read(statement.bind(job).bind(key)).await?.first().map(read).transpose()
    }

    /// False if the job is deleted, its answers are no longer as they were read, or the key has been used.
    pub async fn change_answers(&self, change: &AnswersChange<'_>) -> Result<bool> {
        let upsert = self.sql(
            "INSERT INTO answers (job, stored_revision, learned_revision, stored_answers, learned_answers, history,
                learning_due_at, learning_attempts)
            SELECT id, $2 + 1, $3, $4, $5, $6, {now} + $7, 0 FROM jobs
            WHERE id = $1 AND status <> 'deleted' AND erased = $8 {for_share}
            ON CONFLICT (job) DO UPDATE SET stored_revision = excluded.stored_revision, history = excluded.history,
                stored_answers = excluded.stored_answers, learned_answers = excluded.learned_answers,
                learning_due_at = excluded.learning_due_at, learning_attempts = 0, learning_error = NULL
            WHERE answers.stored_revision = $2 AND answers.learned_revision = $3 RETURNING job",
        );
        let numbers = [change.from.stored_revision, change.from.learned_revision, change.stored, change.learned];
        let upsert = numbers.into_iter().fold(upsert.bind(change.job), |upsert, number| upsert.bind(number as i64));
        let upsert = upsert.bind(change.history).bind(milliseconds(change.head_start)).bind(change.erased as i64);
        let mut transaction = self.begin().await?;
        if in_time(upsert.fetch_all(&mut *transaction)).await?.is_empty() {
            return Ok(false);
        }
        if let Some((key, digest)) = change.request {
            let insert =
                self.sql("INSERT INTO answer_requests VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING RETURNING job");
            let insert = insert.bind(change.job).bind(key).bind(digest).bind(change.from.stored_revision as i64 + 1);
            if in_time(insert.fetch_all(&mut *transaction)).await?.is_empty() {
                return Ok(false);
            }
        }
        self.change_adapter_of(&mut transaction, change.job, false).await?;
        in_time(transaction.commit()).await?;
        Ok(true)
    }

    /// Makes `revision` the one that the results show. False if the job shows it or a later one, or no longer has the
    /// outputs of the lease `token`, from which it was learned.
    pub async fn publish_revision(
        &self,
        job: &str,
        token: &str,
        revision: u64,
        outcome: &str,
        file: &Draft,
    ) -> Result<bool> {
        // The first statement changes nothing. It locks the row, and names the file that the second one supersedes.
        let lock = self.sql(
            "UPDATE answers SET learning_attempts = 0 WHERE job = $1 AND learned_revision < $2
                AND EXISTS (SELECT 1 FROM jobs WHERE id = $1 AND status = 'succeeded' AND lease = $3 {for_share})
            RETURNING revision_file",
        );
        let publish = self.sql(
            "UPDATE answers SET learned_revision = $2, revision_outcome = $3, revision_file = $4, learning_error = NULL,
                learned_answers = CASE WHEN stored_revision = $2 THEN stored_answers ELSE learned_answers END,
                learning_due_at = CASE WHEN stored_revision > $2 THEN learning_due_at END
            WHERE job = $1",
        );
        let mut transaction = self.begin().await?;
        let locked = in_time(lock.bind(job).bind(revision as i64).bind(token).fetch_all(&mut *transaction)).await?;
        let Some(earlier) = locked.first() else { return Ok(false) };
        let publish = publish.bind(job).bind(revision as i64).bind(outcome).bind(&file.name);
        in_time(publish.execute(&mut *transaction)).await?;
        self.keep_file(&mut transaction, file).await?;
        // No reader or backup needs the earlier file: a revision whose file is gone is learned again.
        if let Some(name) = earlier.try_get::<Option<String>, _>(0)? {
            self.supersede_file(&mut transaction, job, &name, Duration::ZERO).await?;
        }
        in_time(transaction.commit()).await?;
        Ok(true)
    }

    pub async fn fail_learning(&self, job: &str, revision: u64, error: &str) -> Result<()> {
        let statement = self.sql(
            "UPDATE answers SET learning_error = $3 WHERE job = $1 AND stored_revision = $2 AND learned_revision < $2",
        );
        self.write(statement.bind(job).bind(revision as i64).bind(error)).await.map(drop)
    }

    /// The tenant and id of a job whose answers still wait to be learned, which no other process then takes for a time.
    pub async fn claim_learning(&self, head_start: Duration) -> Result<Option<(String, String)>> {
        let due = self.sql(
            "SELECT tenant, id, learning_attempts FROM answers JOIN jobs ON id = job
            WHERE learning_due_at < {now} AND status = 'succeeded' ORDER BY learning_due_at LIMIT 1",
        );
        let Some(row) = self.read(due).await?.pop() else { return Ok(None) };
        let (tenant, id, attempts): (String, String, i64) = (row.try_get(0)?, row.try_get(1)?, row.try_get(2)?);
        let claim = self.sql(
            "UPDATE answers SET learning_attempts = learning_attempts + 1, learning_due_at = {now} + $2
            WHERE job = $1 AND learning_due_at < {now} RETURNING job",
        );
        let claim = claim.bind(&id).bind(milliseconds(head_start) << (attempts + 1).min(MOST_DOUBLINGS));
        Ok((!self.write(claim).await?.is_empty()).then_some((tenant, id)))
    }
}
