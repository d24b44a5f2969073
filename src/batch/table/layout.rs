//! Which column of a table holds which field of a document.

use serde::Serialize;
use utoipa::ToSchema;

use super::header::key;
use super::score_columns::{self, ScoreLayout};
use crate::batch::classes::Names;
use crate::batch::documents::Fields;
use crate::batch::error::{quoted, quoted_list};
use crate::batch::feed::List;
use crate::batch::request::ColumnChoice;
use crate::batch::scores::GivenScores;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits};

/// As many as a spreadsheet has may stand beside the scores.
const OTHER_COLUMNS: usize = 1 << 14;

/// The columns of a table, and which were taken for what.
#[derive(Debug, Clone, Default, PartialEq, Serialize, ToSchema)]
pub struct Columns {
    /// The whole header.
    pub found: Vec<String>,
    pub id: Option<String>,
    pub text: Option<String>,
    pub predicted: Option<String>,
    pub confidence: Option<String>,
    pub known_label: Option<String>,
    pub scores: Vec<String>,
}

impl Columns {
    pub(in crate::batch) fn check_black_box(&self, has_source: bool) -> Result<(), Error> {
        if has_source || self.predicted.is_some() || !self.scores.is_empty() {
            return Ok(());
        }
        Err(refusal(
            &self.found,
            "no column holds the classifier's output; name its scores with `score_columns` or its labels with \
             `predicted_column`",
        ))
    }
}

pub(super) fn refusal(header: &[String], fault: &str) -> Error {
    let named = header.iter().filter(|name| !name.trim().is_empty());
    Error {
        columns: header.to_vec(),
        ..Error::invalid_columns(format!("{fault}. The columns are {}", quoted_list(named)))
    }
}

/// The header, from which each field takes its column, so that no column serves twice.
pub(super) struct Unclaimed<'a> {
    pub header: &'a [String],
    /// `None` once claimed.
    keys: Vec<Option<String>>,
}

impl Unclaimed<'_> {
    pub fn columns(&self) -> impl Iterator<Item = (usize, &str)> + Clone {
        let names = self.header.iter().map(|name| name.trim()).enumerate();
        names.filter(|&(column, name)| self.keys[column].is_some() && !name.is_empty())
    }

    /// The column that `parameter` names, which must be there.
    pub fn claim_chosen(&mut self, parameter: &str, name: &str) -> Result<usize, Error> {
        let fault = || format!("`{parameter}` names {}, which is not a column or has another use", quoted(name));
        self.claim_named(parameter, name, true)?.ok_or_else(|| refusal(self.header, &fault()))
    }

    /// The column with the first of the `usual` names that any has.
    pub fn claim_usual(&mut self, parameter: &str, usual: &[&str]) -> Result<Option<usize>, Error> {
        usual.iter().find_map(|name| self.claim_named(parameter, name, false).transpose()).transpose()
    }

    fn claim_named(&mut self, parameter: &str, name: &str, case_decides: bool) -> Result<Option<usize>, Error> {
        let wanted = Some(key(name));
        let mut found: Vec<_> = (0..self.keys.len()).filter(|&column| self.keys[column] == wanted).collect();
        if case_decides && found.iter().any(|&column| self.header[column] == name) {
            found.retain(|&column| self.header[column] == name);
        }
        if found.len() > 1 {
            let fault = format!(
                "{} columns are named {}; rename them, or choose with `{parameter}`",
                found.len(),
                quoted(name)
            );
            return Err(refusal(self.header, &fault));
        }
        Ok(found.first().copied().inspect(|&column| self.keys[column] = None))
    }
}

#[derive(Default)]
pub(super) struct Layout {
    pub columns: Columns,
    id: Option<usize>,
    text: Option<usize>,
    features: Option<usize>,
    vector: Option<usize>,
    scores: Option<ScoreLayout>,
    sources: Option<usize>,
    predicted: Option<usize>,
    confidence: Option<usize>,
    known_label: Option<usize>,
    label: Option<usize>,
    domain: Option<usize>,
    truth: Option<usize>,
}

