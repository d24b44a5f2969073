//! Keeps each document's cells as they were sent, and gives them back.

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::fields::Fields;
use super::layout::OTHER_COLUMNS;
use super::tape::{Node, Tape};
use crate::adapt::OwnTable;
use crate::features::{Content, Interner, Terms};

/// A longer run of columns without a name or a value is the way to a stray cell, and is left out.
const LONGEST_GAP: usize = 16;

/// Stored as JSON.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Head {
    /// Each kept column's number in the file, and its name.
    pub columns: Vec<(u32, String)>,
    pub origin: Origin,
}

/// What a table that is written back keeps of the file it came from.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Origin {
    /// JSON, or any other values that have types.
    #[default]
    Typed,
    Delimited {
        delimiter: u8,
        /// Excel reads UTF-8 only after a byte-order mark, so a file that may be Excel's goes back with one.
        has_mark: bool,
    },
    Sheet(String),
    /// The file itself is kept.
    Parquet {
        rows: usize,
        /// In bytes once decoded, as is `pages`: those that a reader holds at once.
        largest_row: usize,
        pages: u64,
    },
}

/// A row is a run of these in postcard's encoding, which numbers them: add to the end, and never reorder.
#[derive(Serialize, Deserialize)]
enum Token<'a> {
    /// The number of the next cell's column, if it is not the one after the last.
    Column(u32),
    Null,
    Bool(bool),
    Integer(i64),
    Number(f64),
    Numeral(&'a str),
    Text(&'a str),
    Date(&'a str),
    List,
    Object,
    End,
    /// The batch has these already.
    OwnText,
    OwnVector,
    OwnFeatures,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Keeper {
    /// Whether to keep the columns that no field is read from.
    pub keeps_all: bool,
    keys: Interner,
    /// For each column, whether any row has a value in it.
    is_filled: Vec<bool>,
    cells: Vec<u8>,
    ends: Vec<u64>,
}

impl Keeper {
    pub fn new(keeps_all: bool) -> Self {
        Self { keeps_all, ..Self::default() }
    }

    pub fn push_row<'a>(&mut self, cells: impl Iterator<Item = (usize, Node<'a>)>, fields: &Fields) {
        let mut next = 0;
        for (column, cell) in cells.filter(|(_, cell)| !matches!(cell, Node::Null | Node::Text(""))) {
            self.begin_cell(column, &mut next);
            self.push_node(cell, fields);
        }
        self.ends.push(self.cells.len() as u64);
    }

    /// A key past as many as a spreadsheet has columns is not kept.
    pub fn push_object<'a>(&mut self, members: impl Iterator<Item = (&'a str, Node<'a>)>, fields: &Fields) {
        let mut next = 0;
        for (key, node) in members {
            let known = self.keys.strings();
            let column = match known.len() {
                count if next < count && known.bytes(next) == key.as_bytes() => Some(next as u32),
                OTHER_COLUMNS.. => self.keys.find(key),
                _ => Some(self.keys.intern(key)),
            };
            let Some(column) = column else { continue };
            self.begin_cell(column as usize, &mut next);
            match (key, node) {
                ("vector", Node::List(_)) if fields.vector.is_some() => self.push(&Token::OwnVector),
                ("features", Node::Object(_)) if fields.features.is_some() => self.push(&Token::OwnFeatures),
                _ => self.push_node(node, fields),
            }
        }
        self.ends.push(self.cells.len() as u64);
    }

    fn begin_cell(&mut self, column: usize, next: &mut usize) {
        if std::mem::replace(next, column + 1) != column {
            self.push(&Token::Column(column as u32));
        }
        self.is_filled.resize(self.is_filled.len().max(column + 1), false);
        self.is_filled[column] = true;
    }

    #[inline]
    fn push(&mut self, token: &Token) {
        postcard::to_io(token, &mut self.cells).expect("a vector takes any bytes");
    }

    fn push_node(&mut self, node: Node, fields: &Fields) {
        let is_own = |text| {
            fields.more_texts.is_empty()
                && fields.features.is_none()
                && matches!(fields.text, Some(Node::Text(own)) if std::ptr::eq(own, text))
        };
        let token = match node {
            Node::Null => Token::Null,
            Node::Bool(value) => Token::Bool(value),
            Node::Integer(value) => Token::Integer(value),
            Node::Number(value) => Token::Number(value),
            Node::Numeral(text) => Token::Numeral(text),
            Node::Text(text) if is_own(text) => Token::OwnText,
            Node::Text(text) => Token::Text(text),
            Node::Date(text) => Token::Date(text),
            Node::List(items) => {
                self.push(&Token::List);
                items.for_each(|item| self.push_node(item, fields));
                Token::End
            }
            Node::Object(members) => {
                self.push(&Token::Object);
                for (key, value) in members {
                    self.push(&Token::Text(key));
                    self.push_node(value, fields);
                }
                Token::End
            }
        };
        self.push(&token);
    }

    pub fn finish_objects(self) -> OwnTable {
        let keys: Vec<_> = self.keys.strings().iter().map(str::to_owned).collect();
        self.finish(&keys, |_| true, Origin::Typed, Bytes::new())
    }

    pub fn finish(
        self,
        header: &[String],
        is_kept: impl Fn(usize) -> bool,
        origin: Origin,
        parquet: Bytes,
    ) -> OwnTable {
        // A sheet may have notes to the right of its header.
        let name = |column: usize| header.get(column).cloned().unwrap_or_default();
        let is_empty = |column: usize| name(column).is_empty() && self.is_filled.get(column) != Some(&true);
        let all: Vec<_> = (0..header.len().max(self.is_filled.len())).filter(|&column| is_kept(column)).collect();
        let runs = all.chunk_by(|&a, &b| is_empty(a) == is_empty(b));
        let kept = runs.filter(|run| run.len() <= LONGEST_GAP || !is_empty(run[0])).flatten();
        let head = Head { columns: kept.map(|&column| (column as u32, name(column))).collect(), origin };
        let head = serde_json::to_string(&head).expect("plain data serialises");
        OwnTable { head, cells: self.cells, ends: self.ends, parquet }
    }
}

