//! One layer of a stacked denoiser: `tanh(x W + bias)`, with `W = (V + left · rightᵀ) / q`.
//!
//! A bias and the domain term each change the plain map `V` by a matrix of low rank, so one [`Reconstruction`]
//! serves any number of them.

use std::sync::Arc;

use multiversion::multiversion;
use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::symmetric::inverse_root;
use super::{Dropout, Reconstruction, Rows, SolveError};
use crate::progress::{Canceled, Progress};

#[derive(Debug, Clone)]
pub struct Layer {
    pub plain: Reconstruction,
    pub correction: Correction,
}

/// What turns `V` into a layer's map.
#[derive(Debug, Clone)]
pub struct Correction {
    pub left: Array2<f32>,
    pub right: Array2<f32>,
    pub bias: Array1<f32>,
    /// `1 / q`
    pub scale: f32,
}

impl Layer {
    pub fn apply(&self, documents: &Rows, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        self.correction.activate(self.plain.apply(documents, progress)?, documents, progress)
    }

    /// `W · weights`: the weights of the inputs that amount to these weights of `x W`.
    pub fn pull_back(&self, weights: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let Correction { left, right, scale, .. } = &self.correction;
        Ok((self.plain.times(weights, progress)? + left.dot(&right.t().dot(&weights))) * *scale)
    }

    /// Each feature's expansion mass `Σ_j W_ji`, in two parts: that of the plain map, and what the correction adds.
    pub fn expansion_mass(&self, progress: &dyn Progress) -> Result<[Array1<f32>; 2], Canceled> {
        let Correction { left, right, scale, .. } = &self.correction;
        let plain = self.plain.apply(&Rows::from_dense(Array2::ones((1, left.nrows()))), progress)?;
        Ok([plain.remove_axis(Axis(0)), right.dot(&left.sum_axis(Axis(0)))].map(|mass| mass * *scale))
    }
}

impl Correction {
    /// Adds a bias, which is never dropped. By Sherman and Morrison, with `b = (S + D)⁻¹ Xᵀ 1`:
    ///
    /// ```text
    /// bias = D b / 1ᵀ(1 - X b),    q W = V - b · biasᵀ
    /// ```
    pub fn bias(plain: &Reconstruction, rows: &Rows, progress: &dyn Progress) -> Result<Self, SolveError> {
        let constant = plain.regress(rows, Array2::ones((rows.len(), 1)).view(), progress)?;
        let unexplained: f64 = rows.dot(constant.view(), progress)?.iter().map(|&fit| 1.0 - f64::from(fit)).sum();
        if unexplained <= 0.0 {
            return Err(SolveError::IllConditioned);
        }
        let bias = &constant.column(0) * &plain.penalties / unexplained as f32;
        Self::checked(-constant, bias.clone().insert_axis(Axis(1)), bias, plain.dropout())
    }

    fn checked(left: Array2<f32>, right: Array2<f32>, bias: Array1<f32>, dropout: Dropout) -> Result<Self, SolveError> {
        if !left.iter().chain(&right).all(|number| number.is_finite()) {
            return Err(SolveError::IllConditioned);
        }
        Ok(Self { left, right, bias, scale: dropout.kept().recip() as f32 })
    }

    /// The layer's outputs for `documents`, from their `plain` reconstructions `X V`.
    pub fn activate(
        &self,
        mut plain: Array2<f32>,
        documents: &Rows,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let (moves, directions) = (documents.dot(self.left.view(), progress)?, self.right.t());
        let (directions, bias) = (directions.as_standard_layout(), self.bias.to_vec());
        plain.outer_iter_mut().into_par_iter().zip(moves.outer_iter()).try_for_each(|(mut row, moves)| {
            moves.iter().zip(directions.rows()).for_each(|(&length, direction)| row.scaled_add(length, &direction));
            squash(row.into_slice().expect("standard layout"), self.scale, &bias);
            progress.checkpoint()
        })?;
        Ok(plain)
    }

    /// How far it moves the reconstructions of `documents`, as a sum of squares.
    pub fn reach(&self, documents: &Rows, progress: &dyn Progress) -> Result<f32, Canceled> {
        let moves = documents.dot(self.left.view(), progress)?;
        Ok((moves.t().dot(&moves) * self.right.t().dot(&self.right)).sum())
    }
}

/// The penalty `λ ‖R - X̃ W c‖²` of Clinchant, Csurka and Chidlovskii (2016), for one domain classifier `c` and any `λ`.
///
/// Their closed form is `Q W = (P + λ q XᵀR cᵀ)(I + λ c cᵀ)⁻¹`. By Woodbury's identity that is
///
/// ```text
/// q W = V + λ · shortfall · (I + λ cᵀc)⁻¹ cᵀ,    shortfall = (S + D)⁻¹ Xᵀ (R - X c)
/// ```
pub struct DomainTerm {
    /// `c`, with a column for each source domain.
    classifier: Array2<f32>,
    shortfall: Array2<f32>,
    dropout: Dropout,
}

impl DomainTerm {
    /// `c` is the ridge regression of `sides` (the paper's `D`) with penalty `alpha`; `aims` is `R`.
    pub fn new(
        plain: &Reconstruction,
        rows: &Arc<Rows>,
        [sides, aims]: [ArrayView2<f32>; 2],
        alpha: f64,
        progress: &dyn Progress,
    ) -> Result<Self, SolveError> {
        let ridge_alone = Dropout { noise: 0.0, ridge: alpha };
        let classifier = Reconstruction::for_few_solves(rows, ridge_alone, progress)?.regress(rows, sides, progress)?;
        let shortfall = plain.regress(rows, (&aims - rows.dot(classifier.view(), progress)?).view(), progress)?;
        Ok(Self { classifier, shortfall, dropout: plain.dropout() })
    }

    pub fn correction(&self, lambda: f64) -> Result<Correction, SolveError> {
        let classifier = self.classifier.mapv(f64::from);
        let root = inverse_root(classifier.t().dot(&classifier) * lambda + Array2::<f64>::eye(classifier.ncols()))?;
        let damping = (root.t().dot(&root) * lambda).mapv(|value| value as f32);
        let no_bias = Array1::zeros(classifier.nrows());
        Correction::checked(self.shortfall.dot(&damping), self.classifier.clone(), no_bias, self.dropout)
    }
}

/// `row = tanh(scale · row + bias)`
///
/// Lambert's continued fraction, cut after nine terms, is within 1e-5 everywhere. Unlike the C library's `tanh` it
/// vectorises, and gives the same bits on every machine.
#[multiversion(targets("x86_64+avx2"))]
fn squash(row: &mut [f32], scale: f32, bias: &[f32]) {
    const SATURATION: f32 = 6.29;
    for (value, bias) in row.iter_mut().zip(bias) {
        let x = (scale * *value + bias).clamp(-SATURATION, SATURATION);
        let square = x * x;
        let above = (((square + 990.0) * square + 135_135.0) * square + 4_729_725.0) * square + 34_459_425.0;
        let below = (((45.0 * square + 13_860.0) * square + 945_945.0) * square + 16_216_200.0) * square + 34_459_425.0;
        *value = x * above / below;
    }
}

#[cfg(test)]
mod tests;
