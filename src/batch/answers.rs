//! Answers as a person sends them → the rows and classes of a job.

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use utoipa::ToSchema;

use super::classes::{Classes, check_name};
use super::error::{nearest, quoted};
use super::rows::id_text;
use super::{Error, Limits, options};
use crate::adapt::{Answer, Answers};
use crate::features::Strings;

/// A person's word on one document.
#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(as = Answer)]
pub struct SentAnswer {
    /// The document's id, a string or a number, as it was sent.
    #[schema(value_type = Value)]
    id: Box<RawValue>,
    /// The right class. Null is "cannot tell", or in a spot check "neither of the two".
    #[serde(deserialize_with = "Value::deserialize")]
    #[schema(value_type = Option<String>, required)]
    label: Value,
}

/// Answers that are well formed, and not yet held against a job.
#[derive(Debug, Clone, Default)]
pub struct SentAnswers {
    pub(super) entries: Vec<Entry>,
    pub(super) new_classes: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    /// Where its sender would look for it.
    pub place: String,
    /// As JSON, in the one spelling that ids are kept in.
    pub id: String,
    pub label: Option<String>,
    /// As far as the answers themselves show it.
    pub asked: bool,
}

impl SentAnswers {
    /// From the items of a request's `answers`.
    pub fn from_json(answers: &[Box<RawValue>], new_classes: Vec<String>) -> Result<Self, Error> {
        let entry = |(position, json): (usize, &RawValue)| {
            let place = format!("answers[{position}]");
            let malformed =
                || Error::invalid_answer(r#"send {"id": …, "label": …}, with one class or null"#).at(&place);
            let object = Some(json.get()).filter(|json| json.starts_with('{'));
            let SentAnswer { id, label } =
                object.and_then(|json| serde_json::from_str(json).ok()).ok_or_else(malformed)?;
            let label = (!label.is_null()).then(|| options::name(&label).ok_or_else(malformed)).transpose()?;
            // A string has many spellings in JSON. A number may be too long to parse.
            let text = serde_json::from_str::<String>(id.get());
            let id = text.map_or_else(|_| id.get().to_owned(), |text| Value::from(text).to_string());
            Ok(Entry { place, id, label, asked: false })
        };
        let entries = answers.iter().map(AsRef::as_ref).enumerate().map(entry).collect::<Result<_, Error>>()?;
        Ok(Self { entries, new_classes })
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Equal for two requests exactly when they say the same.
    pub fn canonical(&self) -> String {
        let entries: Vec<_> = self.entries.iter().map(|entry| (&entry.id, &entry.label)).collect();
        serde_json::json!([entries, self.new_classes]).to_string()
    }

    /// Finds each answer's row among `ids` and its class. The classes that come back begin with `classes`.
    pub fn resolve(&self, ids: &Strings, classes: &[String], limits: &Limits) -> Result<Answers, Error> {
        let classes = self.with_new_classes(classes, ids.len(), limits)?;
        let wanted: Vec<_> = self.entries.iter().map(|entry| entry.id.as_str()).collect();
        let mut places = HashMap::default();
        let mut answer = |entry: &Entry, row: Option<usize>| {
            let id = || quoted(&id_text(&entry.id));
            let row =
                row.ok_or_else(|| format!("no document has the `id` {}; send it as the results give it", id()))?;
            if let Some(earlier) = places.insert(row, entry.place.clone()) {
                return Err(format!("the `id` {} is also answered at {earlier}; send one answer for each", id()));
            }
            let class = |label: &String| classes.find(label).ok_or_else(|| stranger(label, &classes));
            Ok(Answer { row, label: entry.label.as_ref().map(class).transpose()?, asked: entry.asked })
        };
        let given = (self.entries.iter().zip(rows_of(ids, &wanted)))
            .map(|(entry, row)| answer(entry, row).map_err(|fault| Error::invalid_answer(fault).at(&entry.place)))
            .collect::<Result<_, _>>()?;
        Ok(Answers { classes: classes.names().to_vec(), given })
    }

    fn with_new_classes(&self, classes: &[String], documents: usize, limits: &Limits) -> Result<Classes, Error> {
        limits.check_classes(self.new_classes.len())?;
        let mut classes = Classes::new(classes.to_vec());
        for (position, name) in self.new_classes.iter().enumerate() {
            check_name(name).map_err(|fault| Error::invalid_answer(fault).at(format!("new_classes[{position}]")))?;
            if classes.find(name).is_none() {
                classes = Classes::new([classes.names(), &[name.trim().to_owned()]].concat());
                limits.check_classes(classes.names().len())?;
                limits.check_scores((documents * classes.names().len()) as u64)?;
            }
        }
        Ok(classes)
    }
}

fn stranger(label: &str, classes: &Classes) -> String {
    format!(
        "the label {} is not a class; did you mean {}? To add it as a class, list it in `new_classes`",
        quoted(label),
        quoted(nearest(label, classes.names()))
    )
}

/// The row of each of the `wanted` ids, which are JSON. Paths and tables do not tell the number 7 from the string "7",
/// so either finds the other.
pub fn rows_of(ids: &Strings, wanted: &[&str]) -> Vec<Option<usize>> {
    fn unquoted(json: &str) -> &str {
        json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(json)
    }
    let mut candidates: HashMap<_, _> = wanted.iter().map(|id| (unquoted(id), Vec::new())).collect();
    for (row, id) in ids.iter().enumerate() {
        candidates.get_mut(unquoted(id)).into_iter().for_each(|rows| rows.push(row));
    }
    let row = |id: &&str| candidates[unquoted(id)].iter().copied().min_by_key(|&row| ids.get(row) != *id);
    wanted.iter().map(row).collect()
}
