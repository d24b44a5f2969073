//! Taking a job in. It is accepted once its batch and then its row are synced.

use std::sync::Arc;

use serde_json::Value;
use tokio::sync::oneshot;
use uuid::Uuid;

use super::answers::first_history;
use super::attempt::{Attempt, HeadStart};
use super::keys::digest;
use super::outputs::total_bytes;
use super::repeat::of_this_release;
use super::view::{Description, Membership, from_json, to_json};
use super::{Error, Job, Jobs, Precedent, Reservation, Result};
use crate::adapt::{Answers, Batch};
use crate::batch::stored;
use crate::encoders::Choice;
use crate::settings::Role;
use crate::store::{self, BATCH, JobRecord, Lane, Lease, NewFile, NewJob, QueueLimits};

/// An encoder, or a fit on source documents, takes long and little memory. A job with either is small only up to
/// this many documents.
const SMALL_SLOW_DOCUMENTS: usize = 200;
/// A job is fitted together with its adapter's documents, and so is small only while those are at most this many.
const SMALL_ADAPTER_DOCUMENTS: u64 = 5000;

/// Making a batch's checksums is about this many times as fast as reading it.
const CHECKSUM_SPEEDUP: u64 = 50;

pub struct Submission {
    pub batch: Batch,
    pub metadata: Option<Value>,
    pub webhook_url: Option<String>,
    pub idempotency: Option<Idempotency>,
    /// The job that it is a rerun of.
    pub parent: Option<String>,
    /// The name of the adapter that it joins.
    pub adapter: Option<String>,
    /// Its revision 1, which it learns once it has succeeded.
    pub answers: Option<Answers>,
    /// What the batch takes, held until it is stored.
    pub memory: Option<Reservation>,
}

impl From<Batch> for Submission {
    fn from(batch: Batch) -> Self {
        Self {
            batch,
            metadata: None,
            webhook_url: None,
            idempotency: None,
            parent: None,
            adapter: None,
            answers: None,
            memory: None,
        }
    }
}

pub struct Idempotency {
    pub key: String,
    /// Equal for two requests exactly when they ask for the same thing.
    pub digest: String,
}

/// How a batch is to be run.
pub(super) struct Plan {
    pub choice: Choice,
    pub lane: Lane,
    pub memory: u64,
}

impl Jobs {
    /// Whether a job would be taken now, which is worth knowing before a long upload.
    pub async fn check_room(&self, tenant: &str) -> Result<()> {
        self.blobs.check_space(0)?;
        self.check_quota(tenant).await?;
        if self.database.has_room(tenant, self.limits()).await? { Ok(()) } else { Err(Error::QueueFull) }
    }

    /// What [`Self::submit`] checks of a `webhook_url`.
    pub fn check_webhook(&self, url: &str) -> Result<()> {
        self.webhooks.guard.check_url(url).map(drop)
    }

    /// What [`Self::submit`] checks of the option `encoder`.
    pub fn check_encoder(&self, batch: &Batch) -> Result<()> {
        Ok(self.encoders.check(batch)?)
    }

    /// A request that repeats an idempotency key gets the job that the first one made.
    pub async fn submit(&self, tenant: &str, submission: Submission) -> Result<Job> {
        let (jobs, tenant) = (self.clone(), tenant.to_owned());
        let id = Uuid::now_v7().to_string();
        self.to_completion(async move { jobs.admit(&id, &tenant, submission).await?.try_into() }).await
    }

    async fn admit(&self, id: &str, tenant: &str, submission: Submission) -> Result<JobRecord> {
        let Submission { batch, metadata, webhook_url, idempotency, parent, adapter, answers, memory: reserved } =
            submission;
        // Hashed, a key of any length and any characters fits every database.
        let idempotency = idempotency
            .map(|sent| Idempotency { key: digest(&sent.key), digest: of_this_release(&digest(&sent.digest)) });
        let batch = Arc::new(batch);
        match (self.replay(tenant, idempotency.as_ref()).await, &idempotency) {
            (Ok(Some(earlier)), _) => return Ok(earlier),
            (Err(Error::IdempotencyMismatch), Some(Idempotency { key, .. })) => {
                return self.repeated_job(tenant, key, batch, metadata, webhook_url).await;
            }
            (other, _) => other?,
        };
        let webhook_url = webhook_url.map(|url| self.webhooks.guard.check_url(&url)).transpose()?;
        let precedent = match &adapter {
            Some(name) => self.check_adapter(tenant, name, &batch).await?,
            None => Precedent::default(),
        };
        let Plan { choice, lane, memory } = self.plan(tenant, &batch, precedent.choice).await?;
        let lane = if precedent.documents > SMALL_ADAPTER_DOCUMENTS { Lane::Large } else { lane };
        let ancestors = match &parent {
            Some(parent) => from_json::<Description>(&self.record(tenant, parent).await?.description)?.ancestors,
            None => Vec::new(),
        };
        let document_count = batch.documents.len() as u64;
        let answers = answers.map(|own| (first_history(&own, batch.classes.len()), own.given.len() as u64));
        // Only the queue knows whether an adapter's earlier jobs have ended.
        let head_start =
            adapter.is_none().then(|| self.start_at_once(tenant, id, &batch, &choice, lane, memory)).flatten();
        let (ancestors, membership) =
            (ancestors.into_iter().chain(parent).collect(), adapter.as_ref().map(|name| Membership::of(name, &batch)));
        let description =
            to_json(&Description { ancestors, adapter: membership, ..Description::of(&batch, metadata, choice) });
        let (core, shared) = (self.reserve(tenant, 0).await?, batch.clone());
        let work = batch.documents.content.bytes() as u64 / CHECKSUM_SPEEDUP;
        let pieces = core.compute_alone(work, || stored::encode_batch(shared)).await?;
        let files = [self.write_file(NewFile::without_job(tenant, id, BATCH), &pieces).await?];
        // A waiting batch stays in memory if there is room, so that this process need not read it back.
        if head_start.is_none() && self.role != Role::Api {
            self.cache.offer(id, BATCH, batch.clone(), total_bytes(&pieces));
        }
        drop((batch, pieces, reserved));

        let (lease, accepted) = head_start.unzip();
        let job = NewJob {
            id,
            tenant,
            lane,
            memory,
            description: &description,
            idempotency_key: idempotency.as_ref().map(|idempotency| idempotency.key.as_str()),
            request_digest: idempotency.as_ref().map(|idempotency| idempotency.digest.as_str()),
            webhook_url: webhook_url.as_ref().map(url::Url::as_str),
            lease: lease.as_ref(),
            batch_file: BATCH,
            files: &files,
            adapter: adapter.as_deref(),
            answers: answers.as_ref().map(|(history, count)| (history.as_str(), *count)),
        };
        let record = match self.database.insert(&job, self.limits()).await {
            Ok(Some(record)) => record,
            refused => {
                self.cache.forget(id);
                // After any other error the database is likely away, and the draft is left to fall due.
                if refused.as_ref().err().is_none_or(store::Error::is_full) {
                    self.discard(&files[0]).await;
                }
                refused?;
                return self.replay(tenant, idempotency.as_ref()).await?.ok_or(Error::QueueFull);
            }
        };
        match accepted {
            Some(accepted) => {
                accepted.send(()).ok();
                metrics::histogram!("relabel_job_wait_seconds").record(0.0);
            }
            None => self.slots.queued(),
        }
        self.write_receipt(&job).await;
        metrics::counter!("relabel_jobs_submitted_total").increment(1);
        metrics::counter!("relabel_documents_submitted_total").increment(document_count);
        tracing::info!(job = id, tenant, documents = document_count, memory, "job accepted");
        Ok(record)
    }

