//! L2 logistic regression on dense features, for all the folds of a cross-validation at once.
//!
//! The features are far larger than the cache, so a step costs what it takes to read them. The folds' models stand
//! side by side as columns, and one pass gives the scores and the gradients of them all.
//!
//! `linfa-logistic` takes about 1.5 s for one fit of 2,000 by 5,000, which is half of a whole job that makes dozens,
//! and it cannot be canceled.

use std::ops::Range;

use ndarray::linalg::general_mat_vec_mul;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;

use super::minimise::minimise;
use crate::adapt::softmax::softmax;
use crate::denoise::add_product;
use crate::progress::{Canceled, Progress};

/// Multiplications in the rows that one core takes at a time.
const PIECE_WORK: usize = 1 << 23;
const PIECE_ROWS: (usize, usize) = (64, 4096);
/// BLAS copies both sides of a matrix product first. With so few outputs, that costs more than taking them in turn.
const FEW_OUTPUTS: usize = 10;
/// Features that stay in a core's own cache while the outputs take their turns.
const STRIP_CELLS: usize = 1 << 16;

/// Two classes need only the second's log-odds.
pub(super) fn outputs_for(classes: usize) -> usize {
    if classes == 2 { 1 } else { classes }
}

#[derive(Debug, Clone)]
pub(super) struct Classifier {
    /// Features by classes; each row sums to zero.
    pub(super) weights: Array2<f32>,
    pub(super) bias: Array1<f32>,
}

/// The labelled documents, as the regression sees them.
pub(super) struct Examples<'a> {
    /// Centred, which makes the problem far better conditioned.
    features: Array2<f32>,
    means: Array1<f32>,
    /// The mean squared length of a row of `features`. Penalties are measured in it, so units do not matter.
    pub(super) spread: f32,
    labels: &'a [u32],
    classes: usize,
}

/// Which of several models each document is hidden from.
#[derive(Clone, Copy)]
pub(super) struct Models<'a> {
    pub(super) count: usize,
    pub(super) hidden_from: &'a [Option<usize>],
}

impl<'a> Examples<'a> {
    pub(super) fn new(mut features: Array2<f32>, labels: &'a [u32], classes: usize) -> Self {
        let means = features.mean_axis(Axis(0)).expect("there are labelled documents");
        let centre = |mut row: ndarray::ArrayViewMut1<f32>| {
            row -= &means;
            f64::from(row.dot(&row))
        };
        let squares: Vec<f64> = features.outer_iter_mut().into_par_iter().map(centre).collect();
        let spread = (squares.iter().sum::<f64>() / labels.len() as f64) as f32;
        Self { features, means, spread: if spread.is_normal() { spread } else { 1.0 }, labels, classes }
    }

    /// The weights of `count` models that know nothing: a row for each output of each, ending in its intercept.
    pub(super) fn blank(&self, count: usize) -> Array2<f32> {
        Array2::zeros((count * outputs_for(self.classes), self.features.ncols() + 1))
    }

    /// Minimises each model's `log loss + ‖weights‖² / (2 · inverse_penalty)`; `inverse_penalty` is scikit-learn's `C`.
    ///
    /// The intercept is penalised as a feature as large as a whole row would be, which is hardly at all, but keeps it
    /// finite for a class that a fold lacks.
    pub(super) fn fit(
        &self,
        start: Array2<f32>,
        models: Models,
        inverse_penalty: f32,
        tolerance: f32,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let (shape, len) = (start.dim(), self.labels.len() as f32);
        // At the answer the penalty's gradient, `weights / inverse_penalty`, has about this size.
        let goal = tolerance * (self.spread * len * models.count as f32).sqrt();
        let first_rate = (self.spread * len / 100.0 + inverse_penalty.recip()).recip();
        let best = minimise(start.into_flat(), first_rate, goal, |point| {
            let weights = point.view().into_shape_with_order(shape).expect("the shape it came in");
            let (loss, gradient) = self.loss(0..self.labels.len(), weights, models, progress)?;
            let penalty: f64 = point.iter().map(|&weight| f64::from(weight).powi(2)).sum();
            let mut gradient = gradient.into_flat();
            gradient.scaled_add(inverse_penalty.recip(), point);
            Ok((loss + penalty / f64::from(2.0 * inverse_penalty), gradient))
        })?;
        Ok(best.into_shape_with_order(shape).expect("the shape it came in"))
    }

