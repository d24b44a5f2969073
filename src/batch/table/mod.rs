//! Tables: CSV, TSV, xlsx and Parquet. Each parser feeds rows of cells, and [`layout`] says what the cells are.

mod delimited;
mod header;
mod layout;
mod parquet;
mod parquet_size;
mod score_columns;
mod write;
mod xlsx;

use std::io::Read;

use bytes::Bytes;

use self::header::Header;
pub use self::layout::Columns;
use self::layout::Layout;
pub use self::write::write_file;
use super::compression::suspect_size;
use super::documents::Collector;
use super::feed::{self, Chunk, Feed, List, Place};
use super::request::ColumnChoice;
use super::tape::{Mark, Node};
use super::{Error, Format, Limits};

/// Spreadsheets have this many rows, and may save all of them, however few are in use.
const MOST_BLANK_ROWS: usize = 1 << 20;
const BLOCK_BYTES: u64 = 256 << 10;

/// A table's own cells, to be written back beside the results.
#[derive(Debug)]
pub struct Table {
    header: Vec<String>,
    /// A record for each document.
    chunks: Vec<Chunk>,
    origin: Origin,
}

/// What a table that is written back keeps of the file it came from.
#[derive(Debug)]
enum Origin {
    Delimited(delimited::Dialect),
    Sheet(String),
    Parquet(Bytes),
}

pub(super) fn collect(
    body: impl Read + Send,
    format: Format,
    list: List,
    choice: &ColumnChoice,
    keep: bool,
    collector: &mut Collector,
    limits: &Limits,
) -> Result<(Columns, Option<Table>), Error> {
    let mut reader = TableReader { format, list, choice, collector, limits, layout: None, blank_rows: 0 };
    let mut chunks = Vec::new();
    let parse = |feed: &mut Feed| {
        if matches!(format, Format::Csv | Format::Tsv) {
            return delimited::parse(body, format, choice, &mut RowFeed::new(feed, limits)).map(Origin::Delimited);
        }
        let file = whole(body, limits)?;
        let parse = |rows: &mut RowFeed| match format {
            Format::Xlsx => xlsx::parse(file.clone(), choice, rows).map(Origin::Sheet),
            _ => parquet::parse(file.clone(), rows).map(Origin::Parquet),
        };
        let measure = || feed::in_turns(|feed| parse(&mut RowFeed::new(feed, limits)), |_| Ok(())).map(drop);
        parse(&mut RowFeed {
            suspicion: Some((suspect_size(file.len() as u64), &measure)),
            ..RowFeed::new(feed, limits)
        })
    };
    let origin = feed::side_by_side(parse, |chunk| {
        limits.memory.take(chunk.tape.memory() as u64)?;
        chunk.records = reader.add(chunk)?;
        chunks.extend(keep.then(|| chunk.clone()));
        Ok(())
    })?;
    let layout = reader.layout.ok_or_else(|| Error::invalid_request("the table is empty; send a header and rows"))?;
    let table = keep.then(|| Table { header: layout.columns.found.clone(), chunks, origin });
    Ok((layout.columns, table))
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

/// Where a parser puts its rows. It holds them to the limits as they are once decoded: in a workbook or a Parquet
/// file, one long string may fill any number of cells.
struct RowFeed<'a, 'b> {
    feed: &'a mut Feed<'b>,
    limits: &'a Limits,
    bytes: u64,
    /// Past this many bytes, the file is read once through for its size alone, before any more of it is kept.
    suspicion: Option<(u64, &'a Measure<'a>)>,
}

type Measure<'a> = dyn Fn() -> Result<(), Error> + 'a;

impl<'a, 'b> RowFeed<'a, 'b> {
    fn new(feed: &'a mut Feed<'b>, limits: &'a Limits) -> Self {
        Self { feed, limits, bytes: 0, suspicion: None }
    }

    fn begin(&mut self) -> Mark {
        self.feed.tape().open()
    }

    #[inline]
    fn cell(&mut self, row: Mark, cell: Node) -> Result<(), Error> {
        let length = if let Node::Text(text) = cell { text.len() } else { 0 };
        self.limits.check_document(self.feed.tape().bytes_since(row) + length)?;
        self.feed.tape().push(cell);
        Ok(())
    }

    fn end(&mut self, place: Place, row: Mark) -> Result<(), Error> {
        self.feed.tape().close_list(row);
        self.bytes += self.feed.tape().bytes_since(row) as u64;
        self.limits.check_body(self.bytes)?;
        if let Some((_, measure)) = self.suspicion.take_if(|(suspect_size, _)| self.bytes > *suspect_size) {
            measure()?;
        }
        self.feed.commit(place, row)
    }
}

/// The header that the first rows from `parse` have, if any. It tells how, and where, a file should be read.
fn probe(
    choice: &ColumnChoice,
    limits: &Limits,
    parse: impl FnOnce(&mut RowFeed) -> Result<(), Error>,
) -> Option<Header> {
    let mut header = None;
    // Whatever is wrong with the rows is reported when they are read in earnest.
    let _ = feed::in_turns(
        |feed| parse(&mut RowFeed::new(feed, limits)).or(Ok(())),
        |chunk| {
            header = header.take().or_else(|| Header::find(chunk, choice));
            Ok(())
        },
    );
    header
}

struct TableReader<'a> {
    format: Format,
    list: List,
    choice: &'a ColumnChoice,
    collector: &'a mut Collector,
    limits: &'a Limits,
    layout: Option<Layout>,
    blank_rows: usize,
}

impl TableReader<'_> {
    /// Returns the records that are documents.
    fn add(&mut self, chunk: &Chunk) -> Result<Vec<(Place, Mark)>, Error> {
        let is_typed_by_hand = self.format != Format::Parquet;
        let mut records = &chunk.records[..];
        if self.layout.is_none() {
            let header = if is_typed_by_hand { Header::find(chunk, self.choice) } else { Header::first(chunk) };
            if let Some(header) = header {
                records = &records[header.record + 1..];
                let sample = records.iter().map(|&(_, row)| cells_of(chunk.tape.node(row)).collect());
                let sample: Vec<_> = sample.take(feed::SAMPLE_RECORDS).collect();
                let names = &mut self.collector.names;
                self.layout = Some(Layout::new(header.names, &sample, self.list, self.choice, names, self.limits)?);
            }
        }
        let (mut documents, mut cells) = (Vec::with_capacity(records.len()), Vec::new());
        for &(place, row) in records {
            cells.clear();
            cells.extend(cells_of(chunk.tape.node(row)));
            let is_filler = |layout: &Layout| cells.iter().all(|cell| cell.is_blank()) || layout.is_header(&cells);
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
            self.collector.add(self.list, place, &layout.fields(&cells), self.limits)?;
            documents.push((place, row));
        }
        Ok(documents)
    }
}

fn cells_of(row: Node<'_>) -> super::tape::Items<'_> {
    match row {
        Node::List(cells) => cells,
        _ => unreachable!("a row is a list"),
    }
}
