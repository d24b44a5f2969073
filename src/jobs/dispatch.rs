//! The worker's loop: claim waiting jobs for as long as there are slots and memory for them.

use std::time::Duration;

use super::attempt::Attempt;
use super::view::{Description, from_json};
use super::{Jobs, POLL, locked};
use crate::store::{self, Claim, Lane, Lease};

/// The pause after the store has failed, which also keeps the log readable.
pub(super) const AFTER_FAILURE: Duration = Duration::from_secs(1);

impl Jobs {
    pub(super) async fn dispatch(self) {
        while !self.closing.is_cancelled() {
            let mut pause = POLL;
            for lane in Lane::ALL {
                if let Err(error) = self.fill(lane).await {
                    tracing::warn!(%error, "cannot claim jobs");
                    pause = AFTER_FAILURE;
                }
            }
            self.closing.run_until_cancelled(tokio::time::timeout(pause, self.slots.changed.notified())).await;
        }
    }

    async fn fill(&self, lane: Lane) -> store::Result<()> {
        let mut missed = None;
        while !self.closing.is_cancelled() {
            let attempts_below = self.attempts_below();
            let next = self.database.peek(lane, attempts_below).await?;
            let slot = self.slots.take_for_next(lane, next.as_ref());
            let (Some(slot), Some(&(_, memory))) = (slot, next.as_ref().filter(|_| next != missed)) else { break };
            let lease = self.new_lease();
            let Some(job) = self.database.claim(Claim { lane, attempts_below, memory }, &lease).await? else {
                // Another worker was quicker, and the job after needs more.
                missed = next;
                continue;
            };
            if job.attempts == 1 {
                let waited = job.started_at.unwrap_or_default().duration_since(job.created_at);
                metrics::histogram!("relabel_job_wait_seconds").record(waited.as_secs_f64());
            }
            let choice = from_json(&job.description).map(|job: Description| job.choice).unwrap_or_default();
            let mut attempt = Attempt::new(job.tenant, job.id, lease, job.attempts, job.memory, choice);
            (attempt.batch_file, attempt.adapter) = (job.batch_file, job.adapter);
            self.launch(attempt, slot, None);
        }
        Ok(())
    }

    /// A batch that kills the process takes its neighbours along, again and again. Running one last attempt at a
    /// time lets the innocent ones finish.
    fn attempts_below(&self) -> u32 {
        let last = self.settings.max_attempts.get();
        let occupied = last > 1 && locked(&self.attempts).values().any(|attempt| attempt.number >= last);
        if occupied { last - 1 } else { u32::MAX }
    }

    pub(super) fn new_lease(&self) -> Lease {
        Lease::new(self.presence.id(), self.settings.lease)
    }
}
