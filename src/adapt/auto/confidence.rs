//! Probabilities that mean what they say: the scores' slope is set so that the mean confidence is the expected accuracy.

use ndarray::ArrayView2;

use super::blend::Blend;
use super::scores::{inverse, rows, spread};
use super::teachers::{Lesson, probe};
use super::trust::Trust;
use crate::adapt::softmax::{highest, softmax_rows};

/// The share of a view's disagreements with bare labels in which the final label is taken to be wrong.
const WRONG_AMONG_DISPUTED_LABELS: f32 = 0.7;
/// The share of an independent black box's expected errors that remain.
const ERRORS_REMAINING: f32 = 0.85;
const LEAST_ERROR: f32 = 0.005;

/// The share of final labels that are expected to be wrong.
///
/// An independent black box is believed about itself. One that reads the same words as a view is wrong about as often
/// as the two disagree, whatever it claims.
pub(super) fn expected_error(trusts: &[Trust], lesson: &Lesson) -> f32 {
    let disputed = trusts.iter().map(|trust| trust.disagreement).fold(1.0, f32::min);
    if lesson.bare {
        return WRONG_AMONG_DISPUTED_LABELS * disputed;
    }
    let overlap = trusts.iter().map(|trust| trust.overlap).fold(0.0, f32::max).sqrt();
    let claimed = 1.0 - mean(probe(&lesson.logits), 1.0);
    overlap * disputed + (1.0 - overlap) * ERRORS_REMAINING * claimed
}

/// Scales the blend until it expects this share of errors.
pub(super) fn expect(blend: &mut Blend, error: f32, lesson: &Lesson) {
    blend.scale(slope(blend.scores(probe(&lesson.logits)).view(), error));
}

/// The slope at which `softmax(slope · scores)` expects this share of errors, by bisection.
fn slope(scores: ArrayView2<f32>, error: f32) -> f32 {
    let by_chance = 1.0 - 1.0 / scores.ncols() as f32;
    let (accuracy, unit) = (1.0 - error.clamp(LEAST_ERROR, 0.9 * by_chance), inverse(spread(scores)).max(1e-6));
    let (mut low, mut high) = (-3.0_f32, 5.0_f32);
    for _ in 0..8 {
        let middle = low.midpoint(high);
        *(if mean(scores, unit * middle.exp()) < accuracy { &mut low } else { &mut high }) = middle;
    }
    unit * low.midpoint(high).exp()
}

/// The mean probability of each row's best class.
pub(super) fn mean(scores: ArrayView2<f32>, slope: f32) -> f32 {
    let mut probabilities = scores.to_owned();
    softmax_rows(&mut probabilities, slope);
    rows(probabilities.view()).map(highest).sum::<f32>() / scores.nrows() as f32
}
