//! A table as a workbook. Text is written as text, so nothing in it is run as a formula.

use std::io::{self, Write};
use std::sync::mpsc;

use rust_xlsxwriter::{
    DataValidation, ExcelDateTime, Format, Formula, Workbook, Worksheet, XlsxError, column_number_to_name,
};

use super::rows::{Form, Rows};
use crate::batch::error::quoted;
use crate::batch::own_cells::Origin;
use crate::batch::tape::Node;

/// Excel shows fifteen digits of a number, and drops the rest when it saves.
const LARGEST_EXACT: u64 = 999_999_999_999_999;
/// Under the header.
const MOST_ROWS: usize = (1 << 20) - 1;
const MOST_COLUMNS: usize = 1 << 14;
/// Of a cell, in UTF-16.
const MOST_CHARACTERS: usize = 32_767;
/// A cell's markup, and how many times as long escaping can make its text.
const MARKUP_BYTES: u64 = 80;
const ESCAPED_BYTES: u64 = 7;

/// It is found before a byte is written.
#[derive(Debug, thiserror::Error)]
#[error("the table does not fit in a workbook, since {0}; choose CSV or Parquet instead")]
pub struct DoesNotFit(String);

pub(super) fn write(rows: &impl Rows, out: &mut impl Write) -> io::Result<()> {
    let most_bytes = measure(rows)?;
    let (mut workbook, (sender, written)) = (Workbook::new(), mpsc::channel());
    let mut pass_on = || written.try_iter().try_for_each(|bytes: Vec<u8>| out.write_all(&bytes));
    // Some programs cannot read the larger kind of archive.
    workbook.use_zip_large_file(most_bytes > u32::MAX.into());
    workbook.save_to_writer_start(Outbox(sender)).map_err(io::Error::other)?;
    let worksheet = workbook.add_worksheet_with_streaming().map_err(io::Error::other)?;
    if let Origin::Sheet(name) = rows.origin() {
        // A name that Excel would refuse gives way to the default.
        let _ = worksheet.set_name(name);
    }
    worksheet.set_freeze_panes(1, 0).map_err(io::Error::other)?;
    rows.form().map_or(Ok(()), |form| lay_out(worksheet, &form, rows)).map_err(io::Error::other)?;
    worksheet.write_row_with_format(0, 0, rows.header(), &Format::new().set_bold()).map_err(io::Error::other)?;
    let mut row = 0;
    rows.for_each(|cells| {
        row += 1;
        for (column, &cell) in (0..).zip(cells) {
            write_cell(worksheet, row, column, rows.typed(column.into(), cell)).map_err(io::Error::other)?;
        }
        pass_on()
    })?;
    workbook.save_to_writer_finish().map_err(io::Error::other)?;
    pass_on()
}

/// Makes the texts readable, and offers each row's choices in a list, beside which any answer may be typed.
fn lay_out(worksheet: &mut Worksheet, form: &Form, rows: &impl Rows) -> Result<(), XlsxError> {
    let last = rows.header().len() as u16 - 1;
    worksheet.set_column_width(form.text, 90)?.set_column_format(form.text, &Format::new().set_text_wrap())?;
    worksheet.set_column_range_width(form.answer, last, 24)?;
    let [first, last] = [form.answer + 1, last].map(column_number_to_name);
    let choices = DataValidation::new().allow_list_formula(Formula::new(format!("${first}2:${last}2")));
    let last_row = rows.count().max(1) as u32;
    worksheet.add_data_validation(1, form.answer, last_row, form.answer, &choices.show_error_message(false)).map(drop)
}

/// The library must own what it streams to.
struct Outbox(mpsc::Sender<Vec<u8>>);

impl Write for Outbox {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // Nobody listens once writing has failed for another reason.
        let _ = self.0.send(bytes.to_vec());
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Refuses a table past Excel's limits, and gives the most bytes that its sheet can take.
fn measure(rows: &impl Rows) -> io::Result<u64> {
    let refusal = |cause| Err(io::Error::other(DoesNotFit(cause)));
    if rows.count() > MOST_ROWS || rows.header().len() > MOST_COLUMNS {
        return refusal(format!("it has more than {MOST_ROWS} rows or {MOST_COLUMNS} columns"));
    }
    let (mut row, mut bytes) = (0, 0);
    let mut add = |cells: &[Node]| {
        row += 1;
        for (cell, name) in cells.iter().zip(rows.header()) {
            let text = if matches!(cell, Node::Number(_) | Node::Integer(_)) { "".into() } else { cell.shown() };
            if text.len() > MOST_CHARACTERS && text.encode_utf16().count() > MOST_CHARACTERS {
                return refusal(format!("{} has more than {MOST_CHARACTERS} characters in row {row}", quoted(name)))
                    .map(drop);
            }
            bytes += MARKUP_BYTES + ESCAPED_BYTES * text.len() as u64;
        }
        Ok(())
    };
    add(&rows.header_cells())?;
    rows.for_each(add)?;
    Ok(bytes)
}

fn write_cell(worksheet: &mut Worksheet, row: u32, column: u16, cell: Node) -> Result<(), XlsxError> {
    match cell {
        Node::Null => return Ok(()),
        Node::Bool(value) => worksheet.write_boolean(row, column, value),
        Node::Integer(value) if value.unsigned_abs() <= LARGEST_EXACT => {
            worksheet.write_number(row, column, value as f64)
        }
        Node::Number(value) if value.is_finite() => worksheet.write_number(row, column, value),
        // A workbook has no time zones.
        Node::Date(text)
            if !text.contains('+')
                && let Ok(moment) = ExcelDateTime::parse_from_str(text) =>
        {
            let pattern = match (text.contains('-'), text.contains(':')) {
                (true, true) => "yyyy-mm-dd hh:mm:ss",
                (true, false) => "yyyy-mm-dd",
                (false, _) => "hh:mm:ss",
            };
            worksheet.write_datetime_with_format(row, column, moment, &Format::new().set_num_format(pattern))
        }
        _ => worksheet.write_string(row, column, cell.shown()),
    }
    .map(drop)
}
