//! A Gaussian process on the residual: the answers less the method's probabilities. With no answers it changes nothing,
//! and it cannot forget the black box as a classifier trained on a few answers does.
//!
//! With the kernel `K`, `G = (K + noise·I)⁻¹`, the votes `V` and the residuals `R`:
//!
//! ```text
//! slopes = (⟨V_a, G V_b⟩ + I / SLOPE_VARIANCE)⁻¹ ⟨V_a, G R⟩,    weights = Xᵀ G (R - Σ slope · V)
//! ```

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use ndarray_linalg::SolveC;

use super::features::{Features, TEXT_VARIANCE, Weights};
use crate::denoise::{SolveError, invert, product};
use crate::progress::Progress;

/// The variance of an answer that no other document shares. It also absorbs a person's slips.
pub(super) const NOISE: f32 = 0.6;
/// The prior variance of the change in the weight of the method, and of each black box.
const SLOPE_VARIANCE: f64 = 0.04;

/// The terms' weights, and the others.
pub(super) struct Solution {
    pub terms: Array2<f32>,
    pub weights: Weights,
}

impl Solution {
    /// `targets` are the classes of the documents; `None` says that the method's probabilities are right.
    pub fn fit(
        features: &Features,
        targets: &[Option<u32>],
        classes: usize,
        noise: f32,
        progress: &dyn Progress,
    ) -> Result<Self, SolveError> {
        let own = features.prior.ncols();
        let mut residuals = Array2::zeros((targets.len(), classes));
        for (row, class) in targets.iter().enumerate().filter_map(|(row, &class)| Some((row, class?))) {
            residuals.slice_mut(s![row, ..own]).scaled_add(-1.0, &features.prior.row(row));
            residuals[[row, class as usize]] += 1.0;
        }
        let mut kernel = features.kernel(progress)?;
        kernel.diag_mut().mapv_inplace(|variance| variance + noise);
        let inverse = invert(kernel, progress)?;

        let weighed: Vec<_> = features.votes.iter().map(|votes| product(inverse.view(), votes.view())).collect();
        let inner = |a: &Array2<f32>, b: ArrayView2<f32>| a.iter().zip(b).map(|(a, b)| f64::from(a * b)).sum::<f64>();
        let normal = Array2::from_shape_fn((weighed.len(), weighed.len()), |(a, b)| {
            inner(&weighed[a], features.votes[b].view()) + f64::from(u8::from(a == b)) / SLOPE_VARIANCE
        });
        let moments = Array1::from_iter(weighed.iter().map(|votes| inner(votes, residuals.slice(s![.., ..own]))));
        let slopes = normal.solvec(&moments).map_err(|_| SolveError::IllConditioned)?.mapv(|slope| slope as f32);

        let mut duals = product(inverse.view(), residuals.view());
        weighed
            .iter()
            .zip(&slopes)
            .for_each(|(votes, &slope)| duals.slice_mut(s![.., ..own]).scaled_add(-slope, votes));
        let opinions = features.opinions.transposed_dot(duals.view(), progress)?;
        let text = features.text.transposed_dot((duals * TEXT_VARIANCE).view(), progress)?;
        let (terms, vectors) = text.view().split_at(Axis(0), features.text.sparse.width());
        // `to_owned` fails one of ndarray's assertions on an empty part.
        let [terms, vectors] = [terms, vectors].map(|part| Array2::zeros(part.dim()) + part);
        Ok(Self { terms, weights: Weights { vectors, opinions, slopes } })
    }

    /// Makes this the mean of itself, which stands for `count` solutions, and `other`.
    pub fn average(&mut self, count: usize, other: &Self) {
        let step = |mean: &mut f32, value: &f32| *mean += (value - *mean) / (count + 1) as f32;
        self.terms.zip_mut_with(&other.terms, step);
        self.weights.vectors.zip_mut_with(&other.weights.vectors, step);
        self.weights.opinions.zip_mut_with(&other.weights.opinions, step);
        self.weights.slopes.zip_mut_with(&other.weights.slopes, step);
    }

    /// Adds weights for the terms followed by the vector's dimensions.
    pub fn add_text(&mut self, text: ArrayView2<f32>) {
        let (terms, vectors) = text.split_at(Axis(0), self.terms.nrows());
        self.terms += &terms;
        self.weights.vectors += &vectors;
    }
}
