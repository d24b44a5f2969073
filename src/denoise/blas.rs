//! Dense products, with the threads in our hands.
//!
//! OpenBLAS is held to one thread: its own would fight rayon's for the cores, and its sums depend on their number.

use std::ffi::c_int;
use std::sync::Once;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, LinalgScalar, s};
use rayon::prelude::*;

use crate::progress::{Canceled, Progress};

/// Multiplications in one call to BLAS: enough for its full speed, few enough to share out and to cancel.
const PIECE_WORK: usize = 1 << 23;
const PIECE_ROWS: (usize, usize) = (256, 8192);

/// Call before anything that may reach BLAS or LAPACK.
#[expect(unsafe_code, reason = "no crate wraps this setting")]
pub(super) fn use_one_thread() {
    // SAFETY: this is OpenBLAS's own signature, and the function accepts any number.
    unsafe extern "C" {
        safe fn openblas_set_num_threads(threads: c_int);
    }
    static SET: Once = Once::new();
    SET.call_once(|| openblas_set_num_threads(1));
}

fn piece_rows(work_per_row: usize) -> usize {
    (PIECE_WORK / work_per_row.max(1)).clamp(PIECE_ROWS.0, PIECE_ROWS.1)
}

/// `left · right` in standard layout, on the calling thread.
pub fn product(left: ArrayView2<f32>, right: ArrayView2<f32>) -> Array2<f32> {
    use_one_thread();
    let mut product = Array2::zeros((left.nrows(), right.ncols()));
    general_mat_mul(1.0, &left, &right, 0.0, &mut product);
    product
}

/// `sum += left · right`, on all cores.
pub fn add_product<T: LinalgScalar + Send + Sync>(
    mut sum: ArrayViewMut2<T>,
    left: ArrayView2<T>,
    right: ArrayView2<T>,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    use_one_thread();
    let rows = piece_rows(right.len());
    let pieces = sum.axis_chunks_iter_mut(Axis(0), rows).into_par_iter().zip(left.axis_chunks_iter(Axis(0), rows));
    pieces.try_for_each(|(mut sum, left)| {
        general_mat_mul(T::one(), &left, &right, T::one(), &mut sum);
        progress.checkpoint()
    })
}

/// `leftᵀ · (right - centre)`, on all cores, where `centre` is taken from every row of `right`.
pub fn cross_product(
    left: ArrayView2<f32>,
    right: ArrayView2<f32>,
    centre: ArrayView1<f32>,
    progress: &dyn Progress,
) -> Result<Array2<f32>, Canceled> {
    use_one_thread();
    let rows = piece_rows(left.ncols() * right.ncols());
    if left.nrows() <= rows {
        progress.checkpoint()?;
        return Ok(left.t().dot(&(&right - &centre)));
    }
    let half = |range| cross_product(left.slice(s![range, ..]), right.slice(s![range, ..]), centre, progress);
    let middle = left.nrows() / 2;
    let (first, second) = rayon::join(|| half(ndarray::Slice::from(..middle)), || half((middle..).into()));
    Ok(first? + second?)
}
