//! Results → a whole file. A table goes back with its own columns, and ours after them.

mod parquet;
mod xlsx;

use std::borrow::Cow;
use std::io::{self, Write};

use super::kept::{Origin, Table};
use super::rows::cells_of;
use crate::adapt::Results;
use crate::batch::layout::column_names::key;
use crate::batch::rows::{from_millionths, id_text, millionths, write_csv_text};
use crate::batch::tape::Node;
use crate::batch::{Format, ResultFormat, RowWriter};

const ROWS_AT_A_TIME: usize = 1024;
/// Goes before the name of a column of ours if the table has one of that name.
const PREFIX: &str = "adapted_";

/// Writes every row. `table` is the input, if its columns are to be kept; JSON has only the results.
pub fn write_file(
    results: &Results,
    table: Option<&Table>,
    format: Format,
    out: &mut (impl Write + Send),
) -> io::Result<()> {
    let sheet = || Sheet::new(results, table);
    match (format, table) {
        (Format::Json, _) => write_rows(results, ResultFormat::Json, out),
        (Format::JsonLines, _) => write_rows(results, ResultFormat::JsonLines, out),
        (Format::Csv, None) => write_rows(results, ResultFormat::Csv, out),
        (Format::Csv | Format::Tsv, _) => write_delimited(&sheet(), format, out),
        (Format::Xlsx, _) => xlsx::write(&sheet(), out),
        (Format::Parquet, _) => parquet::write(&sheet(), out),
    }
}

fn write_rows(results: &Results, format: ResultFormat, out: &mut impl Write) -> io::Result<()> {
    let (writer, mut buffer) = (RowWriter::new(results, format, None), Vec::new());
    let is_list = format == ResultFormat::Json;
    writer.header(&mut buffer);
    out.write_all(if is_list { b"{\"results\":[" } else { &buffer })?;
    for start in (0..results.len()).step_by(ROWS_AT_A_TIME) {
        buffer.clear();
        writer.rows(results, start..results.len().min(start + ROWS_AT_A_TIME), &mut buffer);
        if is_list {
            // Each run of rows is a list of its own: open it with a comma instead, and leave it open.
            buffer[0] = b',';
            buffer.pop();
        }
        out.write_all(&buffer[usize::from(is_list && start == 0)..])?;
    }
    out.write_all(if is_list { b"]}\n" } else { b"" })
}

/// The table to write.
struct Sheet<'a> {
    results: &'a Results,
    table: Option<&'a Table>,
    header: Vec<String>,
    /// How many of the columns come before the results: the table's own, or else the id.
    own_columns: usize,
}

impl<'a> Sheet<'a> {
    fn new(results: &'a Results, table: Option<&'a Table>) -> Self {
        let mut header = table.map_or_else(|| vec!["id".to_owned()], |table| table.header.clone());
        let rows = table.iter().flat_map(|table| &table.chunks).flat_map(|chunk| chunk.nodes());
        // A sheet may have notes to the right of its header.
        let filled =
            |row| cells_of(row).enumerate().filter(|(_, cell)| !cell.is_blank()).last().map_or(0, |(last, _)| last + 1);
        let own_columns = rows.map(|(_, row)| filled(row)).fold(header.len(), usize::max);
        header.resize(own_columns, String::new());
        let taken: foldhash::HashSet<_> = header.iter().map(|name| key(name)).collect();
        let scores = results.classes.iter().map(|class| format!("score_{class}")).collect();
        let singles = ["label", "confidence", "original_label", "changed"].map(|name| vec![name.to_owned()]);
        for mut names in singles.into_iter().chain([scores]) {
            while names.iter().any(|name| taken.contains(&key(name))) {
                names.iter_mut().for_each(|name| name.insert_str(0, PREFIX));
            }
            header.extend(names);
        }
        Self { results, table, header, own_columns }
    }

    fn origin(&self) -> Option<&'a Origin> {
        self.table.map(|table| &table.origin)
    }

    /// Calls `visit` with each row, which has a cell for each name in the header.
    fn for_each_row(&self, mut visit: impl FnMut(&[Node]) -> io::Result<()>) -> io::Result<()> {
        let results = self.results;
        let mut own_rows = self.table.iter().flat_map(|table| &table.chunks).flat_map(|chunk| chunk.nodes());
        let mut scores = Vec::new();
        for row in 0..results.len() {
            let json = results.ids.get(row);
            let id = id_text(json);
            let mut cells = Vec::with_capacity(self.header.len());
            match own_rows.next() {
                Some((_, own)) => cells.extend(cells_of(own)),
                None if json.starts_with('"') => cells.push(Node::Text(&id)),
                None => cells.push(json.parse().map_or(Node::Numeral(json), Node::Integer)),
            }
            cells.resize(self.own_columns, Node::Null);
            millionths(results, row, &mut scores);
            let (label, score) = (results.labels[row], |&score: &u32| Node::Number(from_millionths(score)));
            let class = |class: u32| Node::Text(&results.classes[class as usize]);
            let original = results.original_label(row).map_or(Node::Null, class);
            cells.extend([class(label), score(&scores[label as usize]), original, Node::Bool(results.changed(row))]);
            cells.extend(scores.iter().map(score));
            visit(&cells)?;
        }
        Ok(())
    }

    /// A text file has no types. In a format that does, a cell of its own is a number if no digit is lost by that.
    fn typed<'n>(&self, column: usize, cell: Node<'n>) -> Node<'n> {
        match (cell, self.origin()) {
            (Node::Text(""), Some(Origin::Delimited(_))) => Node::Null,
            (Node::Text(text), Some(Origin::Delimited(_))) if column < self.own_columns && text.len() < 25 => {
                match (text.parse::<i64>(), text.parse::<f64>()) {
                    (Ok(whole), _) if whole.to_string() == text => Node::Integer(whole),
                    (Err(_), Ok(number)) if number.is_finite() && format!("{number:?}") == text => Node::Number(number),
                    _ => cell,
                }
            }
            _ => cell,
        }
    }
}

/// A cell as text; a list or an object as JSON.
fn cell_text(cell: Node<'_>) -> Cow<'_, str> {
    match cell {
        Node::Null => "".into(),
        _ => cell.text().unwrap_or_else(|| cell.to_json().into()),
    }
}

fn write_delimited(sheet: &Sheet, format: Format, out: &mut impl Write) -> io::Result<()> {
    let (delimiter, has_mark) = match (format, sheet.origin()) {
        (Format::Tsv, _) => (b'\t', false),
        (_, Some(Origin::Delimited(dialect))) => {
            (if dialect.delimiter == b';' { b';' } else { b',' }, dialect.has_mark)
        }
        _ => (b',', false),
    };
    out.write_all(if has_mark { "\u{feff}" } else { "" }.as_bytes())?;
    let (mut line, mut digits) = (Vec::new(), zmij::Buffer::new());
    let mut write_row = |cells: &[Node]| {
        line.clear();
        for &cell in cells {
            match cell {
                // Where a semicolon separates the cells, it is because a comma marks the decimals.
                Node::Number(number) => {
                    let mark = |byte| if byte == b'.' && delimiter == b';' { b',' } else { byte };
                    line.extend(digits.format(number).bytes().map(mark));
                }
                _ => write_csv_text(&cell_text(cell), delimiter, &mut line),
            }
            line.push(delimiter);
        }
        line.pop();
        line.push(b'\n');
        out.write_all(&line)
    };
    write_row(&sheet.header.iter().map(|name| Node::Text(name)).collect::<Vec<_>>())?;
    sheet.for_each_row(write_row)
}
