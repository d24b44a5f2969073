//! A table as CSV or TSV, in UTF-8.

use std::io::{self, Write};

use super::rows::Rows;
use crate::batch::Format;
use crate::batch::csv_cells::write_csv_row;
use crate::batch::own_cells::Origin;
use crate::batch::tape::Node;

pub(super) fn write(rows: &impl Rows, format: Format, out: &mut impl Write) -> io::Result<()> {
    let (own_delimiter, has_mark) = match *rows.origin() {
        Origin::Delimited { delimiter, has_mark } => (delimiter, has_mark),
        Origin::Sheet(_) => (b',', true),
        _ => (b',', false),
    };
    let delimiter = match format {
        Format::Tsv => b'\t',
        _ if own_delimiter == b';' => b';',
        _ => b',',
    };
    out.write_all(if has_mark { "\u{feff}" } else { "" }.as_bytes())?;
    let mut line = Vec::new();
    let mut write_row = |cells: &[Node]| {
        line.clear();
        write_csv_row(cells, delimiter, &mut line);
        out.write_all(&line)
    };
    write_row(&rows.header_cells())?;
    rows.for_each(write_row)
}
