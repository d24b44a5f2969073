//! How far the evidence is believed, from the batch's statistics.
//!
//! The sign of each coefficient was set beforehand, by what its statistic means. The sizes were fitted under a ridge
//! penalty, to gain accuracy and above all to lose none; docs/methods.md says on what.

use super::statistics::Statistics;

/// Beyond this, the black box has no say left to lose.
const HIGHEST_WEIGHT: f32 = 13.5;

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
        let evidence = -5.66
            // The sources have enough to learn from, and have learned it.
            + 0.46 * of.class_size - 0.56 * of.classes + 1.31 * of.imbalance + 6.29 * of.agreement
            + 1.01 * of.vectors + 0.82 * of.separation
            // The black box reads what they read, so they have heard it already, less its mistakes.
            + 2.53 * of.shared_doubts + 8.08 * of.literalness
            // It errs in clear cases, and the clusters err less.
            + 0.85 * of.clear_disputes + 4.15 * of.endorsement - 2.76 * of.drift - 10.67 * of.growth;
        let shares = 3.44 - 0.36 * of.class_size - 0.52 * of.classes
            // Uneven labels come from uneven classes, or from a biased black box.
            - 1.59 * of.imbalance + 2.66 * of.skewness + 3.15 * of.literalness - 0.87 * of.bare;
        let distinct = -11.0 - 1.05 * of.classes
            + 79.5 * of.reliability + 0.76 * of.separation + 15.6 * of.coherence + 24.5 * of.endorsement
            // Among the words of a few documents, chance makes clusters too.
            - 5.37 * (1.0 - of.vectors) * (100_f32.ln() - of.class_size).max(0.0);
        let faithful = 19.37 - 22.95 * of.residual - 8.73 * of.drift - 10.31 * of.depth
            // Clusters tend to even sizes, or to swallow one another.
            - 5.1 * of.imbalance - 32.2 * of.growth;
        let sigmoid = |log_odds: f32| (1.0 + (-log_odds).exp()).recip();
        Self {
            evidence: evidence.exp().min(HIGHEST_WEIGHT),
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
