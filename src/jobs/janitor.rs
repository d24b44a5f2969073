//! Chores that every process does, and that are safe to do twice: taking back the jobs of dead workers, erasing
//! the jobs and files that the database says are dead, and renewing this process's drafts.

use std::time::Duration;

use futures::TryFutureExt;

use super::dispatch::AFTER_FAILURE;
use super::view::Conclusion;
use super::{Failure, Jobs};
use crate::settings::Role;
use crate::store::{self, JobRecord};

const TICK: Duration = Duration::from_millis(500);
const RENEW_DRAFTS_EVERY: Duration = Duration::from_mins(1);

impl Jobs {
    pub(super) async fn watch_leases(self) {
        repeat("watch the leases", TICK, || self.reclaim()).await;
    }

    pub(super) async fn erase_leftovers(self) {
        // A crash may have come between a delete and its scrub.
        if let Err(error) = self.database.scrub().await {
            tracing::warn!(%error, "cannot scrub the database");
        }
        repeat("erase deleted jobs", TICK, || self.erase_marked()).await;
    }

    pub(super) async fn keep_drafts_alive(self) {
        repeat("renew the drafts", RENEW_DRAFTS_EVERY, || self.renew_drafts()).await;
    }

    pub(super) async fn keep_telling_encoders(self) {
        repeat("tell which encoders are installed", self.settings.lease / 3, || self.tell_installed_encoders()).await;
    }

    /// Once, at the start.
    pub(super) async fn take_stock(self) {
        while let Err(error) = self.record_older_files().and_then(|()| self.warn_of_strangers()).await {
            tracing::warn!(%error, "cannot take stock of the storage");
            tokio::time::sleep(RENEW_DRAFTS_EVERY).await;
        }
    }

    async fn reclaim(&self) -> store::Result<()> {
        for worker in self.presence.departed()? {
            self.database.expire_worker(&worker).await?;
            self.presence.forget(&worker)?;
        }
        for record in self.database.expired().await? {
            // An attempt of this process is alive, whatever kept its heartbeat from the database.
            if self.attempt_of(&record).is_none() {
                self.take_back(&record).await?;
            }
        }
        if self.role != Role::Api && self.database.adopt_older_jobs().await? {
            self.slots.queued();
        }
        metrics::gauge!("relabel_memory_reserved_bytes").set(self.admission.memory.held() as f64);
        self.resume_learning().await?;
        self.resume_upkeep().await?;
        let backlog = self.database.backlog().await?;
        metrics::gauge!("relabel_jobs_queued").set(backlog.jobs as f64);
        metrics::gauge!("relabel_jobs_oldest_queued_seconds").set(backlog.oldest.as_secs_f64());
        Ok(())
    }

    async fn take_back(&self, record: &JobRecord) -> store::Result<()> {
        let token = record.lease.as_deref().unwrap_or_default();
        if record.attempts >= self.settings.max_attempts.get() {
            let detail = format!(
                "the job's worker died or hung on each of {} attempts, perhaps for lack of memory; retry it, or split \
                 the batch",
                record.attempts
            );
            let ending = Conclusion::Failed(Failure { code: "worker_lost".into(), detail }).ending();
            let Some(failed) = self.database.finish(&record.id, Some(token), &ending).await? else { return Ok(()) };
            self.announce_end(&failed);
        } else if self.database.release(&record.id, token, false).await? {
            self.slots.queued();
        } else {
            return Ok(());
        }
        metrics::counter!("relabel_jobs_leases_expired_total").increment(1);
        tracing::warn!(job = record.id, attempt = record.attempts, "the job's worker was lost");
        Ok(())
    }

    async fn erase_marked(&self) -> store::Result<()> {
        self.cache.trim();
        self.database.hold_back_room()?;
        if let Some(retention) = self.settings.retention {
            self.database.retire_versions_after(retention).await?;
            self.database.mark_deleted_after(retention).await?;
        }
        let marked = self.database.marked_deleted().await?;
        for id in &marked {
            self.erase(id).await?;
        }
        if !marked.is_empty() {
            self.database.scrub().await?;
        }
        self.erase_due_files().await
    }
}

async fn repeat<F: Future<Output = store::Result<()>>>(what: &str, every: Duration, chore: impl Fn() -> F) {
    loop {
        let result = chore().await.inspect_err(|error| tracing::warn!(%error, "cannot {what}"));
        tokio::time::sleep(if result.is_ok() { every } else { AFTER_FAILURE.max(every / 60) }).await;
    }
}
