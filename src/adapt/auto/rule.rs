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
        let evidence = -17.74
            // The sources have enough to learn from, and have found more than the labels hold.
            + 1.21 * of.class_size + 0.97 * of.length + 10.05 * of.coherence + 3.86 * of.separation
            // The black box reads what they read, so they have heard it already, less its mistakes.
            + 5.45 * of.shared_doubts + 2.69 * of.bare + 18.13 * of.literalness
            // It errs in clear cases, and the clusters err less.
            + 1.11 * of.clear_disputes + 12.02 * of.endorsement
            // Where the classes are uneven, a wrong guess at their shares costs more.
            - 1.36 * of.imbalance - 1.23 * of.skewness;
        let shares = 3.21
            // Uneven labels come from uneven classes, or from a biased black box.
            + 2.33 * of.skewness + 0.95 * of.kept_imbalance + 28.92 * of.reliability - 4.3 * of.persistence;
        let distinct = -12.28
            + 85.59 * of.reliability + 5.52 * of.clear_separation - 2.67 * of.crowding
            + 23.19 * of.endorsement + 8.37 * of.shared_doubts
            // Among the words of a few documents, chance makes clusters too.
            - 3.52 * of.scarcity;
        let faithful = -6.14
            // The labels know nothing that the clusters do not, and no cluster has swallowed another.
            + 19.98 * of.agreement - 23.43 * of.residual - 10.8 * of.drift - 12.56 * of.depth - 20.08 * of.growth
            // The black box may have read more than a short text shows.
            + 4.13 * of.length;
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
