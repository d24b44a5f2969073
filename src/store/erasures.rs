//! Erasing single documents: the ids that wait, and the one step in which a job's files are replaced.

use sqlx::Row;

use super::adapter_models::READING_TIME;
use super::database::{in_time, milliseconds, rows};
use super::upkeep::UPKEEP_TERM;
use super::{AnswersRecord, Database, Draft, JobRecord, Result};

/// A job without some of its documents.
pub struct Rewritten<'a> {
    /// What was read.
    pub from: &'a JobRecord,
    /// What it becomes: its description, outcome, lease, batch file, count of erased documents, and answers.
    pub to: &'a JobRecord,
    /// The ids that it was to lose.
    pub documents: &'a [String],
    pub history: Option<&'a str>,
    pub questions: &'a str,
    /// The files that it has from now on, and the name of the one that stays beside them.
    pub files: &'a [Draft],
    pub spared: &'a str,
}

impl Database {
    /// Asks for a document to be erased from each of these jobs, or from none.
    pub async fn add_erasures(&self, wanted: &[(String, String)]) -> Result<()> {
        let mut transaction = self.begin().await?;
        for (job, document) in wanted {
            let update = self.sql(
                "UPDATE jobs SET erasing = erasing + 1, upkeep_due_at = {now} + $3, upkeep_error = NULL
                WHERE id = $1 AND status <> 'deleted'
                    AND NOT EXISTS (SELECT 1 FROM erasures WHERE job = $1 AND document = $2) RETURNING id",
            );
            let update = update.bind(job).bind(document).bind(milliseconds(UPKEEP_TERM));
            if !rows(&mut transaction, update).await?.is_empty() {
                let insert = self.sql("INSERT INTO erasures VALUES ($1, $2)");
                rows(&mut transaction, insert.bind(job).bind(document)).await?;
            }
        }
        in_time(transaction.commit()).await
    }

    pub async fn erasures(&self, job: &str) -> Result<Vec<String>> {
        let select = self.sql("SELECT document FROM erasures WHERE job = $1").bind(job);
        self.read(select).await?.iter().map(|row| Ok(row.try_get(0)?)).collect()
    }

    /// False if the job or its answers are no longer as they were read.
    pub async fn replace_job(&self, job: &Rewritten<'_>) -> Result<bool> {
        let (Rewritten { from, to, .. }, id) = (job, job.from.id.as_str());
        let update = self.sql(
            "UPDATE jobs SET description = $5, outcome = $6, lease = $7, batch_file = $8, erased = $9, erased_at = {now}
            WHERE id = $1 AND status = $2 AND coalesce(lease, '') = $3 AND erased = $4 RETURNING id",
        );
        let update = update.bind(id).bind(from.status.name()).bind(from.lease.as_deref().unwrap_or_default());
        let update = update.bind(from.erased as i64).bind(&to.description).bind(&to.outcome).bind(&to.lease);
        let mut transaction = self.begin().await?;
        if rows(&mut transaction, update.bind(&to.batch_file).bind(to.erased as i64)).await?.is_empty() {
            return Ok(false);
        }
        // The update changes nothing. It waits for a revision that is being published.
        let lock = self.sql("UPDATE answers SET stored_revision = stored_revision WHERE job = $1 RETURNING {answers}");
        let answers = rows(&mut transaction, lock.bind(id)).await?.first().map(AnswersRecord::read).transpose()?;
        let revisions = |answers: &AnswersRecord| (answers.stored_revision, answers.learned_revision);
        if answers.flatten().as_ref().map(revisions) != from.answers.as_ref().map(revisions) {
            return Ok(false);
        }
        if let Some((answers, history)) = to.answers.as_ref().zip(job.history) {
            let update = self.sql(
                "UPDATE answers SET stored_answers = $2, learned_answers = $3, revision_outcome = $4, revision_file = $5,
                    history = $6 WHERE job = $1",
            );
            let update = update.bind(id).bind(answers.stored as i64).bind(answers.learned as i64);
            rows(&mut transaction, update.bind(&answers.outcome).bind(&answers.file).bind(history)).await?;
        }
        let let_go =
            self.sql("UPDATE files SET erase_at = {now} + $2 WHERE owner = $1 AND state = 'kept' AND name <> $3");
        for statement in [
            self.sql("DELETE FROM questions WHERE job = $1").bind(id),
            self.sql("INSERT INTO questions VALUES ($1, $2)").bind(id).bind(job.questions),
            let_go.bind(id).bind(milliseconds(READING_TIME)).bind(job.spared),
        ] {
            rows(&mut transaction, statement).await?;
        }
        for draft in job.files {
            self.keep_file(&mut transaction, draft).await?;
        }
        for document in job.documents {
            let delete = self.sql("DELETE FROM erasures WHERE job = $1 AND document = $2");
            rows(&mut transaction, delete.bind(id).bind(document)).await?;
        }
        self.change_adapter_of(&mut transaction, id, true).await?;
        in_time(transaction.commit()).await.map(|()| true)
    }

    /// For ids that the job's batch does not have.
    pub async fn drop_erasures(&self, job: &str, documents: &[String]) -> Result<()> {
        for document in documents {
            self.write(self.sql("DELETE FROM erasures WHERE job = $1 AND document = $2").bind(job).bind(document))
                .await?;
        }
        Ok(())
    }

    /// Says that nothing is left of the documents that the job had lost when it was `seen`.
    pub async fn finish_erasures(&self, seen: &JobRecord) -> Result<()> {
        let mut transaction = self.begin().await?;
        // Once the row is locked, the next statement sees every id that was added.
        let lock = self.sql("UPDATE jobs SET upkeep_error = NULL, upkeep_failures = 0 WHERE id = $1").bind(&seen.id);
        rows(&mut transaction, lock).await?;
        let update = self.sql(
            "UPDATE jobs SET erasing = (SELECT count(*) FROM erasures WHERE job = $1),
                upkeep_due_at = CASE WHEN EXISTS (SELECT 1 FROM erasures WHERE job = $1) THEN upkeep_due_at END
            WHERE id = $1 AND erased = $2",
        );
        rows(&mut transaction, update.bind(&seen.id).bind(seen.erased as i64)).await?;
        in_time(transaction.commit()).await
    }
}