    /// The log loss of each hidden document under the model that did not see it, and whether that labels it rightly.
    pub(super) fn held_out(
        &self,
        weights: ArrayView2<f32>,
        models: Models,
        progress: &dyn Progress,
    ) -> Result<Vec<(f64, bool)>, Canceled> {
        let (mut scores, outputs) = (self.scores(0..self.labels.len(), weights, progress)?, outputs_for(self.classes));
        let rows = scores.outer_iter_mut().zip(self.labels).zip(models.hidden_from);
        let judged = rows.filter_map(|((row, &label), &model)| {
            let scores = &mut row.into_slice().expect("standard layout")[model? * outputs..][..outputs];
            let is_right = match *scores {
                [odds] => (odds > 0.0) == (label == 1),
                _ => scores.iter().all(|&score| score <= scores[label as usize]),
            };
            Some((into_gradient(scores, label), is_right))
        });
        Ok(judged.collect())
    }

    /// One model's weights, for features that are not centred.
    pub(super) fn classifier(&self, weights: ArrayView2<f32>) -> Classifier {
        let mut by_class = Array2::zeros((weights.ncols(), self.classes));
        by_class.slice_mut(s![.., self.classes - weights.nrows()..]).assign(&weights.t());
        by_class -= &by_class.mean_axis(Axis(1)).expect("there are classes").insert_axis(Axis(1));
        let weights = by_class.slice(s![..-1, ..]).to_owned();
        Classifier { bias: &by_class.slice(s![-1, ..]) * self.spread.sqrt() - self.means.dot(&weights), weights }
    }

    /// Each feature's mean of `1 - tanh²`: how steeply it follows its input.
    pub(super) fn mean_slopes(&self) -> Array1<f32> {
        let mut variances = Array1::<f32>::zeros(self.means.len());
        for row in self.features.rows() {
            variances.zip_mut_with(&row, |sum, value| *sum += value * value);
        }
        1.0 - variances / self.labels.len() as f32 - self.means.pow2()
    }

    fn strip_rows(&self) -> usize {
        (STRIP_CELLS / self.features.ncols()).max(1).next_multiple_of(4)
    }

    fn scores(
        &self,
        rows: Range<usize>,
        weights: ArrayView2<f32>,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let mut scores = Array2::zeros((rows.len(), weights.nrows()));
        scores.assign(&(&weights.slice(s![.., -1]) * self.spread.sqrt()));
        let (features, weights) = (self.features.slice(s![rows, ..]), weights.slice(s![.., ..-1]));
        if weights.nrows() > FEW_OUTPUTS {
            return add_product(scores.view_mut(), features, weights.t(), progress).map(|()| scores);
        }
        let strips = features.axis_chunks_iter(Axis(0), self.strip_rows());
        for (strip, mut scores) in strips.zip(scores.axis_chunks_iter_mut(Axis(0), self.strip_rows())) {
            for (weights, mut scores) in weights.rows().into_iter().zip(scores.columns_mut()) {
                general_mat_vec_mul(1.0, &strip, &weights, 1.0, &mut scores);
            }
            progress.checkpoint()?;
        }
        Ok(scores)
    }

