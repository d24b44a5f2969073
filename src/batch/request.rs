//! What a request says beside its documents, whether in its JSON, in a query or on a command line.

use std::io::Read;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::documents::{Collector, TRUTH};
use super::error::{quoted, unknown_name};
use super::feed::{self, List};
use super::json::{self, RequestFields};
use super::options::{self, OPTION_NAMES};
use super::{Compression, Error, Format, Limits};
use crate::adapt::Method;

/// What [`Request::set`] takes, beside each option under its own name.
pub const QUERY_PARAMETERS: &[(&str, &str)] = &[
    ("method", "`auto`, `tpa`, `mda` or `mda-tr`."),
    ("classes", "The classes, in the order of bare score arrays: with commas between them, or as a JSON list."),
    ("options", "The method's options, as a JSON object. Each may also be a parameter of its own."),
    ("metadata", "A JSON object that comes back with the job."),
    ("webhook_url", "Where to announce that the job has ended."),
    ("text_column", "The table's column of texts, if it is not named `text`."),
    ("id_column", "The table's column of ids, if it is not named `id`."),
    ("score_columns", "The table's columns of scores: with commas between them, or as a JSON list."),
    ("predicted_column", "The table's column of the classifier's labels, if it is not named `predicted`."),
    ("confidence_column", "The table's column of those labels' confidence, if it is not named `confidence`."),
    ("known_label_column", "The table's column of confirmed labels, if it is not named `known_label`."),
    ("sheet", "The workbook's sheet, if more than one holds a batch."),
];
/// Metadata is returned with every look at the job.
const METADATA_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The body's length as sent, if it is known: room for the texts is then made once, and they are never moved.
    pub body_length: Option<u64>,
    pub(super) truth_column: Option<String>,
    pub(super) keep_table: bool,
    pub(super) fields: RequestFields,
    /// The lists of documents that came apart from the body.
    pub(super) collector: Collector,
}

/// The columns that a request names.
#[derive(Debug, Default)]
pub(super) struct ColumnChoice {
    pub text: Option<String>,
    pub id: Option<String>,
    pub scores: Option<Vec<String>>,
    pub predicted: Option<String>,
    pub confidence: Option<String>,
    pub known_label: Option<String>,
    pub truth: Option<String>,
    pub sheet: Option<String>,
    pub classes: Option<Vec<String>>,
}

impl ColumnChoice {
    /// The choice as it applies to JSON: each key, and the field of a document that it holds.
    pub fn renames(&self) -> Result<Vec<(&str, &'static str)>, Error> {
        if self.scores.as_ref().is_some_and(|columns| columns.len() > 1) {
            return Err(Error::invalid_request("in JSON, `score_columns` names the one field that holds the scores"));
        }
        let chosen = [
            (self.truth.as_ref(), TRUTH),
            (self.text.as_ref(), "text"),
            (self.id.as_ref(), "id"),
            (self.scores.iter().flatten().next(), "scores"),
            (self.predicted.as_ref(), "predicted"),
            (self.confidence.as_ref(), "confidence"),
            (self.known_label.as_ref(), "known_label"),
        ];
        Ok(chosen.into_iter().filter_map(|(key, field)| Some((key?.as_str(), field))).collect())
    }
}

impl Request {
    /// A request without its `documents`, which come as a file.
    pub fn from_json(json: &[u8], limits: &Limits) -> Result<Self, Error> {
        let mut collector = Collector::default();
        let fields = feed::in_turns(
            |feed| json::parse_bytes(json, limits, feed),
            |chunk| collector.add_json(chunk, List::Documents, &[], limits),
        )?;
        collector.check()?;
        if !collector.targets.places.is_empty() {
            return Err(Error::invalid_request("`documents` cannot be sent beside a file; put them in the file"));
        }
        Ok(Self { fields, collector, ..Self::default() })
    }

    /// Keeps a column or a field from the method, and returns it as [`super::Submission::truth`].
    pub fn withholding(self, truth_column: String) -> Self {
        Self { truth_column: Some(truth_column), ..self }
    }

    /// Whether to return a table's own cells as [`super::Submission::table`].
    pub fn keeping_table(self, keep_table: bool) -> Self {
        Self { keep_table, ..self }
    }

    /// Checks what needs no documents, so that a mistake in it does not cost an upload.
    pub fn check(&self) -> Result<(), Error> {
        self.method().and(self.options()).and(self.classes()).and(self.metadata()).map(drop)
    }

