//! Bringing a job's results up to its answers. The process that took them starts at once. If it dies or fails, any
//! process takes the work up a little later.

use uuid::Uuid;

use super::changes::HEAD_START;
use super::relearning::{Relearned, cache_name};
use crate::batch::stored;
use crate::jobs::outputs::{Encoded, Succeeded};
use crate::jobs::view::{Revised, to_json};
use crate::jobs::{Error, Failure, Jobs, Result};
use crate::store::{self, NewFile};

impl Jobs {
    /// Changes that arrive while the job is learning make one revision together.
    pub(super) fn learn_soon(&self, tenant: &str, id: &str) {
        if !self.learning.ask(id) {
            return;
        }
        let (jobs, tenant, id) = (self.clone(), tenant.to_owned(), id.to_owned());
        self.until_closing(async move {
            while jobs.learning.take(&id) {
                match jobs.learn(&tenant, &id).await {
                    Ok(()) => {}
                    Err(Error::NotFound) => jobs.cache.forget(&id),
                    Err(error) => tracing::warn!(%error, job = id, "cannot learn from the answers; trying again later"),
                }
                drop(jobs.ended.send(id.as_str().into()));
            }
        });
    }

    pub(in crate::jobs) async fn resume_learning(&self) -> store::Result<()> {
        while let Some((tenant, id)) = self.database.claim_learning(HEAD_START).await? {
            self.learn_soon(&tenant, &id);
        }
        Ok(())
    }

    async fn learn(&self, tenant: &str, id: &str) -> Result<()> {
        let job = self.succeeded(tenant, id).await?;
        let number = job.stored_revision;
        if job.revision() == number {
            return Ok(());
        }
        let learned = async { self.publish(&job, number, &*self.relearn(&job, number).await?).await }.await;
        match learned {
            Ok(()) => {
                job.learned.iter().for_each(|superseded| self.forget_outputs(id, &superseded.file, &superseded.layout))
            }
            Err(error @ (Error::NotFound | Error::Busy)) => return Err(error),
            Err(error) => {
                let failure = Failure::from(error);
                tracing::warn!(job = id, code = failure.code, "cannot learn from the answers; trying again later");
                self.database.fail_learning(id, number, &to_json(&failure)).await?;
            }
        }
        Ok(())
    }

    async fn publish(&self, job: &Succeeded, number: u64, revision: &Relearned) -> Result<()> {
        let (Succeeded { tenant, id, token, .. }, Relearned { results, report, model, summary }) = (job, revision);
        let model = job.adapter.is_none().then(|| model.clone());
        let (parts, bytes) = ((model, report.clone(), results.clone()), 4 * results.probabilities.len() as u64);
        let encode = move || Encoded::new(parts, stored::encode_corrections);
        let (encoded, name) =
            (self.compute(tenant, bytes, encode).await?, format!("{token}.{}", Uuid::new_v4().simple()));
        let draft = self.write_file(NewFile::of_job(tenant, id, &name), &encoded.pieces).await?;
        let revised =
            Revised { classes: results.classes.clone(), summary: summary.clone(), layout: encoded.layout.clone() };
        encoded.keep_in(&self.cache, id, &name);
        let published = self.database.publish_revision(id, token, number, &to_json(&revised), &draft).await;
        self.cache.take::<Relearned>(id, &cache_name(job, number));
        if !matches!(published, Ok(true)) {
            self.forget_outputs(id, &name, &revised.layout);
            self.discard(&draft).await;
        }
        Ok(published.map(drop)?)
    }
}