    /// The models' log loss on those of `rows` that they see, and its gradient.
    fn loss(
        &self,
        rows: Range<usize>,
        weights: ArrayView2<f32>,
        models: Models,
        progress: &dyn Progress,
    ) -> Result<(f64, Array2<f32>), Canceled> {
        if rows.len() > (PIECE_WORK / weights.len()).clamp(PIECE_ROWS.0, PIECE_ROWS.1) {
            let (middle, half) = (rows.start.midpoint(rows.end), |rows| self.loss(rows, weights, models, progress));
            let (first, second) = rayon::join(|| half(rows.start..middle), || half(middle..rows.end));
            let (first, second) = (first?, second?);
            return Ok((first.0 + second.0, first.1 + second.1));
        }
        let (mut errors, mut loss) = (self.scores(rows.clone(), weights, progress)?, 0.0);
        for (scores, row) in errors.outer_iter_mut().zip(rows.clone()) {
            let scores = scores.into_slice().expect("standard layout");
            for (model, scores) in scores.chunks_exact_mut(outputs_for(self.classes)).enumerate() {
                if models.hidden_from[row] == Some(model) {
                    scores.fill(0.0);
                } else {
                    loss += into_gradient(scores, self.labels[row]);
                }
            }
        }
        let mut gradient = Array2::zeros(weights.dim());
        let (features, mut sums) = (self.features.slice(s![rows, ..]), gradient.slice_mut(s![.., ..-1]));
        if weights.nrows() > FEW_OUTPUTS {
            add_product(sums, errors.t(), features, progress)?;
        } else {
            let strips = features.axis_chunks_iter(Axis(0), self.strip_rows());
            for (strip, errors) in strips.zip(errors.axis_chunks_iter(Axis(0), self.strip_rows())) {
                for (errors, mut sums) in errors.columns().into_iter().zip(sums.rows_mut()) {
                    general_mat_vec_mul(1.0, &strip.t(), &errors, 1.0, &mut sums);
                }
            }
        }
        gradient.slice_mut(s![.., -1]).assign(&(errors.sum_axis(Axis(0)) * self.spread.sqrt()));
        Ok((loss, gradient))
    }
}

/// Returns one document's log loss, and replaces its scores with that loss's gradient.
fn into_gradient(scores: &mut [f32], label: u32) -> f64 {
    if let [odds] = scores {
        let mut both = [0.0, *odds];
        let loss = into_gradient(&mut both, label);
        *odds = both[1];
        return loss;
    }
    let highest = f64::from(scores.iter().copied().fold(f32::NEG_INFINITY, f32::max));
    let shortfall = highest - f64::from(scores[label as usize]);
    softmax(scores, 1.0);
    let likeliest = f64::from(scores.iter().copied().fold(0.0, f32::max));
    scores[label as usize] -= 1.0;
    shortfall - likeliest.ln()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_pcg::Pcg64;

    use super::*;
    use crate::progress::Unwatched;

    #[test]
    fn each_model_zeroes_the_gradient_on_the_documents_it_sees() {
        for classes in [2, 4] {
            let mut chance = Pcg64::seed_from_u64(1);
            let labels: Vec<u32> = (0..150).map(|row| row % 7 % classes as u32).collect();
            let feature = |(row, column)| chance.random::<f32>() + f32::from(column == labels[row] as usize) / 2.0;
            let features = Array2::from_shape_fn((150, 12), feature);
            let hidden_from: Vec<_> = (0..150).map(|row| Some(row % 3)).collect();
            let (examples, inverse_penalty) = (Examples::new(features.clone(), &labels, classes), 2.0);
            let models = Models { count: 3, hidden_from: &hidden_from };
            let fitted = examples.fit(examples.blank(3), models, inverse_penalty, 1e-4, &Unwatched).unwrap();
            for (model, weights) in fitted.axis_chunks_iter(Axis(0), outputs_for(classes)).enumerate() {
                let classifier = examples.classifier(weights);
                let mut errors = features.dot(&classifier.weights) + &classifier.bias;
                for (row, mut scores) in errors.outer_iter_mut().enumerate() {
                    softmax(scores.as_slice_mut().unwrap(), 1.0);
                    scores[labels[row] as usize] -= 1.0;
                    scores *= f32::from(row % 3 != model);
                }
                let errors = errors.slice(s![.., classes - weights.nrows()..]);
                let gradient = errors.t().dot(&examples.features) + &weights.slice(s![.., ..-1]) / inverse_penalty;
                assert!(weights.iter().any(|weight| weight.abs() > 1.0));
                assert!(gradient.iter().all(|slope| slope.abs() < 0.02), "{gradient}");
            }
        }
    }
}
