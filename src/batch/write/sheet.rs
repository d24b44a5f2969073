//! The results as rows of cells, after the user's own or after the id.

use std::io;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::rows::Rows;
use super::stored_parquet::{self, Original};
use crate::adapt::Results;
use crate::batch::layout::column_names::key;
use crate::batch::own_cells::{self, Head, Origin};
use crate::batch::rows::{ResultCells, id_cell, id_text};
use crate::batch::stored::{Run, StoredTable};
use crate::batch::table::parquet_rows;
use crate::batch::tape::{Mark, Node, Tape};

/// Goes before the name of a column of ours if the table has one of that name.
const PREFIX: &str = "adapted_";
/// A program prints no more of a float.
const FLOAT_DIGITS: usize = 17;

/// Which rows to write, and how many scores of each.
#[derive(Clone, Copy)]
pub struct Selection<'a> {
    pub results: &'a Results,
    pub keeps: &'a dyn Fn(usize) -> bool,
    pub top: Option<usize>,
}

impl<'a> Selection<'a> {
    pub fn all(results: &'a Results) -> Self {
        Self { results, keeps: &|_| true, top: None }
    }

    pub(super) fn rows(self) -> impl Iterator<Item = usize> {
        (0..self.results.len()).filter(move |&row| (self.keeps)(row))
    }
}

/// What comes before the results in each row.
enum Own {
    Id,
    /// All that is left of the table, in a batch that was stored without it.
    IdAndText(StoredTable),
    /// With each kept column's position, under its number in the file.
    Cells(StoredTable, HashMap<u32, usize>),
    Parquet(Arc<StoredTable>, usize),
    /// The writer has it.
    Elsewhere,
}

pub(super) struct Sheet<'a> {
    selection: Selection<'a>,
    own: Own,
    own_columns: usize,
    origin: Origin,
    header: Vec<String>,
}

impl<'a> Sheet<'a> {
    pub fn new(selection: Selection<'a>, table: Option<StoredTable>) -> io::Result<Self> {
        let head: Option<Head> = table.as_ref().map(StoredTable::head).transpose()?.flatten();
        let has_cells = head.is_some();
        let Head { columns, origin } = head.unwrap_or_else(|| {
            let names = ["id"].into_iter().chain(table.as_ref().map(|_| "text"));
            Head { columns: (0..).zip(names.map(str::to_owned)).collect(), origin: Origin::Typed }
        });
        let (numbers, mut header): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let (own_columns, taken): (_, HashSet<_>) = (header.len(), header.iter().map(|name| key(name)).collect());
        let (singles, scores) = ResultCells::header(selection.results, table.is_some());
        for mut names in singles.into_iter().map(|name| vec![name]).chain([scores]) {
            while names.iter().any(|name| taken.contains(&key(name))) {
                names.iter_mut().for_each(|name| name.insert_str(0, PREFIX));
            }
            header.extend(names);
        }
        let own = match (table, &origin) {
            (None, _) => Own::Id,
            (Some(table), _) if !has_cells => Own::IdAndText(table),
            (Some(table), &Origin::Parquet { largest_row, .. }) => Own::Parquet(table.into(), largest_row),
            (Some(table), _) => Own::Cells(table, numbers.into_iter().zip(0..).collect()),
        };
        Ok(Self { selection, own, own_columns, origin, header })
    }

    /// If the user's own columns are Parquet: only ours, and theirs with their types.
    pub fn apart_from_parquet(mut self) -> io::Result<(Self, Option<Original>)> {
        let Own::Parquet(table, largest_row) = &self.own else { return Ok((self, None)) };
        let original = self.parquet(table, *largest_row)?;
        self.header.drain(..self.own_columns);
        Ok((Self { own: Own::Elsewhere, own_columns: 0, ..self }, Some(original)))
    }

    fn parquet(&self, table: &Arc<StoredTable>, largest_row: usize) -> io::Result<Original> {
        Original::open(stored_parquet::file_in(table), self.selection.rows(), largest_row)
    }

