//! Taking an erasure in, and seeing it through to the last file.

use std::time::Duration;

use futures::{FutureExt, StreamExt, TryStreamExt, stream};

use crate::batch::rows_of;
use crate::jobs::view::{Description, from_json};
use crate::jobs::{Error, Job, Jobs, POLL, Result};
use crate::store::{JobRecord, Upkeep};

const READS_AT_ONCE: usize = 4;

impl Jobs {
    /// Starts to erase a document, given as a path names it, from a job and its reruns.
    pub async fn erase_from_job(&self, tenant: &str, id: &str, document: &str) -> Result<()> {
        self.erase_document(tenant, vec![self.record(tenant, id).await?], document).await.map(drop)
    }

    /// The job once nothing is being erased from it, or as it is after `patience`. `None` if it is gone.
    pub async fn wait_for_erasure(&self, tenant: &str, id: &str, patience: Duration) -> Result<Option<Job>> {
        let is_over = |record: &JobRecord| record.erasing == 0 || record.erasure_error.is_some();
        match self.wait_until(tenant, id, patience, is_over).await {
            Err(Error::NotFound) => Ok(None),
            job => job.map(Some),
        }
    }

    /// Gives the ids of those of `jobs` that have the document.
    pub(in crate::jobs) async fn erase_document(
        &self,
        tenant: &str,
        jobs: Vec<JobRecord>,
        document: &str,
    ) -> Result<Vec<String>> {
        let wanted = &serde_json::Value::from(document).to_string();
        let find = |job: JobRecord| async move {
            let (batch, memory) = self.batch_in(tenant, &job.id, &job.batch_file).await?;
            let (work, wanted) = (16 * batch.documents.len() as u64, wanted.clone());
            let find =
                move || rows_of(&batch.documents.ids, &[&wanted])[0].map(|row| batch.documents.ids.get(row).into());
            Ok::<Option<(String, String)>, Error>(memory.compute_alone(work, find).await?.map(|id| (job.id, id)))
        };
        let finds = Vec::from_iter(jobs.into_iter().map(|job| find(job).boxed()));
        let found: Vec<_> = stream::iter(finds).buffered(READS_AT_ONCE).try_collect().await?;
        let found = Vec::from_iter(found.into_iter().flatten());
        if found.is_empty() {
            return Err(Error::NoDocument);
        }
        self.database.make_room()?;
        self.database.add_erasures(&found).await?;
        found.iter().for_each(|(job, _)| self.keep_up_soon(Upkeep::Erasure, tenant, job));
        Ok(found.into_iter().map(|(job, _)| job).collect())
    }

    /// Each step may be repeated, so after a kill the work starts over.
    pub(in crate::jobs) async fn erase_documents(&self, tenant: &str, id: &str) -> Result<()> {
        let record = self.record(tenant, id).await?;
        if record.erasing == 0 {
            return Ok(());
        }
        let (documents, reruns) = (self.database.erasures(id).await?, self.reruns(tenant, id).await?);
        let handed_on = reruns.iter().flat_map(|rerun| documents.iter().map(|one| (rerun.clone(), one.clone())));
        self.database.add_erasures(&Vec::from_iter(handed_on)).await?;
        reruns.iter().for_each(|rerun| self.keep_up_soon(Upkeep::Erasure, tenant, rerun));
        // Its attempt has the batch in memory, and is yet to write what it makes of it.
        while !self.record(tenant, id).await?.status.is_finished() {
            tokio::time::sleep(POLL).await;
        }
        if !documents.is_empty() {
            self.erase_uploads_of(id).await?;
            self.rewrite(tenant, id, &documents).await?;
        }

        let record = self.record(tenant, id).await?;
        if let Some(adapter) = &record.adapter {
            self.wait_for_removals(tenant, adapter).await?;
        }
        self.wait_for_unsettled_files(id).await?;
        self.cache.forget(id);
        for rerun in &reruns {
            while self.database.job(tenant, rerun).await?.is_some_and(|rerun| rerun.erasing > 0) {
                tokio::time::sleep(POLL).await;
            }
        }
        self.database.scrub().await?;
        self.database.finish_erasures(&record).await?;
        tracing::info!(job = id, "documents erased");
        if self.database.erasures(id).await?.is_empty() { Ok(()) } else { Err(Error::Busy) }
    }

    /// The ids of the jobs that were made from this one, or from one of those.
    async fn reruns(&self, tenant: &str, id: &str) -> Result<Vec<String>> {
        let mut reruns = Vec::new();
        for job in self.database.jobs_mentioning(tenant, id).await? {
            if from_json::<Description>(&job.description)?.ancestors.iter().any(|ancestor| ancestor == id) {
                reruns.push(job.id);
            }
        }
        Ok(reruns)
    }
}
