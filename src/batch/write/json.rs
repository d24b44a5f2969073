//! Results as JSON: alone, or as a table with an object for each row.

use std::io::{self, Write};

use super::rows::Rows;
use super::sheet::Selection;
use crate::batch::tape::Node;
use crate::batch::{Format, ResultFormat, RowWriter};

pub(super) fn write_results(selection: Selection, format: Format, out: &mut impl Write) -> io::Result<()> {
    let writer = RowWriter::new(selection.results, ResultFormat::JsonLines, selection.top);
    let (mut objects, mut line) = (Objects::begin(format, out)?, Vec::new());
    for row in selection.rows() {
        line.clear();
        writer.rows(selection.results, std::iter::once(row), &mut line);
        objects.push(line.trim_ascii_end())?;
    }
    objects.end()
}

pub(super) fn write(rows: &impl Rows, format: Format, out: &mut impl Write) -> io::Result<()> {
    let keys = Vec::from_iter(rows.distinct_names().iter().map(|name| Node::Text(name).to_json() + ":"));
    let (mut objects, mut object) = (Objects::begin(format, out)?, Vec::new());
    rows.for_each(|cells| {
        object.clear();
        for (key, cell) in keys.iter().zip(cells) {
            object.push(if object.is_empty() { b'{' } else { b',' });
            object.extend_from_slice(key.as_bytes());
            match cell {
                // With all of its digits.
                Node::Numeral(digits) if digits.parse::<serde_json::Number>().is_ok() => {
                    object.extend_from_slice(digits.as_bytes())
                }
                _ => serde_json::to_writer(&mut object, cell)?,
            }
        }
        object.push(b'}');
        objects.push(&object)
    })?;
    objects.end()
}

/// One to a line, or in a list named `results`.
struct Objects<W> {
    out: W,
    is_list: bool,
    is_empty: bool,
}

impl<W: Write> Objects<W> {
    fn begin(format: Format, mut out: W) -> io::Result<Self> {
        let is_list = format == Format::Json;
        out.write_all(if is_list { b"{\"results\":[" } else { b"" })?;
        Ok(Self { out, is_list, is_empty: true })
    }

    fn push(&mut self, object: &[u8]) -> io::Result<()> {
        let is_first = std::mem::take(&mut self.is_empty);
        self.out.write_all(if self.is_list && !is_first { b"," } else { b"" })?;
        self.out.write_all(object)?;
        self.out.write_all(if self.is_list { b"" } else { b"\n" })
    }

    fn end(mut self) -> io::Result<()> {
        self.out.write_all(if self.is_list { b"]}\n" } else { b"" })
    }
}
