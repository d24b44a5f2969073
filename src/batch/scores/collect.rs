//! Gathers each black box's output from the documents' fields.

use super::column::ScoreColumn;
use super::forms::{Expect, Reader};
use super::output::{Origin, Output, Shape};
use crate::batch::classes::{Names, Use};
use crate::batch::fields::{Fields, GivenScores, GivenSources};
use crate::batch::printed::unpack;
use crate::batch::tape::{Node, Tape};
use crate::batch::{Error, Limits};

const MOST_BLACK_BOXES: usize = 100;

#[derive(Debug, Clone, Default)]
pub(in crate::batch) struct ScoreColumns {
    /// Sorted by name. One may be short of the last documents until [`Self::finish`].
    pub columns: Vec<ScoreColumn>,
    /// The name of each document's `predicted` label.
    pub predicted: Vec<Option<u32>>,
    /// How many confidences were no numbers.
    pub worded_confidences: usize,
    label: Output,
    scores: Output,
    scratch: Tape,
}

impl ScoreColumns {
    pub fn push(&mut self, fields: &Fields, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.label.clear();
        let mut label = Reader { output: &mut self.label, names, limits };
        let shape = fields.predicted.map_or(Ok(Shape::Nothing), |node| label.read(node, Expect::Label));
        self.label.shape = shape.map_err(|error| error.at("`predicted`"))?;
        let is_label = matches!(self.label.shape, Shape::Labels | Shape::Beside);
        self.predicted.push(self.label.names.first().copied().filter(|_| is_label));
        let has_scores = !matches!(fields.scores, None | Some(GivenScores::Value(Node::Null)));
        match fields.sources {
            Some(_) if has_scores => Err(Error::invalid_document("it has both `scores` and `sources`; keep one")),
            Some(sources) => {
                self.count_predicted(names, limits).and_then(|()| self.push_sources(sources, names, limits))
            }
            None if fields.scores.is_none() && fields.predicted.is_none() => Ok(()),
            None => self.push_plain(fields, names, limits),
        }
    }

    pub fn finish(&mut self) {
        self.columns.iter_mut().for_each(|column| column.pad(self.predicted.len()));
    }

    /// Adds each of these black boxes that no document has.
    pub fn add_silent(&mut self, names: &[String]) {
        for name in names {
            if let Err(position) = self.columns.binary_search_by(|column| column.name.cmp(name)) {
                self.columns.insert(position, ScoreColumn::named(name));
            }
        }
        self.finish();
    }

    /// For a label that no column takes in.
    fn count_predicted(&self, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.predicted.last().copied().flatten().map_or(Ok(()), |name| names.count(name, Use::Answer, limits))
    }

    fn push_plain(&mut self, fields: &Fields, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        if self.columns.first().is_some_and(|column| !column.name.is_empty()) {
            let is_silent = self.label.shape == Shape::Nothing
                && !matches!(fields.scores, Some(GivenScores::Value(node)) if !node.is_blank());
            let refusal = || Error::invalid_document("`sources` is missing, though the documents before it have it");
            return if is_silent { Ok(()) } else { Err(refusal()) };
        }
        self.read_scores(fields.scores, names, limits).map_err(|error| error.at("`scores`"))?;
        let is_one_number =
            matches!(self.scores.shape, Shape::Lone | Shape::Positional) && self.scores.values.len() == 1;
        let mut origin = Origin::Entry;
        let uses_scores = match (self.label.shape, self.scores.shape, fields.confidence) {
            (Shape::Labels, ..) if is_one_number => {
                let is_unproven = matches!(fields.scores, Some(GivenScores::Unproven(..)));
                origin = if is_unproven { Origin::Unproven } else { Origin::Scores };
                self.label.values.push(self.scores.values[0]);
                (self.label.shape, self.label.kind) = (Shape::Beside, self.scores.kind);
                false
            }
            (Shape::Labels, Shape::Nothing, Some(confidence)) => {
                let shape = Reader { output: &mut self.label, names, limits }.beside(confidence);
                (self.label.shape, origin) = (shape.map_err(|error| error.at("`confidence`"))?, Origin::Confidence);
                self.worded_confidences += usize::from(self.label.shape == Shape::Labels);
                false
            }
            (_, shape, _) => shape != Shape::Nothing,
        };
        if uses_scores {
            self.count_predicted(names, limits)?;
        }
        if self.columns.is_empty() {
            self.columns.push(ScoreColumn::default());
            self.columns[0].is_predicted = fields.scores.is_none();
        }
        let (output, column) = (if uses_scores { &self.scores } else { &self.label }, &mut self.columns[0]);
        if output.shape == Shape::Beside {
            column.origin = origin;
        }
        column.pad(self.predicted.len() - 1);
        column.push(output, names, limits)
    }

    fn read_scores(&mut self, scores: Option<GivenScores>, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        self.scores.clear();
        let mut reader = Reader { output: &mut self.scores, names, limits };
        self.scores.shape = match scores {
            None => Shape::Nothing,
            Some(GivenScores::Value(node)) => reader.read(unpack(node, limits, &mut self.scratch), Expect::Scores)?,
            Some(GivenScores::Unproven(node, kind)) => {
                reader.output.kind = kind;
                let is_word =
                    matches!(unpack(node, limits, &mut self.scratch), Node::Text(_)) && node.number().is_none();
                if is_word && self.label.shape == Shape::Labels {
                    Shape::Nothing
                } else {
                    reader.read(node, Expect::Scores)?
                }
            }
            Some(GivenScores::Cells { cells, columns }) => reader.cells(cells, columns)?,
            Some(GivenScores::OfClass { is_first, score }) => match reader.read(score, Expect::Scores)? {
                Shape::Lone if is_first => Shape::LoneOfFirst,
                shape => shape,
            },
        };
        Ok(())
    }

    fn push_sources(&mut self, sources: GivenSources, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        if self.columns.first().is_some_and(|column| column.name.is_empty()) {
            if !self.columns[0].is_silent() {
                return Err(Error::invalid_document("it has `sources`, though the documents before it do not"));
            }
            self.columns.clear();
        }
        let (columns, output, row) = (&mut self.columns, &mut self.scores, self.predicted.len() - 1);
        let refusal = || {
            Error::invalid_document(format!(
                "`sources` must be an object of black-box name to its scores or its label, with 1 to \
                 {MOST_BLACK_BOXES} of them"
            ))
        };
        let mut push = |name: &str, node: Node| {
            let position =
                columns.binary_search_by(|column| column.name.as_str().cmp(name)).unwrap_or_else(|position| {
                    columns.insert(position, ScoreColumn::named(name));
                    position
                });
            if columns.len() > MOST_BLACK_BOXES || columns[position].len() > row {
                return Err(refusal());
            }
            limits.check_scores((row * columns.len()) as u64)?;
            let column = &mut columns[position];
            output.clear();
            let shape = Reader { output, names, limits }.read(node, Expect::Label);
            output.shape = shape.map_err(|error| error.at(format_args!("`{}`", column.field())))?;
            column.origin = Origin::Entry;
            column.pad(row);
            column.push(output, names, limits)
        };
        match sources {
            GivenSources::Cells { cells, columns } => {
                columns.iter().try_for_each(|(column, name)| push(name, cells[*column].unwrap_or(Node::Null)))
            }
            GivenSources::Value(node) => match unpack(node, limits, &mut self.scratch) {
                Node::Object(mut members) => members.try_for_each(|(name, node)| push(name, node)),
                _ => Err(refusal()),
            },
        }
    }
}
