//! Rows of different lengths, kept in blocks so that threads can build them without a final copy.

use std::ops::Range;

use rayon::prelude::*;

/// Small enough to share a batch of a few thousand documents between cores.
const BLOCK_ROWS: usize = 256;

#[derive(Debug, Clone, PartialEq)]
pub struct Ragged<T> {
    /// All but the last are full.
    blocks: Vec<Block<T>>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Block<T> {
    /// The finished rows, then the row being built.
    pub items: Vec<T>,
    ends: Vec<usize>,
}

impl<T> Block<T> {
    fn new() -> Self {
        Self { items: Vec::new(), ends: Vec::new() }
    }

    /// Makes a row of the items added since the last one.
    pub fn end_row(&mut self) {
        self.ends.push(self.items.len());
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[T] {
        &self.items[index.checked_sub(1).map_or(0, |previous| self.ends[previous])..self.ends[index]]
    }

    #[inline]
    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        (0..self.len()).map(|index| self.row(index))
    }
}

impl<T> Default for Ragged<T> {
    fn default() -> Self {
        Self { blocks: Vec::new() }
    }
}

impl<T: Send + Sync> Ragged<T> {
    pub const BLOCK_ROWS: usize = BLOCK_ROWS;

    /// Builds `len` rows on all cores. `fill` ends one row for each index of its range; what it returns for each
    /// block comes back in the blocks' order.
    pub fn build<R: Send, E: Send>(
        len: usize,
        fill: impl Fn(Range<usize>, &mut Block<T>) -> Result<R, E> + Sync,
    ) -> Result<(Self, Vec<R>), E> {
        let (blocks, notes) = (0..len.div_ceil(BLOCK_ROWS))
            .into_par_iter()
            .map(|index| {
                let rows = index * BLOCK_ROWS..len.min((index + 1) * BLOCK_ROWS);
                let mut block = Block::new();
                let note = fill(rows.clone(), &mut block)?;
                assert_eq!(block.len(), rows.len(), "a block is filled with one row for each index");
                block.items.shrink_to_fit();
                Ok((block, note))
            })
            .collect::<Result<Vec<_>, E>>()?
            .into_iter()
            .unzip();
        Ok((Self { blocks }, notes))
    }

    pub fn push_row(&mut self, row: impl IntoIterator<Item = T>) {
        if self.len() == self.blocks.len() * BLOCK_ROWS {
            self.blocks.push(Block::new());
        }
        let block = self.blocks.last_mut().expect("a block with room was just ensured");
        block.items.extend(row);
        block.end_row();
    }

    pub fn len(&self) -> usize {
        self.blocks.last().map_or(0, |last| (self.blocks.len() - 1) * BLOCK_ROWS + last.len())
    }

    pub fn is_empty(&self) -> bool {
        self.blocks.is_empty()
    }

    pub fn item_count(&self) -> usize {
        self.blocks.iter().map(|block| block.items.len()).sum()
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[T] {
        self.blocks[index / BLOCK_ROWS].row(index % BLOCK_ROWS)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[T]> {
        self.blocks.iter().flat_map(Block::rows)
    }

    pub fn blocks(&self) -> &[Block<T>] {
        &self.blocks
    }

    /// Each block's items, to change in place.
    pub fn par_items_mut(&mut self) -> impl IndexedParallelIterator<Item = &mut [T]> {
        self.blocks.par_iter_mut().map(|block| block.items.as_mut_slice())
    }
}
