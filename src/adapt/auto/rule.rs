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
        let evidence = -4.13
            // The sources have enough to learn from, and have learned it.
            + 0.41 * of.class_size - 0.39 * of.classes + 0.84 * of.imbalance + 3.78 * of.agreement
            + 0.66 * of.vectors + 0.67 * of.separation
            // The black box reads what they read, so they have heard it already, less its mistakes.
            + 1.87 * of.shared_doubts + 5.73 * of.literalness
            // It errs in clear cases, and the clusters err less.
            + 0.50 * of.clear_disputes + 2.63 * of.endorsement - 1.55 * of.drift - 8.32 * of.growth;
        let shares = 3.57 - 0.37 * of.class_size - 0.62 * of.classes
            // Uneven labels come from uneven classes, or from a biased black box.
            - 1.55 * of.imbalance + 2.33 * of.skewness + 2.84 * of.literalness - 0.71 * of.bare;
        let distinct = -15.32 + 1.05 * of.class_size - 1.71 * of.classes
            + 67.8 * of.reliability + 2.70 * of.separation + 13.5 * of.coherence + 17.5 * of.endorsement;
        let faithful = 14.24 + 8.99 * of.approval - 13.6 * of.residual - 3.19 * of.drift - 8.64 * of.depth
            // Clusters tend to even sizes, or to swallow one another.
            - 6.93 * of.imbalance - 10.3 * of.growth;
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
