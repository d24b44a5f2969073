//! CSV and TSV, in whatever encoding and with whatever separator they were saved.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::header::{Header, probe};
use super::rows::RowFeed;
use super::unquoted::Requoted;
use crate::batch::feed::Place;
use crate::batch::own_cells::Origin;
use crate::batch::parameters::ColumnChoice;
use crate::batch::tape::Node;
use crate::batch::{Error, Format, Limits};

const BLOCK_BYTES: usize = 64 << 10;

pub(super) fn parse(
    mut body: impl Read,
    format: Format,
    choice: &ColumnChoice,
    rows: &mut RowFeed,
) -> Result<Origin, Error> {
    let raw_head = read_block(&mut body)?;
    if Format::from_content(&raw_head) == Format::Xlsx {
        return Err(Error::malformed_table("this is a workbook, not text; send it as xlsx, or save it as CSV"));
    }
    let has_mark = Cell::new(Encoding::for_bom(&raw_head).is_some());
    let mut text =
        Decoded::Ascii(Some(BufReader::with_capacity(BLOCK_BYTES, raw_head.as_slice().chain(body))), &has_mark);
    let head = read_block(&mut text)?;
    // Free text is full of every separator. The right one is that which shows a header with names that we know.
    let header_with = |delimiter: u8| {
        (
            delimiter,
            probe(choice, rows.limits, |rows| records(head.as_slice(), delimiter, choice.rows_to_probe(), rows)),
        )
    };
    let candidates = if format == Format::Tsv { *b"\t,;|" } else { *b",;\t|" };
    let rank = |header: &Header| (header.likeness, Reverse(header.record));
    let best = candidates.map(header_with).into_iter().min_by_key(|(_, header)| Reverse(header.as_ref().map(rank)));
    let (delimiter, header) = best.expect("there are candidates");
    let text = head.as_slice().chain(text);
    match header.filter(|_| delimiter == b'\t') {
        Some(header) => {
            let (text, longest_line) =
                (BufReader::with_capacity(BLOCK_BYTES, text), 2 * rows.limits.document_bytes as u64);
            records(Requoted::new(text, header.names.len(), longest_line), delimiter, usize::MAX, rows)
        }
        None => records(text, delimiter, usize::MAX, rows),
    }?;
    Ok(Origin::Delimited { delimiter, has_mark: has_mark.get() })
}

fn read_block(reader: impl Read) -> io::Result<Vec<u8>> {
    let mut block = Vec::with_capacity(BLOCK_BYTES);
    reader.take(BLOCK_BYTES as u64).read_to_end(&mut block)?;
    Ok(block)
}

fn records(text: impl Read, delimiter: u8, most: usize, rows: &mut RowFeed) -> Result<(), Error> {
    let text = Watched::new(text, delimiter, rows.limits);
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(delimiter).has_headers(false).flexible(true).buffer_capacity(BLOCK_BYTES);
    let (mut reader, mut record) = (builder.from_reader(text), csv::StringRecord::new());
    let mut number = 0_u32;
    for _ in 0..most {
        let read = reader.read_record(&mut record);
        // Rows are counted as a spreadsheet shows them: with the empty ones, and a cell of several lines as one.
        let end = reader.position().byte();
        let empty_lines = &mut reader.get_mut().empty_lines;
        let skipped = empty_lines.drain(..empty_lines.partition_point(|&offset| offset < end)).count();
        number = number.saturating_add(1 + skipped as u32);
        let place = Place::Row(number);
        match read.map_err(csv::Error::into_kind) {
            Ok(true) => {}
            Ok(false) => break,
            Err(csv::ErrorKind::Io(error)) => return Err(Error::from(error).at(place)),
            Err(_) => return Err(Error::malformed_table("the file mixes encodings; save it as UTF-8").at(place)),
        }
        let row = rows.begin();
        record.iter().try_for_each(|cell| rows.cell(row, Node::Text(cell))).map_err(|error| error.at(place))?;
        rows.end(place, row)?;
    }
    Ok(())
}

/// The body as UTF-8. ASCII is the same in every encoding that has no byte-order mark, so the detector is asked
/// only when something else turns up, which may be far into a file.
enum Decoded<'a, R> {
    /// The flag is set if it turns out to be in a legacy encoding.
    Ascii(Option<BufReader<R>>, &'a Cell<bool>),
    Known(Box<dyn Read + 'a>),
}

impl<'a, R: Read + 'a> Read for Decoded<'a, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (body, is_legacy) = match self {
            Self::Known(text) => return text.read(buffer),
            Self::Ascii(body, is_legacy) => (body, is_legacy),
        };
        let Some(bytes) = body else { return Ok(0) };
        if bytes.fill_buf()?.is_ascii() {
            return bytes.read(buffer);
        }
        let mut sample = bytes.buffer().to_vec();
        bytes.consume(sample.len());
        sample.extend(read_block(&mut *bytes)?);
        let legacy = legacy_encoding(&sample, sample.len() < BLOCK_BYTES);
        is_legacy.set(is_legacy.get() || legacy.is_some());
        let rest = io::Cursor::new(sample).chain(body.take().expect("it was just read"));
        let mut decoder = DecodeReaderBytesBuilder::new();
        *self = Self::Known(Box::new(
            decoder.encoding(legacy).bom_override(true).utf8_passthru(true).strip_bom(true).build(rest),
        ));
        self.read(buffer)
    }
}

