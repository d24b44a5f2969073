//! Workbooks, read a cell at a time.

use std::fmt::Display;
use std::io::{self, Cursor, Read};
use std::sync::OnceLock;

use bytes::Bytes;
use calamine::{DataRef, ExcelDateTime, Reader, SheetType, SheetVisible, Xlsx};

use super::header::probe;
use super::rows::RowFeed;
use crate::batch::error::{quoted, quoted_list};
use crate::batch::feed::Place;
use crate::batch::parameters::ColumnChoice;
use crate::batch::tape::Node;
use crate::batch::{Error, Limits, foreign};

/// Deflate expands its input by no more than this.
const GREATEST_EXPANSION: u64 = 1032;

type Workbook = Xlsx<Cursor<Bytes>>;

/// What is known of a workbook's sheets, even if it is then refused.
#[derive(Default)]
pub(super) struct Sheets {
    pub all: OnceLock<Vec<String>>,
    pub chosen: OnceLock<String>,
}

/// Returns the name of the sheet that it read.
pub(super) fn parse(file: Bytes, choice: &ColumnChoice, sheets: &Sheets, rows: &mut RowFeed) -> Result<String, Error> {
    let file = consistent(file, rows.limits)?;
    check_expansion(&file, rows.limits)?;
    let mut workbook = Xlsx::new(Cursor::new(file)).map_err(unreadable)?;
    sheets.all.get_or_init(|| workbook.sheet_names());
    let sheet = choose_sheet(&mut workbook, choice, rows.limits)?;
    sheets.chosen.get_or_init(|| sheet.clone());
    read_sheet(&mut workbook, &sheet, usize::MAX, rows)?;
    Ok(sheet)
}

fn unreadable(cause: impl Display) -> Error {
    Error::malformed_table(format!(
        "the workbook cannot be read ({}); save it as .xlsx without a password, and send it whole",
        quoted(&cause.to_string())
    ))
}

/// Some programs write an entry's two headers with different flags. Other readers open such a file and ours does not,
/// so its entries are copied to a new archive, still compressed.
fn consistent(file: Bytes, limits: &Limits) -> Result<Bytes, Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file.clone())).map_err(unreadable)?;
    if archive.validate_header_consistency().is_ok() {
        return Ok(file);
    }
    limits.memory.take(file.len() as u64)?;
    let (mut copy, mut left) = (zip::ZipWriter::new(Cursor::new(Vec::with_capacity(file.len()))), file.len() as u64);
    for index in 0..archive.len() {
        let entry = archive.by_index_raw(index).map_err(unreadable)?;
        left = left.checked_sub(entry.compressed_size()).ok_or_else(|| unreadable("its parts overlap"))?;
        copy.raw_copy_file(entry).map_err(unreadable)?;
    }
    Ok(copy.finish().map_err(unreadable)?.into_inner().into())
}

/// The library holds a workbook's shared strings in memory, so their size is checked before it opens them. An
/// archive may understate it, and only inflating shows the truth.
fn check_expansion(file: &[u8], limits: &Limits) -> Result<(), Error> {
    let mut archive = zip::ZipArchive::new(Cursor::new(file)).map_err(unreadable)?;
    let entries = Vec::from_iter(archive.file_names().flatten().map(|name| name.into_owned()));
    foreign::check_entries(&entries)?;
    limits.check_body(archive.decompressed_size().unwrap_or(0).try_into().unwrap_or(u64::MAX))?;
    let may_be_too_large = file.len() as u64 * GREATEST_EXPANSION > limits.body_bytes;
    let mut bytes = 0;
    for index in 0..archive.len() {
        let is_held = !archive.by_index_raw(index).map_err(unreadable)?.name_raw().starts_with(b"xl/worksheets/");
        if !is_held && !may_be_too_large {
            continue;
        }
        let mut entry = archive.by_index(index).map_err(unreadable)?.take(limits.body_bytes - bytes + 1);
        let length = io::copy(&mut entry, &mut io::sink()).map_err(unreadable)?;
        bytes += length;
        limits.check_body(bytes)?;
        limits.memory.take(if is_held { length } else { 0 })?;
    }
    Ok(())
}

