//! Runs a job again whose outputs were damaged in storage, if its batch is whole.

use futures::TryFutureExt;

use super::view::{Conclusion, from_json};
use super::{Error, Job, Jobs, Result, vectors};
use crate::store::JobRecord;

impl Jobs {
    /// Whole outputs are never replaced: a later release may give other labels than those that were fetched.
    pub(super) async fn rebuild(&self, record: JobRecord) -> Result<Job> {
        let JobRecord { tenant, id, .. } = &record;
        let (Some(token), Some(Conclusion::Succeeded { layout, .. })) =
            (&record.lease, record.outcome.as_deref().map(from_json).transpose()?)
        else {
            return Err(Error::NotRetryable(record.status));
        };
        match self.check_outputs(tenant, id, token, layout).and_then(|()| self.check_vectors(tenant, id, token)).await {
            Ok(()) => return Err(Error::NotRetryable(record.status)),
            Err(Error::Damaged(_)) => {}
            Err(error) => return Err(error),
        }
        self.batch(tenant, id).await?;
        match self.database.requeue_succeeded(tenant, id, token, self.limits(), self.storage.grace).await? {
            Some(queued) => {
                tracing::warn!(job = id, "rebuilding damaged outputs");
                self.cache.forget(id);
                self.slots.queued();
                queued.try_into()
            }
            None => match self.record(tenant, id).await? {
                now if now.status == record.status && now.lease == record.lease => Err(Error::QueueFull),
                now => Err(Error::NotRetryable(now.status)),
            },
        }
    }

    /// Where there are none, whoever needs them encodes the texts again.
    async fn check_vectors(&self, tenant: &str, id: &str, token: &str) -> Result<()> {
        match self.blobs.size(id, &vectors::file_name(token)).await {
            Err(error) if error.is_missing() => Ok(()),
            _ => self.embeddings(tenant, id, &self.reserve(tenant, 0).await?).await.map(drop),
        }
    }
}