impl Layout {
    /// `sample` is the first rows under the header.
    pub fn new(
        header: Vec<String>,
        sample: &[Vec<Node>],
        list: List,
        choice: &ColumnChoice,
        names: &mut Names,
        limits: &Limits,
    ) -> Result<Self, Error> {
        limits.check_classes(choice.scores.as_ref().map_or(0, Vec::len))?;
        if header.len() > limits.classes.saturating_add(OTHER_COLUMNS) {
            return Err(Error::invalid_columns(format!(
                "the header has {} columns; check that rows end in line breaks",
                header.len()
            )));
        }
        let mut free = Unclaimed { header: &header, keys: header.iter().map(|name| Some(key(name))).collect() };
        let mut layout = Self::default();
        // A source's own file need not name its texts as the batch does.
        let is_there = |name: &&String| list == List::Documents || header.iter().any(|other| key(other) == key(name));
        let mut roles: Vec<(_, _, _, &[&str])> = vec![
            (&mut layout.truth, "--truth", choice.truth.as_ref(), &[]),
            (&mut layout.text, "text_column", choice.text.as_ref().filter(is_there), &["text"]),
        ];
        match list {
            List::Documents => roles.extend([
                (&mut layout.id, "id_column", choice.id.as_ref(), &["id"][..]),
                (
                    &mut layout.predicted,
                    "predicted_column",
                    choice.predicted.as_ref(),
                    &["predicted", "predicted_label", "prediction"],
                ),
                (&mut layout.confidence, "confidence_column", choice.confidence.as_ref(), &["confidence"]),
                (&mut layout.known_label, "known_label_column", choice.known_label.as_ref(), &["known_label"]),
            ]),
            List::Source => roles.extend([
                (&mut layout.label, "label", None, &["label"][..]),
                (&mut layout.domain, "domain", None, &["domain"]),
            ]),
            List::Unlabeled => {}
        }
        // What the request names goes first, so that it may take a column that has another field's usual name.
        for (column, parameter, chosen, _) in &mut roles {
            **column = chosen.map(|name| free.claim_chosen(parameter, name)).transpose()?;
        }
        let chosen_scores = choice.scores.iter().flatten().map(|name| free.claim_chosen("score_columns", name));
        let chosen_scores = chosen_scores.collect::<Result<Vec<_>, _>>()?;
        for (column, parameter, _, usual) in roles.into_iter().filter(|(_, _, chosen, _)| chosen.is_none()) {
            *column = free.claim_usual(parameter, usual)?;
        }
        layout.claim_packed(&mut free, sample, list)?;
        if layout.text.or(layout.features).or(layout.vector).is_none() {
            return Err(refusal(&header, "no column is named `text`; say which holds the texts with `text_column`"));
        }
        if list == List::Source && layout.label.is_none() {
            return Err(refusal(&header, "no column is named `label`, and a source needs one"));
        }
        if list == List::Documents && layout.sources.is_none() {
            let search =
                score_columns::Search { sample, predicted: layout.predicted, classes: choice.classes.as_deref() };
            layout.scores = search.find(&chosen_scores, &mut free, names, limits)?;
        }
        // A `label` may as well be the truth, and the `score` beside it a class's.
        if let (Some(ScoreLayout::Whole(column)), None, None) = (&layout.scores, layout.predicted, &choice.classes)
            && sample.iter().any(|row| row.get(*column).is_some_and(|cell| cell.number().is_some()))
        {
            let fault = "is one number; name the label that it is the confidence of with `predicted_column`, or list \
                         two `classes`, of which it scores the second";
            return Err(refusal(&header, &format!("{} {fault}", quoted(&header[*column]))));
        }
        layout.columns = layout.describe(header);
        Ok(layout)
    }

    /// Claims the columns whose cells hold lists and objects. Their names are everyday words, so what is in them
    /// must fit too.
    fn claim_packed(&mut self, free: &mut Unclaimed, sample: &[Vec<Node>], list: List) -> Result<(), Error> {
        let is_object = |cell: &Node| match cell {
            Node::Text(text) => text.starts_with('{'),
            other => matches!(other, Node::Object(_)),
        };
        let is_vector = |cell: &Node| match cell {
            Node::Text(text) => text.starts_with('[') || (text.len() >= 16 && !text.contains(' ')),
            other => matches!(other, Node::List(_)),
        };
        let mut claim = |name, fits: &dyn Fn(&Node) -> bool| {
            let holds = |&column: &usize| sample.iter().filter_map(|row| row.get(column)).any(fits);
            free.claim_usual(name, &[name]).map(|column| column.filter(holds))
        };
        self.features = claim("features", &is_object)?.filter(|_| self.text.is_none());
        self.vector = claim("vector", &is_vector)?;
        self.sources = claim("sources", &is_object)?.filter(|_| list == List::Documents);
        Ok(())
    }

    fn describe(&self, header: Vec<String>) -> Columns {
        let name = |column: Option<usize>| column.map(|column| header[column].clone());
        let scores = self.scores.iter().flat_map(ScoreLayout::columns).chain(self.sources);
        Columns {
            id: name(self.id),
            text: name(self.text),
            predicted: name(self.predicted),
            confidence: name(self.confidence.filter(|_| self.predicted.is_some() && self.scores.is_none())),
            known_label: name(self.known_label),
            scores: scores.map(|column| header[column].clone()).collect(),
            found: header,
        }
    }

    /// Files that were joined end to end repeat their header.
    pub fn is_header(&self, cells: &[Node]) -> bool {
        let repeats = |(cell, name): (&Node, &String)| matches!(cell, Node::Text(text) if text.trim_start_matches('\u{feff}') == name);
        cells.len() > 1 && cells.len() == self.columns.found.len() && cells.iter().zip(&self.columns.found).all(repeats)
    }

    /// A row may leave out empty cells at its end, but not its text.
    pub fn check_width(&self, cells: &[Node]) -> Result<(), Error> {
        let width = self.columns.found.len();
        let remedy = if cells.iter().skip(width).any(|cell| !cell.is_blank()) {
            "put quotes around a cell that holds the separator"
        } else if self.text.is_some_and(|text| text >= cells.len()) {
            "complete the row, or remove it"
        } else {
            return Ok(());
        };
        Err(Error::invalid_document(format!("the header has {width} cells, and this has {}; {remedy}", cells.len())))
    }

    pub fn fields<'a>(&'a self, cells: &'a [Node<'a>]) -> Fields<'a> {
        let cell = |column: usize| cells.get(column).copied().unwrap_or(Node::Null);
        let value = |column: Option<usize>| column.map(cell).filter(|cell| !cell.is_blank());
        Fields {
            id: value(self.id),
            text: self.text.map(cell),
            features: value(self.features),
            vector: value(self.vector),
            scores: self.scores.as_ref().map(|scores| match *scores {
                ScoreLayout::Whole(column) => GivenScores::Value(cell(column)),
                ScoreLayout::OfClass { column, is_first } => GivenScores::OfClass { is_first, score: cell(column) },
                ScoreLayout::ByClass(ref columns) => GivenScores::Cells { cells, columns },
            }),
            sources: value(self.sources),
            predicted: value(self.predicted),
            confidence: value(self.confidence),
            known_label: value(self.known_label),
            label: value(self.label),
            domain: value(self.domain),
            truth: value(self.truth),
        }
    }
}
