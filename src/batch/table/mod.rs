//! Tables: CSV, TSV, xlsx and Parquet. Each parser feeds rows of cells, and a [`Layout`] says what the cells are.

mod delimited;
mod header;
mod parquet;
mod parquet_size;
mod rows;
mod unquoted;
mod xlsx;

use std::io::Read;

use bytes::Bytes;

use self::header::Header;
pub(super) use self::parquet::rows_of as parquet_rows;
use self::rows::{RowFeed, cells_of};
use super::compression::suspect_size;
use super::documents::Collector;
use super::feed::{self, Chunk, Feed, List, Place};
use super::layout::{Beginning, Layout, OTHER_COLUMNS};
use super::own_cells::Origin;
use super::parameters::ColumnChoice;
use super::tape::Node;
use super::{Error, Format, Limits};
use crate::adapt::OwnTable;

/// Spreadsheets have this many rows, and may save all of them, however few are in use.
const MOST_BLANK_ROWS: usize = 1 << 20;
const BLOCK_BYTES: u64 = 256 << 10;

pub(super) fn collect(
    body: impl Read + Send,
    format: Format,
    list: List,
    choice: &ColumnChoice,
    collector: &mut Collector,
    limits: &Limits,
) -> Result<Option<OwnTable>, Error> {
    let mut reader =
        TableReader { format, list, choice, collector, limits, layout: None, blank_rows: 0, largest_row: 0 };
    let sheets = xlsx::Sheets::default();
    let parse = |feed: &mut Feed| parse(body, format, choice, &sheets, feed, limits);
    let origin = feed::side_by_side(parse, |chunk| {
        limits.memory.take(chunk.tape.memory() as u64)?;
        reader.add(chunk)
    });
    if list == List::Documents {
        let preview = &mut reader.collector.preview;
        (preview.sheets, preview.sheet) = (sheets.all.into_inner().unwrap_or_default(), sheets.chosen.into_inner());
    }
    let (origin, file) = origin?;
    let layout = reader.layout.ok_or_else(|| {
        Error::invalid_request(match choice.header_row {
            Some(_) => "the table ends before `header_row`",
            None => "the table is empty; send a header and rows",
        })
    })?;
    let Some(keeper) = reader.collector.keeper.take() else { return Ok(None) };
    let keeps_all = keeper.keeps_all;
    let is_kept = |column| keeps_all || layout.columns_used().contains(&column);
    let (rows, largest_row) = (reader.collector.targets.places.len(), reader.largest_row);
    let (origin, file) = match origin {
        Origin::Parquet { pages, .. } if keeps_all => (Origin::Parquet { rows, largest_row, pages }, file),
        Origin::Parquet { .. } => (Origin::Typed, Bytes::new()),
        origin => (origin, file),
    };
    Ok(Some(keeper.finish(&layout.columns.found, is_kept, origin, file)))
}

/// Feeds the rows, and gives a Parquet file's bytes back.
fn parse(
    body: impl Read,
    format: Format,
    choice: &ColumnChoice,
    sheets: &xlsx::Sheets,
    feed: &mut Feed,
    limits: &Limits,
) -> Result<(Origin, Bytes), Error> {
    if matches!(format, Format::Csv | Format::Tsv) {
        return delimited::parse(body, format, choice, &mut RowFeed::new(feed, limits))
            .map(|origin| (origin, Bytes::new()));
    }
    let file = whole(body, limits)?;
    let parse = |rows: &mut RowFeed| match format {
        Format::Xlsx => xlsx::parse(file.clone(), choice, sheets, rows).map(|name| (Origin::Sheet(name), Bytes::new())),
        _ => parquet::parse(file.clone(), rows)
            .map(|pages| (Origin::Parquet { rows: 0, largest_row: 0, pages }, file.clone())),
    };
    let measure = || feed::in_turns(|feed| parse(&mut RowFeed::new(feed, limits)), |_| Ok(())).map(drop);
    parse(&mut RowFeed { suspicion: Some((suspect_size(file.len() as u64), &measure)), ..RowFeed::new(feed, limits) })
}

/// A table that is no batch, with every cell as text.
#[derive(Default)]
pub(super) struct Plain {
    pub header: Vec<String>,
    pub rows: Vec<(Place, Vec<String>)>,
}

