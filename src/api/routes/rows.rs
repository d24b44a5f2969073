//! A job's rows as bodies: a page or a stream.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures::{StreamExt, stream};

use crate::adapt::{Filter, Results};
use crate::api::download;
use crate::api::problem::Problem;
use crate::batch::{self, Format, ResultFormat, RowWriter};
use crate::features::Content;
use crate::jobs::{Jobs, Reservation};

/// A chunk of a stream holds about this many values, which is half a megabyte.
const CHUNK_VALUES: usize = 32_000;
/// A page is cut short at about this many values, which only many classes reach.
const PAGE_VALUES: usize = 1_000_000;
const CHUNKS_AHEAD: usize = 4;
/// About how much JSON a value takes, beside its name.
const VALUE_BYTES: usize = 20;
/// The values of a row beside its scores.
const FIXED_VALUES: usize = 6;

/// The rows that a request asks for, and how many scores of each.
pub struct Selection {
    pub results: Arc<Results>,
    pub filter: Filter,
    pub top: Option<usize>,
}

impl Selection {
    pub fn all(results: Arc<Results>) -> Self {
        Self { results, filter: Filter::default(), top: None }
    }

    fn keeps(&self, row: usize) -> bool {
        self.filter.keeps(&self.results, row)
    }

    /// How many rows make up that many `values`.
    fn rows_in(&self, values: usize) -> usize {
        let scores = self.results.classes.len().min(self.top.unwrap_or(usize::MAX));
        values.div_ceil(scores + FIXED_VALUES)
    }

    /// About how many bytes that many rows take as JSON.
    pub fn bytes_of(&self, rows: usize) -> u64 {
        let classes = &self.results.classes;
        let name = classes.iter().map(String::len).sum::<usize>() / classes.len();
        (rows * (classes.len().min(self.top.unwrap_or(usize::MAX)) + FIXED_VALUES) * (name + VALUE_BYTES)) as u64
    }

    pub fn writer(&self, format: ResultFormat) -> RowWriter {
        RowWriter::new(&self.results, format, self.top)
    }

    /// Up to `limit` rows from `start` on, and the row that the next page starts at.
    pub fn page(&self, start: usize, limit: usize) -> (Vec<usize>, Option<usize>) {
        let mut kept = (start..self.results.len()).filter(|&row| self.keeps(row));
        (kept.by_ref().take(limit.min(self.rows_in(PAGE_VALUES))).collect(), kept.next())
    }

    pub fn json_array(&self, rows: impl Iterator<Item = usize>) -> Vec<u8> {
        let mut array = Vec::new();
        self.writer(ResultFormat::Json).rows(&self.results, rows, &mut array);
        array
    }

    /// Every row. Chunks are written a few ahead of the socket and no more.
    pub async fn stream(self, memory: Reservation, format: ResultFormat) -> Result<Body, Problem> {
        let (length, step) = (self.results.len(), self.rows_in(CHUNK_VALUES));
        let chunk_bytes = self.bytes_of(step.min(length));
        memory.grow(chunk_bytes * length.div_ceil(step).min(CHUNKS_AHEAD + 2) as u64).await?;
        let shared = Arc::new((self.writer(format), self));
        let chunks = stream::iter((0..length).step_by(step)).map(move |start| {
            let (shared, memory) = (shared.clone(), memory.clone());
            let write = move || {
                let (writer, selection) = &*shared;
                let mut chunk = Vec::with_capacity(chunk_bytes as usize);
                if start == 0 {
                    writer.header(&mut chunk);
                }
                let rows = (start..length.min(start + step)).filter(|&row| selection.keeps(row));
                writer.rows(&selection.results, rows, &mut chunk);
                Bytes::from(chunk)
            };
            // A task of its own gives its place up even while the client takes nothing.
            let writing = tokio::spawn(async move { memory.compute(chunk_bytes, write).await });
            async { Ok::<_, Problem>(writing.await??) }
        });
        Ok(Body::from_stream(chunks.buffered(CHUNKS_AHEAD)))
    }

    /// Every row as a file, after the own columns of the job `of_job`, if there is one.
    pub async fn file(
        self,
        jobs: &Jobs,
        tenant: &str,
        of_job: Option<String>,
        format: Format,
    ) -> Result<Body, Problem> {
        let batch = match of_job {
            Some(job) => Some((job.clone(), jobs.batch_file(tenant, &job, &self.results).await?)),
            None => None,
        };
        download::start(jobs, tenant, move |download, out| {
            let table = batch.map(|batch| download.table(batch)).transpose()?;
            download.take(batch::memory_to_write(&self.results, table.as_ref(), format)?)?;
            let selection = batch::Selection { results: &self.results, keeps: &|row| self.keeps(row), top: self.top };
            batch::write_file(selection, table, format, out)
        })
        .await
    }
}

/// The text of a single document's content.
pub fn text_of(content: &Content) -> Option<String> {
    content.texts().map(|texts| texts.get(0).to_owned())
}
