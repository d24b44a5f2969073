//! Opens a file of any release: whole, or to read a few ranges of it.

use std::collections::BTreeSet;
use std::ops::Range;

use bytes::Bytes;
use futures::future::{try_join, try_join_all};

use super::container::{BLOCK_BYTES, CHECKSUM_BYTES, Format, PREAMBLE_BYTES, Preamble, Reader, Table, check};
use super::error::Error;
use super::v1;

/// A damaged length must not fetch gigabytes before the checksum shows it.
const LONGEST_TABLE: u64 = 16 << 20;

pub(super) fn open(file: &[u8], format: Format) -> Result<Reader<'_>, Error> {
    let is_v1 = Preamble::parse(file)?.version == v1::VERSION;
    Reader::new(if is_v1 { v1::convert(file, format.name)?.into() } else { file.into() }, format)
}

/// A file of which only some bytes are fetched.
pub(super) struct Ranged<Read> {
    /// Fetches a range of the file's bytes, or as much of it as the file has.
    read: Read,
    pub(super) table: Table,
}

impl<E: From<Error>, Fetch: Future<Output = Result<Bytes, E>>, Read: Fn(Range<u64>) -> Fetch> Ranged<Read> {
    pub(super) async fn open(read: Read, format: Format) -> Result<Self, E> {
        let preamble = Preamble::parse(&read(0..PREAMBLE_BYTES).await?)?;
        if preamble.table_length > LONGEST_TABLE {
            return Err(Error::damaged("preamble").into());
        }
        let table = match preamble.version {
            v1::VERSION => v1::table(&read(v1::table_range(&preamble)).await?)?,
            _ => preamble.table(&read(preamble.table_range()).await?, format)?,
        };
        Ok(Self { read, table })
    }

    pub(super) async fn bytes(&self, name: &str) -> Result<Bytes, E> {
        let section = self.table.range(name)?;
        Ok(self.ranges(name, std::slice::from_ref(&(0..section.end - section.start))).await?.remove(0))
    }

    /// These rows of a section that has a `NAME.ends`.
    pub(super) async fn rows(&self, name: &str, positions: &[usize]) -> Result<Vec<Bytes>, E> {
        let bounds = |&position: &usize| 8 * position.saturating_sub(1) as u64..8 * (position as u64 + 1);
        let bounds = self.ranges(&format!("{name}.ends"), &Vec::from_iter(positions.iter().map(bounds))).await?;
        let range = |bounds: &Bytes| match bytemuck::pod_collect_to_vec::<u8, u64>(bounds)[..] {
            [start, end] => start..end,
            ref first => 0..first[0],
        };
        self.ranges(name, &Vec::from_iter(bounds.iter().map(range))).await
    }

    /// These ranges of a section's bytes. Blocks that lie side by side are fetched together.
    pub(super) async fn ranges(&self, name: &str, ranges: &[Range<u64>]) -> Result<Vec<Bytes>, E> {
        let section = self.table.range(name)?;
        if ranges.iter().any(|range| range.start > range.end || range.end > section.end - section.start) {
            return Err(Error::damaged(name).into());
        }
        let blocks_of = |range: &Range<u64>| range.start / BLOCK_BYTES..range.end.div_ceil(BLOCK_BYTES);
        let blocks: BTreeSet<u64> = ranges.iter().filter(|range| !range.is_empty()).flat_map(blocks_of).collect();
        let blocks = Vec::from_iter(blocks);
        let runs = Vec::from_iter(blocks.chunk_by(|a, b| a + 1 == *b).map(|run| run[0]..run[0] + run.len() as u64));
        let fetches: Vec<_> = runs.iter().map(|run| self.blocks(name, section.clone(), run.clone())).collect();
        let fetched = try_join_all(fetches).await?;
        let cut = |range: &Range<u64>| {
            if range.is_empty() {
                return Bytes::new();
            }
            let run = runs.partition_point(|run| run.end * BLOCK_BYTES <= range.start);
            let offset = runs[run].start * BLOCK_BYTES;
            fetched[run].slice((range.start - offset) as usize..(range.end - offset) as usize)
        };
        Ok(ranges.iter().map(cut).collect())
    }

    async fn blocks(&self, name: &str, section: Range<u64>, blocks: Range<u64>) -> Result<Bytes, E> {
        let range =
            section.start + blocks.start * BLOCK_BYTES..section.end.min(section.start + blocks.end * BLOCK_BYTES);
        let (length, bytes) = (range.end - range.start, (self.read)(range));
        let bytes = if self.table.has_checksums {
            let checksums = section.end + blocks.start * CHECKSUM_BYTES..section.end + blocks.end * CHECKSUM_BYTES;
            let (bytes, checksums) = try_join(bytes, (self.read)(checksums)).await?;
            check(name, blocks.start, &bytes, &checksums).map(|()| bytes)?
        } else {
            bytes.await?
        };
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(Error::damaged(name).into()) }
    }
}
