//! A job's two blobs, and reading them back: its batch, and its outputs.
//!
//! The outputs are the model, the report and the results end to end, which takes one synced write instead of three.
//! The blob is named by the token of the lease that wrote it, and the job's row says where each part lies.
//! The newest revision that answers have made has a blob of the same shape. The model of an adapter's job is kept by
//! the adapter, and its part is empty.

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::cache::Cache;
use super::view::{Conclusion, Description, Layout, Revised, from_json};
use super::{Error, Jobs, Reservation, Result};
use crate::adapt::{Batch, Documents, Model, Report, Results, Summary};
use crate::batch::stored;
use crate::features::Content;
use crate::store::{self, AnswersRecord, JobRecord};

/// How long it is taken as known that a job has succeeded and still exists. A stream of predictions then costs a
/// query now and then, and a delete takes at least this long.
pub(super) const TRUSTED_FOR: Duration = Duration::from_millis(5);

/// Encoding a byte of text takes about as long as reading this many.
const ENCODING_COST: u64 = 2000;

/// A file's bytes, and what is decoded from them.
pub(super) const COPIES_WHILE_LOADING: u64 = 2;

fn cache_name(token: &str, part: &Range<u64>) -> String {
    format!("{token}@{}", part.start)
}

pub(super) fn total_bytes(pieces: &[Bytes]) -> u64 {
    pieces.iter().map(|piece| piece.len() as u64).sum()
}

pub(super) fn decode_batch(bytes: &[u8]) -> Result<Batch> {
    stored::decode_batch(bytes).map_err(|error| Error::from(error).in_batch())
}

/// The documents' words and rows, and a few matrices of scores.
fn memory_to_predict(documents: &Documents, classes: usize) -> u64 {
    (4 * documents.content.bytes() + documents.len() * (64 + 4 * 4 * classes)) as u64
}

/// A revision, ready to be stored.
pub(super) struct Encoded {
    pub pieces: Vec<Bytes>,
    pub layout: Layout,
    parts: Vec<(Range<u64>, Arc<dyn Any + Send + Sync>)>,
}

impl Encoded {
    pub fn new(
        (model, report, results): (Option<Arc<Model>>, Arc<Report>, Arc<Results>),
        encode_model: fn(&Model) -> Vec<Bytes>,
    ) -> Self {
        let (mut pieces, mut parts) = (Vec::new(), Vec::new());
        let mut append = |encoded: Vec<Bytes>, value: Arc<dyn Any + Send + Sync>| {
            let start = total_bytes(&pieces);
            pieces.extend(encoded);
            let range = start..total_bytes(&pieces);
            parts.push((range.clone(), value));
            range
        };
        // The results come last, so the cache drops them last.
        let layout = Layout {
            model: model.map_or(0..0, |model| append(encode_model(&model), model)),
            report: append(stored::encode_report(&report), report),
            results: append(stored::encode_results(results.clone()), results),
        };
        Self { pieces, layout, parts }
    }

    pub fn keep_in(self, cache: &Cache, job: &str, file: &str) {
        for (range, value) in self.parts {
            cache.offer(job, &cache_name(file, &range), value, range.end - range.start);
        }
    }
}

/// Where a succeeded job's outputs are.
pub(super) struct Succeeded {
    pub tenant: String,
    pub id: String,
    /// These three are revision 0's.
    pub token: String,
    layout: Layout,
    pub summary: Summary,
    pub learned: Option<Learned>,
    pub stored_revision: u64,
    pub batch_file: String,
    /// The id of its adapter.
    pub adapter: Option<String>,
}

/// The newest revision that is learned, if that is not 0.
pub(super) struct Learned {
    number: u64,
    pub file: String,
    pub layout: Layout,
}

impl Succeeded {
    pub fn revision(&self) -> u64 {
        self.learned.as_ref().map_or(0, |learned| learned.number)
    }
}

impl Jobs {
    pub(super) async fn succeeded(&self, tenant: &str, id: &str) -> Result<Succeeded> {
        let JobRecord { tenant, id, status, lease, outcome, answers, batch_file, adapter, .. } =
            self.record(tenant, id).await?;
        let (Some(token), Some(Conclusion::Succeeded { layout, summary, .. })) =
            (lease, outcome.as_deref().map(from_json).transpose()?)
        else {
            return Err(Error::NotSucceeded(status));
        };
        let AnswersRecord { stored_revision, learned_revision: number, outcome, file, .. } =
            answers.unwrap_or_default();
        let revised: Option<Revised> = outcome.as_deref().map(from_json).transpose()?;
        let learned = file.zip(revised).map(|(file, revised)| Learned { number, file, layout: revised.layout });
        Ok(Succeeded { tenant, id, token, layout, summary, learned, stored_revision, batch_file, adapter })
    }

    pub(super) async fn first_results(&self, job: &Succeeded) -> Result<Arc<Results>> {
        self.output(job, &job.token, job.layout.results.clone(), stored::decode_results).await
    }

    pub(super) async fn first_report(&self, job: &Succeeded) -> Result<Arc<Report>> {
        self.output(job, &job.token, job.layout.report.clone(), stored::decode_report).await
    }

    pub(super) async fn first_model(&self, job: &Succeeded) -> Result<Arc<Model>> {
        self.output(job, &job.token, job.layout.model.clone(), stored::decode_model).await
    }