impl Plain {
    /// Its header is found by the `names` that it should have.
    pub fn read(body: impl Read, format: Format, names: &[&str], limits: &Limits) -> Result<Self, Error> {
        let texts = Some(names.iter().map(|&name| name.to_owned()).collect());
        let (choice, mut table) = (ColumnChoice { texts, ..ColumnChoice::default() }, Self::default());
        let add = |chunk: &mut Chunk| {
            let mut start = 0;
            if table.header.is_empty() {
                let header =
                    if format == Format::Parquet { Header::first(chunk) } else { Header::find(chunk, &choice) };
                let Some(header) = header else { return Ok(()) };
                (start, table.header) = (header.record + 1, header.names);
            }
            let texts = |row| cells_of(row).map(|cell| cell.shown().into_owned()).collect();
            table.rows.extend(chunk.nodes().skip(start).map(|(place, row)| (place, texts(row))));
            limits.check_documents(table.rows.len())
        };
        feed::in_turns(|feed| parse(body, format, &choice, &xlsx::Sheets::default(), feed, limits), add)?;
        Ok(table)
    }
}

/// Workbooks and Parquet files keep their index at the end, so they cannot be read as they arrive.
fn whole(mut body: impl Read, limits: &Limits) -> Result<Bytes, Error> {
    let mut bytes = Vec::new();
    loop {
        limits.memory.take(BLOCK_BYTES)?;
        if body.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)? < BLOCK_BYTES as usize {
            return Ok(bytes.into());
        }
    }
}

struct TableReader<'a> {
    format: Format,
    list: List,
    choice: &'a ColumnChoice,
    collector: &'a mut Collector,
    limits: &'a Limits,
    layout: Option<Layout>,
    blank_rows: usize,
    largest_row: usize,
}

impl TableReader<'_> {
    fn begin(&mut self, header: Header, chunk: &Chunk) -> Result<Layout, Error> {
        if header.names.len() > self.limits.classes.saturating_add(OTHER_COLUMNS) {
            let width = header.names.len();
            return Err(Error::invalid_columns(format!(
                "the header has {width} columns; check that rows end in line breaks"
            )));
        }
        if let (Place::Row(row @ 1..), List::Documents) = (chunk.records[header.record].0, self.list) {
            self.collector.preview.header_row = Some(row);
        }
        let rows = chunk.nodes().skip(header.record + 1).map(|(_, row)| cells_of(row).collect::<Vec<_>>());
        let sample: Vec<_> =
            rows.filter(|cells| !cells.iter().all(|cell| cell.is_blank())).take(feed::SAMPLE_RECORDS).collect();
        self.collector.begin(
            Beginning { header: header.names, sample: &sample, is_json: false },
            self.list,
            self.choice,
            self.limits,
        )
    }

    fn add(&mut self, chunk: &Chunk) -> Result<(), Error> {
        let is_typed_by_hand = self.format != Format::Parquet;
        let mut records = &chunk.records[..];
        if !is_typed_by_hand {
            self.largest_row = self.largest_row.max(chunk.largest_record());
        }
        if self.layout.is_none() {
            let header = if is_typed_by_hand { Header::find(chunk, self.choice) } else { Header::first(chunk) };
            if let Some(header) = header {
                records = &records[header.record + 1..];
                self.layout = Some(self.begin(header, chunk)?);
            }
        }
        let mut cells = Vec::new();
        for &(place, row) in records {
            cells.clear();
            cells.extend(cells_of(chunk.tape.node(row)));
            let is_filler =
                |layout: &Layout| cells.iter().all(|cell| cell.is_blank()) || repeats(&cells, &layout.columns.found);
            let Some(layout) = self.layout.as_ref().filter(|layout| !is_typed_by_hand || !is_filler(layout)) else {
                self.blank_rows += 1;
                self.limits.check_documents(self.blank_rows.saturating_sub(MOST_BLANK_ROWS))?;
                continue;
            };
            // A sheet's cells cannot slip sideways.
            if self.format != Format::Xlsx
                && let Err(error) = layout.check_width(&cells)
            {
                self.collector.refuse(place, error)?;
                continue;
            }
            layout.with_row(&cells, self.limits, |fields| {
                match &mut self.collector.keeper {
                    Some(keeper) if !keeper.keeps_all => {
                        let used =
                            layout.columns_used().iter().filter_map(|&column| Some((column, *cells.get(column)?)));
                        keeper.push_row(used, fields);
                    }
                    Some(keeper) if is_typed_by_hand => keeper.push_row(cells.iter().copied().enumerate(), fields),
                    _ => {}
                }
                self.collector.add(self.list, place, fields, self.limits)
            })?;
        }
        Ok(())
    }
}

/// Files that were joined end to end repeat their header.
fn repeats(cells: &[Node], header: &[String]) -> bool {
    let is_name = |(cell, name): (&Node, &String)| matches!(cell, Node::Text(text) if text.trim_start_matches('\u{feff}') == name);
    cells.len() > 1 && cells.len() == header.len() && cells.iter().zip(header).all(is_name)
}
