//! How far the evidence is believed, from the batch's statistics.
//!
//! `python -m benches.rule.fit` prints the coefficients. It is given their signs, and chooses their sizes to gain
//! accuracy and above all to lose none; docs/methods.md says on what.

use super::constants::{LEAST_EVIDENCE, MOST_EVIDENCE};
use super::statistics::Statistics;

#[derive(Debug, Clone, Copy)]
pub(super) struct Weights {
    /// Of the first round, where the black box has 1.
    pub(super) evidence: f32,
    /// From 0 to 1: how far the black box's class shares are taken for the true ones.
    pub(super) shares: f32,
    /// The probability that the clusters are more than a cut through one cloud.
    pub(super) distinct: f32,
    /// The probability that, if so, they are the classes.
    pub(super) faithful: f32,
}

impl Weights {
    #[rustfmt::skip]
    pub(super) fn new(of: &Statistics) -> Self {
        let evidence = -19.59
            // The sources have enough to learn from, and have found more than the labels hold.
            + 1.33 * of.class_size + 1.2 * of.length + 11.73 * of.coherence + 4.1 * of.separation
            // The black box reads what they read, so they have heard it already, less its mistakes.
            + 5.6 * of.shared_doubts + 2.71 * of.bare + 20.77 * of.literalness
            // It errs in clear cases, and the clusters err less.
            + 1.24 * of.clear_disputes + 11.66 * of.endorsement
            // Where the classes are uneven, a wrong guess at their shares costs more.
            - 1.27 * of.imbalance - 1.24 * of.skewness;
        let shares = 3.13
            // Uneven labels come from uneven classes, or from a biased black box.
            + 2.37 * of.skewness + 1.02 * of.kept_imbalance + 33.85 * of.reliability - 4.24 * of.persistence;
        let distinct = -14.2
            + 107.18 * of.reliability + 4.63 * of.clear_separation - 3.48 * of.crowding
            + 24.56 * of.endorsement + 9.19 * of.shared_doubts
            // Among the words of a few documents, chance makes clusters too.
            - 5.0 * of.scarcity;
        let faithful = -4.62
            // The labels know nothing that the clusters do not, and no cluster has swallowed another.
            + 16.12 * of.agreement - 20.0 * of.residual - 10.46 * of.drift - 12.05 * of.depth - 19.14 * of.growth
            // The black box may have read more than a short text shows.
            + 3.8 * of.length;
        let sigmoid = |log_odds: f32| (1.0 + (-log_odds).exp()).recip();
        Self {
            evidence: LEAST_EVIDENCE + MOST_EVIDENCE * sigmoid(evidence),
            shares: shares.clamp(0.0, 1.0),
            distinct: sigmoid(distinct),
            faithful: sigmoid(faithful),
        }
    }

    /// From 0 to 1: how far the clusters are followed. Doubt counts thrice, as wrong clusters cost more than right ones
    /// bring. The margins spare a model the scorers that would have next to no say.
    pub(super) fn trust(self) -> f32 {
        (((self.distinct * self.faithful).powi(3) - 0.003) / 0.98).clamp(0.0, 1.0)
    }
}