    /// The batch as it was submitted, whatever the job's status, and the memory that it takes.
    pub async fn batch(&self, tenant: &str, id: &str) -> Result<(Arc<Batch>, Reservation)> {
        self.batch_in(tenant, id, &self.record(tenant, id).await?.batch_file).await
    }

    /// The same, from the `file` that the job's row has named.
    pub(super) async fn batch_in(&self, tenant: &str, id: &str, file: &str) -> Result<(Arc<Batch>, Reservation)> {
        let size = self.unless_deleted(tenant, id, self.blobs.size(id, file).await).await.map_err(Error::in_batch)?;
        let memory = self.reserve(tenant, COPIES_WHILE_LOADING * size).await?;
        let bytes = self.unless_deleted(tenant, id, self.blobs.get(id, file).await).await?;
        let batch = memory.compute(size, move || decode_batch(&bytes)).await??;
        memory.shrink(size);
        Ok((Arc::new(batch), memory))
    }

    /// The content of the documents at these positions of `results`, without reading the others.
    pub async fn content(
        &self,
        tenant: &str,
        id: &str,
        results: &Results,
        positions: &[usize],
    ) -> Result<Vec<Content>> {
        let file = &self.batch_file(tenant, id, results).await?;
        let memory = &self.reserve(tenant, 0).await?;
        let read = |range: Range<u64>| async move {
            memory.grow(COPIES_WHILE_LOADING * range.end.saturating_sub(range.start)).await?;
            self.batch_range(tenant, id, file, range).await
        };
        stored::read_content(read, positions).await.map_err(Error::in_batch)
    }

    /// The name of the batch whose rows are those of `results`. It fails if a document was erased since they were read.
    pub async fn batch_file(&self, tenant: &str, id: &str, results: &Results) -> Result<String> {
        let record = self.record(tenant, id).await?;
        let documents = from_json::<Description>(&record.description)?.document_count;
        if documents == results.len() as u64 { Ok(record.batch_file) } else { Err(Error::Busy) }
    }

    /// Some bytes of the stored batch of a job that is known to be the tenant's.
    pub async fn batch_range(&self, tenant: &str, id: &str, file: &str, range: Range<u64>) -> Result<Bytes> {
        self.unless_deleted(tenant, id, self.blobs.get_range(id, file, range).await).await.map_err(Error::in_batch)
    }

    /// `memory` holds the documents, and grows by what labelling them takes.
    pub async fn predict(&self, memory: &Reservation, model: Arc<Model>, documents: Documents) -> Result<Results> {
        let needed = memory_to_predict(&documents, model.expects().classes.len());
        memory.grow(needed).await?;
        let (jobs, mut work) = (self.clone(), needed);
        if model.encoder().is_some() {
            let (jobs, model) = (jobs.clone(), model.clone());
            tokio::task::spawn_blocking(move || jobs.encoders.prepare(&model)).await.map_err(Error::internal)??;
            work += documents.content.bytes() as u64 * ENCODING_COST;
        }
        Ok(memory.compute(work, move || jobs.encoders.predict(&model, documents)).await??)
    }

    pub(super) async fn output<T: Any + Send + Sync>(
        &self,
        Succeeded { tenant, id, .. }: &Succeeded,
        file: &str,
        range: Range<u64>,
        decode: impl FnOnce(&[u8]) -> Result<T, stored::Error> + Send + 'static,
    ) -> Result<Arc<T>> {
        let load = async {
            Ok((Arc::new(self.load(tenant, id, file, range.clone(), decode).await?), range.end - range.start))
        };
        self.cache.get_or_load(id, &cache_name(file, &range), load).await
    }

    pub(super) fn forget_outputs(&self, id: &str, file: &str, layout: &Layout) {
        for part in [&layout.model, &layout.report, &layout.results] {
            self.cache.take::<()>(id, &cache_name(file, part));
        }
    }

    /// Reads every part of the outputs from the storage, whatever the cache has.
    pub(super) async fn check_outputs(&self, tenant: &str, id: &str, token: &str, layout: Layout) -> Result<()> {
        if !layout.model.is_empty() {
            self.load(tenant, id, token, layout.model, stored::decode_model).await?;
        }
        self.load(tenant, id, token, layout.report, stored::decode_report).await?;
        self.load(tenant, id, token, layout.results, stored::decode_results).await.map(drop)
    }

    async fn load<T: Send + 'static>(
        &self,
        tenant: &str,
        id: &str,
        name: &str,
        range: Range<u64>,
        decode: impl FnOnce(&[u8]) -> Result<T, stored::Error> + Send + 'static,
    ) -> Result<T> {
        let size = range.end - range.start;
        let memory = self.reserve(tenant, COPIES_WHILE_LOADING * size).await?;
        let bytes = self.unless_deleted(tenant, id, self.blobs.get_range(id, name, range).await).await?;
        Ok(memory.compute(size, move || decode(&bytes)).await??)
    }

    /// A read that loses a race with a delete finds no job, and one with an erasure must be made again. Any other file
    /// that a job lacks is damage.
    pub(super) async fn unless_deleted<T>(&self, tenant: &str, id: &str, read: store::Result<T>) -> Result<T> {
        match read {
            Err(error) if error.is_missing() => {
                if self.record(tenant, id).await?.erasing > 0 {
                    return Err(Error::Busy);
                }
                // A storage that is just coming back may deny having anything at all.
                self.blobs.ping().await?;
                Err(Error::damaged(error))
            }
            read => Ok(read?),
        }
    }
}
