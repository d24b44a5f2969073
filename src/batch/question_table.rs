//! Questions as a table with an empty column, and the answers that a person wrote in it.

use std::io::{self, Read, Write};

use serde_json::Value;

use super::answers::{Entry, SentAnswers, rows_of};
use super::error::{quoted, quoted_list};
use super::feed::Place;
use super::layout::column_names::key;
use super::rows::id_text;
use super::tape::Node;
use super::write::{Form, Rows, write_table};
use super::{Error, Format, Limits, table};
use crate::adapt::{Documents, Question};

const ID: &str = "id";
const TEXT: &str = "text";
const ANSWER: &str = "answer";
const FIRST_CHOICE: &str = "choice_1";
/// The answer for "cannot tell". An empty cell is no answer at all.
const UNTOLD: &str = "?";
const MOST_CHOICES: usize = 200;
/// In characters, of which a workbook's cell holds at least so many.
const LONGEST_TEXT: usize = 16_000;
/// A row's text is held against its document's by this many letters, which no spreadsheet rewrites.
const COMPARED_LETTERS: usize = 40;

pub struct QuestionTable<'a> {
    questions: &'a [Question],
    documents: &'a Documents,
    classes: &'a [String],
    header: Vec<String>,
}

impl<'a> QuestionTable<'a> {
    pub fn new(questions: &'a [Question], documents: &'a Documents, classes: &'a [String]) -> Self {
        let choices = (1..=classes.len().min(MOST_CHOICES)).map(|number| format!("choice_{number}"));
        let header = [ID, TEXT, ANSWER].map(String::from).into_iter().chain(choices).collect();
        Self { questions, documents, classes, header }
    }

    pub fn write(&self, format: Format, out: &mut (impl Write + Send)) -> io::Result<()> {
        write_table(self, format, out)
    }
}

impl Rows for QuestionTable<'_> {
    fn header(&self) -> &[String] {
        &self.header
    }

    fn count(&self) -> usize {
        self.questions.len()
    }

    fn for_each(&self, mut visit: impl FnMut(&[Node]) -> io::Result<()>) -> io::Result<()> {
        self.questions.iter().try_for_each(|Question { row, choices }| {
            let (id, text) = (id_text(self.documents.ids.get(*row)), text_of(self.documents, *row));
            let text = text.char_indices().nth(LONGEST_TEXT).map_or(text, |(end, _)| &text[..end]);
            let choices = choices.iter().take(MOST_CHOICES).map(|&class| Node::Text(&self.classes[class as usize]));
            visit(&Vec::from_iter([Node::Text(&id), Node::Text(text), Node::Null].into_iter().chain(choices)))
        })
    }

    fn form(&self) -> Option<Form> {
        Some(Form { text: 1, answer: 2 })
    }
}

fn text_of(documents: &Documents, row: usize) -> &str {
    documents.content.texts().map_or("", |texts| texts.get(row))
}

impl SentAnswers {
    /// From a table with the columns `id` and `answer`. If it has texts too, they must be those of the `documents`:
    /// ids that are rows' numbers fit any batch.
    pub fn from_table(
        (body, format): (impl Read + Send, Format),
        new_classes: Vec<String>,
        documents: &Documents,
        limits: &Limits,
    ) -> Result<Self, Error> {
        let (entries, texts) = filled_rows(body, format, limits)?;
        let rows = rows_of(&documents.ids, &Vec::from_iter(entries.iter().map(|entry| entry.id.as_str())));
        for ((entry, text), row) in entries.iter().zip(&texts).zip(rows) {
            if row.is_some_and(|row| !begin_alike(text, text_of(documents, row))) {
                let fault = format!(
                    "the document with the `id` {} has another text. If these answers are on this batch, delete the \
                     column `text`",
                    quoted(&id_text(&entry.id))
                );
                return Err(Error::invalid_answer(fault).at(&entry.place));
            }
        }
        Ok(Self { entries, new_classes })
    }
}

/// Whether a file is a table in which a person has answered something.
pub fn holds_answers(body: impl Read + Send, format: Format, limits: &Limits) -> bool {
    filled_rows(body, format, limits).is_ok_and(|(entries, _)| !entries.is_empty())
}

/// The answers, and the text beside each.
fn filled_rows(body: impl Read + Send, format: Format, limits: &Limits) -> Result<(Vec<Entry>, Vec<String>), Error> {
    if !format.is_table() {
        return Err(Error::invalid_answer("answers come as a table: CSV, TSV, xlsx or Parquet"));
    }
    let table = table::Plain::read(body, format, &[ID, ANSWER], limits)?;
    let column = |name: &str| table.header.iter().position(|own| key(own) == key(name));
    let (Some(id), Some(answer)) = (column(ID), column(ANSWER)) else {
        let found = quoted_list(&table.header);
        return Err(Error::invalid_answer(format!("answers need the columns `id` and `answer`, and it has {found}")));
    };
    let (text, asked) = (column(TEXT), column(FIRST_CHOICE).is_some());
    let filled = |(place, cells): &(Place, Vec<String>)| {
        let cell = |column: usize| cells.get(column).map_or("", |cell| without_formula_mark(cell));
        let label = Some(cell(answer).trim()).filter(|label| !label.is_empty())?;
        let (id, label) = (Value::from(cell(id)).to_string(), (label != UNTOLD).then(|| label.to_owned()));
        Some((Entry { place: place.to_string(), id, label, asked }, text.map_or("", cell).to_owned()))
    };
    Ok(table.rows.iter().filter_map(filled).unzip())
}

/// In CSV we put an apostrophe before what a spreadsheet would run.
fn without_formula_mark(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| rest.trim_start().starts_with(['=', '+', '-', '@'])).unwrap_or(cell)
}

fn begin_alike(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|text| text.bytes().filter(u8::is_ascii_alphabetic).map(|byte| byte.to_ascii_lowercase()));
    a.zip(b).take(COMPARED_LETTERS).all(|(a, b)| a == b)
}
