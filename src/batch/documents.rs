//! Collects documents into columns as they are parsed, checking all that can be checked before the classes are known.

use super::classes::{Classes, Names, Use};
use super::content::ContentColumns;
use super::error::{Faults, quoted};
use super::feed::{List, Place};
use super::fields::Fields;
use super::layout::{Beginning, Doubts, Layout};
use super::own_cells::Keeper;
use super::parameters::ColumnChoice;
use super::preview::Preview;
use super::scores::{Numbers, ScoreColumns};
use super::tape::Node;
use super::{Error, Limits};
use crate::features::{Interner, Strings};

const PREVIEW_ROWS: usize = 10;
const PREVIEW_CHARACTERS: usize = 200;

/// Labels are numbers in `names`. After a fault the columns may be out of step, and only [`Self::check`] is of use.
#[derive(Debug, Clone, Default)]
pub(super) struct Collector {
    pub names: Names,
    pub targets: Targets,
    pub source: Source,
    pub unlabeled: ContentColumns,
    /// Of the targets' file.
    pub preview: Preview,
    pub doubts: Doubts,
    /// If the targets' own cells are to be kept.
    pub keeper: Option<Keeper>,
    unlabeled_count: usize,
    faults: Faults,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Targets {
    pub places: Vec<Place>,
    /// Empty until some document has one.
    pub ids: Interner,
    /// Some ids are strings and some are numbers.
    mixes_ids: bool,
    pub content: ContentColumns,
    pub scores: ScoreColumns,
    pub known_labels: Vec<Option<u32>>,
    /// Empty where there is none, and altogether if none was asked for.
    pub truth: Strings,
    id_json: Vec<u8>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Source {
    pub places: Vec<Place>,
    pub content: ContentColumns,
    pub labels: Vec<u32>,
    pub domain_names: Interner,
    pub domains: Vec<u32>,
}

impl Collector {
    /// Chooses the columns of a list's documents.
    pub fn begin(
        &mut self,
        beginning: Beginning,
        list: List,
        choice: &ColumnChoice,
        limits: &Limits,
    ) -> Result<Layout, Error> {
        let (sample, width) = (beginning.sample, beginning.header.len());
        let mut layout = Layout::new(beginning, list, choice, &mut self.names, limits);
        if list == List::Documents {
            let shown = |cell: &Node| cell.shown().chars().take(PREVIEW_CHARACTERS).collect();
            let row =
                |cells: &Vec<Node>| (0..width).map(|column| cells.get(column).map(shown).unwrap_or_default()).collect();
            self.preview.rows = sample.iter().take(PREVIEW_ROWS).map(row).collect();
            self.preview.columns = layout.columns.clone();
            self.doubts = std::mem::take(&mut layout.doubts);
        }
        layout.fault.take().map_or(Ok(layout), Err)
    }

    pub fn add(&mut self, list: List, place: Place, fields: &Fields, limits: &Limits) -> Result<(), Error> {
        let added = match list {
            List::Documents => self.targets.push(place, fields, &mut self.names, limits),
            List::Source => self.source.push(place, fields, &mut self.names, limits),
            List::Unlabeled => {
                self.unlabeled_count += 1;
                limits.check_documents(self.unlabeled_count).and_then(|()| self.unlabeled.push(fields, limits))
            }
        };
        added.or_else(|error| self.faults.add(describe(place, fields.id), error))
    }

    pub fn refuse(&mut self, place: Place, error: Error) -> Result<(), Error> {
        self.faults.add(place.to_string(), error)
    }

    pub fn check(&self) -> Result<(), Error> {
        self.faults.check()
    }
}

fn describe(place: Place, id: Option<Node>) -> String {
    match id {
        Some(Node::Numeral(digits)) if digits.len() < 40 => format!("{place} (id {digits})"),
        Some(Node::Text(id)) => format!("{place} (id {})", quoted(id)),
        Some(id @ (Node::Integer(_) | Node::Number(_))) => format!("{place} (id {})", id.describe()),
        _ => place.to_string(),
    }
}

impl Targets {
    fn push(&mut self, place: Place, fields: &Fields, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.places.push(place);
        limits.check_documents(self.places.len())?;
        self.push_id(fields.id)?;
        self.content.push(fields, limits)?;
        self.known_labels.push(fields.known_label.map(|label| names.label("known_label", label)).transpose()?);
        if let Some(truth) = fields.truth {
            let refusal =
                || Error::invalid_document(format!("the true label must be one label, not {}", truth.describe()));
            (self.truth.len() + 1..self.places.len()).for_each(|_| self.truth.push(""));
            self.truth.push(&truth.text().ok_or_else(refusal)?);
        }
        self.scores.push(fields, names, limits)
    }

    /// How a message names a document that has been collected.
    pub fn describe(&self, row: usize) -> String {
        let ids = self.ids.strings();
        let id = (!ids.is_empty()).then(|| ids.get(row));
        let text = id.and_then(|json| serde_json::from_str::<String>(json).ok());
        describe(self.places[row], text.as_deref().map(Node::Text).or(id.map(Node::Numeral)))
    }

    /// `numbers` says what is known of each black box.
    pub fn settle_numbers(&mut self, names: &Names, classes: Option<&Classes>, numbers: impl Fn(usize) -> Numbers) {
        for (index, column) in self.scores.columns.iter_mut().enumerate() {
            if column.settle_numbers(names, classes, numbers(index)) && column.name.is_empty() {
                self.scores.predicted.fill(None);
            }
        }
    }

    pub fn forget_output(&mut self, names: &mut Names) {
        self.scores.columns.clear();
        self.forget_labels(names);
    }

    /// Leaves each score without the label beside it.
    pub fn forget_labels(&mut self, names: &mut Names) {
        self.scores.columns.iter_mut().for_each(|column| column.forget_labels());
        self.scores.predicted.fill(None);
        names.forget_black_boxes();
    }

    fn push_id(&mut self, id: Option<Node>) -> Result<(), Error> {
        if self.ids.strings().is_empty() {
            if id.is_none() {
                return Ok(());
            }
            self.ids = positions(self.places.len() - 1).iter().collect();
        }
        self.id_json.clear();
        match id.unwrap_or(Node::Integer(self.places.len() as i64 - 1)) {
            Node::Numeral(digits) => self.id_json.extend_from_slice(digits.as_bytes()),
            id @ (Node::Text(_) | Node::Date(_) | Node::Integer(_) | Node::Number(_)) => {
                serde_json::to_writer(&mut self.id_json, &id).expect("a node is a JSON value");
            }
            _ => return Err(Error::invalid_document("`id` must be a string or a number")),
        }
        let distinct = self.ids.strings().len();
        let json = str::from_utf8(&self.id_json).expect("JSON is UTF-8");
        let is_new = self.ids.intern(json) as usize == distinct;
        // In a URL or a table, 1 and "1" are one id.
        let is_text = json.starts_with('"');
        self.mixes_ids |= is_text != self.ids.strings().get(0).starts_with('"');
        let other_spelling = || if is_text { json.trim_matches('"').to_owned() } else { format!("\"{json}\"") };
        match id {
            _ if is_new && !(self.mixes_ids && self.ids.find(&other_spelling()).is_some()) => Ok(()),
            Some(_) => Err(Error::invalid_document(
                "duplicate `id`; give each document its own, or set `id_column` to nothing",
            )),
            None => Err(Error::invalid_document("`id` is missing, and its position is another's id; give it one")),
        }
    }
}

/// The ids of documents that have none.
pub(super) fn positions(count: usize) -> Strings {
    let (mut ids, mut digits) = (Strings::default(), itoa::Buffer::new());
    (0..count).for_each(|position| ids.push(digits.format(position)));
    ids
}

impl Source {
    fn push(&mut self, place: Place, fields: &Fields, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.places.push(place);
        limits.check_documents(self.places.len())?;
        self.content.push(fields, limits)?;
        let label = fields.label.ok_or_else(|| Error::invalid_document("`label` is missing; a source needs one"))?;
        let label = names.label("label", label)?;
        names.count(label, Use::Source, limits)?;
        self.labels.push(label);
        let domain = fields.domain.map_or(Some("".into()), Node::text);
        let domain = domain.ok_or_else(|| Error::invalid_document("`domain` must be a name"))?;
        self.domains.push(self.domain_names.intern(domain.trim()));
        Ok(())
    }
}
