//! Probabilities that mean what they say: the scores' slope is set so that the mean confidence is the expected accuracy.

use super::blend::Blend;
use super::teachers::{Lesson, probe};
use super::trust::Trust;
pub(super) use crate::adapt::temperature::mean_confidence as mean;
use crate::adapt::temperature::scale_for_accuracy;

/// The share of a view's disagreements with bare labels in which the final label is taken to be wrong.
const WRONG_AMONG_DISPUTED_LABELS: f32 = 0.7;
/// The share of an independent black box's expected errors that remain.
const ERRORS_REMAINING: f32 = 0.85;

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
    blend.scale(scale_for_accuracy(blend.scores(probe(&lesson.logits)).view(), 1.0 - error));
}
