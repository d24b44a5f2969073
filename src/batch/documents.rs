//! Collects documents into columns as they are parsed, checking all that can be checked before the classes are known.

use super::classes::{Names, Use};
use super::content::ContentColumns;
use super::error::{Faults, quoted};
use super::feed::{Chunk, List, Place};
use super::scores::{GivenScores, ScoreColumns};
use super::tape::Node;
use super::{Error, Limits};
use crate::features::{Interner, Strings};

/// The field that only a request's choice can fill.
pub(super) const TRUTH: &str = "truth";

/// A document's fields, from the members of an object or the cells of a row. All but `text` are `None` when blank.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub id: Option<Node<'a>>,
    pub text: Option<Node<'a>>,
    pub features: Option<Node<'a>>,
    pub vector: Option<Node<'a>>,
    pub scores: Option<GivenScores<'a>>,
    pub sources: Option<Node<'a>>,
    pub predicted: Option<Node<'a>>,
    pub confidence: Option<Node<'a>>,
    pub known_label: Option<Node<'a>>,
    pub label: Option<Node<'a>>,
    pub domain: Option<Node<'a>>,
    pub truth: Option<Node<'a>>,
}

impl<'a> Fields<'a> {
    fn of_json(document: Node<'a>, renames: &[(&str, &'static str)]) -> Result<Self, Error> {
        let Node::Object(members) = document else {
            let found = if matches!(document, Node::Text(_)) { "a string".to_owned() } else { document.describe() };
            return Err(Error::invalid_document(format!("a document must be an object with `text`, not {found}")));
        };
        let mut fields = Self::default();
        for (key, node) in members {
            let value = Some(node).filter(|node| !node.is_blank());
            let field = match renames.iter().find(|(chosen, _)| *chosen == key) {
                Some(&(_, field)) => field,
                None if key == TRUTH || renames.iter().any(|&(_, field)| field == key) => continue,
                None => key,
            };
            match field {
                TRUTH => fields.truth = value,
                "text" => fields.text = Some(node),
                "id" => fields.id = Some(node).filter(|id| !matches!(id, Node::Null)),
                "features" => fields.features = value,
                "vector" => fields.vector = value,
                "scores" => fields.scores = value.map(GivenScores::Value),
                "sources" => fields.sources = value,
                "predicted" => fields.predicted = value,
                "confidence" => fields.confidence = value,
                "known_label" => fields.known_label = value,
                "label" => fields.label = value,
                "domain" => fields.domain = value,
                _ => {}
            }
        }
        Ok(fields)
    }
}

/// Labels are numbers in `names`. After a fault the columns may be out of step, and only [`Self::check`] is of use.
#[derive(Debug, Clone, Default)]
pub(super) struct Collector {
    pub names: Names,
    pub targets: Targets,
    pub source: Source,
    pub unlabeled: ContentColumns,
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
    pub predicted: Vec<Option<u32>>,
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
    /// Documents that are not in a named list belong to `bare_list`. `renames` pairs the keys that a request has
    /// chosen with the fields that they hold.
    pub fn add_json(
        &mut self,
        chunk: &Chunk,
        bare_list: List,
        renames: &[(&str, &'static str)],
        limits: &Limits,
    ) -> Result<(), Error> {
        limits.memory.take(chunk.tape.memory() as u64)?;
        for (place, node) in chunk.nodes() {
            let list = if let Place::Index(list, _) = place { list } else { bare_list };
            match Fields::of_json(node, if list == List::Documents { renames } else { &[] }) {
                Ok(fields) => self.add(list, place, &fields, limits)?,
                Err(error) => self.refuse(place, error)?,
            }
        }
        Ok(())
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
        let mut label =
            |field, node: Option<Node>, used_as| node.map(|node| names.label(field, node, used_as, limits)).transpose();
        let predicted = label("predicted", fields.predicted, Use::Label)?;
        self.predicted.push(predicted);
        self.known_labels.push(label("known_label", fields.known_label, Use::Confirmed)?);
        if let Some(truth) = fields.truth {
            let refusal =
                || Error::invalid_document(format!("the true label must be one label, not {}", truth.describe()));
            (self.truth.len() + 1..self.places.len()).for_each(|_| self.truth.push(""));
            self.truth.push(&truth.text().ok_or_else(refusal)?);
        }
        self.scores.push(fields, predicted, names, limits)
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
            Some(_) => Err(Error::invalid_document("duplicate `id`; give each document its own, or leave ids out")),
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

/// How a message names a document that has been collected.
pub(super) fn describe_collected(places: &[Place], ids: &Strings, row: usize) -> String {
    let id = (!ids.is_empty()).then(|| ids.get(row));
    let text = id.and_then(|json| serde_json::from_str::<String>(json).ok());
    describe(places[row], text.as_deref().map(Node::Text).or(id.map(Node::Numeral)))
}

impl Source {
    fn push(&mut self, place: Place, fields: &Fields, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.places.push(place);
        limits.check_documents(self.places.len())?;
        self.content.push(fields, limits)?;
        let label = fields.label.ok_or_else(|| Error::invalid_document("`label` is missing; a source needs one"))?;
        self.labels.push(names.label("label", label, Use::Label, limits)?);
        let domain = fields.domain.map_or(Some("".into()), Node::text);
        let domain = domain.ok_or_else(|| Error::invalid_document("`domain` must be a name"))?;
        self.domains.push(self.domain_names.intern(domain.trim()));
        Ok(())
    }
}