    /// Calls `visit` with each selected row, the run that holds it, and its place there.
    fn stored_rows(
        &self,
        table: &StoredTable,
        mut visit: impl FnMut(usize, &Run, usize) -> io::Result<()>,
    ) -> io::Result<()> {
        let mut rows = self.selection.rows().peekable();
        while let Some(&first) = rows.peek() {
            let run = table.run(first..self.selection.results.len())?;
            while let Some(row) = rows.next_if(|&row| row < first + run.count) {
                visit(row, &run, row - first)?;
            }
        }
        Ok(())
    }
}

impl Rows for Sheet<'_> {
    fn header(&self) -> &[String] {
        &self.header
    }

    fn count(&self) -> usize {
        self.selection.rows().count()
    }

    fn for_each(&self, mut visit: impl FnMut(&[Node]) -> io::Result<()>) -> io::Result<()> {
        let Selection { results, top, .. } = self.selection;
        let mut ours = ResultCells::new(top, !matches!(self.own, Own::Id));
        let mut finish = |own: &[Node], row: usize| {
            let mut cells = Vec::with_capacity(self.header.len());
            cells.extend_from_slice(own);
            ours.push(results, row, &mut cells);
            visit(&cells)
        };
        let mut rows = self.selection.rows();
        match &self.own {
            Own::Elsewhere => rows.try_for_each(|row| finish(&[], row)),
            Own::Id => rows.try_for_each(|row| {
                let json = results.ids.get(row);
                finish(&[id_cell(json, &id_text(json))], row)
            }),
            Own::Parquet(table, largest_row) => {
                let mut reader = self.parquet(table, *largest_row)?;
                while let Some(batch) = reader.next_rows()? {
                    for (own, row) in parquet_rows(&batch)?.iter().flat_map(|chunk| chunk.nodes()).zip(&mut rows) {
                        let Node::List(own) = own.1 else { unreachable!("a row is a list") };
                        finish(&own.collect::<Vec<_>>(), row)?;
                    }
                }
                Ok(())
            }
            Own::IdAndText(table) => self.stored_rows(table, |row, run, index| {
                let (json, texts) = (results.ids.get(row), run.content.texts());
                finish(
                    &[id_cell(json, &id_text(json)), texts.map_or(Node::Null, |texts| Node::Text(texts.get(index)))],
                    row,
                )
            }),
            Own::Cells(table, positions) => {
                let (mut tape, mut marks) = (Tape::default(), Vec::new());
                self.stored_rows(table, |row, run, index| {
                    tape.rewind(Mark::default());
                    let place = |column, tape: &Tape| {
                        marks.extend(positions.get(&column).map(|&position| (position, tape.mark())))
                    };
                    own_cells::restore(&run.cells[index], &run.content, index, &mut tape, place)
                        .ok_or_else(StoredTable::damaged)?;
                    let mut own = vec![Node::Null; self.own_columns];
                    marks.drain(..).for_each(|(position, mark)| own[position] = tape.node(mark));
                    finish(&own, row)
                })
            }
        }
    }

    fn origin(&self) -> &Origin {
        &self.origin
    }

    /// A text file has no types. A cell of its own is a number if no digit is lost by that.
    fn typed<'n>(&self, column: usize, cell: Node<'n>) -> Node<'n> {
        let digits = match (cell, &self.origin) {
            (Node::Text(text), Origin::Delimited { .. }) if column < self.own_columns => text,
            (Node::Numeral(text), _) if text.contains(['.', 'e', 'E']) && significant_digits(text) <= FLOAT_DIGITS => {
                return cell.number().filter(|number| number.is_finite()).map_or(cell, Node::Number);
            }
            (Node::Numeral(text), _) => text,
            _ => return cell,
        };
        match (digits.parse::<i64>(), digits.parse::<f64>()) {
            (Ok(whole), _) if whole.to_string() == digits => Node::Integer(whole),
            (Err(_), Ok(number)) if number.is_finite() && format!("{number:?}") == digits => Node::Number(number),
            _ => cell,
        }
    }
}

fn significant_digits(numeral: &str) -> usize {
    let digits = numeral.bytes().take_while(|byte| !byte.eq_ignore_ascii_case(&b'e')).filter(u8::is_ascii_digit);
    digits.skip_while(|&digit| digit == b'0').count()
}
