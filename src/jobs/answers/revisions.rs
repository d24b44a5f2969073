//! A succeeded job's results, report and model, at its newest revision or any other.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

use super::relearning::Relearned;
use crate::adapt::{Model, Report, Results};
use crate::batch::stored;
use crate::jobs::outputs::{Learned, Succeeded, TRUSTED_FOR};
use crate::jobs::{Error, Job, Jobs, Result};
use crate::store::JobRecord;

impl Jobs {
    pub async fn results(&self, tenant: &str, id: &str) -> Result<Arc<Results>> {
        Ok(self.results_at(tenant, id, None).await?.1)
    }

    pub async fn report(&self, tenant: &str, id: &str) -> Result<Arc<Report>> {
        self.report_at(tenant, id, None).await
    }

    /// It may be [`TRUSTED_FOR`] out of date.
    pub async fn model(&self, tenant: &str, id: &str) -> Result<Arc<Model>> {
        let ask = async { self.succeeded(tenant, id).await.map(Arc::new) };
        let job = self.published.get_or_ask((tenant.into(), id.into()), ask).await?;
        let (deadline, mut model) = (Instant::now() + self.settings.admission_timeout, self.model_of(&job, None).await);
        // An erasure has just replaced it, or what it was being refitted from.
        while matches!(model, Err(Error::Busy)) && Instant::now() < deadline {
            tokio::time::sleep(TRUSTED_FOR).await;
            model = self.model_at(tenant, id, None).await;
        }
        model
    }

    /// Without a `revision`, the newest that is learned. Its number comes first.
    pub async fn results_at(&self, tenant: &str, id: &str, revision: Option<u64>) -> Result<(u64, Arc<Results>)> {
        let job = &self.succeeded(tenant, id).await?;
        let number = revision.unwrap_or(job.revision());
        let read = async |Learned { file, layout, .. }: &Learned| {
            self.output(job, file, layout.results.clone(), stored::decode_results).await
        };
        let results = match number {
            0 => self.first_results(job).await?,
            _ => self.part(job, number, job.learned.as_ref().map(read), |revision| &revision.results).await?,
        };
        Ok((number, results))
    }

    pub async fn report_at(&self, tenant: &str, id: &str, revision: Option<u64>) -> Result<Arc<Report>> {
        let job = &self.succeeded(tenant, id).await?;
        let read = async |Learned { file, layout, .. }: &Learned| {
            self.output(job, file, layout.report.clone(), stored::decode_report).await
        };
        match revision.unwrap_or(job.revision()) {
            0 => self.first_report(job).await,
            number => self.part(job, number, job.learned.as_ref().map(read), |revision| &revision.report).await,
        }
    }

    pub async fn model_at(&self, tenant: &str, id: &str, revision: Option<u64>) -> Result<Arc<Model>> {
        self.model_of(&self.succeeded(tenant, id).await?, revision).await
    }

    /// The job once its results have reached `revision` or have failed to, or as it is after `patience`.
    pub async fn wait_for_revision(&self, tenant: &str, id: &str, revision: u64, patience: Duration) -> Result<Job> {
        let is_over = |record: &JobRecord| {
            record
                .answers
                .as_ref()
                .is_none_or(|answers| answers.learned_revision >= revision || answers.error.is_some())
        };
        let deadline = Instant::now() + patience;
        let job = self.wait_until(tenant, id, patience, is_over).await?;
        if let Some(adapter) = self.record(tenant, id).await?.adapter {
            self.wait_for_refit(&adapter, deadline - Instant::now()).await?;
        }
        if job.revision >= revision {
            // Until then, some process may still predict with the model before.
            tokio::time::sleep(TRUSTED_FOR).await;
        }
        Ok(job)
    }

    async fn model_of(&self, job: &Succeeded, revision: Option<u64>) -> Result<Arc<Model>> {
        let number = revision.unwrap_or(job.revision());
        if let Some(adapter) = job.adapter.as_ref().filter(|_| number <= job.stored_revision) {
            return self.model_of_version(job, adapter, number).await;
        }
        let first = self.first_model(job).await?;
        let read = async |Learned { file, layout, .. }: &Learned| {
            let first = first.clone();
            self.output(job, file, layout.model.clone(), move |bytes| stored::decode_corrections(bytes, &first)).await
        };
        match number {
            0 => Ok(first.clone()),
            number => self.part(job, number, job.learned.as_ref().map(read), |revision| &revision.model).await,
        }
    }

    /// Only the newest revision has a file, which `read` reads. One that is gone or damaged is no loss.
    async fn part<T: Any + Send + Sync>(
        &self,
        job: &Succeeded,
        number: u64,
        read: Option<impl Future<Output = Result<Arc<T>>>>,
        pick: fn(&Relearned) -> &Arc<T>,
    ) -> Result<Arc<T>> {
        if number > job.stored_revision {
            return Err(Error::NoRevision { newest: job.stored_revision });
        }
        if let Some(read) = read.filter(|_| number == job.revision()) {
            match read.await {
                Err(Error::Damaged(_)) => {}
                part => return part,
            }
        }
        Ok(pick(&*self.relearn(job, number).await?).clone())
    }
}
