//! The accuracy that the final labels are expected to have, to which their mean confidence is set.

use super::black_boxes::Opinion;
use super::constants::{ERRORS_LEFT_BY_CLUSTERS, WEIGHT_OF_CLUSTERS};
use super::first_round::FirstRound;
use super::rule::Weights;
use super::scores::probe;
use crate::adapt::temperature::mean_confidence;

/// Where the evidence contradicts the black box, one of them is wrong. In a clear case it is the black box, and
/// evidence that outweighs it mends that. Where it gives probabilities, what they claim counts equally.
pub(super) fn expected(opinion: &Opinion, first: &FirstRound, weights: Weights) -> f32 {
    let say = weights.evidence + weights.trust() * WEIGHT_OF_CLUSTERS;
    let disputed = (first.disagreement - first.clear_disputes * (1.0 - say.recip()).max(0.0)).max(0.0);
    let claimed = opinion.bare * disputed + (1.0 - opinion.bare) * (1.0 - mean_confidence(probe(&opinion.logits), 1.0));
    1.0 - (disputed * claimed).sqrt() * (1.0 - weights.trust().sqrt() * (1.0 - ERRORS_LEFT_BY_CLUSTERS))
}
