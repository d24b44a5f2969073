//! From corrected scores, which are rough probabilities that may leave [0, 1], to probabilities:
//!
//! ```text
//! p = (1 - share) · prior + share · softmax(exponent · ln softplus(STEEPNESS · score) + bias)
//! ```

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use crate::adapt::softmax::{softmax, softmax_rows};

/// The softplus clips a score at 0, over a width of a tenth.
const STEEPNESS: f32 = 10.0;
/// The exponent's prior is log-normal, with this median and deviation.
const USUAL_EXPONENT: f32 = 1.8;
const EXPONENT_DEVIATION: f32 = 0.3;
/// The probability of an answer that is a slip, so that none decides the exponent.
const SLIP: f32 = 1e-4;
/// The answers take over from the method's probabilities in this many steps, since the first ten may all point one way
/// by chance. Where they add a class, of which the method knows nothing, they do so sooner.
const ANSWERS_TO_TAKE_OVER: f32 = 30.0;
const ANSWERS_TO_ADD_A_CLASS: f32 = 10.0;

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Link {
    pub share: f32,
    pub exponent: f32,
    /// For each class.
    pub bias: Array1<f32>,
}

/// `ln softplus(STEEPNESS · score)`
pub(super) fn logits(mut scores: Array2<f32>) -> Array2<f32> {
    scores.par_mapv_inplace(|score| {
        let steep = (STEEPNESS * score).max(-20.0);
        (steep.max(0.0) + (-steep.abs()).exp().ln_1p()).ln()
    });
    scores
}

impl Link {
    /// The likeliest exponent, given the `logits` that documents of these `classes` got without their own answers.
    pub fn fit(answers: usize, adds_a_class: bool, logits: ArrayView2<f32>, classes: &[u32]) -> Self {
        let exponent = |deviations: f32| USUAL_EXPONENT * (deviations * EXPONENT_DEVIATION).exp();
        let posterior = |deviations: f32| {
            let mut probabilities = logits.to_owned();
            softmax_rows(&mut probabilities, exponent(deviations));
            let given = classes.iter().enumerate().map(|(row, &class)| probabilities[[row, class as usize]]);
            (given.map(|probability| (probability + SLIP).ln()).sum::<f32>() - deviations.powi(2) / 2.0, deviations)
        };
        let best = (-16..=16).map(|quarters| posterior(quarters as f32 / 4.0)).max_by(|a, b| a.0.total_cmp(&b.0));
        let enough = if adds_a_class { ANSWERS_TO_ADD_A_CLASS } else { ANSWERS_TO_TAKE_OVER };
        Self {
            share: (answers as f32 / enough).min(1.0),
            exponent: exponent(best.map_or(0.0, |(_, deviations)| deviations)),
            bias: Array1::zeros(logits.ncols()),
        }
    }

    /// Moves the bias until the best classes of a fair sample's `logits` have these `shares`.
    pub fn impose(&mut self, shares: &[f32], logits: ArrayView2<f32>) {
        const STEPS: usize = 200;
        /// A softmax this sharp is nearly a count of labels, and still moves smoothly.
        const SHARPNESS: f32 = 8.0;
        for _ in 0..STEPS {
            let mut labels = &logits * self.exponent + &self.bias;
            labels
                .rows_mut()
                .into_iter()
                .for_each(|row| softmax(row.into_slice().expect("standard layout"), SHARPNESS));
            let Some(found) = labels.mean_axis(Axis(0)) else { return };
            for ((bias, wanted), found) in self.bias.iter_mut().zip(shares).zip(found) {
                *bias += 2.0 / SHARPNESS * ((wanted + SLIP) / (found + SLIP)).ln().clamp(-1.0, 1.0);
            }
        }
    }

    pub fn probabilities(&self, scores: Array2<f32>, prior: ArrayView2<f32>) -> Array2<f32> {
        let mut probabilities = logits(scores) * self.exponent + &self.bias;
        softmax_rows(&mut probabilities, 1.0);
        if self.share < 1.0 {
            probabilities *= self.share;
            probabilities.slice_mut(s![.., ..prior.ncols()]).scaled_add(1.0 - self.share, &prior);
        }
        probabilities
    }
}
