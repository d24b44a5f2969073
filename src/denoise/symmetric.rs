//! Large symmetric matrices, worked on in bands of rows so that every core has a share and a cancel is soon seen.

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};
use ndarray_linalg::{CholeskyInto, Diag, SolveTriangularInto, UPLO};
use rayon::prelude::*;

use super::{SolveError, blas};
use crate::progress::{Canceled, Progress};

/// Wide enough for the full speed of BLAS, narrow enough that little is wasted above the diagonal.
pub(super) const BAND: usize = 256;

/// `sum += factor · left · rightᵀ` on and below the diagonal. What lies above it is left undefined.
pub(super) fn add_lower_product(
    mut sum: ArrayViewMut2<f32>,
    factor: f32,
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    blas::use_one_thread();
    let bands = sum.axis_chunks_iter_mut(Axis(0), BAND).into_par_iter().enumerate();
    // The longest first, so that the cores finish together.
    bands.rev().with_max_len(1).try_for_each(|(index, mut band)| {
        let (start, end) = (index * BAND, index * BAND + band.nrows());
        let [left, right] = [left.slice(s![start..end, ..]), right.slice(s![..end, ..])];
        left.axis_chunks_iter(Axis(1), BAND).zip(right.axis_chunks_iter(Axis(1), BAND)).try_for_each(|(left, right)| {
            general_mat_mul(factor, &left, &right.t(), 1.0, &mut band.slice_mut(s![.., ..end]));
            progress.checkpoint()
        })
    })
}

/// The whole inverse of a positive definite matrix, of which only the lower triangle is read.
///
/// Gauss-Jordan elimination sweeps one block `k` at a time, in place. With `A_kk = L Lᵀ` and `Y = A_·k L⁻ᵀ`:
///
/// ```text
/// A ← A - Y Yᵀ,    A_·k ← Y L⁻¹,    A_kk ← -L⁻ᵀ L⁻¹
/// ```
///
/// That keeps the symmetry, ends at `-A⁻¹`, and costs the same `n³` operations as LAPACK's Cholesky inverse.
pub fn invert(mut matrix: Array2<f32>, progress: &dyn Progress) -> Result<Array2<f32>, SolveError> {
    let order = matrix.nrows();
    for start in (0..order).step_by(BAND) {
        let end = order.min(start + BAND);
        let root = inverse_root(matrix.slice(s![start..end, start..end]).mapv(f64::from))?.mapv(|value| value as f32);
        let mut whitened = Array2::zeros((order, end - start));
        let (above, mut rest) = whitened.view_mut().split_at(Axis(0), start);
        blas::add_product(above, matrix.slice(s![start..end, ..start]).t(), root.t(), progress)?;
        blas::add_product(
            rest.slice_mut(s![end - start.., ..]),
            matrix.slice(s![end.., start..end]),
            root.t(),
            progress,
        )?;
        add_lower_product(matrix.view_mut(), -1.0, whitened.view(), whitened.view(), progress)?;

        let mut swept = Array2::zeros(whitened.dim());
        blas::add_product(swept.view_mut(), whitened.view(), root.view(), progress)?;
        swept.slice_mut(s![start..end, ..]).assign(&-root.t().dot(&root));
        matrix.slice_mut(s![start.., start..end]).assign(&swept.slice(s![start.., ..]));
        transpose_into(matrix.slice_mut(s![start..end, ..start]), swept.slice(s![..start, ..]));
    }
    for start in (0..order).step_by(BAND) {
        progress.checkpoint()?;
        let end = order.min(start + BAND);
        let (band, below) = matrix.slice_mut(s![start.., start..]).split_at(Axis(0), end - start);
        transpose_into(band.slice_move(s![.., end - start..]), below.slice(s![.., ..end - start]));
    }
    matrix.par_mapv_inplace(|value| -value);
    Ok(matrix)
}

/// `L⁻¹`, where `L Lᵀ` is the small matrix with this lower triangle.
pub(super) fn inverse_root(matrix: Array2<f64>) -> Result<Array2<f64>, SolveError> {
    blas::use_one_thread();
    let identity = Array2::eye(matrix.nrows());
    // A slice of one cell has strides of 0, which LAPACK's wrapper refuses.
    let matrix = Array2::from_shape_fn(matrix.dim(), |cell| matrix[cell]);
    let root = matrix
        .cholesky_into(UPLO::Lower)
        .and_then(|lower| lower.solve_triangular_into(UPLO::Lower, Diag::NonUnit, identity));
    let is_sound =
        |root: &Array2<f64>| root.iter().all(|value| value.is_finite()) && root.diag().iter().all(|&value| value > 0.0);
    root.ok().filter(is_sound).ok_or(SolveError::IllConditioned)
}

/// `target = sourceᵀ`, in strips that stay in the cache.
pub(super) fn transpose_into(mut target: ArrayViewMut2<f32>, source: ArrayView2<f32>) {
    const STRIP: usize = 64;
    let strips = target.axis_chunks_iter_mut(Axis(1), STRIP).zip(source.axis_chunks_iter(Axis(0), STRIP));
    strips.for_each(|(mut target, source)| target.assign(&source.t()));
}
