//! Folders in the storage that the database does not know, as after a restore. Only an operator decides their fate.

use std::collections::BTreeSet;
use std::sync::Arc;

use jiff::Timestamp;
use uuid::Uuid;

use super::keys::check_tenant;
use super::receipt::{RECEIPT, Receipt};
use super::submit::Plan;
use super::view::{Description, from_json, to_json};
use super::{Error, Jobs, Result};
use crate::batch::stored;
use crate::store::{self, BATCH, NewJob, QueueLimits};

const IDS_PER_QUERY: u32 = 10_000;

pub struct Stranger {
    pub id: String,
    pub created_at: Timestamp,
    files: Vec<(String, u64)>,
    receipt: Option<Receipt>,
}

impl Stranger {
    /// Unknown for a job of release 0.1.0, and for a batch that was never accepted.
    pub fn tenant(&self) -> Option<&str> {
        self.receipt.as_ref().map(|receipt| receipt.tenant.as_str())
    }

    pub fn bytes(&self) -> u64 {
        self.files.iter().map(|(_, bytes)| bytes).sum()
    }
}

impl Jobs {
    /// Oldest first. It is safe beside a running service, whose files are recorded before they are written.
    pub async fn strangers(&self) -> Result<Vec<Stranger>> {
        let mut folders: BTreeSet<_> = self.blobs.jobs().await?.into_iter().collect();
        let mut last = String::new();
        while let ids @ [.., newest] = &self.database.ids_after(&last, IDS_PER_QUERY).await?[..] {
            ids.iter().for_each(|id| _ = folders.remove(id));
            last.clone_from(newest);
        }
        let mut strangers = Vec::new();
        for id in folders {
            strangers.extend(self.stranger(id).await?);
        }
        Ok(strangers)
    }

    async fn stranger(&self, id: String) -> Result<Option<Stranger>> {
        let Some(created_at) = time_of(&id) else { return Ok(None) };
        let files = self.blobs.files(&id).await?;
        let receipt = match self.blobs.get(&id, RECEIPT).await {
            Ok(bytes) => from_json::<Receipt>(&String::from_utf8_lossy(&bytes)).ok(),
            Err(error) if error.is_missing() => None,
            Err(error) => return Err(error.into()),
        };
        // A backup may hold the draft of a batch whose receipt shows that it was accepted afterwards.
        let is_known = self.database.knows_folder(&id, receipt.is_none()).await?;
        Ok((!is_known).then_some(Stranger { id, created_at, files, receipt }))
    }

    /// Queues a stranger's batch under its old id, for its own tenant, or for `otherwise` if that is unknown.
    pub async fn adopt(&self, stranger: &Stranger, otherwise: Option<&str>) -> Result<()> {
        let (id, receipt) = (&stranger.id, stranger.receipt.as_ref());
        let unknown = || Error::internal("its tenant is not recorded; name one with --tenant");
        let tenant = check_tenant(stranger.tenant().or(otherwise).ok_or_else(unknown)?)?;
        // Where an erasure was cut short there are two, and the smaller is without the document.
        let batches = stranger.files.iter().filter(|(name, _)| name.starts_with(BATCH));
        let Some((batch_file, _)) = batches.min_by_key(|(_, bytes)| bytes) else {
            return Err(Error::internal("it holds no batch, and can only be removed"));
        };
        let batch = Arc::new(stored::decode_batch(&self.blobs.get(id, batch_file).await?)?);
        let Plan { choice, lane, memory } = self.plan(tenant, &batch, None).await?;
        let described = receipt.map(|own| from_json::<Description>(&own.description)).transpose()?;
        let described = described.unwrap_or_else(|| Description::of(&batch, None, choice)).counting(&batch);
        let description = to_json(&described);
        // A job with outputs has ended once, and its receiver has heard so.
        let has_run = stranger.files.iter().any(|(name, _)| name != batch_file && name != RECEIPT);
        let job = NewJob {
            id,
            tenant,
            lane,
            memory,
            description: &description,
            idempotency_key: receipt.and_then(|own| own.idempotency_key.as_deref()),
            request_digest: receipt.and_then(|own| own.request_digest.as_deref()),
            webhook_url: receipt.and_then(|own| own.webhook_url.as_deref()).filter(|_| !has_run),
            lease: None,
            files: &[],
            answers: None,
            adapter: described.adapter.as_ref().map(|membership| membership.name.as_str()),
            batch_file,
        };
        self.database.forget_folder(id).await?;
        let unlimited = QueueLimits { total: u32::MAX, per_tenant: u32::MAX };
        if self.database.insert(&job, unlimited).await?.is_none() {
            // The client has sent its request again since, and the key is that job's now.
            self.database.insert(&NewJob { idempotency_key: None, ..job }, unlimited).await?;
        }
        Ok(self.database.record_files(tenant, id, &stranger.files).await?)
    }

    pub async fn remove_stranger(&self, stranger: &Stranger) -> Result<()> {
        Ok(self.blobs.remove(&stranger.id, |_| true).await?)
    }

    pub(super) async fn warn_of_strangers(&self) -> store::Result<()> {
        match self.strangers().await {
            Ok(strangers) if !strangers.is_empty() => tracing::warn!(
                jobs = strangers.len(),
                "the storage holds jobs that the database does not know; see `relabel strangers --help`"
            ),
            Err(Error::Unavailable(error)) => return Err(error),
            _ => {}
        }
        Ok(())
    }
}

/// A job's id holds the time when it was made. `None` for a name that is no job's.
fn time_of(id: &str) -> Option<Timestamp> {
    let (seconds, _) = Uuid::try_parse(id).ok()?.get_timestamp()?.to_unix();
    Timestamp::from_second(seconds.try_into().ok()?).ok()
}
