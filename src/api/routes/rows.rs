//! A job's rows as bodies: a page, a stream, or rows with their text and words.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::Serialize;
use utoipa::ToSchema;

use crate::adapt::{Results, WeightedWord};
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
    pub changed: Option<bool>,
    pub label: Option<u32>,
    pub original_label: Option<u32>,
    pub top: Option<usize>,
}

/// Why a document has its label.
#[derive(Serialize, ToSchema)]
pub struct Explanation {
    /// Null for a document that came as `features` or a `vector` alone.
    #[schema(required)]
    text: Option<String>,
    /// The class that the label won against: the original label if it changed, or else the runner-up.
    rival: String,
    /// The words that weighed most: for the label if positive, for the rival if negative.
    words: Vec<WeightedWord>,
}

impl Selection {
    pub fn all(results: Arc<Results>) -> Self {
        Self { results, changed: None, label: None, original_label: None, top: None }
    }

    fn keeps(&self, row: usize) -> bool {
        self.changed.is_none_or(|changed| changed == self.results.changed(row))
            && self.label.is_none_or(|label| label == self.results.labels[row])
            && self.original_label.is_none_or(|label| Some(label) == self.results.original_label(row))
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

    fn writer(&self, format: ResultFormat) -> RowWriter {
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
                let mut chunk = Vec::new();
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

    /// Each of `rows` as a JSON object with the fields of its [`Explanation`] added.
    pub async fn explained(
        &self,
        jobs: &Jobs,
        tenant: &str,
        id: &str,
        revision: u64,
        rows: &[usize],
    ) -> Result<Vec<Vec<u8>>, Problem> {
        let (model, contents) =
            tokio::try_join!(jobs.model_at(tenant, id, Some(revision)), jobs.content(tenant, id, rows))?;
        let writer = self.writer(ResultFormat::JsonLines);
        let mut objects = Vec::with_capacity(rows.len());
        for (&row, content) in rows.iter().zip(contents) {
            let (text, rival) = (text_of(&content), self.results.rival(row));
            let words = jobs.explain(tenant, model.clone(), content, self.results.labels[row], rival).await?;
            let explanation = Explanation { text, rival: self.results.classes[rival as usize].clone(), words };
            let (mut line, added) = (Vec::new(), serde_json::to_vec(&explanation).expect("plain data serialises"));
            writer.rows(&self.results, std::iter::once(row), &mut line);
            let open_row = line.strip_suffix(b"}\n").expect("a row is an object on one line");
            objects.push([open_row, b",", &added[1..]].concat());
        }
        Ok(objects)
    }
}

/// The text of a single document's content.
pub fn text_of(content: &Content) -> Option<String> {
    content.texts().map(|texts| texts.get(0).to_owned())
}
