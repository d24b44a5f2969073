//! From a record, which is a table's row or a JSON object, to a document's fields.

pub(super) mod column_names;
mod path;
mod roles;
mod sample;
mod score_columns;
mod unclaimed;

use foldhash::HashMap;

pub(super) use self::roles::Doubts;
use self::roles::{Casting, Roles};
use self::sample::Sample;
use self::score_columns::ScoreLayout;
use self::unclaimed::Unclaimed;
use super::classes::Names;
use super::feed::List;
use super::fields::{Cells, Fields, GivenScores, GivenSources};
use super::parameters::ColumnChoice;
use super::preview::Columns;
use super::tape::{Members, Node, Tape};
use super::{Error, Limits};

/// As many as a spreadsheet has may stand beside the scores.
pub(super) const OTHER_COLUMNS: usize = 1 << 14;
/// A request may name this many columns beside one for each class.
const MOST_OTHER_CHOICES: usize = 128;

/// A table's header or the keys of JSON documents, and the first records' cells under them.
pub(super) struct Beginning<'a> {
    pub header: Vec<String>,
    pub sample: &'a [Vec<Node<'a>>],
    pub is_json: bool,
}

pub(super) struct Layout {
    pub columns: Columns,
    pub doubts: Doubts,
    /// Why the documents cannot be read. The rest then shows how far the choice of columns got.
    pub fault: Option<Error>,
    /// They number the cells that are used: those of `columns_used`, and then those of `paths`.
    roles: Roles,
    columns_used: Vec<usize>,
    cell_of_key: HashMap<String, usize>,
    /// The cell that each starts in, and the rest of it.
    paths: Vec<(usize, String)>,
}

impl Layout {
    pub fn new(beginning: Beginning, list: List, choice: &ColumnChoice, names: &mut Names, limits: &Limits) -> Self {
        let Beginning { header, sample, is_json } = beginning;
        let (free, sample) = (Unclaimed::new(header, is_json), Sample { rows: sample, limits });
        let mut casting = Casting { free, sample, choice, roles: Roles::default(), doubts: Doubts::default() };
        let fault = limits
            .check_classes(choice.names().count().saturating_sub(MOST_OTHER_CHOICES))
            .and_then(|()| casting.cast(list, names))
            .err();
        let Casting { free, mut roles, doubts, .. } = casting;
        let columns = describe(&mut roles, &free);

        let is_path = |column: &usize| free.paths.iter().any(|path| path.0 == *column);
        let direct = roles.columns().into_iter().map(|column| *column).filter(|column| !is_path(column));
        let mut columns_used: Vec<_> = direct.chain(free.paths.iter().map(|path| path.1)).collect();
        columns_used.sort_unstable();
        columns_used.dedup();
        let all = columns_used.iter().copied().chain(free.paths.iter().map(|path| path.0));
        let cell_of: HashMap<_, _> = all.zip(0..).collect();
        roles.columns().into_iter().for_each(|column| *column = cell_of[column]);
        let cell_of_key = columns_used.iter().map(|&column| free.names[column].clone()).zip(0..).collect();
        let paths = free.paths.into_iter().map(|(_, root, rest)| (cell_of[&root], rest)).collect();
        Self { columns, doubts, fault, roles, columns_used, cell_of_key, paths }
    }

    /// The columns that a field is read from, in their order.
    pub fn columns_used(&self) -> &[usize] {
        &self.columns_used
    }

    pub fn uses_key(&self, key: &str) -> bool {
        self.cell_of_key.contains_key(key)
    }

    /// A row may leave out empty cells at its end, but not its text.
    pub fn check_width(&self, row: &[Node]) -> Result<(), Error> {
        let width = self.columns.found.len();
        let text = self.roles.texts.first().and_then(|&cell| self.columns_used.get(cell));
        let remedy = if row.iter().skip(width).any(|cell| !cell.is_blank()) {
            "put quotes around a cell that holds the separator"
        } else if text.is_some_and(|&text| text >= row.len()) {
            "complete the row, or remove it"
        } else {
            return Ok(());
        };
        Err(Error::invalid_document(format!("the header has {width} cells, and this has {}; {remedy}", row.len())))
    }

