//! How large a Parquet file is once decoded, found out before the library allocates that much.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{Compression, Encoding};
use parquet::column::page::PageReader;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaData};
use parquet::file::serialized_reader::SerializedPageReader;

use super::parquet::unreadable;
use crate::batch::{Error, Limits};

const ROWS_AT_A_TIME: u64 = 512;

/// Refuses a file past the limits, and returns how many rows of it can safely be decoded at a time.
pub(super) fn check(file: &Bytes, metadata: &ParquetMetaData, limits: &Limits) -> Result<usize, Error> {
    let count = |declared: i64| declared.max(0) as u64;
    limits.check_documents(count(metadata.file_metadata().num_rows()) as usize)?;
    let columns = || metadata.row_groups().iter().flat_map(|group| group.columns());
    let declared =
        columns().map(|column| decoded(column, count(column.uncompressed_size()), count(column.num_values())));
    limits.check_body(declared.fold(0, u64::saturating_add))?;

    // The footer may understate it all, and the pages are what is decoded.
    let (file, mut total, mut unshared) = (Arc::new(file.clone()), 0_u64, 0_u64);
    for column in columns() {
        let mut pages = SerializedPageReader::new(file.clone(), column, 0, None).map_err(unreadable)?;
        let (mut bytes, mut values) = (0, 0);
        while let Some(page) = pages.peek_next_page().map_err(unreadable)? {
            values += page.num_levels.unwrap_or(0) as u64;
            // Snappy expands by a factor of 22 at most, so it is not worth decompressing twice.
            if matches!(column.compression(), Compression::UNCOMPRESSED | Compression::SNAPPY) {
                pages.skip_next_page().map_err(unreadable)?;
                bytes = count(column.uncompressed_size());
            } else {
                bytes += pages.get_next_page().map_err(unreadable)?.map_or(0, |page| page.buffer().len() as u64);
            }
            limits.check_body(total.saturating_add(decoded(column, bytes, values)))?;
        }
        total += decoded(column, bytes, values);
        // In this encoding each value may repeat all of the one before it, and is copied.
        if column.encodings().any(|encoding| encoding == Encoding::DELTA_BYTE_ARRAY) {
            unshared += bytes;
        }
    }
    Ok((limits.body_bytes / unshared.max(1)).clamp(1, ROWS_AT_A_TIME) as usize)
}

/// A run of equal values takes a few bytes in the file, and their full width each in memory.
fn decoded(column: &ColumnChunkMetaData, bytes: u64, values: u64) -> u64 {
    bytes.max(values.saturating_mul(column.column_descr().type_length().max(4) as u64))
}
