//! The denoiser's whole square map, without a bias: `V = (S + D)⁻¹ S`, in the letters of [`Denoiser`].
//!
//! `V` itself is never written out. Each of its forms needs at most one symmetric inverse.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};

use super::symmetric::invert;
use super::{Denoiser, Dropout, Rows, SolveError, conjugate_gradient};
use crate::progress::{Canceled, Progress};

/// The iterative form then agrees with the others to about four digits.
const TOLERANCE: f32 = 2e-5;
/// The iterative solver forms the dense columns of `S` for each solve, which is slow beyond this many.
const MOST_ITERATIVE_DENSE_COLUMNS: usize = 1024;
/// A matrix applies faster than the rows do, so it is given up only if they are this many times smaller.
const WORTHWHILE_SHRINKING: usize = 4;

#[derive(Debug, Clone)]
pub struct Reconstruction {
    pub noise: f64,
    pub ridge: f64,
    /// `D`
    pub penalties: Array1<f32>,
    pub form: Form,
}

#[derive(Debug, Clone)]
pub enum Form {
    /// `V = I - inverse · D`, with `inverse = (S + D)⁻¹`.
    Primal { inverse: Array2<f32> },
    /// `V = gain · X`, with `gain = D⁻¹ Xᵀ (X D⁻¹ Xᵀ + I)⁻¹`: for fewer documents than features.
    Dual { gain: Array2<f32>, rows: Arc<Rows> },
    /// The primal form, with a run of conjugate gradients in place of each product with the inverse.
    Iterative { rows: Arc<Rows> },
}

impl Reconstruction {
    /// Inverts the smaller of the two matrices.
    pub fn factorise(rows: &Arc<Rows>, dropout: Dropout, progress: &dyn Progress) -> Result<Self, SolveError> {
        let mut map = Self::iterative(rows, dropout, progress)?;
        map.form = if rows.len() < rows.width() {
            let scales = map.penalties.recip();
            let mut kernel = rows.kernel(scales.view(), progress)?;
            kernel.diag_mut().mapv_inplace(|value| value + 1.0);
            let mut gain = rows.transposed_dot(invert(kernel, progress)?.view(), progress)?;
            gain *= &scales.insert_axis(Axis(1));
            Form::Dual { gain, rows: rows.clone() }
        } else {
            let mut scatter = rows.scatter(progress)?;
            scatter.diag_mut().scaled_add(1.0, &map.penalties);
            Form::Primal { inverse: invert(scatter, progress)? }
        };
        Ok(map)
    }

    /// For a few solves only.
    pub(super) fn for_few_solves(
        rows: &Arc<Rows>,
        dropout: Dropout,
        progress: &dyn Progress,
    ) -> Result<Self, SolveError> {
        let fit = if rows.dense.ncols() > MOST_ITERATIVE_DENSE_COLUMNS { Self::factorise } else { Self::iterative };
        fit(rows, dropout, progress)
    }

    fn iterative(rows: &Arc<Rows>, dropout: Dropout, progress: &dyn Progress) -> Result<Self, SolveError> {
        let penalties = Denoiser::new(rows.design(), dropout, progress)?.penalties;
        if !penalties.iter().all(|penalty| penalty.is_normal()) {
            return Err(SolveError::IllConditioned);
        }
        Ok(Self { noise: dropout.noise, ridge: dropout.ridge, penalties, form: Form::Iterative { rows: rows.clone() } })
    }

    /// Keeps the sparse `rows` that it was fitted on in place of its matrix, where that is much smaller to store.
    pub fn shrink(&mut self, rows: &Arc<Rows>) {
        let (Form::Primal { inverse: matrix } | Form::Dual { gain: matrix, .. }) = &self.form else { return };
        if rows.dense.ncols() <= MOST_ITERATIVE_DENSE_COLUMNS && WORTHWHILE_SHRINKING * rows.bytes() <= 4 * matrix.len()
        {
            self.form = Form::Iterative { rows: rows.clone() };
        }
    }

    pub(super) fn dropout(&self) -> Dropout {
        Dropout { noise: self.noise, ridge: self.ridge }
    }

    /// `documents · V`
    pub fn apply(&self, documents: &Rows, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut divided = match &self.form {
            Form::Dual { gain, rows } => return rows.mix(documents.dot(gain.view(), progress)?.view(), progress),
            Form::Primal { inverse } => documents.dot(inverse.view(), progress)?,
            Form::Iterative { rows } => {
                let mut written = Array2::zeros((documents.len(), documents.width()));
                documents.add_to(written.view_mut());
                let solved = self.divide_iteratively(rows, written.t(), progress)?;
                written.assign(&solved.t());
                written
            }
        };
        Zip::from(&mut divided).and_broadcast(&self.penalties).par_for_each(|value, penalty| *value *= -penalty);
        documents.add_to(divided.view_mut());
        Ok(divided)
    }

    /// `V · weights`
    pub(super) fn times(&self, weights: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        if let Form::Dual { gain, rows } = &self.form {
            return product(gain.view(), rows.dot(weights, progress)?.view(), progress);
        }
        let penalised = &weights * &self.penalties.view().insert_axis(Axis(1));
        Ok(&weights - self.divide(penalised.view(), progress)?)
    }

    /// `(S + D)⁻¹ Xᵀ · targets`, where `rows` are those that it was fitted on.
    pub(super) fn regress(
        &self,
        rows: &Rows,
        targets: ArrayView2<f32>,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        match &self.form {
            Form::Dual { gain, .. } => product(gain.view(), targets, progress),
            _ => self.divide(rows.transposed_dot(targets, progress)?.view(), progress),
        }
    }

    /// `(S + D)⁻¹ · right_side`
    fn divide(&self, right_side: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        match &self.form {
            Form::Primal { inverse } => product(inverse.view(), right_side, progress),
            Form::Iterative { rows } | Form::Dual { rows, .. } => self.divide_iteratively(rows, right_side, progress),
        }
    }

    fn divide_iteratively(
        &self,
        rows: &Rows,
        right_side: ArrayView2<f32>,
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let denoiser = Denoiser::new(rows.design(), self.dropout(), progress)?.without_bias();
        conjugate_gradient::divide(&denoiser, right_side, TOLERANCE, progress)
    }
}

fn product(left: ArrayView2<f32>, right: ArrayView2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
    let mut product = Array2::zeros((left.nrows(), right.ncols()));
    super::add_product(product.view_mut(), left, right, progress)?;
    Ok(product)
}