    /// Takes one parameter of a query, which outranks the same field in JSON.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let object = || match serde_json::from_str(value) {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ => Err(Error::invalid_request(format!("`{name}` must be a JSON object, not {}", quoted(value)))),
        };
        let option = name.strip_prefix("options.").unwrap_or(name);
        let (name, value) = match name {
            "classes" | "score_columns" => (name, options::list_from_text(value)),
            "options" | "metadata" => (name, object()?),
            _ if QUERY_PARAMETERS.iter().any(|(known, _)| *known == name) => (name, value.into()),
            _ if OPTION_NAMES.contains(&option) => {
                ("options", Map::from_iter([(option.to_owned(), options::from_text(option, value))]).into())
            }
            _ => {
                let known: Vec<_> = QUERY_PARAMETERS.iter().map(|(known, _)| *known).chain(OPTION_NAMES).collect();
                return Err(unknown_name("parameter", name, &known));
            }
        };
        overlay(&mut self.fields, name.to_owned(), value);
        Ok(())
    }

    /// Reads `source_documents` from a file of their own.
    pub fn read_source(&mut self, body: impl Read + Send, format: Format, limits: &Limits) -> Result<(), Error> {
        super::collect(body, format, Compression::None, List::Source, self, limits).map(drop)
    }

    /// Reads `unlabeled_documents` from a file of their own.
    pub fn read_unlabeled(&mut self, body: impl Read + Send, format: Format, limits: &Limits) -> Result<(), Error> {
        super::collect(body, format, Compression::None, List::Unlabeled, self, limits).map(drop)
    }

    /// Adds the body's own fields beneath those that are already set.
    pub(super) fn underlay(&mut self, body_fields: RequestFields) -> Result<(), Error> {
        // By now the documents have been read without it.
        if let Some(name) = body_fields.keys().find(|name| name.contains("_column")) {
            return Err(Error::invalid_request(format!("`{name}` goes in the query, or in a form's `request` part")));
        }
        for (name, value) in std::mem::replace(&mut self.fields, body_fields) {
            overlay(&mut self.fields, name, value);
        }
        Ok(())
    }

    fn field<T: DeserializeOwned>(&self, name: &str, expected: &str) -> Result<Option<T>, Error> {
        let refusal = |value: &Value| {
            let found = value.as_str().map_or_else(|| quoted(&value.to_string()), quoted);
            Error::invalid_request(format!("`{name}` must be {expected}, not {found}"))
        };
        self.fields.get(name).map(|value| T::deserialize(value).map_err(|_| refusal(value))).transpose()
    }

    fn names(&self, name: &str) -> Result<Option<Vec<String>>, Error> {
        let refusal = || Error::invalid_request(format!("`{name}` must be a list of names, with at least one"));
        let names = |value| options::names(value).filter(|names| !names.is_empty()).ok_or_else(refusal);
        self.fields.get(name).map(names).transpose()
    }

    pub(super) fn method(&self) -> Result<Method, Error> {
        Ok(self.field("method", "auto, tpa, mda or mda-tr")?.unwrap_or_default())
    }

    pub(super) fn classes(&self) -> Result<Option<Vec<String>>, Error> {
        self.names("classes")
    }

    pub(super) fn options(&self) -> Result<crate::adapt::Options, Error> {
        options::parse(self.field("options", "an object")?.unwrap_or_default())
    }

    pub(super) fn metadata(&self) -> Result<Option<Map<String, Value>>, Error> {
        if self.fields.get("metadata").is_some_and(|metadata| metadata.to_string().len() > METADATA_BYTES) {
            return Err(Error::invalid_request(format!(
                "`metadata` is longer than {METADATA_BYTES} bytes; shorten it"
            )));
        }
        self.field("metadata", "an object")
    }

    pub(super) fn webhook_url(&self) -> Result<Option<String>, Error> {
        self.field("webhook_url", "a URL")
    }

    pub(super) fn column_choice(&self, list: List) -> Result<ColumnChoice, Error> {
        let column = |name| self.field(name, "a name");
        if list != List::Documents {
            return Ok(ColumnChoice { text: column("text_column")?, ..ColumnChoice::default() });
        }
        Ok(ColumnChoice {
            text: column("text_column")?,
            id: column("id_column")?,
            scores: self.names("score_columns")?,
            predicted: column("predicted_column")?,
            confidence: column("confidence_column")?,
            known_label: column("known_label_column")?,
            truth: self.truth_column.clone(),
            sheet: column("sheet")?,
            classes: self.classes()?,
        })
    }
}

/// Sets a field; options are set one by one.
fn overlay(fields: &mut RequestFields, name: String, value: Value) {
    match (fields.get_mut(&name), value) {
        (Some(Value::Object(options)), Value::Object(more)) if name == "options" => options.extend(more),
        (_, value) => drop(fields.insert(name, value)),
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
