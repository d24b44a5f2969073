//! Solves the denoiser's system, by whichever solver a cost estimate favours.

use ndarray::{Array1, ArrayView2};

use super::denoiser::{Denoiser, LinearMap, SolveError, dense_moments};
use super::{cholesky, conjugate_gradient};
use crate::progress::Progress;

#[derive(Clone, Copy)]
enum Solver {
    Cholesky,
    Iterative { tolerance: f32 },
}

impl Denoiser<'_> {
    /// `V` and its bias, by whichever solver is faster. The iterative one stops once its residual has fallen to
    /// `tolerance` times the first.
    pub fn regress(
        &self,
        targets: ArrayView2<f32>,
        tolerance: f32,
        progress: &dyn Progress,
    ) -> Result<LinearMap, SolveError> {
        let direct = cholesky::cost(self.design, targets.ncols()) < conjugate_gradient::cost(self, targets.ncols());
        self.regress_by(if direct { Solver::Cholesky } else { Solver::Iterative { tolerance } }, targets, progress)
    }

    /// `W` and its bias: the reconstruction of `targets`, to be applied to rows with nothing dropped.
    pub fn reconstruct(
        &self,
        targets: ArrayView2<f32>,
        tolerance: f32,
        progress: &dyn Progress,
    ) -> Result<LinearMap, SolveError> {
        let mut map = self.regress(targets, tolerance, progress)?;
        map.weights /= self.dropout.kept() as f32;
        Ok(map)
    }

    fn regress_by(
        &self,
        solver: Solver,
        targets: ArrayView2<f32>,
        progress: &dyn Progress,
    ) -> Result<LinearMap, SolveError> {
        let count = targets.nrows() as f32;
        let centre: Array1<f32> = dense_moments(targets).map(|[sum, _]| sum / count).collect();
        let weights = match solver {
            Solver::Cholesky => cholesky::solve(self, targets, centre.view(), progress)?,
            Solver::Iterative { tolerance } => {
                conjugate_gradient::solve(self, targets, centre.view(), tolerance, progress)?
            }
        };
        let bias = centre - self.means.dot(&weights);
        // A weight that is not finite shows in the bias.
        if bias.iter().chain(&self.penalties).all(|number| number.is_finite()) {
            Ok(LinearMap { weights, bias })
        } else {
            Err(SolveError::IllConditioned)
        }
    }
}

#[cfg(test)]
mod tests;
