//! Following a job, and stopping, retrying or erasing it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};
use uuid::Uuid;

use super::attempt::Attempt;
use super::outputs::TRUSTED_FOR;
use super::view::Conclusion;
use super::{Error, Job, Jobs, POLL, Result, Status, WIND_DOWN, locked};
use crate::store::{self, JobRecord};

/// How long a delete waits for the job's adapter to be refitted without it.
const REFIT_WITHIN: Duration = Duration::from_secs(30);

impl Jobs {
    pub async fn get(&self, tenant: &str, id: &str) -> Result<Job> {
        self.view(self.record(tenant, id).await?)
    }

    /// The job once it has finished and learned its answers, or as it is after `patience`.
    pub async fn wait(&self, tenant: &str, id: &str, patience: Duration) -> Result<Job> {
        let is_over = |record: &JobRecord| {
            let is_learning = record.answers.as_ref().is_some_and(|own| own.is_learning() && own.error.is_none());
            record.status.is_finished() && !(record.status == Status::Succeeded && is_learning)
        };
        self.wait_until(tenant, id, patience, is_over).await
    }

    pub(super) async fn wait_until(
        &self,
        tenant: &str,
        id: &str,
        patience: Duration,
        is_over: impl Fn(&JobRecord) -> bool,
    ) -> Result<Job> {
        let deadline = Instant::now() + patience;
        let mut ended = self.ended.subscribe();
        loop {
            let record = self.record(tenant, id).await?;
            if is_over(&record) || Instant::now() >= deadline || self.closing.is_cancelled() {
                return self.view(record);
            }
            self.next_news(&mut ended, id, deadline).await;
        }
    }

    /// Returns when this process has changed a job or an adapter, or another one may have.
    pub(super) async fn next_news(&self, ended: &mut Receiver<Arc<str>>, id: &str, deadline: Instant) {
        let this_one = async { while ended.recv().await.is_ok_and(|other| *other != *id) {} };
        self.closing.run_until_cancelled(timeout_at(deadline.min(Instant::now() + POLL), this_one)).await;
    }

    /// The job is canceled when this returns, and its worker stops within a second.
    pub async fn cancel(&self, tenant: &str, id: &str) -> Result<Job> {
        let (jobs, tenant, id) = (self.clone(), tenant.to_owned(), id.to_owned());
        self.to_completion(async move {
            loop {
                let record = jobs.record(&tenant, &id).await?;
                match record.status {
                    Status::Canceled => return record.try_into(),
                    Status::Succeeded | Status::Failed => return Err(Error::AlreadyFinished(record.status)),
                    Status::Queued | Status::Running => {}
                }
                if let Some(canceled) = jobs.database.finish(&id, None, &Conclusion::Canceled.ending()).await? {
                    if let Some(attempt) = jobs.attempt_of(&canceled) {
                        attempt.stop();
                    }
                    jobs.cache.forget(&id);
                    jobs.announce_end(&canceled);
                    return canceled.try_into();
                }
            }
        })
        .await
    }

    pub async fn retry(&self, tenant: &str, id: &str) -> Result<Job> {
        if let Some(record) = self.database.requeue(tenant, checked(id)?, self.limits()).await? {
            self.slots.queued();
            return record.try_into();
        }
        let record = self.record(tenant, id).await?;
        match record.status {
            Status::Failed | Status::Canceled => Err(Error::QueueFull),
            Status::Succeeded => self.rebuild(record).await,
            status => Err(Error::NotRetryable(status)),
        }
    }

    /// If this fails half way, the job is already hidden, and a second call or the janitor finishes the work.
    pub async fn delete(&self, tenant: &str, id: &str) -> Result<()> {
        let (jobs, tenant, id) = (self.clone(), tenant.to_owned(), checked(id)?.to_owned());
        self.to_completion(async move {
            jobs.database.make_room()?;
            let adapter = jobs.database.job(&tenant, &id).await?.and_then(|record| record.adapter);
            if !jobs.database.mark_deleted(&tenant, &id).await? {
                return Err(Error::NotFound);
            }
            let unreadable_everywhere = Instant::now() + TRUSTED_FOR;
            jobs.erase(&id).await?;
            if let Some(adapter) = adapter {
                let refit = timeout(REFIT_WITHIN, jobs.wait_for_removals(&tenant, &adapter));
                // The job is gone either way, and the adapter shows what it is still owed.
                drop(jobs.closing.run_until_cancelled(refit).await);
            }
            jobs.database.scrub().await?;
            sleep_until(unreadable_everywhere).await;
            Ok(())
        })
        .await
    }

    /// Removes all of a job that is marked as deleted.
    pub(super) async fn erase(&self, id: &str) -> store::Result<()> {
        drop(self.ended.send(id.into()));
        let attempts: Vec<_> = locked(&self.attempts).values().filter(|attempt| attempt.job == id).cloned().collect();
        attempts.iter().for_each(|attempt| attempt.stop());
        let writers_end = async {
            futures::future::join_all(attempts.iter().map(|attempt| attempt.over.cancelled())).await;
            // No draft can be added now, but another process may be writing one.
            while self.database.has_drafts(id).await? {
                tokio::time::sleep(POLL / 4).await;
            }
            Ok::<_, store::Error>(())
        };
        // What a writer leaves after this is still recorded, and is erased as an abandoned draft.
        timeout(WIND_DOWN, writers_end).await.unwrap_or(Ok(()))?;
        self.database.leave_adapter(id).await?;
        self.cache.forget(id);
        self.blobs.remove(id, |_| true).await?;
        self.erase_uploads_of(id).await?;
        self.database.remove_vector_keys(id).await?;
        self.database.remove(id).await?;
        tracing::info!(job = id, "job erased");
        Ok(())
    }

    pub(super) async fn record(&self, tenant: &str, id: &str) -> Result<JobRecord> {
        self.database.job(tenant, checked(id)?).await?.ok_or(Error::NotFound)
    }

    /// The job's latest attempt, if this process runs it.
    pub(super) fn attempt_of(&self, record: &JobRecord) -> Option<Arc<Attempt>> {
        locked(&self.attempts).get(record.lease.as_ref()?).cloned()
    }

    pub(super) fn view(&self, record: JobRecord) -> Result<Job> {
        let attempt = self.attempt_of(&record);
        let mut job = Job::try_from(record)?;
        if let (Some(progress), Some(attempt)) = (&mut job.progress, attempt) {
            *progress = attempt.progress();
        }
        Ok(job)
    }
}

pub(super) fn is_id(text: &str) -> bool {
    Uuid::try_parse(text).is_ok()
}

/// Only a well-formed id reaches a query or a path.
fn checked(id: &str) -> Result<&str> {
    if is_id(id) { Ok(id) } else { Err(Error::NotFound) }
}