fn legacy_encoding(sample: &[u8], is_whole: bool) -> Option<&'static Encoding> {
    // The detector is slow, and would say the same.
    if str::from_utf8(sample).err().is_none_or(|error| error.error_len().is_none() && !is_whole) {
        return None;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, is_whole);
    Some(detector.guess(None, Utf8Detection::Allow)).filter(|&encoding| encoding != UTF_8)
}

/// Watches for what the `csv` crate lets pass: a row without end, which it would buffer whole, and a quote that is
/// never closed, with which it would swallow the rows that follow.
struct Watched<'a, R> {
    text: R,
    delimiter: u8,
    limits: &'a Limits,
    state: Quoting,
    /// The byte before those that are read next.
    previous: u8,
    /// Since the end of the last row that was not empty.
    row_bytes: usize,
    cell_spans_lines: bool,
    /// How many bytes have been watched, and where among them the empty lines are, which the `csv` crate skips.
    offset: u64,
    empty_lines: VecDeque<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Quoting {
    Outside,
    Inside,
    /// Just past a quote that either ends the cell or is the first of two.
    Closing,
    /// What seemed to end a cell of several lines is in the middle of a later row's.
    Unclosed,
}

impl<'a, R> Watched<'a, R> {
    fn new(text: R, delimiter: u8, limits: &'a Limits) -> Self {
        Self {
            text,
            delimiter,
            limits,
            state: Quoting::Outside,
            previous: b'\n',
            row_bytes: 0,
            cell_spans_lines: false,
            offset: 0,
            empty_lines: VecDeque::new(),
        }
    }

    /// Returns how many of the bytes come before an unclosed quote is found out.
    fn watch(&mut self, bytes: &[u8]) -> usize {
        let delimiter = self.delimiter;
        let ends_cell = |byte: u8| matches!(byte, b'\n' | b'\r') || byte == delimiter;
        let mut position = 0;
        while position < bytes.len() {
            if self.state == Quoting::Closing {
                let next = bytes[position];
                if self.cell_spans_lines && !(ends_cell(next) || matches!(next, b'"' | b' ')) {
                    self.state = Quoting::Unclosed;
                    return position;
                }
                self.state = if next == b'"' { Quoting::Inside } else { Quoting::Outside };
                position += usize::from(next == b'"');
                self.row_bytes += usize::from(next == b'"');
                continue;
            }
            let rest = &bytes[position..];
            let Some(offset) = memchr::memchr3(b'"', b'\n', b'\r', rest) else {
                self.row_bytes += rest.len();
                break;
            };
            let before = (position + offset).checked_sub(1).map_or(self.previous, |index| bytes[index]);
            position += offset + 1;
            self.row_bytes += offset + 1;
            match (self.state, rest[offset]) {
                (Quoting::Inside, b'"') => self.state = Quoting::Closing,
                (Quoting::Inside, _) => self.cell_spans_lines = true,
                (_, b'"') if ends_cell(before) => (self.state, self.cell_spans_lines) = (Quoting::Inside, false),
                (_, b'\n' | b'\r') if !matches!(before, b'\n' | b'\r') => self.row_bytes = 0,
                (_, b'\n') if before == b'\r' => {}
                (_, b'\n' | b'\r') => self.empty_lines.push_back(self.offset + position as u64 - 1),
                _ => {}
            }
        }
        self.offset += bytes.len() as u64;
        self.previous = bytes.last().copied().unwrap_or(self.previous);
        bytes.len()
    }
}

impl<R: Read> Read for Watched<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        // Quoting at most doubles a row.
        self.limits.check_document(self.row_bytes / 2)?;
        let count = if self.state == Quoting::Unclosed { 0 } else { self.text.read(buffer)? };
        // The rows before the fault are let through first, so that it is reported at its own row.
        match self.watch(&buffer[..count]) {
            0 if matches!(self.state, Quoting::Inside | Quoting::Unclosed) => Err(Error::malformed_table(
                "a cell begins with a quote that is never closed; put the cell in quotes and double those within \
                 it, or, if the file was cut off, send it whole",
            )
            .into()),
            sound => Ok(sound),
        }
    }
}
