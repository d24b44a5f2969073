//! A design that owns its rows, and its products with matrices as wide as itself.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};
use rayon::prelude::*;

use super::symmetric::{BAND, add_lower_product, transpose_into};
use super::{Design, SparseRows, blas};
use crate::progress::{Canceled, Progress};

/// Columns that the sparse kernels take in one pass.
const SLAB: usize = 32;
/// A dense product is cut into pieces of this depth, so that none takes long.
const DEPTH: usize = 1024;

/// `X`: the sparse columns, then the dense ones.
#[derive(Debug, Clone)]
pub struct Rows {
    pub sparse: SparseRows,
    pub dense: Array2<f32>,
}

impl Rows {
    pub fn from_dense(dense: Array2<f32>) -> Self {
        Self { sparse: SparseRows::without_columns(dense.nrows()), dense }
    }

    pub fn design(&self) -> Design<'_> {
        Design { sparse: &self.sparse, dense: self.dense.view() }
    }

    pub fn len(&self) -> usize {
        self.sparse.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sparse.is_empty()
    }

    pub fn width(&self) -> usize {
        self.design().width()
    }

    pub(super) fn bytes(&self) -> usize {
        8 * self.sparse.non_zeros() + 4 * self.dense.len()
    }

    /// `X · weights`
    pub fn dot(&self, weights: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let (sparse_weights, dense_weights) = weights.split_at(Axis(0), self.sparse.width());
        let mut products = Array2::zeros((self.len(), weights.ncols()));
        if self.sparse.width() > 0 {
            by_slabs(products.view_mut(), sparse_weights, |slab| self.sparse.dot(slab, progress))?;
        }
        add_deep_product(products.view_mut(), self.dense.view(), dense_weights, progress)?;
        Ok(products)
    }

    /// `Xᵀ · matrix`
    pub fn transposed_dot(&self, matrix: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut sums = Array2::zeros((self.width(), matrix.ncols()));
        let (sparse_sums, dense_sums) = sums.view_mut().split_at(Axis(0), self.sparse.width());
        if self.sparse.width() > 0 {
            by_slabs(sparse_sums, matrix, |slab| self.sparse_transposed_dot(slab, progress))?;
        }
        add_deep_product(dense_sums, self.dense.t(), matrix, progress)?;
        Ok(sums)
    }

    /// `shares · X`
    pub(super) fn mix(&self, shares: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut mixtures = Array2::zeros((shares.nrows(), self.width()));
        let (mut sparse_part, dense_part) = mixtures.view_mut().split_at(Axis(1), self.sparse.width());
        if self.sparse.width() > 0 {
            let slabs = sparse_part.axis_chunks_iter_mut(Axis(0), SLAB).into_par_iter();
            slabs.zip(shares.axis_chunks_iter(Axis(0), SLAB)).try_for_each(|(slab, shares)| {
                self.sparse_transposed_dot(shares.t(), progress).map(|sums| transpose_into(slab, sums.view()))
            })?;
        }
        add_deep_product(dense_part, shares, self.dense.view(), progress)?;
        Ok(mixtures)
    }

    /// `sum += X`
    pub(super) fn add_to(&self, mut sum: ArrayViewMut2<f32>) {
        sum.outer_iter_mut().into_par_iter().enumerate().for_each(|(index, mut row)| {
            self.sparse.row(index).iter().for_each(|entry| row[entry.column as usize] += entry.value);
            row.slice_mut(s![self.sparse.width()..]).scaled_add(1.0, &self.dense.row(index));
        });
    }

    /// The lower triangle of `XᵀX`.
    pub(super) fn scatter(&self, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let split = self.sparse.width();
        let mut scatter = Array2::zeros((self.width(), self.width()));
        let (mut sparse_rows, dense_rows) = scatter.view_mut().split_at(Axis(0), split);
        // Common words have most of the work, and they are neighbours, so the bands must be narrow.
        let bands = sparse_rows.axis_chunks_iter_mut(Axis(0), BAND / 2).into_par_iter().with_max_len(1);
        bands.enumerate().try_for_each(|(index, mut band)| {
            let (start, count) = (index * (BAND / 2), band.nrows());
            self.sparse.rows().try_for_each(|row| {
                for first in row.iter().filter(|entry| (entry.column as usize).wrapping_sub(start) < count) {
                    let sums = band.row_mut(first.column as usize - start).into_slice().expect("standard layout");
                    row.iter().for_each(|second| sums[second.column as usize] += first.value * second.value);
                }
                progress.checkpoint()
            })
        })?;
        let (mixed, dense_part) = dense_rows.split_at(Axis(1), split);
        if split > 0 {
            transpose_into(mixed, self.sparse_transposed_dot(self.dense.view(), progress)?.view());
        }
        add_lower_product(dense_part, 1.0, self.dense.t(), self.dense.t(), progress)?;
        Ok(scatter)
    }

    /// The lower triangle of `X · diag(scales) · Xᵀ`.
    pub fn kernel(&self, scales: ArrayView1<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut kernel = Array2::zeros((self.len(), self.len()));
        if self.sparse.width() > 0 {
            kernel.axis_chunks_iter_mut(Axis(0), SLAB).into_par_iter().enumerate().try_for_each(|(index, slab)| {
                let mut scaled = Array2::zeros((self.sparse.width(), slab.nrows()));
                for lane in 0..slab.nrows() {
                    for entry in self.sparse.row(index * SLAB + lane) {
                        scaled[[entry.column as usize, lane]] = entry.value * scales[entry.column as usize];
                    }
                }
                self.sparse.dot(scaled.view(), progress).map(|products| transpose_into(slab, products.view()))
            })?;
        }
        let dense_scales = scales.slice(s![self.sparse.width()..]);
        for (columns, scales) in
            self.dense.axis_chunks_iter(Axis(1), DEPTH).zip(dense_scales.axis_chunks_iter(Axis(0), DEPTH))
        {
            add_lower_product(kernel.view_mut(), 1.0, (&columns * &scales).view(), columns, progress)?;
        }
        Ok(kernel)
    }

    fn sparse_transposed_dot(&self, matrix: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        self.sparse.transposed_dot(matrix, Array1::zeros(matrix.ncols()).view(), progress)
    }
}

/// Sets each slab of the columns of `outputs` to the `product` of the same slab of `inputs`.
fn by_slabs(
    mut outputs: ArrayViewMut2<f32>,
    inputs: ArrayView2<f32>,
    product: impl Fn(ArrayView2<f32>) -> Result<Array2<f32>, Canceled> + Sync,
) -> Result<(), Canceled> {
    let slabs = outputs.axis_chunks_iter_mut(Axis(1), SLAB).into_par_iter().zip(inputs.axis_chunks_iter(Axis(1), SLAB));
    slabs.try_for_each(|(mut output, input)| product(input).map(|product| output.assign(&product)))
}

/// `sum += left · right`
fn add_deep_product(
    mut sum: ArrayViewMut2<f32>,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    let mut pieces = left.axis_chunks_iter(Axis(1), DEPTH).zip(right.axis_chunks_iter(Axis(0), DEPTH));
    pieces.try_for_each(|(left, right)| blas::add_product(sum.view_mut(), left, right, progress))
}
