//! How much a view's evidence counts beside the black box.
//!
//! The evidence is first put in the black box's own log-odds. A black box that knows things the view cannot see is an
//! independent witness, and Bayes' rule then adds the two with a weight near 1. One that reads the same words has
//! already been heard through the other documents, where its mistakes cancel out, and deserves to be outweighed.

use ndarray::{Array1, Array2, ArrayView2};

use super::scores::{Ramp, Standardised, add_to_rows, best_classes, column_means, disagreement, mean_product, rows};
use super::teachers::{Lesson, probe};
use crate::adapt::softmax::softmax_rows;

/// The weight beside an independent witness, and beside one that reads the same words.
const WEIGHTS_BESIDE_SCORES: (f32, f32) = (0.7, 4.9);
/// A bare label has no doubtful cases that a light weight could turn.
const WEIGHTS_BESIDE_LABELS: (f32, f32) = (1.2, 8.2);
/// The correlation of the black box's doubts with the view's, among documents with one label.
const SHARED_DOUBTS: Ramp = Ramp(0.2, 0.5);
const QUIRKINESS: Ramp = Ramp(0.08, 0.115);
const COHERENCE_BESIDE_SCORES: Ramp = Ramp(0.06, 0.25);
const COHERENCE_BESIDE_LABELS: Ramp = Ramp(0.14, 0.22);
const NEWTON_STEPS: usize = 6;
/// Undamped steps overshoot where there are many classes.
const LONGEST_STEP: f32 = 0.5;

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
        let (slope, bias) = calibrate(evidence, probe(&lesson.targets));
        let (overlap, coherence, (least, most)) = if lesson.bare {
            (QUIRKINESS.at(support.quirkiness), COHERENCE_BESIDE_LABELS, WEIGHTS_BESIDE_LABELS)
        } else {
            let doubts = |scores: ArrayView2<f32>| Standardised::within_labels(scores.to_owned(), &lesson.labels);
            let shared = doubts(evidence).correlation(&doubts(probe(&lesson.logits)));
            (SHARED_DOUBTS.at(shared), COHERENCE_BESIDE_SCORES, WEIGHTS_BESIDE_SCORES)
        };
        let maturity = lesson.examples() / (lesson.examples() + support.examples_for_half);
        Self {
            slope,
            weight: maturity * (least + (most - least) * overlap * coherence.at(support.coherence)),
            overlap,
            coherence: support.coherence,
            disagreement: disagreement(&best_classes(affine(evidence, slope, &bias).view()), &lesson.labels),
        }
    }
}

/// The slope, never negative, and the class biases at which `softmax(slope · evidence + bias)` best predicts `targets`.
fn calibrate(evidence: ArrayView2<f32>, targets: ArrayView2<f32>) -> (f32, Array1<f32>) {
    let log_shares = |probabilities: ArrayView2<f32>| column_means(probabilities).mapv(|share| (share + 1e-9).ln());
    let (wanted, observed, classes) = (log_shares(targets), mean_product(evidence, targets), targets.ncols() as f32);
    let squares = &evidence * &evidence;
    let (mut slope, mut bias) = (0.0_f32, wanted.clone());
    let predict = |slope: f32, bias: &Array1<f32>| {
        let mut probabilities = affine(evidence, slope, bias);
        softmax_rows(&mut probabilities, 1.0);
        probabilities
    };
    for _ in 0..NEWTON_STEPS {
        let predicted = predict(slope, &bias);
        let mean = |(p, e): (&[f32], &[f32])| ndarray::aview1(p).dot(&ndarray::aview1(e));
        let means: Array1<f32> = rows(predicted.view()).zip(rows(evidence)).map(mean).collect();
        let count = means.len() as f32;
        let gradient = classes * observed - means.sum() / count;
        let curvature = classes * mean_product(predicted.view(), squares.view()) - means.dot(&means) / count;
        slope = (slope + (gradient / curvature.max(1e-9)).clamp(-LONGEST_STEP, LONGEST_STEP)).max(0.0);
        bias += &(&wanted - log_shares(predict(slope, &bias).view()));
    }
    (slope, bias)
}

fn affine(evidence: ArrayView2<f32>, slope: f32, bias: &Array1<f32>) -> Array2<f32> {
    let mut scores = &evidence * slope;
    add_to_rows(&mut scores, bias);
    scores
}
