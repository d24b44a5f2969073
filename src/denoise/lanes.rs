//! The inner loops over non-zeros. Each handles `L` columns of the dense side at once, as one vector instruction.
//!
//! They are compiled a second time for AVX2 and chosen at run time. Neither version fuses a multiplication with an
//! addition, so both give the same bits.

use std::ops::Range;

use multiversion::multiversion;
use ndarray::{ArrayView2, ArrayViewMut2};

use super::{Block, Entry};

/// More would spill out of the vector registers.
const MOST_LANES: usize = 32;

/// Calls `function::<L>(…)` with the smallest supported `L` that holds `columns`.
macro_rules! with_lanes {
    ($columns:expr, $function:ident($($argument:expr),*)) => {
        match $columns {
            ..=2 => $function::<2>($($argument),*),
            3..=4 => $function::<4>($($argument),*),
            5..=8 => $function::<8>($($argument),*),
            9..=16 => $function::<16>($($argument),*),
            17..=24 => $function::<24>($($argument),*),
            _ => $function::<32>($($argument),*),
        }
    };
}
pub(super) use with_lanes;

/// Cuts `columns` into nearly equal groups that each fit the lanes.
pub(super) fn groups(columns: usize) -> Vec<Range<usize>> {
    let count = columns.div_ceil(MOST_LANES);
    // An even number shares out well between cores.
    let count = if count > 1 { count.next_multiple_of(2) } else { count };
    (0..count).map(|group| group * columns / count..(group + 1) * columns / count).collect()
}

/// The rows of `matrix`, padded with zeros.
pub(super) fn pack<const L: usize>(matrix: ArrayView2<f32>) -> Vec<[f32; L]> {
    let mut packed = vec![[0.0; L]; matrix.nrows()];
    view_mut(&mut packed).slice_mut(ndarray::s![.., ..matrix.ncols()]).assign(&matrix);
    packed
}

pub(super) fn view<const L: usize>(rows: &[[f32; L]]) -> ArrayView2<'_, f32> {
    ArrayView2::from_shape((rows.len(), L), rows.as_flattened()).expect("rows of L lanes")
}

pub(super) fn view_mut<const L: usize>(rows: &mut [[f32; L]]) -> ArrayViewMut2<'_, f32> {
    ArrayViewMut2::from_shape((rows.len(), L), rows.as_flattened_mut()).expect("rows of L lanes")
}

/// `sum += factor · lanes`
#[inline(always)]
pub(super) fn add_scaled<const L: usize>(sum: &mut [f32; L], factor: f32, lanes: &[f32; L]) {
    for lane in 0..L {
        sum[lane] += factor * lanes[lane];
    }
}

#[inline(always)]
fn gather<const L: usize>(row: &[Entry], weights: &[[f32; L]], mut sum: [f32; L]) -> [f32; L] {
    for entry in row {
        add_scaled(&mut sum, entry.value, &weights[entry.column as usize]);
    }
    sum
}

#[inline(always)]
fn scatter<const L: usize>(row: &[Entry], lanes: [f32; L], sums: &mut [[f32; L]]) {
    for entry in row {
        add_scaled(&mut sums[entry.column as usize], entry.value, &lanes);
    }
}

/// `products = X · weights`
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn multiply<const L: usize>(block: &Block<Entry>, weights: &[[f32; L]], products: &mut [[f32; L]]) {
    for (row, product) in block.rows().zip(products) {
        *product = gather(row, weights, [0.0; L]);
    }
}

/// `sums += Xᵀ · (dense + offset)`
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add_transposed<const L: usize>(
    block: &Block<Entry>,
    dense: &[[f32; L]],
    offset: &[f32; L],
    sums: &mut [[f32; L]],
) {
    for (row, &(mut lanes)) in block.rows().zip(dense) {
        add_scaled(&mut lanes, 1.0, offset);
        scatter(row, lanes, sums);
    }
}

/// `sums += Xᵀ · (X · weights + offset)`, reading each row once.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add_normal<const L: usize>(
    block: &Block<Entry>,
    weights: &[[f32; L]],
    offset: &[f32; L],
    sums: &mut [[f32; L]],
) {
    for row in block.rows() {
        scatter(row, gather(row, weights, *offset), sums);
    }
}
