//! A job's blobs: their names, and reading them back.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::cache::Cache;
use super::view::Conclusion;
use super::{Error, Jobs, Result, Status};
use crate::adapt::{Batch, Documents, Model, Outcome, Report, Results, WeightedWord};
use crate::batch::stored;
use crate::features::Content;
use crate::store;

pub(super) const BATCH: &str = "batch";
const RESULTS: &str = "results";
const REPORT: &str = "report";
const MODEL: &str = "model";

/// How long it is taken as known that a job has succeeded and still exists. A stream of predictions then costs a
/// query now and then, and a delete takes at least this long.
pub(super) const TRUSTED_FOR: Duration = Duration::from_millis(5);

/// Encoding a byte of text takes about as long as reading this many.
const ENCODING_COST: u64 = 2000;

/// Each attempt writes under its own lease's token.
fn output_name(token: &str, part: &str) -> String {
    format!("{token}.{part}")
}

pub(super) fn is_output_of(name: &str, token: &str) -> bool {
    name.starts_with(token)
}

pub(super) fn total_bytes(pieces: &[Bytes]) -> u64 {
    pieces.iter().map(|piece| piece.len() as u64).sum()
}

/// An outcome, ready to be stored.
pub(super) struct Encoded {
    outputs: [Output; 3],
    conclusion: Conclusion,
}

struct Output {
    name: String,
    pieces: Vec<Bytes>,
    value: Arc<dyn Any + Send + Sync>,
}

impl Encoded {
    pub fn new(outcome: Outcome, token: &str) -> Self {
        let Outcome { results, report, model, summary, warnings } = outcome;
        let (results, report, model) = (Arc::new(results), Arc::new(report), Arc::new(model));
        let output = |part, pieces, value| Output { name: output_name(token, part), pieces, value };
        // The results come last, so the cache drops them last.
        let outputs = [
            output(MODEL, stored::encode_model(&model), model),
            output(REPORT, stored::encode_report(&report), report),
            output(RESULTS, stored::encode_results(results.clone()), results),
        ];
        Self { outputs, conclusion: Conclusion::Succeeded { summary, warnings } }
    }

    pub fn blobs(&self) -> impl Iterator<Item = (&str, &[Bytes])> {
        self.outputs.iter().map(|output| (output.name.as_str(), output.pieces.as_slice()))
    }

    pub fn keep_in(self, cache: &Cache, job: &str) -> Conclusion {
        for Output { name, pieces, value } in self.outputs {
            cache.offer(job, &name, value, total_bytes(&pieces));
        }
        self.conclusion
    }
}

impl Jobs {
    pub async fn results(&self, tenant: &str, id: &str) -> Result<Arc<Results>> {
        self.output(tenant, id, RESULTS, stored::decode_results).await
    }

    pub async fn report(&self, tenant: &str, id: &str) -> Result<Arc<Report>> {
        self.output(tenant, id, REPORT, stored::decode_report).await
    }

    pub async fn model(&self, tenant: &str, id: &str) -> Result<Arc<Model>> {
        self.output(tenant, id, MODEL, stored::decode_model).await
    }

    /// The batch as it was submitted, whatever the job's status.
    pub async fn batch(&self, tenant: &str, id: &str) -> Result<Arc<Batch>> {
        self.record(tenant, id).await?;
        Ok(self.load(tenant, id, BATCH, stored::decode_batch).await?.0)
    }

    /// The content of the documents at these positions, without reading the others.
    pub async fn content(&self, tenant: &str, id: &str, positions: &[usize]) -> Result<Vec<Content>> {
        self.record(tenant, id).await?;
        let read =
            |range| async move { self.unless_deleted(tenant, id, self.blobs.get_range(id, BATCH, range).await).await };
        stored::read_content(read, positions).await
    }

    pub async fn predict(&self, model: Arc<Model>, documents: Documents) -> Result<Results> {
        let (jobs, mut work) = (self.clone(), documents.content.bytes() as u64);
        if model.encoder().is_some() {
            let (jobs, model) = (jobs.clone(), model.clone());
            tokio::task::spawn_blocking(move || jobs.encoders.prepare(&model)).await.map_err(Error::internal)??;
            work *= ENCODING_COST;
        }
        Ok(self.compute(work, move || jobs.encoders.predict(&model, documents)).await??)
    }

    pub async fn explain(
        &self,
        model: Arc<Model>,
        content: Content,
        label: u32,
        rival: u32,
    ) -> Result<Vec<WeightedWord>> {
        self.compute(content.bytes() as u64, move || model.explain(&content, label, rival)).await
    }

    async fn output<T: Any + Send + Sync>(
        &self,
        tenant: &str,
        id: &str,
        part: &str,
        decode: fn(&[u8]) -> Result<T, stored::Error>,
    ) -> Result<Arc<T>> {
        let publisher = async {
            let record = self.record(tenant, id).await?;
            record.lease.filter(|_| record.status == Status::Succeeded).ok_or(Error::NotSucceeded(record.status))
        };
        let name = output_name(&self.publishers.get_or_ask((tenant.into(), id.into()), publisher).await?, part);
        self.cache.get_or_load(id, &name, self.load(tenant, id, &name, decode)).await
    }

    async fn load<T: Send + 'static>(
        &self,
        tenant: &str,
        id: &str,
        name: &str,
        decode: fn(&[u8]) -> Result<T, stored::Error>,
    ) -> Result<(Arc<T>, u64)> {
        let bytes = self.unless_deleted(tenant, id, self.blobs.get(id, name).await).await?;
        let size = bytes.len() as u64;
        Ok((Arc::new(self.compute(size, move || decode(&bytes)).await??), size))
    }

    /// A read that loses a race with a delete finds no job, rather than a broken store.
    async fn unless_deleted<T>(&self, tenant: &str, id: &str, read: store::Result<T>) -> Result<T> {
        if read.as_ref().is_err_and(store::Error::is_missing) {
            self.record(tenant, id).await?;
        }
        Ok(read?)
    }
}
