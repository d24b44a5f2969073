//! One attempt at a job: solve it while a heartbeat holds the lease, write the outputs under that lease, publish.

use std::pin::pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use bytes::Bytes;
use futures::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::admission::run_in;
use super::outputs::{Encoded, decode_batch, total_bytes};
use super::slots::Slot;
use super::view::{Conclusion, Lineage, to_json};
use super::{Error, JobProgress, Jobs, Result, Status, locked, vectors};
use crate::adapt::{Batch, Outcome};
use crate::batch::stored;
use crate::encoders::{self, Assignment, Choice, Recall, to_store};
use crate::progress::Progress;
use crate::store::{self, BATCH, Draft, JobRecord, Lease, ModelRecord, NewFile, Upkeep};

/// The heartbeat also brings back a cancel from another process, which must take less than a second.
const HEARTBEAT: Duration = Duration::from_millis(400);
const STORAGE_RETRY: Duration = Duration::from_millis(500);

pub(super) struct Attempt {
    pub tenant: String,
    pub job: String,
    pub lease: Lease,
    /// From 1.
    pub number: u32,
    pub batch_file: String,
    /// The id of its adapter.
    pub adapter: Option<String>,
    pub memory: u64,
    choice: Choice,
    stopped: AtomicBool,
    /// False during a head start, while the job has no row.
    is_accepted: AtomicBool,
    /// What it has written, to be kept if it succeeds.
    drafts: Mutex<Vec<Draft>>,
    /// The index of the vectors that it has written, which must wait for the job's row.
    vector_keys: Mutex<Vec<i64>>,
    /// The model that it has written for its adapter.
    model: Mutex<Option<(ModelRecord, Draft)>>,
    progress: Mutex<JobProgress>,
    /// It has ended and writes nothing more.
    pub over: CancellationToken,
}

/// What an attempt has made, ready to be stored.
pub(super) struct Solved {
    pub encoded: Encoded,
    pub conclusion: Conclusion,
    pub vectors: Option<Vec<Bytes>>,
    /// For its adapter.
    pub model: Option<(ModelRecord, Vec<Bytes>)>,
}

/// A job that starts while it is still being stored.
pub(super) struct HeadStart {
    pub batch: Arc<Batch>,
    /// Fires once the batch and the row are stored. Dropped if they never will be.
    pub accepted: oneshot::Receiver<()>,
}

impl Attempt {
    pub fn new(tenant: String, job: String, lease: Lease, number: u32, memory: u64, choice: Choice) -> Self {
        let (stopped, is_accepted, drafts, vector_keys, model, progress, over) = Default::default();
        let (batch_file, adapter) = (BATCH.to_owned(), None);
        Self {
            tenant,
            job,
            lease,
            number,
            batch_file,
            adapter,
            memory,
            choice,
            stopped,
            is_accepted,
            drafts,
            vector_keys,
            model,
            progress,
            over,
        }
    }

    pub fn stop(&self) {
        self.stopped.store(true, Ordering::Relaxed);
    }

    /// With a `lineage`, the model is left to the adapter.
    pub fn package(&self, mut outcome: Outcome, batch: Arc<Batch>, lineage: Option<Lineage>) -> Solved {
        self.step("saving", 1.0);
        let vectors = outcome.embeddings.take().map(|embeddings| to_store(&embeddings, &batch.documents));
        drop(batch);
        let vectors = vectors.map(|vectors| {
            *locked(&self.vector_keys) = vectors::index_of(&self.tenant, &vectors);
            stored::encode_vectors(Arc::new(vectors))
        });
        let Outcome { results, report, model, summary, warnings, .. } = outcome;
        let model = lineage.is_none().then(|| model.into());
        let encoded = Encoded::new((model, report.into(), results.into()), stored::encode_model);
        let conclusion = Conclusion::Succeeded { summary, warnings, layout: encoded.layout.clone(), lineage };
        Solved { encoded, conclusion, vectors, model: None }
    }

    pub fn progress(&self) -> JobProgress {
        locked(&self.progress).clone()
    }
}

impl Progress for Attempt {
    fn step(&self, name: &'static str, fraction: f32) {
        *locked(&self.progress) = JobProgress { step: name.into(), fraction };
    }

    fn is_canceled(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
    }
}

