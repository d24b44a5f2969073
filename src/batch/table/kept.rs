//! A table's own cells.

use bytes::Bytes;

use super::delimited;
use crate::batch::feed::Chunk;

/// A table's own cells, to be written back beside the results.
#[derive(Debug)]
pub struct Table {
    pub(super) header: Vec<String>,
    /// A record for each document.
    pub(super) chunks: Vec<Chunk>,
    pub(super) origin: Origin,
}

/// What a table that is written back keeps of the file it came from.
#[derive(Debug)]
pub(super) enum Origin {
    Delimited(delimited::Dialect),
    Sheet(String),
    Parquet(Bytes),
}
