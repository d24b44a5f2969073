//! Small statistics of score matrices: a row for each document, a column for each class, in standard layout.

use std::slice::{ChunksExact, ChunksExactMut};

use ndarray::{Array1, Array2, ArrayView2, s};

use crate::adapt::sample::class_counts;
use crate::adapt::softmax::best_class;
use crate::adapt::vector_math::fold_lanes;

/// The leading rows, on which batch-wide statistics are measured. Rows are in the order of a hash, so these are a fair
/// sample.
pub(super) fn probe(matrix: &Array2<f32>) -> ArrayView2<'_, f32> {
    const SCORES: usize = 40_000;
    const ROWS_OF_A_CLASS: usize = 10;
    let (len, classes) = matrix.dim();
    matrix.slice(s![..len.min((SCORES / classes).max(ROWS_OF_A_CLASS * classes)), ..])
}

pub(super) fn rows(matrix: ArrayView2<'_, f32>) -> ChunksExact<'_, f32> {
    matrix.to_slice().expect("standard layout").chunks_exact(matrix.ncols())
}

pub(super) fn rows_mut(matrix: &mut Array2<f32>) -> ChunksExactMut<'_, f32> {
    let width = matrix.ncols();
    matrix.as_slice_mut().expect("standard layout").chunks_exact_mut(width)
}

pub(super) fn best_classes(matrix: ArrayView2<f32>) -> Vec<u32> {
    rows(matrix).map(best_class).collect()
}

pub(super) fn one_hot(labels: &[u32], classes: usize) -> Array2<f32> {
    let mut matrix = Array2::zeros((labels.len(), classes));
    rows_mut(&mut matrix).zip(labels).for_each(|(row, &label)| row[label as usize] = 1.0);
    matrix
}

/// The share of `some` that differ from the start of `others`.
pub(super) fn disagreement(some: &[u32], others: &[u32]) -> f32 {
    some.iter().zip(others).filter(|(a, b)| a != b).count() as f32 / some.len() as f32
}

/// Only differences between classes count, so a row may be moved to a mean of 0.
pub(super) fn centre(row: &mut [f32]) {
    let mean = fold_lanes(row, 0.0, |a, b| a + b) / row.len() as f32;
    row.iter_mut().for_each(|score| *score -= mean);
}

pub(super) fn add_to_rows(matrix: &mut Array2<f32>, bias: &Array1<f32>) {
    let bias = bias.as_slice().expect("an owned vector is contiguous");
    rows_mut(matrix).for_each(|row| add_scaled(row, 1.0, bias));
}

#[inline(always)]
pub(super) fn add_scaled(sums: &mut [f32], factor: f32, terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}

pub(super) fn column_means(matrix: ArrayView2<f32>) -> Array1<f32> {
    // In double precision, so that a constant column less its mean is exactly 0.
    let mut sums = vec![0.0; matrix.ncols()];
    rows(matrix).for_each(|row| sums.iter_mut().zip(row).for_each(|(sum, &score)| *sum += f64::from(score)));
    sums.iter().map(|sum| (sum / matrix.nrows() as f64) as f32).collect()
}

pub(super) fn log_shares(probabilities: ArrayView2<f32>) -> Array1<f32> {
    column_means(probabilities).mapv(|share| (share + 1e-9).ln())
}

/// The mean of the products of their cells.
pub(super) fn mean_product(a: ArrayView2<f32>, b: ArrayView2<f32>) -> f32 {
    let [a, b] = [a.view(), b.view()].map(|matrix| ndarray::aview1(matrix.to_slice().expect("standard layout")));
    a.dot(&b) / a.len() as f32
}

/// The root mean square.
pub(super) fn spread(matrix: ArrayView2<f32>) -> f32 {
    mean_product(matrix, matrix).sqrt()
}

/// `1 / spread`, or 0 for what is only rounding error.
pub(super) fn inverse(spread: f32) -> f32 {
    if spread > 1e-7 { spread.recip() } else { 0.0 }
}

/// Scores whose rows and columns have means of 0, with a spread of 1.
pub(super) struct Standardised(Array2<f32>);

impl Standardised {
    pub(super) fn new(scores: ArrayView2<f32>) -> Self {
        let mut matrix = scores.to_owned();
        rows_mut(&mut matrix).for_each(centre);
        let means = column_means(matrix.view());
        add_to_rows(&mut matrix, &-means);
        matrix *= inverse(spread(matrix.view()));
        Self(matrix)
    }

    /// What remains once each row has lost the mean of the rows with its label.
    pub(super) fn within_labels(scores: ArrayView2<f32>, labels: &[u32]) -> Self {
        let (mut matrix, classes) = (scores.to_owned(), scores.ncols());
        let (mut sums, counts) = (vec![0.0; classes * classes], class_counts(&labels[..matrix.nrows()], classes));
        for (row, &label) in rows(matrix.view()).zip(labels) {
            add_scaled(&mut sums[label as usize * classes..], 1.0, row);
        }
        for (row, &label) in rows_mut(&mut matrix).zip(labels) {
            add_scaled(row, -1.0 / counts[label as usize] as f32, &sums[label as usize * classes..]);
        }
        Self::new(matrix.view())
    }

    pub(super) fn of_labels(labels: &[u32], classes: usize) -> Self {
        Self::new(one_hot(labels, classes).view())
    }

    pub(super) fn correlation(&self, other: &Self) -> f32 {
        mean_product(self.0.view(), other.0.view())
    }
}