    /// A batch that names no encoder gets its adapter's `usual` one, so that the earlier vectors go on counting.
    pub(super) async fn plan(&self, tenant: &str, batch: &Arc<Batch>, usual: Option<Choice>) -> Result<Plan> {
        let choice = match usual.filter(|_| self.encoders.is_open(batch)) {
            Some(usual) => usual,
            None => self.choose_encoder(tenant, batch).await?,
        };
        let plan = self.plan_with(tenant, batch, choice).await;
        // A default must not turn away a batch that can be served without it.
        if matches!(plan, Err(Error::TooLarge { .. })) && self.encoders.is_open(batch) {
            return self
                .plan_with(tenant, batch, Choice::words_alone("their vectors would not fit in jobs.memory"))
                .await;
        }
        plan
    }

    async fn plan_with(&self, tenant: &str, batch: &Arc<Batch>, choice: Choice) -> Result<Plan> {
        let (jobs, counted, chosen) = (self.clone(), batch.clone(), choice.clone());
        let estimate = move || jobs.encoders.estimated_memory(&counted, &chosen);
        let work = batch.documents.content.bytes() as u64;
        let (own_memory, model_memory) = self.reserve(tenant, 0).await?.compute(work, estimate).await??;
        let memory = own_memory + model_memory;
        self.check_workers_memory(memory)?;
        Ok(Plan { lane: self.lane(batch, &choice, own_memory), choice, memory })
    }

    /// With a free slot and nobody waiting, the job is solved while its batch is being synced.
    fn start_at_once(
        &self,
        tenant: &str,
        id: &str,
        batch: &Arc<Batch>,
        choice: &Choice,
        lane: Lane,
        memory: u64,
    ) -> Option<(Lease, oneshot::Sender<()>)> {
        let slot = self.slots.take_if_drained(lane, tenant, memory).filter(|_| !self.closing.is_cancelled())?;
        let (lease, (signal, accepted)) = (self.new_lease(), oneshot::channel());
        let head_start = HeadStart { batch: batch.clone(), accepted };
        self.launch(
            Attempt::new(tenant.to_owned(), id.to_owned(), lease.clone(), 1, memory, choice.clone()),
            slot,
            Some(head_start),
        );
        Some((lease, signal))
    }

    async fn replay(&self, tenant: &str, idempotency: Option<&Idempotency>) -> Result<Option<JobRecord>> {
        let Some(Idempotency { key, digest }) = idempotency else { return Ok(None) };
        match self.database.job_by_idempotency_key(tenant, key).await? {
            Some(earlier) if earlier.request_digest.as_ref() != Some(digest) => Err(Error::IdempotencyMismatch),
            earlier => Ok(earlier),
        }
    }

    fn lane(&self, batch: &Batch, choice: &Choice, memory: u64) -> Lane {
        let documents = batch.documents.len() + batch.source.as_ref().map_or(0, |source| source.labels.len());
        let slow = (choice.encoder.is_some() || batch.source.is_some()) && documents > SMALL_SLOW_DOCUMENTS;
        if slow || memory > self.settings.small_memory.as_u64() { Lane::Large } else { Lane::Small }
    }

    /// An API process cannot know its workers' memory unless it is told.
    pub(super) fn check_workers_memory(&self, needed: u64) -> Result<()> {
        if self.role != Role::Api || self.settings.memory.is_some() {
            self.admission.memory.check(needed)
        } else {
            Ok(())
        }
    }

    pub(super) fn limits(&self) -> QueueLimits {
        QueueLimits { total: self.settings.max_queued, per_tenant: self.settings.max_queued_per_tenant }
    }
}
