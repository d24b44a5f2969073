//! Computing a revision, from the job's evidence and the answers that stood then.

use std::sync::Arc;

use futures::FutureExt;

use crate::adapt::{Evidence, Model, Report, Results, Revision, Summary};
use crate::jobs::outputs::Succeeded;
use crate::jobs::{Jobs, Result};
use crate::progress::Unwatched;

/// Reading a batch takes about this many times the memory that its evidence keeps.
pub(in crate::jobs) const COPIES_WHILE_READING: u64 = 3;

/// A revision whose parts can be handed out one by one.
pub(in crate::jobs) struct Relearned {
    pub results: Arc<Results>,
    pub report: Arc<Report>,
    pub model: Arc<Model>,
    pub summary: Summary,
}

impl From<Revision> for Relearned {
    fn from(Revision { results, report, model, summary }: Revision) -> Self {
        Self { results: results.into(), report: report.into(), model: model.into(), summary }
    }
}

/// A job that is rebuilt has another token.
pub(super) fn cache_name(job: &Succeeded, revision: u64) -> String {
    format!("{} revision {revision}", job.token)
}

impl Jobs {
    /// Callers that want one revision at once share the work.
    pub(super) async fn relearn(&self, job: &Succeeded, revision: u64) -> Result<Arc<Relearned>> {
        if let Some(adapter) = &job.adapter {
            return self.relearn_version(job, adapter, revision).await;
        }
        let (tenant, id) = (job.tenant.as_str(), job.id.as_str());
        let learn = async {
            let (_, answers) = self.answers(tenant, id, Some(revision)).await?;
            let (evidence, summary) = (self.evidence(job).await?, job.summary.clone());
            let (model, report) = (self.first_model(job).await?, self.first_report(job).await?);
            let (kept, working) = evidence.bytes_to_learn(&answers);
            let revise = move || evidence.revise((&model, &report, &summary), &answers, &Unwatched);
            Ok((Arc::new(self.compute(tenant, kept + working, revise).await??.into()), kept))
        };
        self.cache.get_or_load(id, &cache_name(job, revision), learn.boxed()).await
    }

    pub(super) async fn evidence(&self, job: &Succeeded) -> Result<Arc<Evidence>> {
        let (tenant, id, first) = (job.tenant.as_str(), job.id.as_str(), self.first_results(job).await?);
        let read = async {
            let (batch, memory) = self.batch_in(tenant, id, &job.batch_file).await?;
            let vectors = self.embeddings(tenant, id, &memory).await?.map(|embeddings| embeddings.vectors);
            let width = vectors.as_ref().or(batch.documents.content.vectors.as_ref()).map_or(0, |all| all.ncols());
            let bytes = Evidence::bytes_for(&batch, width);
            memory.grow(COPIES_WHILE_READING * bytes).await?;
            let read = move || Evidence::new(&batch, vectors.as_ref(), first, &Unwatched);
            Ok((Arc::new(memory.compute(bytes, read).await??), bytes))
        };
        self.cache.get_or_load(id, &format!("{} evidence", job.token), read).await
    }
}
