//! A sparse matrix by rows, and its products with dense ones.

use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::lanes::{self, with_lanes};
use super::{Block, Entry, Ragged};
use crate::progress::{Canceled, Progress};

const BLOCK_ROWS: usize = Ragged::<Entry>::BLOCK_ROWS;

/// Within a row the columns are distinct, in any order.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct SparseRows {
    entries: Ragged<Entry>,
    width: usize,
}

impl SparseRows {
    pub fn new(width: usize) -> Self {
        Self::from_entries(Ragged::default(), width)
    }

    pub fn from_entries(entries: Ragged<Entry>, width: usize) -> Self {
        Self { entries, width }
    }

    /// Rows without columns, for a design that is wholly dense.
    pub fn without_columns(len: usize) -> Self {
        let mut rows = Self::new(0);
        (0..len).for_each(|_| rows.push_row([]));
        rows
    }

    pub fn push_row(&mut self, row: impl IntoIterator<Item = (u32, f32)>) {
        self.entries.push_row(row.into_iter().map(|(column, value)| Entry { column, value }));
    }

    /// Makes room for columns up to `width`.
    pub fn widen(&mut self, width: usize) {
        self.width = self.width.max(width);
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn width(&self) -> usize {
        self.width
    }

    pub fn non_zeros(&self) -> usize {
        self.entries.item_count()
    }

    #[inline]
    pub fn row(&self, index: usize) -> &[Entry] {
        self.entries.row(index)
    }

    pub fn rows(&self) -> impl Iterator<Item = &[Entry]> {
        self.entries.rows()
    }

    /// `X · weights`
    pub fn dot(&self, weights: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut products = Array2::zeros((self.len(), weights.ncols()));
        // Packing copies every weight, which a few rows do not repay. The sums are the same either way.
        if self.non_zeros() < self.width / 4 {
            for (mut product, row) in products.rows_mut().into_iter().zip(self.rows()) {
                row.iter().for_each(|entry| product.scaled_add(entry.value, &weights.row(entry.column as usize)));
            }
            return Ok(products);
        }
        for group in lanes::groups(weights.ncols()) {
            let (weights, products) = (weights.slice(s![.., group.clone()]), products.slice_mut(s![.., group]));
            with_lanes!(weights.ncols(), multiply_group(self, weights, products, progress))?;
        }
        Ok(products)
    }

    /// `Xᵀ · (dense - centre)`, where `centre` is taken from every row of `dense`.
    pub fn transposed_dot(
        &self,
        dense: ArrayView2<f32>,
        centre: ArrayView1<f32>,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let mut sums = Array2::zeros((self.width, dense.ncols()));
        for group in lanes::groups(dense.ncols()) {
            let (dense, centre) = (dense.slice(s![.., group.clone()]), centre.slice(s![group.clone()]));
            let sums = sums.slice_mut(s![.., group]);
            with_lanes!(dense.ncols(), multiply_transposed_group(self, dense, centre, sums, progress))?;
        }
        Ok(sums)
    }

    /// How many rows have each column.
    pub fn column_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.width];
        self.rows().flatten().for_each(|entry| counts[entry.column as usize] += 1);
        counts
    }

    /// Each column's sum and sum of squares.
    pub fn column_moments(&self, progress: &dyn Progress) -> Result<Vec<[f32; 2]>, Canceled> {
        let mut moments = vec![[0.0; 2]; self.width];
        self.sum_over_blocks(&mut moments, &mut Vec::new(), progress, |_, block, sums| {
            for entry in &block.items {
                lanes::add_scaled(&mut sums[entry.column as usize], entry.value, &[1.0, entry.value]);
            }
        })?;
        Ok(moments)
    }

    /// Sets `total`, a value for each column, to the sum of what `add` makes of each block and its first row's index.
    ///
    /// Runs of blocks go to different cores, each with sums of its own in `scratch`, which may be reused.
    pub(super) fn sum_over_blocks<const L: usize>(
        &self,
        total: &mut [[f32; L]],
        scratch: &mut Vec<Vec<[f32; L]>>,
        progress: &dyn Progress,
        add: impl Fn(usize, &Block<Entry>, &mut [[f32; L]]) + Sync,
    ) -> Result<(), Canceled> {
        let blocks = self.entries.blocks();
        let runs = self.run_count();
        scratch.resize_with(runs - 1, || vec![[0.0; L]; self.width]);
        let mut sums: Vec<_> = [&mut *total].into_iter().chain(scratch.iter_mut().map(Vec::as_mut_slice)).collect();
        sums.par_iter_mut().enumerate().try_for_each(|(run, sums)| {
            sums.fill([0.0; L]);
            (run * blocks.len() / runs..(run + 1) * blocks.len() / runs).try_for_each(|index| {
                add(index * BLOCK_ROWS, &blocks[index], sums);
                progress.checkpoint()
            })
        })?;
        const PIECE: usize = 1 << 16;
        total.as_flattened_mut().par_chunks_mut(PIECE).enumerate().for_each(|(index, piece)| {
            for run in scratch.iter() {
                piece.iter_mut().zip(&run.as_flattened()[index * PIECE..]).for_each(|(sum, part)| *sum += part);
            }
        });
        Ok(())
    }

    /// Each run costs a pass over the columns, so there are only as many as the non-zeros pay for.
    fn run_count(&self) -> usize {
        const NON_ZEROS_WORTH_A_THREAD: usize = 20_000;
        let non_zeros = self.non_zeros();
        let affordable = (non_zeros / (32 * self.width.max(1))).clamp(2, 32);
        1 << affordable.min(non_zeros / NON_ZEROS_WORTH_A_THREAD).max(1).ilog2()
    }
}

fn multiply_group<const L: usize>(
    rows: &SparseRows,
    weights: ArrayView2<f32>,
    mut products: ArrayViewMut2<f32>,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    let packed = lanes::pack::<L>(weights);
    let pieces = products.axis_chunks_iter_mut(Axis(0), BLOCK_ROWS).into_par_iter();
    pieces.zip(rows.entries.blocks()).try_for_each(|(mut piece, block)| {
        let mut padded = vec![[0.0; L]; block.len()];
        lanes::multiply(block, &packed, &mut padded);
        piece.assign(&lanes::view(&padded).slice(s![.., ..weights.ncols()]));
        progress.checkpoint()
    })
}

fn multiply_transposed_group<const L: usize>(
    rows: &SparseRows,
    dense: ArrayView2<f32>,
    centre: ArrayView1<f32>,
    mut sums: ArrayViewMut2<f32>,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    let offset = lanes::pack::<L>(centre.insert_axis(Axis(0)))[0].map(|lane| -lane);
    let mut padded = vec![[0.0; L]; rows.width];
    rows.sum_over_blocks(&mut padded, &mut Vec::new(), progress, |first, block, sums| {
        lanes::add_transposed(block, &lanes::pack(dense.slice(s![first..first + block.len(), ..])), &offset, sums);
    })?;
    sums.assign(&lanes::view(&padded).slice(s![.., ..dense.ncols()]));
    Ok(())
}
