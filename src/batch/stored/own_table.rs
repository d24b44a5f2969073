//! The user's own table within a stored batch, read a run of rows at a time.

use std::future::{Ready, ready};
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use futures::executor::block_on;
use ndarray::Array2;

use super::batch::{FORMAT, TABLE_CELLS, TABLE_HEAD, TABLE_PARQUET, encode_batch};
use super::columns::{features, named_features};
use super::error::Error;
use super::open::Ranged;
use crate::adapt::Batch;
use crate::features::{Content, Terms};

const TEXTS: &str = "documents.texts";
const FEATURES: &str = "documents.features";
const VECTORS: &str = "documents.vectors";
/// A run of rows has about this many bytes in each section, unless one row has more.
const RUN_BYTES: u64 = 1 << 20;
const RUN_ROWS: usize = 8192;

type Fetch = Box<dyn Fn(Range<u64>) -> Ready<io::Result<Bytes>> + Send + Sync>;

/// Its methods block while they fetch. Damage is an [`io::Error`] around an [`Error`].
pub struct StoredTable {
    file: Ranged<Fetch>,
    feature_names: Option<Terms>,
    vector_length: usize,
}

/// Some rows that follow one another.
pub(in crate::batch) struct Run {
    pub count: usize,
    pub cells: Vec<Bytes>,
    pub content: Content,
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

impl StoredTable {
    /// `read` fetches a range of a stored batch's bytes.
    pub fn open(read: impl Fn(Range<u64>) -> io::Result<Bytes> + Send + Sync + 'static) -> io::Result<Self> {
        let file = block_on(Ranged::open(Box::new(move |range| ready(read(range))) as Fetch, FORMAT))?;
        // Only cells refer to these.
        let is_needed = |name| file.table.has(TABLE_HEAD) && file.table.has(name);
        let section = |name| is_needed(name).then(|| block_on(file.bytes(name))).transpose();
        let feature_names = section("documents.feature_names")?.map(|names| named_features(&names, &[])).transpose()?;
        let vector_length =
            section("documents.vectors.width")?.map_or(Ok(0), |width| serde_json::from_slice(&width))?;
        Ok(Self { file, feature_names, vector_length })
    }

    /// That of a batch in memory, whose stored form is made without a copy.
    pub fn of(batch: Arc<Batch>) -> io::Result<Self> {
        let pieces = encode_batch(batch);
        Self::open(move |range| {
            let (mut wanted, mut start) = (BytesMut::new(), 0);
            for piece in &pieces {
                let within = |offset: u64| offset.saturating_sub(start).min(piece.len() as u64) as usize;
                wanted.extend_from_slice(&piece[within(range.start)..within(range.end)]);
                start += piece.len() as u64;
            }
            Ok(wanted.freeze())
        })
    }

    pub(in crate::batch) fn damaged() -> io::Error {
        Error::damaged(TABLE_HEAD).into()
    }

    /// Of the whole batch.
    pub(in crate::batch) fn bytes(&self) -> u64 {
        self.file.table.sections.values().map(|section| section.end).max().unwrap_or(0)
    }

    /// `None` if the batch was stored without its table.
    pub(in crate::batch) fn head<T: serde::de::DeserializeOwned>(&self) -> io::Result<Option<T>> {
        let read = || serde_json::from_slice(&block_on(self.file.bytes(TABLE_HEAD))?).map_err(|_| Self::damaged());
        self.file.table.has(TABLE_HEAD).then(read).transpose()
    }

    /// The first few of `rows`: at least one.
    pub(in crate::batch) fn run(&self, rows: Range<usize>) -> io::Result<Run> {
        let vector_bytes = 4 * self.vector_length as u64;
        let mut count = rows.len().min(RUN_ROWS).min((RUN_BYTES / vector_bytes.max(1)).max(1) as usize);
        for name in [TABLE_CELLS, TEXTS, FEATURES].into_iter().filter(|name| self.file.table.has(name)) {
            let ends = self.range(&format!("{name}.ends"), 8 * rows.start as u64..8 * (rows.start + count) as u64)?;
            let ends = bytemuck::pod_collect_to_vec::<u8, u64>(&ends);
            count = ends.partition_point(|end| end.saturating_sub(ends[0]) <= RUN_BYTES);
        }
        let positions = Vec::from_iter(rows.start..rows.start + count);
        let read = |name| block_on(self.file.rows(name, &positions));
        let terms = match &self.feature_names {
            Some(Terms::Features { names, .. }) => {
                let rows = read(FEATURES)?;
                Some(features(names.clone(), &Vec::from_iter(rows.iter().map(|row| &row[..]))))
            }
            _ if self.file.table.has(TEXTS) => {
                let texts = read(TEXTS)?;
                Some(Terms::Texts(
                    texts
                        .iter()
                        .map(|text| str::from_utf8(text).map_err(|_| Error::damaged(TEXTS)))
                        .collect::<Result<_, _>>()?,
                ))
            }
            _ => None,
        };
        let vectors = || -> io::Result<_> {
            let bytes =
                self.range(VECTORS, vector_bytes * rows.start as u64..vector_bytes * (rows.start + count) as u64)?;
            Array2::from_shape_vec((count, self.vector_length), bytemuck::pod_collect_to_vec(&bytes))
                .map_err(io::Error::other)
        };
        let cells = if self.file.table.has(TABLE_CELLS) { read(TABLE_CELLS)? } else { Vec::new() };
        Ok(Run { count, cells, content: Content { terms, vectors: (vector_bytes > 0).then(vectors).transpose()? } })
    }

    pub(in crate::batch) fn parquet_length(&self) -> u64 {
        self.file.table.range(TABLE_PARQUET).map_or(0, |section| section.end - section.start)
    }

    pub(in crate::batch) fn parquet(&self, range: Range<u64>) -> io::Result<Bytes> {
        self.range(TABLE_PARQUET, range)
    }

    fn range(&self, name: &str, range: Range<u64>) -> io::Result<Bytes> {
        Ok(block_on(self.file.ranges(name, &[range]))?.remove(0))
    }
}
