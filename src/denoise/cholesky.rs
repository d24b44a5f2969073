//! The direct solver, for designs that are dense or have few rows or few columns.
//!
//! With `Z = (U - means) · D^(-1/2)`, the weights are `D^(-1/2)` times `(ZᵀZ + I)⁻¹ ZᵀY`, or equally
//! `Zᵀ (ZZᵀ + I)⁻¹ Y`. The smaller of the two matrices is factorised.

use std::ops::Range;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, concatenate, s};
use ndarray_linalg::{CholeskyInto, Diag, SolveTriangularInto, UPLO};

use super::{Denoiser, Design, SolveError, blas};
use crate::progress::{Canceled, Progress};

/// The factorisation cannot be interrupted; at this size it takes a fraction of a second.
const LARGEST_ORDER: usize = 2500;
/// How many numbers of `Z` are written out at a time.
const PIECE_CELLS: usize = 1 << 18;
/// The dual form writes out the whole of `Z`.
const LARGEST_DUAL_CELLS: usize = 1 << 24;

/// Roughly, in nanoseconds.
pub(super) fn cost(design: Design, outputs: usize) -> f64 {
    let order = design.len().min(design.width());
    let cells = design.len() * design.width();
    if order > LARGEST_ORDER || (design.len() < design.width() && cells > LARGEST_DUAL_CELLS) {
        return f64::INFINITY;
    }
    let multiplications = cells as f64 * (order + outputs) as f64 + (order as f64).powi(3) / 3.0;
    2.0 * cells as f64 + multiplications / 16.0
}

pub(super) fn solve(
    denoiser: &Denoiser,
    targets: ArrayView2<f32>,
    centre: ArrayView1<f32>,
    progress: &dyn Progress,
) -> Result<Array2<f32>, SolveError> {
    let system = Scaled { denoiser, scales: denoiser.penalties.mapv(|penalty| f64::from(penalty).sqrt().recip()) };
    let (len, width) = (denoiser.design.len(), denoiser.design.width());
    let centred = |rows: Range<usize>| (&targets.slice(s![rows, ..]) - &centre).mapv(f64::from);
    let scaled_weights = if len < width {
        let rows = system.rows(0..len);
        let mut kernel = Array2::zeros((len, len));
        blas::add_product(kernel.view_mut(), rows.view(), rows.t(), progress)?;
        rows.t().dot(&solve_with_identity(kernel, centred(0..len))?)
    } else {
        let products = system.cross_products(0..len, &centred, progress)?;
        let (scatter, right_side) = products.view().split_at(Axis(1), width);
        solve_with_identity(scatter.to_owned(), right_side.to_owned())?
    };
    Ok((scaled_weights * system.scales.insert_axis(Axis(1))).mapv(|weight| weight as f32))
}

/// `(matrix + I)⁻¹ · right_side`
fn solve_with_identity(mut matrix: Array2<f64>, right_side: Array2<f64>) -> Result<Array2<f64>, SolveError> {
    matrix.diag_mut().mapv_inplace(|value| value + 1.0);
    let solution = matrix.cholesky_into(UPLO::Lower).and_then(|lower| {
        let halfway = lower.solve_triangular_into(UPLO::Lower, Diag::NonUnit, right_side)?;
        lower.reversed_axes().solve_triangular_into(UPLO::Upper, Diag::NonUnit, halfway)
    });
    solution.map_err(|_| SolveError::IllConditioned)
}

/// `Z`, written out a few rows at a time.
struct Scaled<'a, 'design> {
    denoiser: &'a Denoiser<'design>,
    scales: Array1<f64>,
}

impl Scaled<'_, '_> {
    fn rows(&self, range: Range<usize>) -> Array2<f64> {
        let Design { sparse, dense } = self.denoiser.design;
        let mut rows = Array2::zeros((range.len(), self.scales.len()));
        rows.slice_mut(s![.., sparse.width()..]).assign(&dense.slice(s![range.clone(), ..]));
        for (mut row, index) in rows.rows_mut().into_iter().zip(range) {
            sparse.row(index).iter().for_each(|entry| row[entry.column as usize] = entry.value);
        }
        (rows - &self.denoiser.means).mapv(f64::from) * &self.scales
    }

    /// `Zᵀ · [Z, targets]` over these rows.
    fn cross_products(
        &self,
        range: Range<usize>,
        targets: &(dyn Fn(Range<usize>) -> Array2<f64> + Sync),
        progress: &dyn Progress,
    ) -> Result<Array2<f64>, Canceled> {
        if range.len() <= (PIECE_CELLS / self.scales.len()).max(256) {
            progress.checkpoint()?;
            let rows = self.rows(range.clone());
            return Ok(concatenate![Axis(1), rows.t().dot(&rows), rows.t().dot(&targets(range))]);
        }
        let middle = range.start.midpoint(range.end);
        let half = |range| self.cross_products(range, targets, progress);
        let (first, second) = rayon::join(|| half(range.start..middle), || half(middle..range.end));
        Ok(first? + second?)
    }
}
