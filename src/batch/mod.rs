//! Bytes → a validated [`Batch`], and results → bytes. The service and the command line both come through here.
//!
//! A parser for each format lays records on a [`tape`] and [`feed`]s them to the collector of [`documents`], which
//! fills columns. When the input has ended, [`assemble`] settles the classes and the kind of the scores.

mod assemble;
mod classes;
mod compression;
mod content;
mod documents;
mod error;
pub mod evaluation;
mod feed;
mod format;
mod json;
mod limits;
mod options;
mod request;
mod rows;
mod scores;
pub mod stored;
mod table;
mod tape;

use std::io::Read;

use serde::Serialize;
use serde_json::{Map, Value};
use utoipa::ToSchema;

pub use self::compression::Compression;
use self::documents::Collector;
pub use self::error::{ERROR_CODES, Error, ErrorKind};
use self::feed::List;
pub use self::format::Format;
pub use self::limits::{Limits, Meter};
pub use self::request::{QUERY_PARAMETERS, Request};
pub use self::rows::{ResultFormat, ResultRow, RowWriter};
pub use self::table::{Columns, Table, write_file};
use crate::adapt::{Batch, Documents, Expected, Method, ScoreKind};
use crate::features::Strings;

/// Compression seldom shrinks text by more.
const USUAL_EXPANSION: u64 = 5;

#[derive(Debug)]
pub struct Submission {
    pub batch: Batch,
    pub metadata: Option<Map<String, Value>>,
    pub webhook_url: Option<String>,
    pub reading: Reading,
    /// Each document's value in the column that was withheld, up to the last that has one; empty where there is none.
    pub truth: Strings,
    /// With [`Request::keeping_table`], if the input was a table.
    pub table: Option<Table>,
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
    pub warnings: Vec<String>,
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
    let (columns, table) = collect(body, format, compression, List::Documents, &mut request, limits)?.unzip();
    let mut collector = std::mem::take(&mut request.collector);
    let truth = std::mem::take(&mut collector.targets.truth);
    if let Some(columns) = &columns {
        columns.check_black_box(!collector.source.places.is_empty())?;
    }
    let batch = assemble::batch(collector, &request, limits)?;
    let reading = Reading {
        format,
        method: batch.method,
        document_count: batch.documents.len(),
        classes: batch.classes.clone(),
        score_kind: batch.score_kind,
        columns,
        warnings: batch.warnings.clone(),
    };
    let (metadata, webhook_url) = (request.metadata()?, request.webhook_url()?);
    Ok(Submission { batch, metadata, webhook_url, reading, truth, table: table.flatten() })
}

/// Reads `{"documents": […]}` for a fitted model, on this thread alone.
pub fn read_for_model(body: &[u8], expected: &Expected, limits: &Limits) -> Result<Documents, Error> {
    let mut collector = Collector::default();
    let fields = feed::in_turns(
        |feed| json::parse_bytes(body, limits, feed),
        |chunk| collector.add_json(chunk, List::Documents, &[], limits),
    )?;
    collector.check()?;
    let other_lists = (!collector.source.places.is_empty()).then_some(List::Source.name());
    let repeats_classes =
        |name: &str| name == "classes" && options::names(&fields[name]).as_ref() == Some(&expected.classes);
    if let Some(name) = fields.keys().map(String::as_str).chain(other_lists).find(|name| !repeats_classes(name)) {
        return Err(Error::unknown_field(format!("`{name}` is the job's and cannot change; send only `documents`")));
    }
    assemble::documents_for_model(collector, expected, limits)
}

/// Adds the body's documents to `list` of the request.
fn collect(
    body: impl Read + Send,
    format: Format,
    compression: Compression,
    list: List,
    request: &mut Request,
    limits: &Limits,
) -> Result<Option<(Columns, Option<Table>)>, Error> {
    let body = compression.decompress(body, limits)?;
    let choice = request.column_choice(list)?;
    let table = if format.is_table() {
        let keep = request.keep_table && list == List::Documents;
        Some(table::collect(body, format, list, &choice, keep, &mut request.collector, limits)?)
    } else {
        let (collector, renames) = (&mut request.collector, choice.renames()?);
        let targets_before = collector.targets.places.len();
        let fields = feed::side_by_side(
            |feed| json::parse_stream(body, format, list, limits, feed),
            |chunk| collector.add_json(chunk, list, &renames, limits),
        )?;
        if list != List::Documents && collector.targets.places.len() > targets_before {
            return Err(Error::invalid_request(format!("expected a list, or `{}`, not `documents`", list.name())));
        }
        request.underlay(fields)?;
        None
    };
    request.collector.check()?;
    Ok(table)
}
