//! Bytes → a validated [`Batch`], and results → bytes. The service and the command line both come through here.
//!
//! A parser for each format lays records on a [`tape`] and [`feed`]s them on. A [`layout`] finds each record's
//! [`fields`], [`printed`] turns a cell into a value, [`scores`] a value into the classifier's output, and
//! [`documents`] collects it all in columns. When the input has ended, [`assemble`] settles the [`classes`] and the
//! kind of the scores.

mod answers;
mod assemble;
mod class_order;
mod classes;
mod collect;
mod compression;
mod content;
mod csv_cells;
mod documents;
mod error;
pub mod evaluation;
mod feed;
mod fields;
mod foreign;
mod format;
mod identify;
mod json;
mod json_documents;
mod layout;
mod limits;
mod notes;
mod options;
mod own_cells;
mod parameters;
mod preview;
mod printed;
mod question_table;
mod request;
mod rerun;
mod rows;
mod scores;
pub mod stored;
mod table;
mod tape;
mod targets;
mod write;

use std::io::Read;

use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::answers::{SentAnswer, SentAnswers, rows_of};
use self::collect::{collect, collect_bytes};
pub use self::compression::Compression;
pub use self::error::{ERROR_CODES, Error, ErrorKind};
use self::feed::List;
pub use self::format::Format;
pub use self::identify::{HEAD_BYTES, identify};
pub use self::limits::{Limits, Meter};
pub use self::parameters::{QUERY_PARAMETERS, is_about_columns, is_adapter_name};
pub use self::preview::{Columns, Preview};
pub use self::question_table::{QuestionTable, holds_answers};
pub use self::request::Request;
pub use self::rerun::Rerun;
pub use self::rows::{ResultFormat, ResultRow, RowWriter};
pub use self::write::{DoesNotFit, Selection, keep_own_rows, memory_to_write, write_file};
use crate::adapt::{Batch, Documents, Expected, Method, ScoreKind};
use crate::features::Strings;

/// Compression seldom shrinks text by more.
const USUAL_EXPANSION: u64 = 5;

#[derive(Debug)]
pub struct Submission {
    pub batch: Batch,
    pub metadata: Option<Map<String, Value>>,
    pub webhook_url: Option<String>,
    pub adapter: Option<String>,
    pub reading: Reading,
    /// Each document's value in the column that was withheld, up to the last that has one; empty where there is none.
    pub truth: Strings,
}

/// How a batch was read.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Reading {
    pub format: Format,
    pub method: Method,
    pub document_count: usize,
    pub classes: Vec<String>,
    /// As stated or inferred. Null if there were no scores, or if the black boxes differ in it.
    pub score_kind: Option<ScoreKind>,
    /// Null unless the batch was a table.
    pub columns: Option<Columns>,
    /// How many documents the classifier gave no answer for.
    pub unanswered: usize,
    /// What was guessed, and the parameter that overrides each guess.
    pub guesses: Vec<String>,
    pub warnings: Vec<String>,
    pub preview: Preview,
}

/// Reads and checks a whole batch. It blocks, and stops reading as soon as it has reason to refuse.
pub fn read(
    body: impl Read + Send,
    format: Format,
    compression: Compression,
    mut request: Request,
    limits: &Limits,
) -> Result<Submission, Error> {
    request.check()?;
    if let Some(length) = request.body_length {
        limits.check_body(length)?;
        let is_packed = compression != Compression::None || matches!(format, Format::Xlsx | Format::Parquet);
        let expected = if is_packed { length.saturating_mul(USUAL_EXPANSION) } else { length };
        request.collector.targets.content.expect_text(expected.min(limits.body_bytes));
    }
    let collected = collect(body, format, compression, List::Documents, &mut request, limits);
    let mut collector = std::mem::take(&mut request.collector);
    let (truth, preview) = (std::mem::take(&mut collector.targets.truth), std::mem::take(&mut collector.preview));
    let read = collected.and_then(|table| Ok((table, assemble::batch(collector, &request, limits)?)));
    let (table, mut batch) = read.map_err(|error| with_preview(error, &preview))?;
    batch.table = table;
    for sentence in batch.warnings.iter_mut().chain(&mut batch.interpretation.guesses) {
        *sentence = preview.columns.in_own_words(sentence);
    }
    let reading = Reading {
        format,
        method: batch.method,
        document_count: batch.documents.len(),
        classes: batch.classes.clone(),
        score_kind: batch.score_kind,
        columns: format.is_table().then(|| preview.columns.clone()),
        unanswered: batch.documents.unanswered(),
        guesses: batch.interpretation.guesses.clone(),
        warnings: batch.warnings.clone(),
        preview,
    };
    let (metadata, webhook_url, adapter) = (request.metadata()?, request.webhook_url()?, request.adapter()?);
    Ok(Submission { batch, metadata, webhook_url, adapter, reading, truth })
}

fn with_preview(error: Error, preview: &Preview) -> Error {
    let detail = if error.columns.is_empty() { preview.columns.in_own_words(&error.detail) } else { error.detail };
    Error { detail, preview: (*preview != Preview::default()).then(|| preview.clone().into()), ..error }
}

/// Reads `{"documents": […]}` for a fitted model, on this thread alone.
pub fn read_for_model(body: &[u8], expected: &Expected, limits: &Limits) -> Result<Documents, Error> {
    Request::default().read_for_model(body, expected, limits)
}

impl Request {
    /// As [`read_for_model`], with the fields that this request names.
    pub fn read_for_model(&self, body: &[u8], expected: &Expected, limits: &Limits) -> Result<Documents, Error> {
        let choice = parameters::ColumnChoice {
            classes: Some(expected.classes.clone()),
            ..self.column_choice(List::Documents)?
        };
        let (fields, mut collector) = collect_bytes(body, &choice, limits)?;
        let other_lists = (!collector.source.places.is_empty()).then_some(List::Source.name());
        let repeats_classes =
            |name: &str| name == "classes" && options::names(&fields[name]).as_ref() == Some(&expected.classes);
        let in_body = fields.keys().map(String::as_str).filter(|name| !repeats_classes(name));
        if let Some(name) = in_body.chain(other_lists).next() {
            return Err(Error::unknown_field(format!(
                "`{name}` is the job's and cannot change; send only `documents`"
            )));
        }
        let preview = std::mem::take(&mut collector.preview);
        assemble::documents_for_model(collector, expected, limits).map_err(|error| with_preview(error, &preview))
    }
}
