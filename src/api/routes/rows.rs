//! A job's rows as bodies: a page, a stream, or rows with their text and words.

use std::sync::Arc;

use axum::body::Body;
use bytes::Bytes;
use futures::{StreamExt, stream};
use serde::Serialize;
use utoipa::ToSchema;

use crate::adapt::{Results, WeightedWord};
use crate::api::problem::Problem;
use crate::batch::{ResultFormat, RowWriter};
use crate::features::Content;
use crate::jobs::Jobs;

/// A chunk of a stream holds about this many values, which is half a megabyte.
const CHUNK_VALUES: usize = 32_000;
/// A page is cut short at about this many values, which only many classes reach.
const PAGE_VALUES: usize = 1_000_000;
const CHUNKS_AHEAD: usize = 4;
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

    /// Every row. Chunks are written on the blocking pool, a few ahead of the socket and no more.
    pub fn stream(self, format: ResultFormat) -> Body {
        let (length, step) = (self.results.len(), self.rows_in(CHUNK_VALUES));
        let shared = Arc::new((self.writer(format), self));
        let chunks = stream::iter((0..length).step_by(step)).map(move |start| {
            let shared = shared.clone();
            tokio::task::spawn_blocking(move || {
                let (writer, selection) = &*shared;
                let mut chunk = Vec::new();
                if start == 0 {
                    writer.header(&mut chunk);
                }
                let rows = (start..length.min(start + step)).filter(|&row| selection.keeps(row));
                writer.rows(&selection.results, rows, &mut chunk);
                Bytes::from(chunk)
            })
        });
        Body::from_stream(chunks.buffered(CHUNKS_AHEAD))
    }

    /// Each of `rows` as a JSON object with the fields of its [`Explanation`] added.
    pub async fn explained(
        &self,
        jobs: &Jobs,
        tenant: &str,
        id: &str,
        rows: &[usize],
    ) -> Result<Vec<Vec<u8>>, Problem> {
        let (model, contents) = tokio::try_join!(jobs.model(tenant, id), jobs.content(tenant, id, rows))?;
        let writer = self.writer(ResultFormat::JsonLines);
        let mut objects = Vec::with_capacity(rows.len());
        for (&row, content) in rows.iter().zip(contents) {
            let (text, rival) = (text_of(&content), self.results.rival(row));
            let words = jobs.explain(model.clone(), content, self.results.labels[row], rival).await?;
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
