//! What to ask a person next, and what the answers so far prove.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::adapt::audit::Audit;
use crate::adapt::{Purpose, Question};
use crate::jobs::view::to_json;
use crate::jobs::{Jobs, Result};
use crate::progress::Unwatched;

/// The covariance of the candidates, and its copies.
const QUESTION_BYTES: u64 = 32 << 20;

impl Jobs {
    /// The seed of a job's random samples. With one for all jobs, a rerun's would favour the documents it was taught.
    pub fn seed(id: &str, number: u64) -> u64 {
        xxh3_64_with_seed(id.as_bytes(), number)
    }

    /// The questions, and the names of the classes. They allow for every answer that is stored, learned or not.
    pub async fn questions(
        &self,
        tenant: &str,
        id: &str,
        purpose: Purpose,
        size: usize,
    ) -> Result<(Vec<Question>, Vec<String>)> {
        let (revision, answers) = self.answers(tenant, id, None).await?;
        let job = self.succeeded(tenant, id).await?;
        let (evidence, answers) = match &job.adapter {
            Some(adapter) => self.evidence_of_version(&job, adapter, revision).await?,
            None => (self.evidence(&job).await?, answers),
        };
        let mut classes = answers.classes.clone();
        let (bytes, seed) = (evidence.bytes_to_learn(&answers).0, Self::seed(id, 0));
        let questions = match purpose {
            Purpose::Audit => {
                let first = self.first_results(&job).await?;
                self.compute(tenant, bytes, move || evidence.audit_questions(&first, &answers, size, seed)).await?
            }
            Purpose::Learn => {
                let (_, current) = self.results_at(tenant, id, Some(revision)).await?;
                classes.clone_from(&current.classes);
                let choose = move || evidence.questions(&answers, &current, size, &Unwatched);
                self.compute(tenant, bytes + QUESTION_BYTES, choose).await??
            }
        };
        // An answer to one of these was not volunteered, which changes what it can teach.
        let asked = self.asked(id).await?;
        let new: Vec<_> = questions.iter().map(|question| question.row).filter(|row| !asked.contains(row)).collect();
        if !new.is_empty() {
            self.database.add_questions(id, &to_json(&new)).await?;
        }
        Ok((questions, classes))
    }

    /// Of the newest revision that is stored, whose number comes first.
    pub async fn audit(&self, tenant: &str, id: &str, precision: f64) -> Result<(u64, Audit)> {
        let (revision, answers) = self.answers(tenant, id, None).await?;
        let (job, sampling) = (self.succeeded(tenant, id).await?, (Self::seed(id, 0), precision));
        let first = self.first_results(&job).await?;
        if let Some(adapter) = &job.adapter {
            return Ok((revision, self.audit_version((&job, adapter, revision), first, sampling).await?));
        }
        let evidence = self.evidence(&job).await?;
        let (_, results) = self.results_at(tenant, id, Some(revision)).await?;
        let (model, (kept, working)) =
            (self.model_at(tenant, id, Some(revision)).await?, evidence.bytes_to_learn(&answers));
        let audit = move || evidence.audit(&first, (&model, &results), &answers, sampling, &Unwatched);
        Ok((revision, self.compute(tenant, kept + working, audit).await??))
    }
}
