//! Results → a whole file, written as its rows are read. A table goes back with its own columns, and ours after them.

mod delimited;
mod json;
mod parquet;
mod rows;
mod sheet;
mod stored_parquet;
mod xlsx;

use std::io::{self, Write};

pub(super) use self::rows::{Form, Rows};
pub use self::sheet::Selection;
use self::sheet::Sheet;
use self::stored_parquet::Original;
pub use self::xlsx::DoesNotFit;
use super::Format;
use super::own_cells::{Head, Origin};
use super::stored::StoredTable;
use crate::adapt::{OwnTable, Results};

/// A writer's buffers, its compressor's tables and its thread's stack.
const LEAST_BYTES: u64 = 1 << 20;
/// A run of rows as it is fetched, and as cells, with room for one long document.
const RUN_BYTES: u64 = 16 << 20;
/// How much more room a stored byte or a score takes on its way out.
const EXPANSION: u64 = 4;

/// `table` is the input, if its columns are to come back.
pub fn write_file(
    selection: Selection,
    table: Option<StoredTable>,
    format: Format,
    out: &mut (impl Write + Send),
) -> io::Result<()> {
    match format {
        Format::Json | Format::JsonLines if table.is_none() => json::write_results(selection, format, out),
        Format::Parquet => {
            let (sheet, original) = Sheet::new(selection, table)?.apart_from_parquet()?;
            parquet::write(&sheet, original, out)
        }
        _ => write_table(&Sheet::new(selection, table)?, format, out),
    }
}

pub(super) fn write_table(rows: &impl Rows, format: Format, out: &mut (impl Write + Send)) -> io::Result<()> {
    match format {
        Format::Json | Format::JsonLines => json::write(rows, format, out),
        Format::Csv | Format::Tsv => delimited::write(rows, format, out),
        Format::Xlsx => xlsx::write(rows, out),
        Format::Parquet => parquet::write(rows, None, out),
    }
}

/// The most that [`write_file`] holds at once. Past some thousands of rows it does not grow.
pub fn memory_to_write(results: &Results, table: Option<&StoredTable>, format: Format) -> io::Result<u64> {
    let all = size_of::<f32>() * results.probabilities.len() + results.ids.joined().len();
    let all = EXPANSION * (all as u64 + table.map_or(0, StoredTable::bytes));
    let group = if format == Format::Parquet { 3 * parquet::GROUP_BYTES as u64 } else { 0 };
    let pages = match table.map(StoredTable::head).transpose()?.flatten() {
        Some(Head { origin: Origin::Parquet { pages, .. }, .. }) => pages,
        _ => 0,
    };
    Ok(LEAST_BYTES + pages + (all + pages).min(RUN_BYTES + group))
}

/// The table without a byte of the rows that `keeps` refuses.
pub fn keep_own_rows(table: &OwnTable, keeps: impl Fn(usize) -> bool) -> io::Result<OwnTable> {
    let mut kept = OwnTable { head: table.head.clone(), ..OwnTable::default() };
    let rows = [0].iter().chain(&table.ends).zip(&table.ends).enumerate();
    for (_, (&start, &end)) in rows.filter(|&(row, _)| keeps(row)) {
        kept.cells.extend_from_slice(&table.cells[start as usize..end as usize]);
        kept.ends.push(kept.cells.len() as u64);
    }
    if let Origin::Parquet { rows, largest_row, pages } = serde_json::from_str::<Head>(&table.head)?.origin {
        let chosen = || (0..rows).filter(|&row| keeps(row));
        kept.parquet = parquet::copy(Original::open(table.parquet.clone(), chosen(), largest_row)?)?.into();
        let origin = Origin::Parquet { rows: chosen().count(), largest_row, pages };
        kept.head = serde_json::to_string(&Head { origin, ..serde_json::from_str(&table.head)? })?;
    }
    Ok(kept)
}
