//! From scores to probabilities.

use ndarray::Array2;
use rayon::prelude::*;

/// The first of the highest.
pub(super) fn best_class(scores: &[f32]) -> u32 {
    let highest = highest(scores);
    scores.iter().position(|&score| score == highest).unwrap_or(0) as u32
}

fn highest(scores: &[f32]) -> f32 {
    scores.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

/// Replaces `scores` with `softmax(slope · scores)`, for a slope that is not negative.
pub(super) fn softmax(scores: &mut [f32], slope: f32) {
    let highest = highest(scores);
    scores.iter_mut().for_each(|score| *score = (slope * (*score - highest)).exp());
    let scale = scores.iter().sum::<f32>().recip();
    scores.iter_mut().for_each(|score| *score *= scale);
}

pub(super) fn softmax_rows(scores: &mut Array2<f32>, slope: f32) {
    let classes = scores.ncols();
    let rows = scores.as_slice_mut().expect("standard layout").par_chunks_exact_mut(classes);
    rows.with_min_len(16_384 / classes + 1).for_each(|row| softmax(row, slope));
}
