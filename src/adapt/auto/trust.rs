//! How much a view's evidence counts beside the black box.
//!
//! The evidence is first put in the black box's own log-odds. A black box that knows things the view cannot see is an
//! independent witness, and Bayes' rule then adds the two with a weight near 1. One that reads the same words has
//! already been heard through the other documents, where its mistakes cancel out, and deserves to be outweighed.

use ndarray::{Array2, ArrayView2};

use super::calibration::{affine, calibrate};
use super::scores::{Ramp, Standardised, best_classes, disagreement};
use super::teachers::{Lesson, probe};

/// The weight beside an independent witness, and beside one that reads the same words.
const WEIGHTS_BESIDE_SCORES: (f32, f32) = (0.7, 4.9);
/// A bare label has no doubtful cases that a light weight could turn.
const WEIGHTS_BESIDE_LABELS: (f32, f32) = (1.2, 8.2);
/// The correlation of the black box's doubts with the view's, among documents with one label.
const SHARED_DOUBTS: Ramp = Ramp(0.2, 0.5);
const QUIRKINESS: Ramp = Ramp(0.09, 0.112);
const COHERENCE_BESIDE_SCORES: Ramp = Ramp(0.06, 0.25);
const COHERENCE_BESIDE_LABELS: Ramp = Ramp(0.17, 0.25);
/// Standard errors by which a view must predict the black box, or it has no say.
const SIGNIFICANCE: f32 = 2.0;

/// What a view knows of its own worth.
#[derive(Clone, Copy)]
pub(super) struct Support {
    /// How far independent halves of the view agree beyond what the black box's label explains: the sign of a class
    /// that the black box misses.
    pub(super) coherence: f32,
    /// For bare labels: how much they follow single features rather than what many features share.
    pub(super) quirkiness: f32,
    /// With this many examples of each class, the view has half its full weight.
    pub(super) examples_for_half: f32,
}

#[derive(Clone, Copy)]
pub(super) struct Trust {
    /// Turns standardised evidence into the black box's log-odds.
    pub(super) slope: f32,
    /// Of the evidence in those units, where the black box has 1.
    pub(super) weight: f32,
    /// From 0 for a black box that is an independent witness, to 1 for one that reads what the view reads.
    pub(super) overlap: f32,
    /// As in [`Support`].
    pub(super) coherence: f32,
    /// The share of documents for which the view alone would name another class than the black box.
    pub(super) disagreement: f32,
}

impl Trust {
    /// `evidence` is standardised.
    pub(super) fn assess(evidence: &Array2<f32>, support: Support, lesson: &Lesson) -> Self {
        let evidence = probe(evidence);
        let ([mut slope], bias) = calibrate([evidence], probe(&lesson.targets));
        let disagreement = disagreement(&best_classes(affine([evidence], [slope], &bias).view()), &lesson.labels);
        let [view, targets] = [evidence, probe(&lesson.targets)].map(|scores| Standardised::new(scores.to_owned()));
        if view.correlation(&targets) * ((evidence.len() - evidence.nrows()) as f32).sqrt() < SIGNIFICANCE {
            slope = 0.0;
        }
        let (overlap, coherence, (least, most)) = if lesson.bare {
            (QUIRKINESS.at(support.quirkiness), COHERENCE_BESIDE_LABELS, WEIGHTS_BESIDE_LABELS)
        } else {
            (SHARED_DOUBTS.at(shared_doubts(evidence, lesson)), COHERENCE_BESIDE_SCORES, WEIGHTS_BESIDE_SCORES)
        };
        let maturity = lesson.examples() / (lesson.examples() + support.examples_for_half);
        Self {
            slope,
            weight: maturity * (least + (most - least) * overlap * coherence.at(support.coherence)),
            overlap,
            coherence: support.coherence,
            disagreement,
        }
    }

    /// The black box's scores waver on the same documents as the view does.
    pub(super) fn shares_doubts(self, lesson: &Lesson) -> bool {
        !lesson.bare && self.overlap > 0.5
    }
}

/// The correlation of the black box's doubts with those of `evidence` on the probe, among documents with one label.
pub(super) fn shared_doubts(evidence: ArrayView2<f32>, lesson: &Lesson) -> f32 {
    let doubts = |scores: ArrayView2<f32>| Standardised::within_labels(scores.to_owned(), &lesson.labels);
    doubts(evidence).correlation(&doubts(probe(&lesson.logits)))
}
