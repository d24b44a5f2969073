//! The names that a request may use beside its documents.

use super::Error;
use super::error::unknown_name;
use super::feed::{List, SAMPLE_RECORDS};
use super::options::OPTION_NAMES;

/// What [`super::Request::set`] takes, beside each option under its own name.
pub const QUERY_PARAMETERS: &[(&str, &str)] = &[
    ("method", "`auto`, `tpa`, `mda` or `mda-tr`."),
    ("classes", "The classes, in the order of bare score arrays: with commas between them, or as a JSON list."),
    ("options", "The method's options, as a JSON object. Each may also be a parameter of its own."),
    ("adapter", "The adapter that the job learns from and adds to. Its first use makes it."),
    ("metadata", "A JSON object that comes back with the job."),
    ("webhook_url", "Where to announce that the job has ended."),
    (
        "text_column",
        "The column or field of texts, if it is not named `text`. Repeat it to join several. Like every `…_column`, it \
         takes a dotted path into a nested value, and an empty value for none.",
    ),
    ("id_column", "The column of ids, if it is not named `id`."),
    ("score_columns", "The columns of scores: with commas between them, or as a JSON list."),
    ("source_columns", "A column for each of several classifiers: with commas between them, or as a JSON list."),
    ("predicted_column", "The column of the classifier's labels, if it is not named `predicted`."),
    ("confidence_column", "The column of those labels' confidence, if it is not named `confidence`."),
    ("known_label_column", "The column of confirmed labels, if it is not named `known_label`."),
    ("sheet", "The workbook's sheet, if more than one holds a batch."),
    ("header_row", "The row of the table's header, counted from 1, if it is not found."),
    ("keep_columns", "`false` stores only the columns that are read, and leaves the others out of `columns=all`."),
];

/// A name goes in a path as it is.
pub fn is_adapter_name(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

/// Whether a parameter says how the body is to be read, and so must come before it.
pub fn is_about_columns(parameter: &str) -> bool {
    parameter.contains("_column") || matches!(parameter, "sheet" | "header_row")
}

/// The columns that a request names. `None` leaves the choice to the reader, and an empty list means none.
#[derive(Debug, Default)]
pub(super) struct ColumnChoice {
    pub texts: Option<Vec<String>>,
    pub id: Option<Vec<String>>,
    pub scores: Option<Vec<String>>,
    pub sources: Option<Vec<String>>,
    pub predicted: Option<Vec<String>>,
    pub confidence: Option<Vec<String>>,
    pub known_label: Option<Vec<String>>,
    pub truth: Option<Vec<String>>,
    pub sheet: Option<String>,
    pub header_row: Option<u32>,
    pub classes: Option<Vec<String>>,
}

impl ColumnChoice {
    /// How many rows show the header and a sample under it.
    pub fn rows_to_probe(&self) -> usize {
        self.header_row.unwrap_or(0) as usize + SAMPLE_RECORDS
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        let Self { texts, id, scores, sources, predicted, confidence, known_label, truth, .. } = self;
        [texts, id, scores, sources, predicted, confidence, known_label, truth].into_iter().flatten().flatten()
    }
}

pub(super) fn check_field_name(name: &str) -> Result<(), Error> {
    let known = || List::ALL.map(List::name).into_iter().chain(QUERY_PARAMETERS.iter().map(|(known, _)| *known));
    match name {
        _ if known().any(|known| known == name) => Ok(()),
        _ if OPTION_NAMES.contains(&name) => {
            Err(Error::unknown_field(format!("`{name}` is not a field of the request; put it in `options`")))
        }
        "id" | "text" | "scores" | "predicted" => Err(Error::unknown_field(format!(
            "`{name}` is a field of a document, not of the request; put the documents in a list named `documents`, or \
             send them one to a line as JSON Lines (application/x-ndjson, .jsonl)"
        ))),
        _ => Err(unknown_name("field", name, &known().collect::<Vec<_>>())),
    }
}
