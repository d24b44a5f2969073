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

/// How many times as much a source counts that reads vectors as one that reads words.
pub(super) const SAY_OF_VECTORS: f32 = 5.0;
/// Standard errors by which the evidence must predict the labels, or nothing is changed.
pub(super) const SIGNIFICANCE: f32 = 2.0;

// Self-training.

pub(super) const ROUNDS: usize = 6;
/// The weight of a round's evidence, which has a spread of 1, beside the black box in the next round's targets.
pub(super) const SHARPNESS: f32 = 16.0;
/// Among words, clusters stay uneven in size only if the evidence has this skewness toward the small ones.
pub(super) const SKEWNESS_OF_A_TAIL: f32 = 0.4;
/// After each round the borders take this many steps toward the gaps between the clusters.
pub(super) const STEPS_OF_BORDERS: usize = 3;
/// In those, each class counts as if it had this many more documents of average lead.
pub(super) const PSEUDO_COUNT: f32 = 5.0;
/// With more classes than this, the steps are damped: a lead no longer tells which border it is from.
pub(super) const FEW_CLASSES: f32 = 4.0;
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

// The statistics.

/// Keeps the logarithm of a share steady near 0.
pub(super) const SLACK: f32 = 0.01;
/// Beyond these, more documents in a class, more content words in a text and more imbalance make no difference.
pub(super) const LARGEST_CLASS_SIZE: f32 = 500.0;
pub(super) const LONGEST_TEXT: f32 = 54.0;
pub(super) const LARGEST_IMBALANCE: f32 = 1.2;
/// Words need this many documents of a class to show its cluster.
pub(super) const SMALL_CLASS_SIZE: f32 = 100.0;
/// Vectors alone are weighed as if they came with ordinary texts.
pub(super) const USUAL_LENGTH: f32 = 19.0;
pub(super) const USUAL_COHERENCE: f32 = 0.35;
pub(super) const RELIABILITY_BY_CHANCE: Chance = Chance { level: 0.8, errors: 0.7 };
pub(super) const SEPARATION_BY_CHANCE: Chance = Chance { level: 0.3, errors: 10.0 };

/// What clusters reach even where there are none: a level, and so many sampling errors above it.
pub(super) struct Chance {
    pub(super) level: f32,
    pub(super) errors: f32,
}

// The combiner.

/// The weight of the first round is at least the first, and up to the second above that.
pub(super) const LEAST_EVIDENCE: f32 = 0.25;
pub(super) const MOST_EVIDENCE: f32 = 10.0;
/// The weight of clusters that are wholly trusted.
pub(super) const WEIGHT_OF_CLUSTERS: f32 = 30.0;
/// The share of the errors that is expected to remain then.
pub(super) const ERRORS_LEFT_BY_CLUSTERS: f32 = 0.3;