impl Jobs {
    pub(super) fn launch(&self, attempt: Attempt, slot: Slot, head_start: Option<HeadStart>) {
        let (jobs, attempt) = (self.clone(), Arc::new(attempt));
        locked(&self.attempts).insert(attempt.lease.token.clone(), attempt.clone());
        let span = tracing::info_span!(parent: None, "job", id = attempt.job, attempt = attempt.number);
        let run = async move {
            metrics::gauge!("relabel_jobs_running").increment(1);
            // Even after a panic the lease must be let go, so that it can expire.
            drop(std::panic::AssertUnwindSafe(jobs.run(&attempt, slot, head_start)).catch_unwind().await);
            metrics::gauge!("relabel_jobs_running").decrement(1);
            locked(&jobs.attempts).remove(&attempt.lease.token);
            attempt.over.cancel();
            jobs.slots.freed();
        };
        self.tasks.spawn(run.instrument(span));
    }

    async fn run(&self, attempt: &Arc<Attempt>, slot: Slot, head_start: Option<HeadStart>) {
        let started = Instant::now();
        attempt.is_accepted.store(head_start.is_none(), Ordering::Relaxed);
        let (batch, accepted) = head_start.map(|start| (start.batch, start.accepted)).unzip();
        let accepted = async move { if let Some(signal) = accepted { signal.await.is_ok() } else { true } }.shared();
        let heartbeat = async {
            if accepted.clone().await {
                attempt.is_accepted.store(true, Ordering::Relaxed);
                self.hold_lease(attempt).await;
            }
            attempt.stop();
        };
        let mut work = pin!(async {
            let produced = self.produce(attempt, slot, batch).await;
            let conclusion = produced.unwrap_or_else(|error| Conclusion::Failed(error.into()));
            if !accepted.clone().await || attempt.is_canceled() {
                return None;
            }
            let (mut ending, token) = (conclusion.ending(), Some(attempt.lease.token.as_str()));
            if ending.status == Status::Succeeded {
                ending.files = locked(&attempt.drafts).clone();
                ending.model = locked(&attempt.model).as_ref().map(|(record, _)| record.clone());
                let keys = std::mem::take(&mut *locked(&attempt.vector_keys));
                if let Err(error) = self.database.add_vector_keys(&attempt.job, &keys).await {
                    tracing::warn!(%error, "cannot index the job's vectors; later jobs encode their texts again");
                }
            }
            let published = self.patiently(attempt, || self.database.finish(&attempt.job, token, &ending));
            published.await.ok().flatten()
        });
        let published = tokio::select! {
            published = &mut work => published,
            () = heartbeat => work.await,
        };
        match &published {
            Some(record) => {
                metrics::histogram!("relabel_job_run_seconds").record(started.elapsed().as_secs_f64());
                self.announce_end(record);
            }
            None => tracing::info!("the attempt was stopped"),
        }
        let (drafts, model) = (std::mem::take(&mut *locked(&attempt.drafts)), locked(&attempt.model).take());
        if let Some((_, draft)) = model {
            self.discard(&draft).await;
        }
        if let Some(adapter) = &attempt.adapter {
            // What it has cached may hold documents that were erased while it ran, or its own if it was stopped.
            let models = self.database.adapter_models(adapter).await.unwrap_or_default();
            if !models.iter().any(|model| model.job == attempt.job) {
                self.cache.forget(adapter);
            }
            self.keep_up_soon(Upkeep::Refit, &attempt.tenant, adapter);
        }
        if published.is_none_or(|record| record.status != Status::Succeeded) {
            self.cache.forget(&attempt.job);
            for draft in drafts {
                self.discard(&draft).await;
            }
        }
    }

    /// Returns when the lease is lost. While the database is away the work goes on: the token guards the publish.
    async fn hold_lease(&self, attempt: &Attempt) {
        loop {
            tokio::time::sleep(HEARTBEAT.min(attempt.lease.term / 4)).await;
            match self.database.renew(&attempt.job, &attempt.lease, Some(to_json(&attempt.progress()))).await {
                Ok(true) => {}
                Ok(false) => return,
                Err(error) => tracing::warn!(%error, "cannot renew the lease"),
            }
        }
    }