    pub fn with_row<T>(&self, row: &[Node], limits: &Limits, take: impl FnOnce(&Fields) -> T) -> T {
        let cells = self.columns_used.iter().map(|&column| Some(row.get(column).copied().unwrap_or(Node::Null)));
        self.with_cells(cells.collect(), false, limits, take)
    }

    pub fn with_object<T>(&self, members: Members, limits: &Limits, take: impl FnOnce(&Fields) -> T) -> T {
        let mut cells = vec![None; self.columns_used.len()];
        for (key, node) in members {
            if let Some(&cell) = self.cell_of_key.get(key) {
                cells[cell] = Some(node);
            }
        }
        self.with_cells(cells, true, limits, take)
    }

    fn with_cells<T>(
        &self,
        cells: Vec<Option<Node>>,
        is_json: bool,
        limits: &Limits,
        take: impl FnOnce(&Fields) -> T,
    ) -> T {
        let tapes = |(_, path): &(usize, String)| vec![Tape::default(); path.split('.').count()];
        let mut scratch: Vec<_> = self.paths.iter().map(tapes).collect();
        let mut cells = cells;
        for ((root, path), scratch) in self.paths.iter().zip(&mut scratch) {
            cells.push(cells[*root].and_then(|root| path::follow(root, path, limits, scratch)));
        }
        take(&self.fields(&cells, is_json))
    }

    fn fields<'a>(&'a self, cells: &'a Cells<'a>, is_json: bool) -> Fields<'a> {
        let roles = &self.roles;
        let cell = |cell: Option<usize>| cells[cell?];
        let value = |column| cell(column).filter(|cell| !cell.is_blank());
        let scores = |scores: &'a ScoreLayout| match *scores {
            ScoreLayout::Whole(column) => cells[column].map(GivenScores::Value),
            ScoreLayout::Unproven(column, kind) => cells[column].map(|cell| GivenScores::Unproven(cell, kind)),
            ScoreLayout::OfClass { column, is_first } => {
                cells[column].map(|score| GivenScores::OfClass { is_first, score })
            }
            ScoreLayout::ByClass(ref columns) => Some(GivenScores::Cells { cells, columns }),
        };
        let mut texts = roles.texts.iter().filter_map(|&column| cells[column]);
        Fields {
            // In JSON, the empty string is an id like any other.
            id: if is_json { cell(roles.id).filter(|id| !matches!(id, Node::Null)) } else { value(roles.id) },
            text: texts.next(),
            more_texts: texts.collect(),
            features: value(roles.features),
            vector: value(roles.vector),
            scores: roles.scores.as_ref().and_then(scores),
            sources: match &roles.source_columns[..] {
                [] => value(roles.sources).map(GivenSources::Value),
                columns => Some(GivenSources::Cells { cells, columns }),
            },
            predicted: cell(roles.predicted),
            confidence: value(roles.confidence),
            known_label: value(roles.known_label),
            label: value(roles.label),
            domain: value(roles.domain),
            truth: value(roles.truth),
        }
    }
}

fn describe(roles: &mut Roles, free: &Unclaimed) -> Columns {
    let is_seen = |column: &usize| *column < free.found || free.paths.iter().any(|path| path.0 == *column);
    let name = |column: Option<usize>| column.filter(is_seen).map(|column| free.names[column].clone());
    let scores = roles.scores.iter_mut().flat_map(ScoreLayout::columns).map(|column| *column);
    let scores: Vec<_> = scores.chain(roles.sources).filter_map(|column| name(Some(column))).collect();
    let texts: Vec<_> = roles.texts.iter().filter_map(|&column| name(Some(column))).collect();
    Columns {
        found: free.names[..free.found].to_vec(),
        id: name(roles.id),
        text: texts.first().cloned(),
        texts,
        predicted: name(roles.predicted),
        confidence: name(roles.confidence.filter(|_| name(roles.predicted).is_some() && scores.is_empty())),
        known_label: name(roles.known_label),
        scores,
        sources: roles.source_columns.iter().map(|(_, name)| name.clone()).collect(),
    }
}
