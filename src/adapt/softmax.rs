//! From scores to probabilities.

use multiversion::multiversion;
use ndarray::Array2;
use rayon::prelude::*;

use super::vector_math::{exp, fold_lanes};

/// Scores that one thread takes at a time.
const PIECE: usize = 16_384;

/// The first of the highest.
pub(super) fn best_class(scores: &[f32]) -> u32 {
    let highest = highest(scores);
    scores.iter().position(|&score| score == highest).unwrap_or(0) as u32
}

/// The same, but a tie goes to `favoured`.
pub(super) fn best_class_or(scores: &[f32], favoured: Option<u32>) -> u32 {
    let best = best_class(scores);
    favoured.filter(|&class| scores[class as usize] == scores[best as usize]).unwrap_or(best)
}

#[inline(always)]
pub(super) fn highest(scores: &[f32]) -> f32 {
    fold_lanes(scores, f32::NEG_INFINITY, |a, b| if b > a { b } else { a })
}

/// Replaces `scores` with `softmax(slope · scores)`, for a slope that is not negative.
pub(super) fn softmax(scores: &mut [f32], slope: f32) {
    softmax_each(scores, scores.len(), slope);
}

/// The same for each row of `width` scores.
#[multiversion(targets("x86_64+avx2"))]
fn softmax_each(scores: &mut [f32], width: usize, slope: f32) {
    for row in scores.chunks_exact_mut(width) {
        let highest = highest(row);
        row.iter_mut().for_each(|score| *score -= highest);
    }
    // One loop over all the rows vectorises however short they are.
    for score in scores.iter_mut() {
        *score = exp(slope * *score);
    }
    for row in scores.chunks_exact_mut(width) {
        let scale = fold_lanes(row, 0.0, |a, b| a + b).recip();
        row.iter_mut().for_each(|score| *score *= scale);
    }
}

pub(super) fn softmax_rows(scores: &mut Array2<f32>, slope: f32) {
    let classes = scores.ncols();
    let pieces = scores.as_slice_mut().expect("standard layout").par_chunks_mut(PIECE.next_multiple_of(classes));
    pieces.for_each(|piece| softmax_each(piece, classes, slope));
}
