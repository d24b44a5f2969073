//! What the black boxes said. It is kept as it came, sparse and unscaled, until the whole batch shows what kind of
//! numbers these are and which classes there are.

mod forms;
mod kind;
mod probabilities;

use self::forms::RowReader;
pub(super) use self::kind::Scale;
use super::classes::{Names, Use};
use super::documents::Fields;
use super::error::quoted;
use super::json::unpack;
use super::tape::{Node, Tape};
use super::{Error, Limits};

const MOST_BLACK_BOXES: usize = 100;

pub(super) enum GivenScores<'a> {
    /// Any form that a classifier gives.
    Value(Node<'a>),
    /// A row's cells, and the class's name and the position of each that is a score.
    Cells { cells: &'a [Node<'a>], columns: &'a [(u32, usize)] },
    /// The score of one of two classes.
    OfClass { is_first: bool, score: Node<'a> },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Shape {
    /// A value for each class, in their order.
    Positional,
    /// A name for each value.
    Named,
    /// One value, the second class's.
    Lone,
    /// One value, the first class's.
    LoneOfFirst,
    /// One value, which came beside the one name.
    Beside,
    /// One name and no value.
    Label,
}

#[derive(Clone, Copy)]
struct Row<'a> {
    shape: Shape,
    names: &'a [u32],
    values: &'a [f32],
}

/// One black box's rows, end to end.
#[derive(Debug, Clone, Default)]
pub(super) struct ScoreColumn {
    /// The key in `sources`; empty for `scores` and `predicted`.
    pub name: String,
    /// With the number of values.
    shapes: Vec<(Shape, u32)>,
    names: Vec<u32>,
    values: Vec<f32>,
    /// The form that the values came in says so.
    is_polarity: bool,
    /// How many of the values came as a `confidence`.
    confidences: usize,
}

impl ScoreColumn {
    fn rows(&self) -> impl Iterator<Item = Row<'_>> + Clone {
        self.shapes.iter().scan((&self.names[..], &self.values[..]), |(names, values), &(shape, length)| {
            let named = match shape {
                Shape::Named => length as usize,
                Shape::Beside | Shape::Label => 1,
                Shape::Positional | Shape::Lone | Shape::LoneOfFirst => 0,
            };
            Some(Row { shape, names: names.split_off(..named)?, values: values.split_off(..length as usize)? })
        })
    }

    /// The field that a message should name.
    pub fn field(&self) -> String {
        match self.name.as_str() {
            "" if self.is_confidences() => "confidence".to_owned(),
            "" => "scores".to_owned(),
            name => format!("sources.{}", quoted(name).trim_matches('"')),
        }
    }

    fn is_confidences(&self) -> bool {
        self.confidences > 0 && self.confidences == self.values.len()
    }

    pub fn is_labels_only(&self) -> bool {
        self.values.is_empty()
    }

    /// Whether any row means nothing without the order of `classes`.
    pub fn relies_on_order(&self) -> bool {
        self.shapes.iter().any(|(shape, _)| matches!(shape, Shape::Positional | Shape::Lone))
    }

    /// Whether every row scores all of `count` classes by name.
    pub fn names_all(&self, count: usize) -> bool {
        count > 1 && self.shapes.iter().all(|&row| row == (Shape::Named, count as u32))
    }

    fn push_row(
        &mut self,
        names: &mut Names,
        limits: &Limits,
        read: impl FnOnce(&mut RowReader) -> Result<Shape, Error>,
    ) -> Result<(), Error> {
        let start = self.values.len();
        let shape = read(&mut RowReader { column: self, names, limits })?;
        let length = self.values.len() - start;
        if length == 0 && shape != Shape::Label {
            return Err(Error::invalid_document("there are no scores in it; give at least one, or `predicted` alone"));
        }
        limits.check_classes(length)?;
        self.shapes.push((shape, length as u32));
        limits.check_scores(self.values.len() as u64)
    }
}

#[derive(Debug, Clone, Default)]
pub(super) struct ScoreColumns {
    pub columns: Vec<ScoreColumn>,
    /// The documents that no black box has judged, which is in order only if none is, and there is a source.
    pub unscored: Vec<u32>,
    count: u32,
    scratch: Tape,
}

