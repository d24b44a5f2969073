//! The envelope of every stored format: named sections, which can be read and checked a few bytes at a time.
//!
//! ```text
//! "relabel\0" | version: u32 | table length: u32 | checksum: u64 | table | (section | its checksums)...
//! ```
//!
//! The table is JSON: the format's name, and each section's range of bytes after the table. The first checksum covers
//! the version too, so that damage is never taken for a later release. A section has a checksum for each block of
//! [`BLOCK_BYTES`]. Checksums are XXH3, and numbers are little-endian.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::error::Error;

const MAGIC: &[u8; 8] = b"relabel\0";
pub(super) const PREAMBLE_BYTES: u64 = 24;
pub(super) const BLOCK_BYTES: u64 = 4096;
pub(super) const CHECKSUM_BYTES: u64 = 8;

const _: () = assert!(cfg!(target_endian = "little"), "sections hold numbers as they lie in memory");

/// Every earlier version must still be read, as `tests/it/stored_formats.rs` checks.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub(super) name: &'static str,
    /// From 2.
    pub(super) version: u32,
}

#[derive(Serialize, Deserialize)]
struct StoredTable {
    format: String,
    sections: BTreeMap<String, [u64; 2]>,
}

/// For each block of `bytes`, which start at block `first` of a section. A block is right only in its own place.
fn checksums(section: &str, first: u64, bytes: &[u8]) -> Vec<u8> {
    let seed = xxh3_64(section.as_bytes());
    let blocks = bytes.chunks(BLOCK_BYTES as usize).zip(first..);
    blocks.flat_map(|(block, index)| xxh3_64_with_seed(block, seed.wrapping_add(index)).to_le_bytes()).collect()
}

/// Checks whole blocks of a section, from block `first` on.
pub(super) fn check(section: &str, first: u64, bytes: &[u8], stored_checksums: &[u8]) -> Result<(), Error> {
    if checksums(section, first, bytes) == stored_checksums { Ok(()) } else { Err(Error::damaged(section)) }
}

pub(super) struct Writer {
    version: u32,
    table: StoredTable,
    pieces: Vec<Bytes>,
    length: u64,
}

impl Writer {
    pub(super) fn new(format: Format) -> Self {
        let table = StoredTable { format: format.name.to_owned(), sections: BTreeMap::new() };
        Self { version: format.version, table, pieces: Vec::new(), length: 0 }
    }

    pub(super) fn bytes(&mut self, name: &str, bytes: impl Into<Bytes>) {
        let bytes = bytes.into();
        let (end, checksums) = (self.length + bytes.len() as u64, checksums(name, 0, &bytes));
        self.table.sections.insert(name.to_owned(), [self.length, end]);
        self.length = end + checksums.len() as u64;
        self.pieces.extend([bytes, checksums.into()]);
    }

    pub(super) fn json(&mut self, name: &str, value: &impl Serialize) {
        self.bytes(name, serde_json::to_vec(value).expect("our types have only strings for keys"));
    }

    pub(super) fn copied<N: Pod>(&mut self, name: &str, numbers: &[N]) {
        self.bytes(name, bytemuck::cast_slice(numbers).to_vec());
    }

    /// Adds a part of `owner` without copying it.
    pub(super) fn shared<T: Send + Sync + 'static, N: Pod>(
        &mut self,
        name: &str,
        owner: &Arc<T>,
        part: impl Fn(&T) -> &[N] + Send + 'static,
    ) {
        let part = Part { owner: Arc::clone(owner), select: Box::new(move |owner| bytemuck::cast_slice(part(owner))) };
        self.bytes(name, Bytes::from_owner(part));
    }

    /// The pieces of the file, in order.
    pub(super) fn finish(mut self) -> Vec<Bytes> {
        let table = serde_json::to_vec(&self.table).expect("names and ranges are JSON");
        let (version, length) = (self.version.to_le_bytes(), (table.len() as u32).to_le_bytes());
        let checksum = xxh3_64_with_seed(&table, self.version.into()).to_le_bytes();
        self.pieces.retain(|piece| !piece.is_empty());
        self.pieces.insert(0, [MAGIC, &version[..], &length, &checksum, &table].concat().into());
        self.pieces
    }
}

