//! The envelope of every stored format: a version, and named sections that can be read one at a time.
//!
//! ```text
//! "relabel\0" | version: u32 | table length: u32 | table | sections
//! ```
//!
//! The table is JSON, from each section's name to its range of bytes after the table. Numbers are little-endian.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use bytes::Bytes;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Error;

const MAGIC: &[u8; 8] = b"relabel\0";
/// Every earlier version must still be read, as `tests/it/stored_formats.rs` checks.
const VERSION: u32 = 1;
pub(super) const PREAMBLE_BYTES: u64 = 16;

const _: () = assert!(cfg!(target_endian = "little"), "sections hold numbers as they lie in memory");

#[derive(Default)]
pub(super) struct Writer {
    table: BTreeMap<String, Range<u64>>,
    sections: Vec<Bytes>,
    length: u64,
}

impl Writer {
    pub(super) fn bytes(&mut self, name: &str, bytes: impl Into<Bytes>) {
        let bytes = bytes.into();
        self.table.insert(name.to_owned(), self.length..self.length + bytes.len() as u64);
        self.length += bytes.len() as u64;
        self.sections.push(bytes);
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
        let head = [MAGIC, &VERSION.to_le_bytes()[..], &(table.len() as u32).to_le_bytes(), &table].concat();
        self.sections.retain(|section| !section.is_empty());
        self.sections.insert(0, head.into());
        self.sections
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

/// Where each section lies in the file.
pub(super) struct Table(BTreeMap<String, Range<u64>>);

impl Table {
    /// Where the table lies, from the first [`PREAMBLE_BYTES`] of a file.
    pub(super) fn locate(preamble: &[u8]) -> Result<Range<u64>, Error> {
        let numbers = preamble.strip_prefix(MAGIC).map(|rest| rest.as_chunks::<4>().0);
        let Some(&[version, length, ..]) = numbers else { return Err(Error::damaged("preamble")) };
        match u32::from_le_bytes(version) {
            ..=VERSION => Ok(PREAMBLE_BYTES..PREAMBLE_BYTES + u64::from(u32::from_le_bytes(length))),
            later => Err(Error::TooNew(later)),
        }
    }

    pub(super) fn parse(table: &[u8]) -> Result<Self, Error> {
        let mut ranges: BTreeMap<_, Range<u64>> = serde_json::from_slice(table).map_err(|_| Error::damaged("table"))?;
        let offset = PREAMBLE_BYTES + table.len() as u64;
        for range in ranges.values_mut() {
            *range = range.start.saturating_add(offset)..range.end.saturating_add(offset);
        }
        Ok(Self(ranges))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn range(&self, name: &str) -> Result<Range<u64>, Error> {
        self.0.get(name).cloned().ok_or_else(|| Error::damaged(name))
    }
}

/// A whole file in memory.
pub(super) struct Reader<'a> {
    file: &'a [u8],
    pub(super) table: Table,
}

impl<'a> Reader<'a> {
    pub(super) fn open(file: &'a [u8]) -> Result<Self, Error> {
        Ok(Self { file, table: Table::parse(slice(file, Table::locate(file)?, "table")?)? })
    }

    pub(super) fn bytes(&self, name: &str) -> Result<&'a [u8], Error> {
        slice(self.file, self.table.range(name)?, name)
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

fn slice<'a>(file: &'a [u8], range: Range<u64>, name: &str) -> Result<&'a [u8], Error> {
    file.get(range.start as usize..range.end as usize).ok_or_else(|| Error::damaged(name))
}
