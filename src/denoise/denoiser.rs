//! The marginalised denoiser with a bias, as a ridge regression.
//!
//! The rows of `U` are documents, and each feature is dropped with probability `p`. With `S = UᵀU` and `q = 1 - p`,
//! the best linear reconstruction `W` of targets `Y` solves `(q² S + q p diag(S) + ridge·I) W = q UᵀY`. In terms of
//! `V = q W`, that is a ridge regression with a penalty for each feature:
//!
//! ```text
//! (S + D) V = UᵀY,    D_j = S_jj · p / q + ridge / q²
//! ```
//!
//! The bias is neither dropped nor penalised, which is the same as centring `U` and `Y` everywhere but in `D`.

use ndarray::{Array1, Array2, ArrayView2, Axis, s};

use super::{SparseRows, blas};
use crate::progress::{Canceled, Progress};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum SolveError {
    #[error(transparent)]
    Canceled(#[from] Canceled),
    #[error("the features are too large or too alike to solve for: rescale them, or raise `noise` or `ridge`")]
    IllConditioned,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Dropout {
    /// `p`, above 0 and below 1.
    pub noise: f64,
    pub ridge: f64,
}

impl Dropout {
    /// `q`
    pub fn kept(self) -> f64 {
        1.0 - self.noise
    }

    /// `D_j`, for a feature with this `S_jj`.
    pub fn penalty(self, sum_of_squares: f32) -> f32 {
        let penalty = f64::from(sum_of_squares) * self.noise / self.kept() + self.ridge / self.kept().powi(2);
        // A column of zeros has no weight under any penalty, but without a ridge it would have none to divide by.
        if penalty > 0.0 { penalty as f32 } else { 1.0 }
    }
}

/// `U`: the sparse columns, then the dense ones. Either part may have no columns.
#[derive(Clone, Copy)]
pub struct Design<'a> {
    pub sparse: &'a SparseRows,
    pub dense: ArrayView2<'a, f32>,
}

impl<'a> Design<'a> {
    pub fn sparse(sparse: &'a SparseRows) -> Self {
        Self { sparse, dense: ArrayView2::from_shape((sparse.len(), 0), &[]).expect("no columns need no data") }
    }

    pub fn len(&self) -> usize {
        self.sparse.len()
    }

    pub fn is_empty(&self) -> bool {
        self.sparse.is_empty()
    }

    pub fn width(&self) -> usize {
        self.sparse.width() + self.dense.ncols()
    }
}

/// `U · weights + bias`
#[derive(Debug, Clone, PartialEq)]
pub struct LinearMap {
    pub weights: Array2<f32>,
    pub bias: Array1<f32>,
}

impl LinearMap {
    pub fn apply(&self, design: Design, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let (sparse_weights, dense_weights) = self.weights.view().split_at(Axis(0), design.sparse.width());
        let mut outputs = design.sparse.dot(sparse_weights, progress)?;
        blas::add_product(outputs.view_mut(), design.dense, dense_weights, progress)?;
        outputs += &self.bias;
        Ok(outputs)
    }
}

pub struct Denoiser<'a> {
    pub(super) design: Design<'a>,
    pub(super) dropout: Dropout,
    pub(super) means: Array1<f32>,
    /// The diagonal of the centred `S`.
    pub(super) spreads: Array1<f32>,
    pub(super) penalties: Array1<f32>,
}

impl<'a> Denoiser<'a> {
    pub fn new(design: Design<'a>, dropout: Dropout, progress: &dyn Progress) -> Result<Self, Canceled> {
        blas::use_one_thread();
        let mut moments = design.sparse.column_moments(progress)?;
        moments.extend(dense_moments(design.dense));
        let count = design.len() as f32;
        Ok(Self {
            design,
            dropout,
            means: moments.iter().map(|[sum, _]| sum / count).collect(),
            spreads: moments.iter().map(|[sum, squares]| (squares - sum * (sum / count)).max(0.0)).collect(),
            penalties: moments.iter().map(|&[_, squares]| dropout.penalty(squares)).collect(),
        })
    }

    /// The same system without a bias, so that nothing is centred.
    pub(super) fn without_bias(mut self) -> Self {
        self.spreads += &(self.means.pow2() * self.design.len() as f32);
        self.means.fill(0.0);
        self
    }

    /// `D`
    pub fn penalties(&self) -> &Array1<f32> {
        &self.penalties
    }

    /// The diagonal of `S + D`.
    pub fn diagonal(&self) -> Array1<f32> {
        &self.spreads + &self.penalties
    }

    pub(super) fn dense_means(&self) -> ndarray::ArrayView1<'_, f32> {
        self.means.slice(s![self.design.sparse.width()..])
    }
}

/// Each column's sum and sum of squares.
pub(super) fn dense_moments(matrix: ArrayView2<f32>) -> impl Iterator<Item = [f32; 2]> {
    let mut moments = vec![[0.0_f64; 2]; matrix.ncols()];
    let matrix = matrix.as_standard_layout();
    for row in matrix.as_slice().expect("standard layout").chunks_exact(moments.len().max(1)) {
        for ([sum, squares], &value) in moments.iter_mut().zip(row) {
            *sum += f64::from(value);
            *squares += f64::from(value).powi(2);
        }
    }
    moments.into_iter().map(|pair| pair.map(|moment| moment as f32))
}
