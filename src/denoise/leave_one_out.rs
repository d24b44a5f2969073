//! A ridge regression on dense rows that tells, for each row, what the other rows would have predicted.
//!
//! With `G = (XᵀX + ridge·I)⁻¹` and the leverage `h = xᵀ G x`, the fit without a row is exactly
//! `(fit - h·y) / (1 - h)`. One Cholesky factorisation serves any number of targets.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;

use super::blas::{add_product, cross_product, product};
use super::{SolveError, symmetric};
use crate::progress::{Canceled, Progress};

const PIECE_ROWS: usize = 256;

pub struct DenseRidge<'a> {
    rows: ArrayView2<'a, f32>,
    /// `G`
    inverse: Array2<f32>,
    leverages: Vec<f32>,
}

pub struct RidgeFit {
    /// They map a row to its targets, less the targets' means.
    pub weights: Array2<f32>,
    /// The same for each of the fitted rows, from the weights that the other rows give.
    pub left_out: Array2<f32>,
}

impl<'a> DenseRidge<'a> {
    /// There is no bias, so the columns of `rows` should have means near 0.
    pub fn new(rows: ArrayView2<'a, f32>, ridge: f32, progress: &dyn Progress) -> Result<Self, SolveError> {
        let origin = Array1::zeros(rows.ncols());
        let mut scatter = cross_product(rows.view(), rows.view(), origin.view(), progress)?;
        scatter.diag_mut().mapv_inplace(|value| value + ridge);
        let inverse = symmetric::invert(scatter, progress)?;
        let mut leverages = vec![0.0; rows.nrows()];
        let pieces = leverages.par_chunks_mut(PIECE_ROWS).zip(rows.axis_chunks_iter(Axis(0), PIECE_ROWS));
        pieces.try_for_each(|(leverages, rows)| {
            let sums = (product(rows.view(), inverse.view()) * rows).sum_axis(Axis(1));
            leverages.iter_mut().zip(sums).for_each(|(leverage, sum)| *leverage = sum);
            progress.checkpoint()
        })?;
        Ok(Self { rows, inverse, leverages })
    }

    pub fn fit(&self, targets: ArrayView2<f32>, progress: &dyn Progress) -> Result<RidgeFit, Canceled> {
        let means = targets.mean_axis(Axis(0)).expect("there are rows");
        let moments = cross_product(self.rows.view(), targets.view(), means.view(), progress)?;
        let weights = product(self.inverse.view(), moments.view());
        let mut left_out = Array2::zeros(targets.raw_dim());
        add_product(left_out.view_mut(), self.rows.view(), weights.view(), progress)?;
        for ((fit, target), &leverage) in left_out.rows_mut().into_iter().zip(targets.rows()).zip(&self.leverages) {
            for ((fit, target), mean) in fit.into_iter().zip(target).zip(&means) {
                *fit = (*fit - leverage * (target - mean)) / (1.0 - leverage);
            }
        }
        Ok(RidgeFit { weights, left_out })
    }
}

#[cfg(test)]
mod tests {
    use ndarray_linalg::Inverse;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::progress::Unwatched;

    #[test]
    fn it_equals_a_fit_without_the_row() {
        let mut random = rand_pcg::Pcg32::seed_from_u64(5);
        let [rows, targets] = [7, 3].map(|width| Array2::from_shape_simple_fn((12, width), || random.random::<f32>()));
        let fit = DenseRidge::new(rows.view(), 0.5, &Unwatched).unwrap().fit(targets.view(), &Unwatched).unwrap();
        let centred = &targets - targets.mean_axis(Axis(0)).unwrap();
        for row in 0..12 {
            let others: Vec<usize> = (0..12).filter(|&other| other != row).collect();
            let (x, y) = (rows.select(Axis(0), &others), centred.select(Axis(0), &others));
            let weights = (x.t().dot(&x) + Array2::<f32>::eye(7) * 0.5).inv().unwrap().dot(&x.t().dot(&y));
            let errors = rows.row(row).dot(&weights) - fit.left_out.row(row);
            assert!(errors.iter().all(|error| error.abs() < 1e-4), "{errors}");
        }
    }
}
