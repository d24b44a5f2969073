//! What the user sent beside what the methods read. Only `batch` knows its encoding.

use bytes::Bytes;

/// A table's own columns, or JSON documents' own fields, to be given back beside the results.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct OwnTable {
    /// The columns' names, and how the file was written.
    pub head: String,
    /// Each document's cells, end to end. A cell that is the document's content only refers to it.
    pub cells: Vec<u8>,
    /// Where each document's cells end.
    pub ends: Vec<u64>,
    /// A Parquet file stands in for the cells, since only it has their types.
    pub parquet: Bytes,
}

impl OwnTable {
    pub fn bytes(&self) -> usize {
        self.cells.len() + size_of_val(self.ends.as_slice()) + self.parquet.len()
    }
}
