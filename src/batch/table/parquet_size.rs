//! How large a Parquet file is once decoded, found out before the library allocates that much.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use bytes::Bytes;
use parquet::basic::Encoding;
use parquet::column::page::PageReader;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;

use crate::batch::error::quoted;
use crate::batch::{Error, Limits};

const ROWS_AT_A_TIME: u64 = 512;
/// A decoded value, with its levels and its offset.
const VALUE_BYTES: u64 = 24;
/// How many bytes the rows that are decoded at a time should take.
const BATCH_BYTES: u64 = 16 << 20;

pub(super) fn unreadable(cause: impl Display) -> Error {
    Error::malformed_table(format!(
        "the Parquet file cannot be read ({}); send it whole, compressed with snappy, zstd, gzip or lz4",
        quoted(&cause.to_string())
    ))
}

/// Refuses a file past the limits, and returns how many rows of it can safely be decoded at a time, and the bytes
/// of the pages that are held meanwhile.
///
/// The footer may understate everything, so the sizes are those in the pages' own headers, to which the library holds
/// each page.
pub(super) fn check(file: &Bytes, metadata: &ParquetMetaData, limits: &Limits) -> Result<(usize, u64), Error> {
    limits.check_documents(metadata.file_metadata().num_rows().max(0) as usize)?;
    let file = Arc::new(Traced { file: file.clone(), last_read: AtomicU64::new(0) });
    let (mut total, mut most_held, mut largest_row) = (0_u64, 0, 1);
    for group in metadata.row_groups() {
        let (rows, mut held, mut row_bytes) = (group.num_rows().max(1) as u64, 0, 0);
        for column in group.columns() {
            let size = Size::of(&file, column)?;
            // A run of equal values takes a few bytes in the file, and their full width each in memory.
            let width = column.column_descr().type_length().max(4) as u64;
            total = total.saturating_add(size.bytes.max(size.values.saturating_mul(width)));
            limits.check_body(total)?;
            // Whatever the rows' sizes are, one has at least their mean.
            let mean = (size.bytes.saturating_sub(size.dictionary) / rows)
                .max(size.values / rows)
                .max(size.dictionary / size.values.max(1));
            limits.check_document(mean as usize / 2).map_err(|error| error.at("a row"))?;
            held += size.dictionary + size.largest_page;
            row_bytes += size.bytes / rows + size.values.div_ceil(rows) * width.max(VALUE_BYTES);
            // One row may hold a page's values, and in this encoding each may repeat all of the one before it.
            held += if column.column_descr().max_rep_level() > 0 { size.most_values * VALUE_BYTES } else { 0 };
            if column.encodings().any(|encoding| encoding == Encoding::DELTA_BYTE_ARRAY) {
                row_bytes += size.largest_page;
            }
        }
        (most_held, largest_row) = (most_held.max(held), largest_row.max(row_bytes));
    }
    let rows = (BATCH_BYTES / largest_row).clamp(1, ROWS_AT_A_TIME);
    limits.memory.take(most_held + rows * largest_row)?;
    Ok((rows as usize, most_held))
}

/// Of a column in one row group, decompressed.
#[derive(Default)]
struct Size {
    bytes: u64,
    values: u64,
    dictionary: u64,
    largest_page: u64,
    most_values: u64,
}

impl Size {
    fn of(file: &Arc<Traced>, column: &ColumnChunkMetaData) -> Result<Self, Error> {
        let mut pages = SerializedPageReader::new(file.clone(), column, 0, None).map_err(unreadable)?;
        let mut size = Self::default();
        while let Some(page) = pages.peek_next_page().map_err(unreadable)? {
            let bytes = file.page_bytes().ok_or_else(|| unreadable("a page's header is corrupt"))?;
            let values = page.num_levels.unwrap_or(0) as u64;
            (size.bytes, size.values) = (size.bytes + bytes, size.values + values);
            size.most_values = size.most_values.max(values);
            if page.is_dict {
                size.dictionary += bytes;
            } else {
                size.largest_page = size.largest_page.max(bytes);
            }
            pages.skip_next_page().map_err(unreadable)?;
        }
        Ok(size)
    }
}

/// The library tells a page's size only by decompressing it. This shows where it has just read a page's header.
struct Traced {
    file: Bytes,
    last_read: AtomicU64,
}

impl Traced {
    /// In Thrift's compact protocol, the header begins with two whole numbers: the page's type, and this.
    fn page_bytes(&self) -> Option<u64> {
        const NEXT_FIELD_IS_I32: u8 = 0x15;
        let header = self.file.get(self.last_read.load(Ordering::Relaxed) as usize..)?;
        let [NEXT_FIELD_IS_I32, 0..0x80, NEXT_FIELD_IS_I32, digits @ ..] = header else { return None };
        let length = digits.iter().take(5).position(|digit| digit & 0x80 == 0)? + 1;
        Some(digits[..length].iter().rev().fold(0, |zigzag, digit| zigzag << 7 | u64::from(digit & 0x7f)) >> 1)
    }
}

impl Length for Traced {
    fn len(&self) -> u64 {
        self.file.len() as u64
    }
}

impl ChunkReader for Traced {
    type T = <Bytes as ChunkReader>::T;

    fn get_read(&self, start: u64) -> parquet::errors::Result<Self::T> {
        self.last_read.store(start, Ordering::Relaxed);
        self.file.get_read(start)
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        self.file.get_bytes(start, length)
    }
}
