//! A table as a workbook. Text is written as text, so nothing in it is run as a formula.

use std::io::{self, Write};

use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::{Origin, Sheet, cell_text};
use crate::batch::tape::Node;

/// Excel shows fifteen digits of a number, and drops the rest when it saves.
const LARGEST_EXACT: u64 = 999_999_999_999_999;

pub(super) fn write(sheet: &Sheet, out: &mut (impl Write + Send)) -> io::Result<()> {
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet();
    if let Some(Origin::Sheet(name)) = sheet.origin() {
        // A name that Excel would refuse gives way to the default.
        let _ = worksheet.set_name(name);
    }
    let bold = Format::new().set_bold();
    worksheet.write_row_with_format(0, 0, &sheet.header, &bold).map_err(|error| unwritable(0, error))?;
    worksheet.set_freeze_panes(1, 0).map_err(io::Error::other)?;
    let mut row = 0;
    sheet.for_each_row(|cells| {
        row += 1;
        (0..).zip(cells).try_for_each(|(column, &cell)| {
            write_cell(worksheet, row, column, sheet.typed(column.into(), cell)).map_err(|error| unwritable(row, error))
        })
    })?;
    workbook.save_to_writer(out).map_err(io::Error::other)
}

fn unwritable(row: u32, cause: XlsxError) -> io::Error {
    io::Error::other(format!("row {} does not fit in a workbook ({cause}); write CSV or Parquet instead", row + 1))
}

fn write_cell(worksheet: &mut Worksheet, row: u32, column: u16, cell: Node) -> Result<(), XlsxError> {
    match cell {
        Node::Null => return Ok(()),
        Node::Bool(value) => worksheet.write_boolean(row, column, value),
        Node::Integer(value) if value.unsigned_abs() <= LARGEST_EXACT => {
            worksheet.write_number(row, column, value as f64)
        }
        Node::Number(value) if value.is_finite() => worksheet.write_number(row, column, value),
        Node::Date(text) if let Ok(moment) = ExcelDateTime::parse_from_str(text) => {
            let pattern = match (text.contains('-'), text.contains(':')) {
                (true, true) => "yyyy-mm-dd hh:mm:ss",
                (true, false) => "yyyy-mm-dd",
                (false, _) => "hh:mm:ss",
            };
            worksheet.write_datetime_with_format(row, column, moment, &Format::new().set_num_format(pattern))
        }
        _ => worksheet.write_string(row, column, cell_text(cell)),
    }
    .map(drop)
}
