//! The Parquet file in a stored batch, read a page at a time.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_schema::SchemaRef;
use bytes::Bytes;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder, RowSelection};
use parquet::file::reader::{ChunkReader, Length};

use crate::batch::stored::StoredTable;

/// How many bytes the rows that are decoded at a time may take.
const BATCH_BYTES: usize = 2 << 20;
const ROWS_AT_A_TIME: usize = 1024;
/// Enough for a page's header.
const HEADER_BYTES: usize = 4 << 10;

/// Some of the file's rows.
pub(super) struct Original {
    /// With the metadata from which pandas restores its index and its types.
    pub schema: SchemaRef,
    reader: ParquetRecordBatchReader,
}

impl Original {
    /// `rows` ascend.
    pub fn open(
        file: impl ChunkReader + 'static,
        rows: impl Iterator<Item = usize>,
        largest_row: usize,
    ) -> io::Result<Self> {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file).map_err(damaged)?;
        let count = builder.metadata().row_groups().iter().map(|group| group.num_rows() as usize).sum();
        let selection = RowSelection::from_consecutive_ranges(rows.map(|row| row..row + 1), count);
        let (schema, batch_rows) =
            (builder.schema().clone(), (BATCH_BYTES / largest_row.max(1)).clamp(1, ROWS_AT_A_TIME));
        let reader = builder.with_row_selection(selection).with_batch_size(batch_rows).build().map_err(damaged)?;
        Ok(Self { schema, reader })
    }

    pub fn next_rows(&mut self) -> io::Result<Option<RecordBatch>> {
        self.reader.next().transpose().map_err(damaged)
    }
}

/// The library turns the cause of a failure into text. The file was read whole once, so the cause is in its storage.
fn damaged<E>(_: E) -> io::Error {
    StoredTable::damaged()
}

pub(super) fn file_in(table: &Arc<StoredTable>) -> impl ChunkReader + 'static {
    Part { table: table.clone(), position: 0 }
}

/// The file from `position` on.
struct Part {
    table: Arc<StoredTable>,
    position: u64,
}

impl Length for Part {
    fn len(&self) -> u64 {
        self.table.parquet_length()
    }
}

impl ChunkReader for Part {
    type T = BufReader<Self>;

    fn get_read(&self, position: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::with_capacity(HEADER_BYTES, Self { table: self.table.clone(), position }))
    }

    fn get_bytes(&self, start: u64, length: usize) -> parquet::errors::Result<Bytes> {
        Ok(self.table.parquet(start..start + length as u64)?)
    }
}

impl Read for Part {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let bytes = self.table.parquet(self.position..self.len().min(self.position + buffer.len() as u64))?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}
