//! What a request says beside its documents, whether in its JSON, in a query or on a command line.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::Error;
use super::documents::Collector;
use super::error::{quoted, unknown_name};
use super::feed::List;
use super::json::RequestFields;
use super::options::{self, OPTION_NAMES};
use super::parameters::{ColumnChoice, QUERY_PARAMETERS, is_adapter_name};
use crate::adapt::Method;

/// Metadata is returned with every look at the job.
const METADATA_BYTES: usize = 64 << 10;

#[derive(Debug, Clone, Default)]
pub struct Request {
    /// The body's length as sent, if it is known: room for the texts is then made once, and they are never moved.
    pub body_length: Option<u64>,
    pub(super) truth_column: Option<String>,
    pub(super) keep_table: bool,
    pub(super) fields: RequestFields,
    /// The lists of columns that the query has begun, and that a repeated parameter adds to.
    pub(super) repeatable: Vec<String>,
    /// The lists of documents that came apart from the body.
    pub(super) collector: Collector,
}

impl Request {
    /// Keeps a column or a field from the method, and returns it as [`super::Submission::truth`].
    pub fn withholding(self, truth_column: String) -> Self {
        Self { truth_column: Some(truth_column), ..self }
    }

    /// Whether to keep the documents' own cells as [`crate::adapt::Batch::table`].
    pub fn keeping_table(self, keep_table: bool) -> Self {
        Self { keep_table, ..self }
    }

    /// Checks what needs no documents, so that a mistake in it does not cost an upload.
    pub fn check(&self) -> Result<(), Error> {
        self.method()
            .and(self.options())
            .and(self.classes())
            .and(self.metadata())
            .and(self.adapter())
            .and(self.keeps_columns())
            .and(self.column_choice(List::Documents))
            .map(drop)
    }

    /// Takes one parameter of a query, which outranks the same field in JSON.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let object = || match serde_json::from_str(value) {
            Ok(object @ Value::Object(_)) => Ok(object),
            _ => Err(Error::invalid_request(format!("`{name}` must be a JSON object, not {}", quoted(value)))),
        };
        let option = name.strip_prefix("options.").unwrap_or(name);
        let (name, value) = match name {
            "classes" => (name, options::list_from_text(value)),
            "text_column" | "score_columns" | "source_columns" => (name, self.with_earlier(name, value)),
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

    /// The columns in `value`, after those that the same parameter has named before. A text's name may have a comma.
    fn with_earlier(&mut self, name: &str, value: &str) -> Value {
        let is_list = name != "text_column" || serde_json::from_str::<Vec<String>>(value).is_ok();
        let more = if is_list { options::list_from_text(value) } else { Value::from_iter([value]) };
        let earlier = self.fields.get(name).filter(|_| self.repeatable.iter().any(|begun| begun == name));
        let all = [earlier, Some(&more)].into_iter().flatten().filter_map(Value::as_array).flatten().cloned().collect();
        self.repeatable.push(name.to_owned());
        all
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

    pub(super) fn adapter(&self) -> Result<Option<String>, Error> {
        let expected = "a name of 1 to 64 letters, digits, `-`, `_` and `.`, which begins with a letter or a digit";
        match self.field::<String>("adapter", expected)? {
            Some(name) if !is_adapter_name(&name) => {
                Err(Error::invalid_request(format!("`adapter` must be {expected}, not {}", quoted(&name))))
            }
            name => Ok(name),
        }
    }

    pub(super) fn webhook_url(&self) -> Result<Option<String>, Error> {
        self.field("webhook_url", "a URL")
    }

    /// One name or a list of them, of which the empty name is none.
    fn columns(&self, name: &str, most: usize) -> Result<Option<Vec<String>>, Error> {
        let Some(value) = self.fields.get(name) else { return Ok(None) };
        let names = value.as_str().map(|one| vec![one.to_owned()]).or_else(|| options::names(value));
        let expected = if most == 1 { "a name" } else { "a name or a list of names" };
        let refusal =
            || Error::invalid_request(format!("`{name}` must be {expected}, not {}", quoted(&value.to_string())));
        let mut names = names.filter(|names| names.len() <= most).ok_or_else(refusal)?;
        names.retain(|name| !name.is_empty());
        Ok(Some(names))
    }

    pub(super) fn keeps_columns(&self) -> Result<bool, Error> {
        match self.fields.get("keep_columns") {
            Some(Value::String(text)) if let Ok(keeps) = text.parse() => Ok(keeps),
            _ => Ok(self.field("keep_columns", "true or false")?.unwrap_or(true)),
        }
    }

    fn header_row(&self) -> Result<Option<u32>, Error> {
        let Some(value) = self.fields.get("header_row").filter(|value| **value != "") else { return Ok(None) };
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let refusal =
            || Error::invalid_request(format!("`header_row` must be a row's number, from 1, not {}", quoted(&text)));
        text.trim().parse().ok().filter(|&row| row > 0).map(Some).ok_or_else(refusal)
    }

    pub(super) fn column_choice(&self, list: List) -> Result<ColumnChoice, Error> {
        let texts = self.columns("text_column", usize::MAX)?;
        if list != List::Documents {
            return Ok(ColumnChoice { texts, ..ColumnChoice::default() });
        }
        Ok(ColumnChoice {
            texts,
            id: self.columns("id_column", 1)?,
            scores: self.columns("score_columns", usize::MAX)?,
            sources: self.columns("source_columns", usize::MAX)?,
            predicted: self.columns("predicted_column", 1)?,
            confidence: self.columns("confidence_column", 1)?,
            known_label: self.columns("known_label_column", 1)?,
            truth: self.truth_column.clone().map(|name| vec![name]),
            sheet: self.field("sheet", "a name")?.filter(|name: &String| !name.is_empty()),
            header_row: self.header_row()?,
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
