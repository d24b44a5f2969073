//! The constants of `auto` that were chosen by experiment, but for the coefficients of its `rule`.
//! docs/methods.md says what each step earns.

use crate::denoise::Dropout;

// The training rows.

/// More add no accuracy. The other documents are labelled as later arrivals are, which bounds the memory.
pub(in crate::adapt) const MOST_TRAINING_ROWS: usize = 50_000;
/// A class is learned if it has two documents, and this share of the size that is usual beside the largest class.
pub(super) const SMALLEST_CLASS: f32 = 0.02;
/// Texts with this many terms are near-copies if their terms have this cosine.
pub(super) const NEAR_COPY_TERMS: usize = 10;
pub(super) const NEAR_COPY_COSINE: f32 = 0.9;

// The black box's logits.

/// The probability that is spread over all classes, so that scores rule none out.
pub(super) const DOUBT_OF_SCORES: f32 = 1e-3;
/// The log-odds of a bare label against each other class.
pub(super) const LABEL_LEAD: f32 = 2.4;
/// The share of that lead which the surest label of a class gains, and the least sure loses.
pub(super) const LEAD_BY_RANK: f32 = 0.9;

// The sources of evidence.

pub(super) const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.02 };
/// The share of a document's words that are taken to come from its topic, and not from the batch at large.
pub(super) const TOPICAL_SHARE: f32 = 0.3;
/// The penalty on a direction among the vectors, as a multiple of their mean eigenvalue. A heavy one follows what many
/// documents share, and not the black box's quirks.
pub(super) const VECTOR_RIDGE: f32 = 2.5;
/// A document has a third of a class as its neighbours, within these bounds.
pub(super) const FEWEST_NEIGHBOURS: usize = 3;
pub(super) const MOST_NEIGHBOURS: usize = 20;
/// The share of the vote that the neighbours cast themselves. The rest they pass on from their own.
pub(super) const FIRST_HOP: f32 = 0.3;
/// The vote that all classes share, so that none is ruled out.
pub(super) const DOUBT_OF_VOTES: f32 = 0.5;

// The first round.

/// The probabilities of a timid black box teach little, so the targets lie this far toward its labels.
pub(super) const TOWARD_LABELS: f32 = 0.25;
/// How many times as much as the topics a source counts that reads single words, and one that reads vectors.
pub(super) const SAY_OF_WORDING: f32 = 2.0;
pub(super) const SAY_OF_VECTORS: f32 = 3.0;
/// Standard errors by which the evidence must predict the labels, or nothing is changed.
pub(super) const SIGNIFICANCE: f32 = 2.0;

// Self-training.

pub(super) const ROUNDS: usize = 8;
/// The weight of a round's evidence, which has a spread of 1, beside the black box in the next round's targets.
pub(super) const SHARPNESS: f32 = 8.0;
/// The evidence of vectors is near to normal within a class; that of words has long tails.
pub(super) const BORDERS_AMONG_VECTORS: Borders = Borders { reach: 2.0, pull_of_size: 0.8 };
pub(super) const BORDERS_AMONG_WORDS: Borders = Borders { reach: 1.0, pull_of_size: 0.4 };

/// How the borders between clusters are placed.
#[derive(Clone, Copy)]
pub(super) struct Borders {
    /// A document counts as at most this many times as far from a border as the average one.
    pub(super) reach: f32,
    /// How far a border moves toward the smaller class, where 1 is right for normal distributions.
    pub(super) pull_of_size: f32,
}

// The combiner.

/// The weight of clusters that are wholly trusted.
pub(super) const WEIGHT_OF_CLUSTERS: f32 = 30.0;
/// The share of the errors that is expected to remain then.
pub(super) const ERRORS_LEFT_BY_CLUSTERS: f32 = 0.3;