    /// Solves the job and stores its outputs, where nobody looks until they are published.
    async fn produce(&self, attempt: &Arc<Attempt>, mut slot: Slot, batch: Option<Arc<Batch>>) -> Result<Conclusion> {
        self.admission.memory.check(attempt.memory)?;
        let batch = match batch.or_else(|| self.cache.take(&attempt.job, &attempt.batch_file)) {
            Some(batch) => batch,
            None => {
                let bytes = self.patiently(attempt, || self.blobs.get(&attempt.job, &attempt.batch_file)).await?;
                Arc::new(run_in(slot.pool(), move || decode_batch(&bytes)).await??)
            }
        };
        let Solved { encoded, conclusion, vectors, model } = match &attempt.adapter {
            Some(adapter) => self.solve_in_adapter(attempt, adapter, slot.pool(), batch).await?,
            None => {
                let (jobs, own, runtime) = (self.clone(), attempt.clone(), Handle::current());
                let solve = move || {
                    let outcome = jobs.with_assignment(&own, &batch, &runtime, |job| (jobs.solver)(job, &batch, &*own));
                    outcome.map(|outcome| own.package(outcome, batch, None))
                };
                run_in(slot.pool(), solve).await??
            }
        };
        if attempt.is_canceled() {
            return Ok(Conclusion::Canceled);
        }
        let (job, token) = (&attempt.job, &attempt.lease.token);
        if let Some(vectors) = vectors {
            self.write_output(attempt, &vectors::file_name(token), &vectors).await?;
        }
        self.write_output(attempt, token, &encoded.pieces).await?;
        encoded.keep_in(&self.cache, job, token);
        if let Some((record, pieces)) = model {
            let file = NewFile::without_job(&attempt.tenant, &record.file.owner, &record.file.name);
            let draft = self.patiently(attempt, || self.draft(file, total_bytes(&pieces), None)).await?;
            *locked(&attempt.model) = Some((record.clone(), draft));
            self.patiently(attempt, || self.blobs.put(file.owner, file.name, &pieces)).await?;
        }
        Ok(conclusion)
    }

    /// Lets `solve` have the attempt's encoder, and the vectors that its tenant has stored. It blocks.
    pub(super) fn with_assignment(
        &self,
        attempt: &Attempt,
        batch: &Batch,
        runtime: &Handle,
        solve: impl FnOnce(&Assignment) -> Result<Outcome, encoders::Error>,
    ) -> Result<Outcome> {
        let choice = Choice::requested(batch).unwrap_or_else(|| attempt.choice.clone());
        let recall: &Recall =
            &|encoder, keys, found| runtime.block_on(self.recall(&attempt.tenant, encoder, keys, found));
        Ok(solve(&self.encoders.assign(&choice, recall)?)?)
    }

    /// Writes a file that is kept if the attempt succeeds. Its name must hold the lease's token. It counts against the
    /// tenant's quota and may pass it, since an accepted job must be able to finish.
    pub(super) async fn write_output(&self, attempt: &Attempt, name: &str, pieces: &[Bytes]) -> Result<()> {
        let draft = || {
            let needs_job = attempt.is_accepted.load(Ordering::Relaxed);
            let file = NewFile { tenant: &attempt.tenant, owner: &attempt.job, name, needs_job };
            self.draft(file, total_bytes(pieces), None)
        };
        let draft = self.patiently(attempt, draft).await?;
        locked(&attempt.drafts).push(draft);
        self.patiently(attempt, || self.blobs.put(&attempt.job, name, pieces)).await
    }

    /// Outlasts a restart of the database or the storage, and a disk that is full for a while.
    async fn patiently<T, F>(&self, attempt: &Attempt, operation: impl Fn() -> F) -> Result<T>
    where
        F: Future<Output = store::Result<T>>,
    {
        let deadline = Instant::now() + self.settings.storage_patience;
        loop {
            match operation().await {
                Ok(value) => return Ok(value),
                // A storage that is just coming back may deny having anything at all.
                Err(error) if error.is_missing() && self.blobs.ping().await.is_ok() => {
                    return Err(Error::damaged(error).in_batch());
                }
                Err(error) if error.is_refusal() || attempt.is_canceled() || Instant::now() > deadline => {
                    return Err(error.into());
                }
                Err(error) => tracing::warn!(%error, "waiting for storage"),
            }
            locked(&attempt.progress).step = "waiting for storage".into();
            tokio::time::sleep(STORAGE_RETRY).await;
        }
    }

    /// Stops an attempt and queues its job again, as if it had never been claimed.
    pub(super) async fn give_back(&self, attempt: &Attempt) {
        attempt.stop();
        if let Err(error) = self.database.release(&attempt.job, &attempt.lease.token, true).await {
            tracing::warn!(%error, job = attempt.job, "cannot give the job back; its lease will expire");
        }
    }

    /// Tells everything in this process that waits for a job's end.
    pub(super) fn announce_end(&self, record: &JobRecord) {
        drop(self.ended.send(record.id.as_str().into()));
        if record.webhook_url.is_some() {
            self.webhook_due.notify_one();
        }
        metrics::counter!("relabel_jobs_finished_total", "status" => record.status.name()).increment(1);
        tracing::info!(job = record.id, status = record.status.name(), "job finished");
    }
}