type Select<T> = dyn Fn(&T) -> &[u8] + Send;

struct Part<T> {
    owner: Arc<T>,
    select: Box<Select<T>>,
}

impl<T> AsRef<[u8]> for Part<T> {
    fn as_ref(&self) -> &[u8] {
        (self.select)(&self.owner)
    }
}

/// The start of a file.
pub(super) struct Preamble {
    pub(super) version: u32,
    pub(super) table_length: u64,
    checksum: u64,
}

impl Preamble {
    pub(super) fn parse(file: &[u8]) -> Result<Self, Error> {
        let numbers = file.strip_prefix(MAGIC).map(|rest| rest.as_chunks::<4>().0);
        let Some(&[version, length, low, high, ..]) = numbers else { return Err(Error::damaged("preamble")) };
        Ok(Self {
            version: u32::from_le_bytes(version),
            table_length: u32::from_le_bytes(length).into(),
            checksum: u64::from_le_bytes(bytemuck::cast([low, high])),
        })
    }

    pub(super) fn table_range(&self) -> Range<u64> {
        PREAMBLE_BYTES..PREAMBLE_BYTES + self.table_length
    }

    pub(super) fn table(&self, table: &[u8], format: Format) -> Result<Table, Error> {
        if xxh3_64_with_seed(table, self.version.into()) != self.checksum {
            return Err(Error::damaged("table"));
        }
        if self.version > format.version {
            return Err(Error::TooNew(self.version));
        }
        let stored = serde_json::from_slice(table).ok().filter(|stored: &StoredTable| stored.format == format.name);
        let (sections, offset) = (stored.ok_or_else(|| Error::damaged("table"))?.sections, self.table_range().end);
        let sections = sections.into_iter().map(|(name, [start, end])| (name, offset + start..offset + end)).collect();
        Ok(Table { sections, has_checksums: true })
    }
}

/// Where each section lies in the file.
pub(super) struct Table {
    pub(super) sections: BTreeMap<String, Range<u64>>,
    pub(super) has_checksums: bool,
}

impl Table {
    pub(super) fn has(&self, name: &str) -> bool {
        self.sections.contains_key(name)
    }

    pub(super) fn range(&self, name: &str) -> Result<Range<u64>, Error> {
        self.sections.get(name).cloned().ok_or_else(|| Error::damaged(name))
    }
}

/// A whole file in memory.
pub(super) struct Reader<'a> {
    file: Cow<'a, [u8]>,
    pub(super) table: Table,
}

impl<'a> Reader<'a> {
    pub(super) fn new(file: Cow<'a, [u8]>, format: Format) -> Result<Self, Error> {
        let preamble = Preamble::parse(&file)?;
        let table = preamble.table(slice(&file, preamble.table_range(), "table")?, format)?;
        Ok(Self { file, table })
    }

    pub(super) fn bytes(&self, name: &str) -> Result<&[u8], Error> {
        let range = self.table.range(name)?;
        let checksums = range.end..range.end + (range.end - range.start).div_ceil(BLOCK_BYTES) * CHECKSUM_BYTES;
        let bytes = slice(&self.file, range, name)?;
        check(name, 0, bytes, slice(&self.file, checksums, name)?).map(|()| bytes)
    }

    pub(super) fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T, Error> {
        serde_json::from_slice(self.bytes(name)?).map_err(|_| Error::damaged(name))
    }

    pub(super) fn numbers<N: Pod>(&self, name: &str) -> Result<Vec<N>, Error> {
        Ok(bytemuck::pod_collect_to_vec(self.bytes(name)?))
    }

    pub(super) fn optional_numbers<N: Pod>(&self, name: &str) -> Result<Option<Vec<N>>, Error> {
        self.table.has(name).then(|| self.numbers(name)).transpose()
    }
}

pub(super) fn slice<'a>(file: &'a [u8], range: Range<u64>, name: &str) -> Result<&'a [u8], Error> {
    file.get(range.start as usize..range.end as usize).ok_or_else(|| Error::damaged(name))
}
