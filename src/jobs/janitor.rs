//! Chores that every process does, and that are safe to do twice: taking back the jobs of dead workers, erasing
//! what is deleted or past retention, and sweeping up blobs that a crash left without a job.

use std::collections::HashSet;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use uuid::Uuid;

use super::dispatch::AFTER_FAILURE;
use super::view::Conclusion;
use super::{Failure, Jobs, locked};
use crate::store::{self, JobRecord};

const TICK: Duration = Duration::from_millis(500);
const SWEEP_EVERY: Duration = Duration::from_hours(1);
/// Blobs without a row may belong to an upload of another process until they are this old.
pub(super) const ORPHAN_AGE: Duration = Duration::from_hours(1);
const IDS_PER_QUERY: u32 = 10_000;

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

    pub(super) async fn sweep_orphans(self) {
        repeat("sweep for orphans", SWEEP_EVERY, || self.sweep()).await;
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
            self.database.mark_deleted_after(retention).await?;
        }
        let marked = self.database.marked_deleted().await?;
        for id in &marked {
            self.erase(id).await?;
        }
        if marked.is_empty() { Ok(()) } else { self.database.scrub().await }
    }

    /// The order matters: a job that is listed, and then not arriving, and then without a row, will never get one.
    async fn sweep(&self) -> store::Result<()> {
        let mut orphans: HashSet<_> = self.blobs.jobs().await?.into_iter().collect();
        let least_age = if self.embedded && self.presence.is_alone()? { Duration::ZERO } else { ORPHAN_AGE };
        let arriving = locked(&self.arriving).clone();
        orphans.retain(|id| !arriving.contains(id) && age(id).is_some_and(|age| age >= least_age));
        let mut last = String::new();
        while !orphans.is_empty() {
            let mut ids = self.database.ids_after(&last, IDS_PER_QUERY).await?;
            for id in &ids {
                orphans.remove(id);
            }
            let Some(next) = ids.pop() else { break };
            last = next;
        }
        for id in orphans {
            self.blobs.remove(&id, |_| true).await?;
            tracing::info!(job = id, "removed the blobs of a job that does not exist");
        }
        Ok(())
    }
}

/// A job's id holds the time when it was made. `None` for a name that is no job's.
fn age(id: &str) -> Option<Duration> {
    let (seconds, _) = Uuid::try_parse(id).ok()?.get_timestamp()?.to_unix();
    Some(SystemTime::now().duration_since(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap_or_default())
}

async fn repeat<F: Future<Output = store::Result<()>>>(what: &str, every: Duration, chore: impl Fn() -> F) {
    loop {
        let result = chore().await.inspect_err(|error| tracing::warn!(%error, "cannot {what}"));
        tokio::time::sleep(if result.is_ok() { every } else { AFTER_FAILURE.max(every / 60) }).await;
    }
}