impl ScoreColumns {
    pub fn push(
        &mut self,
        fields: &Fields,
        predicted: Option<u32>,
        names: &mut Names,
        limits: &Limits,
    ) -> Result<(), Error> {
        self.count += 1;
        match (&fields.scores, fields.sources) {
            (Some(_), Some(_)) => Err(Error::invalid_document("it has both `scores` and `sources`; keep one")),
            (None, Some(sources)) => self.push_sources(sources, names, limits),
            (None, None) if predicted.is_none() => {
                self.unscored.push(self.count - 1);
                Ok(())
            }
            (_, None) => self.push_plain(fields, predicted, names, limits),
        }
    }

    fn push_plain(
        &mut self,
        fields: &Fields,
        predicted: Option<u32>,
        names: &mut Names,
        limits: &Limits,
    ) -> Result<(), Error> {
        if self.columns.is_empty() {
            self.columns.push(ScoreColumn::default());
        }
        let Some(column) = self.columns.first_mut().filter(|column| column.name.is_empty()) else {
            return Err(Error::invalid_document("`sources` is missing, though the documents before it have it"));
        };
        let pushed = column.push_row(names, limits, |row| match (&fields.scores, predicted) {
            (Some(GivenScores::Value(scores)), _) => {
                match (row.read(unpack(*scores, limits, &mut self.scratch))?, predicted) {
                    (Shape::Lone, Some(label)) => {
                        row.column.names.push(label);
                        Ok(Shape::Beside)
                    }
                    (shape, _) => Ok(shape),
                }
            }
            (Some(GivenScores::Cells { cells, columns }), _) => columns
                .iter()
                .try_for_each(|&(name, column)| row.numbered(name, cells.get(column).copied().unwrap_or(Node::Null)))
                .map(|()| Shape::Named),
            (Some(GivenScores::OfClass { is_first, score }), _) => row
                .value(*score, |_| "it".to_owned())
                .map(|()| if *is_first { Shape::LoneOfFirst } else { Shape::Lone }),
            (None, label) => {
                row.column.names.extend(label);
                row.column.confidences += usize::from(fields.confidence.is_some());
                let with_confidence = |confidence| row.value(confidence, |_| "it".to_owned()).map(|()| Shape::Named);
                fields.confidence.map_or(Ok(Shape::Label), with_confidence)
            }
        });
        pushed.map_err(|error| error.at(if fields.scores.is_some() { "`scores`" } else { "`confidence`" }))
    }

    fn push_sources(&mut self, sources: Node, names: &mut Names, limits: &Limits) -> Result<(), Error> {
        let members = match unpack(sources, limits, &mut self.scratch) {
            Node::Object(members) if (1..=MOST_BLACK_BOXES).contains(&members.count()) => members,
            _ => {
                return Err(Error::invalid_document(format!(
                    "`sources` must be an object of black-box name to its scores, with 1 to {MOST_BLACK_BOXES} of them"
                )));
            }
        };
        if self.columns.is_empty() {
            let column = |(name, _): (&str, _)| ScoreColumn { name: name.to_owned(), ..ScoreColumn::default() };
            self.columns = members.map(column).collect();
            self.columns.sort_by(|a, b| a.name.cmp(&b.name));
            self.columns.dedup_by(|a, b| a.name == b.name);
        }
        for column in &mut self.columns {
            let Some((_, scores)) = { members }.find(|(name, _)| *name == column.name) else {
                let field = column.field();
                return Err(Error::invalid_document(format!("`{field}` is missing, though earlier documents have it")));
            };
            let pushed = column.push_row(names, limits, |row| match scores {
                Node::Text(_) | Node::Bool(_) if !scores.is_blank() && scores.number().is_none() => {
                    row.column.names.push(row.names.label("sources", scores, Use::Label, limits)?);
                    Ok(Shape::Label)
                }
                _ => row.read(scores),
            });
            pushed.map_err(|error| error.at(format_args!("`{}`", column.field())))?;
        }
        if members.count() > self.columns.len() {
            return Err(Error::invalid_document("`sources` has more black boxes than in the documents before it"));
        }
        Ok(())
    }
}