fn choose_sheet(workbook: &mut Workbook, choice: &ColumnChoice, limits: &Limits) -> Result<String, Error> {
    let all = workbook.sheet_names();
    let refusal = |fault: String| Error::invalid_request(format!("{fault}. The sheets are {}", quoted_list(&all)));
    if let Some(chosen) = &choice.sheet {
        let found = all.iter().find(|name| name.trim().to_lowercase() == chosen.trim().to_lowercase());
        return found
            .cloned()
            .ok_or_else(|| refusal(format!("`sheet` names {}, which is not a sheet", quoted(chosen))));
    }
    let shown = workbook.sheets_metadata().iter();
    let shown = shown.filter(|sheet| sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet);
    let shown: Vec<_> = shown.map(|sheet| sheet.name.clone()).collect();
    if let [only] = &shown[..] {
        return Ok(only.clone());
    }
    let likeness = |name: &String| {
        probe(choice, limits, |rows| read_sheet(workbook, name, choice.rows_to_probe(), rows))
            .map(|header| header.likeness)
    };
    let sheets: Vec<_> = shown.iter().zip(shown.iter().map(likeness)).collect();
    let with_texts = sheets.iter().filter(|(_, likeness)| likeness.is_some_and(|likeness| likeness.has_content));
    if with_texts.clone().count() > 1 {
        let names = quoted_list(with_texts.map(|(name, _)| name));
        return Err(refusal(format!("each of {names} holds a table with texts; choose one with `sheet`")));
    }
    let likeliest = sheets.into_iter().min_by_key(|&(_, likeness)| std::cmp::Reverse(likeness));
    likeliest
        .map(|(name, _)| name.clone())
        .ok_or_else(|| refusal("no sheet is visible; choose one with `sheet`".into()))
}

/// Reads at most `most` rows that have a value.
fn read_sheet(workbook: &mut Workbook, name: &str, most: usize, rows: &mut RowFeed) -> Result<(), Error> {
    let mut cells = workbook.worksheet_cells_reader(name).map_err(unreadable)?;
    let mut next_filled = || loop {
        match cells.next_cell().map_err(unreadable)? {
            Some(cell) if *cell.get_value() == DataRef::Empty => {}
            other => return Ok::<_, Error>(other),
        }
    };
    let mut next = next_filled()?;
    for _ in 0..most {
        let Some(number) = next.as_ref().map(|cell| cell.get_position().0) else { break };
        let (place, row, mut width) = (Place::Row(number.saturating_add(1)), rows.begin(), 0);
        while let Some(cell) = next.take_if(|cell| cell.get_position().0 == number) {
            let column = cell.get_position().1;
            if column < width {
                return Err(unreadable("cells are out of order").at(place));
            }
            let mut push = |node: Node| rows.cell(row, node).map_err(|error| error.at(place));
            (width..column).try_for_each(|_| push(Node::Null))?;
            width = column.saturating_add(1);
            match cell.get_value() {
                DataRef::Int(value) => push(Node::Integer(*value)),
                DataRef::Float(value) if value.fract() == 0.0 && value.abs() < 1e18 => {
                    push(Node::Integer(*value as i64))
                }
                DataRef::Float(value) => push(Node::Number(*value)),
                DataRef::SharedString(text) => push(Node::Text(text)),
                DataRef::String(text) | DataRef::DurationIso(text) => push(Node::Text(text)),
                DataRef::Bool(value) => push(Node::Bool(*value)),
                DataRef::DateTime(moment) => {
                    push(iso_date(moment).as_deref().map_or(Node::Number(moment.as_f64()), Node::Date))
                }
                DataRef::DateTimeIso(text) => push(Node::Date(text)),
                DataRef::Error(error) => push(Node::Text(&error.to_string())),
                DataRef::Empty => push(Node::Null),
            }?;
            next = next_filled()?;
        }
        rows.end(place, row)?;
    }
    Ok(())
}

fn iso_date(moment: &ExcelDateTime) -> Option<String> {
    let days = moment.as_f64();
    let exact = moment.as_datetime().filter(|_| moment.is_datetime())?;
    Some(match (days < 1.0, days.fract() == 0.0) {
        (true, _) => exact.time().to_string(),
        (false, true) => exact.date().to_string(),
        (false, false) => exact.to_string(),
    })
}