/// Lays a row's cells on `tape`, and calls `place` with the column of each before it does. The row's document is
/// the one at `index` in `content`. `None` if the bytes are no row.
pub(super) fn restore(
    mut row: &[u8],
    content: &Content,
    index: usize,
    tape: &mut Tape,
    mut place: impl FnMut(u32, &Tape),
) -> Option<()> {
    let (mut open, mut column) = (Vec::new(), 0);
    // The shortest decimal that gives the same number back.
    let number = |value: f32| Node::Number(zmij::Buffer::new().format(value).parse().unwrap_or(value.into()));
    while !row.is_empty() {
        let token;
        (token, row) = postcard::take_from_bytes(row).ok()?;
        if open.is_empty() && !matches!(token, Token::Column(_)) {
            place(column, tape);
            column += 1;
        }
        match token {
            Token::Column(next) => column = next,
            Token::Null => tape.push(Node::Null),
            Token::Bool(value) => tape.push(Node::Bool(value)),
            Token::Integer(value) => tape.push(Node::Integer(value)),
            Token::Number(value) => tape.push(Node::Number(value)),
            Token::Numeral(text) => tape.push(Node::Numeral(text)),
            Token::Text(text) => tape.push(Node::Text(text)),
            Token::Date(text) => tape.push(Node::Date(text)),
            Token::List | Token::Object => open.push((tape.open(), matches!(token, Token::List))),
            Token::End => match open.pop()? {
                (list, true) => tape.close_list(list),
                (object, false) => tape.close_object(object),
            },
            Token::OwnText => tape.push(Node::Text(content.texts()?.get(index))),
            Token::OwnVector => {
                let list = tape.open();
                content.vectors.as_ref()?.row(index).iter().for_each(|&value| tape.push(number(value)));
                tape.close_list(list);
            }
            Token::OwnFeatures => {
                let (Some(Terms::Features { names, rows }), object) = (&content.terms, tape.open()) else {
                    return None;
                };
                for entry in rows.row(index) {
                    tape.push(Node::Text(names.get(entry.column as usize)));
                    tape.push(number(entry.value));
                }
                tape.close_object(object);
            }
        }
    }
    Some(())
}
