//! The matrix-free solver: conjugate gradients on `(S + D) V = UᵀY`, preconditioned by the diagonal.
//!
//! The sparse part of `S` is never formed; a step multiplies by it in one pass over the non-zeros. Heavy dropout
//! makes the diagonal so strong that about ten steps are enough.

use std::array::from_fn;

use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate, s};
use rayon::prelude::*;

use super::lanes::{self, with_lanes};
use super::{Denoiser, Design, blas};
use crate::progress::{Canceled, Progress};

/// Reached only with almost no dropout and no ridge, where single precision has long stopped improving.
const MOST_STEPS: usize = 1000;
/// Numbers that one thread takes of a vector.
const PIECE: usize = 1 << 16;

/// Roughly, in nanoseconds.
pub(super) fn cost(denoiser: &Denoiser, outputs: usize) -> f64 {
    let Design { sparse, dense } = denoiser.design;
    let steps = (9.0 / denoiser.dropout.noise.sqrt()).min(MOST_STEPS as f64);
    let sparse_pass = |columns: usize| (sparse.non_zeros() * columns.div_ceil(8)) as f64;
    let dense_step = (denoiser.design.width() * (dense.ncols() + 32) * outputs) as f64 / 16.0;
    let dense_blocks = sparse_pass(dense.ncols()) + (dense.len() * (dense.ncols() + outputs)) as f64 / 16.0;
    dense_blocks + 2.0 * dense.len() as f64 + steps * (2.0 * sparse_pass(outputs) + dense_step)
}

pub(super) fn solve(
    denoiser: &Denoiser,
    targets: ArrayView2<f32>,
    centre: ArrayView1<f32>,
    tolerance: f32,
    progress: &dyn Progress,
) -> Result<Array2<f32>, Canceled> {
    let design = denoiser.design;
    let dense_columns = centred_products(design, design.dense, denoiser.dense_means(), progress)?;
    // The denoiser usually reconstructs the design's own dense columns.
    let other_targets = (targets != design.dense).then(|| centred_products(design, targets, centre, progress));
    let other_targets = other_targets.transpose()?;
    let right_side = other_targets.as_ref().unwrap_or(&dense_columns);
    solve_system(denoiser, dense_columns.view(), right_side.view(), tolerance, progress)
}

/// `(S + D)⁻¹ · right_side`
pub(super) fn divide(
    denoiser: &Denoiser,
    right_side: ArrayView2<f32>,
    tolerance: f32,
    progress: &dyn Progress,
) -> Result<Array2<f32>, Canceled> {
    let dense_columns = centred_products(denoiser.design, denoiser.design.dense, denoiser.dense_means(), progress)?;
    solve_system(denoiser, dense_columns.view(), right_side, tolerance, progress)
}

fn solve_system(
    denoiser: &Denoiser,
    dense_columns: ArrayView2<f32>,
    right_side: ArrayView2<f32>,
    tolerance: f32,
    progress: &dyn Progress,
) -> Result<Array2<f32>, Canceled> {
    let system = System {
        denoiser,
        dense_columns: dense_columns.view(),
        inverse_diagonal: denoiser.diagonal().into_iter().map(f32::recip).collect(),
        tolerance,
        progress,
    };
    let groups = lanes::groups(right_side.ncols());
    let solved: Vec<_> = (groups.par_iter())
        .map(|group| with_lanes!(group.len(), solve_group(&system, right_side.slice(s![.., group.clone()]))))
        .collect::<Result<_, _>>()?;
    let mut weights = Array2::zeros(right_side.dim());
    for (group, solution) in groups.into_iter().zip(solved) {
        weights.slice_mut(s![.., group.clone()]).assign(&solution.slice(s![.., ..group.len()]));
    }
    Ok(weights)
}

/// `Uᵀ · (matrix - centre)`
fn centred_products(
    design: Design,
    matrix: ArrayView2<f32>,
    centre: ArrayView1<f32>,
    progress: &dyn Progress,
) -> Result<Array2<f32>, Canceled> {
    let sparse = design.sparse.transposed_dot(matrix, centre, progress)?;
    if design.dense.ncols() == 0 {
        return Ok(sparse);
    }
    Ok(concatenate![Axis(0), sparse, blas::cross_product(design.dense, matrix, centre, progress)?])
}

struct System<'a, 'design> {
    denoiser: &'a Denoiser<'design>,
    /// The columns of the centred `S` that belong to the dense features.
    dense_columns: ArrayView2<'a, f32>,
    inverse_diagonal: Vec<f32>,
    tolerance: f32,
    progress: &'a dyn Progress,
}

impl System<'_, '_> {
    /// `image = S · direction`, where `sparse_mean` is the mean row of the sparse part times `direction`.
    fn multiply<const L: usize>(
        &self,
        direction: &[[f32; L]],
        sparse_mean: [f32; L],
        image: &mut [[f32; L]],
        scratch: &mut Vec<Vec<[f32; L]>>,
    ) -> Result<(), Canceled> {
        let sparse = self.denoiser.design.sparse;
        let (sparse_image, dense_image) = image.split_at_mut(sparse.width());
        let offset = sparse_mean.map(|mean| -mean);
        sparse.sum_over_blocks(sparse_image, scratch, self.progress, |_, block, sums| {
            lanes::add_normal(block, direction, &offset, sums);
        })?;
        if !dense_image.is_empty() {
            let mixed = self.dense_columns.slice(s![..sparse.width(), ..]);
            let dense_direction = lanes::view(&direction[sparse.width()..]);
            general_mat_mul(1.0, &mixed, &dense_direction, 1.0, &mut lanes::view_mut(sparse_image));
            let all_rows = self.dense_columns.t();
            general_mat_mul(1.0, &all_rows, &lanes::view(direction), 0.0, &mut lanes::view_mut(dense_image));
        }
        Ok(())
    }
}

/// Solves for up to `L` right sides at once; the result keeps its padding.
fn solve_group<const L: usize>(system: &System, right_side: ArrayView2<f32>) -> Result<Array2<f32>, Canceled> {
    let denoiser = system.denoiser;
    let penalties = denoiser.penalties.as_slice().expect("an owned vector is contiguous");
    let sparse_means = &denoiser.means.as_slice().expect("as above")[..denoiser.design.sparse.width()];
    let inverse_diagonal = &system.inverse_diagonal[..];
    let zeros = || vec![[0.0; L]; right_side.nrows()];
    let (mut solution, mut direction, mut image, mut scratch) = (zeros(), zeros(), zeros(), Vec::new());
    let mut residual = lanes::pack::<L>(right_side);
    let ratio = |above: [f32; L], below: [f32; L]| -> [f32; L] {
        from_fn(|lane| if below[lane] > 0.0 { above[lane] / below[lane] } else { 0.0 })
    };

    let mut energy = update(&mut residual, |j, residual| from_fn(|l| residual[l].powi(2) * inverse_diagonal[j]));
    let goal = energy.map(|first| first * system.tolerance.powi(2));
    let mut momentum = [0.0; L];
    for _ in 0..MOST_STEPS {
        if !energy.iter().zip(&goal).any(|(energy, goal)| energy > goal) {
            break;
        }
        let sparse_mean = update(&mut direction, |j, direction| {
            *direction = from_fn(|l| residual[j][l] * inverse_diagonal[j] + momentum[l] * direction[l]);
            let mean = sparse_means.get(j).copied().unwrap_or(0.0);
            from_fn(|l| mean * direction[l])
        });
        system.multiply(&direction, sparse_mean, &mut image, &mut scratch)?;
        let curvature = update(&mut image, |j, image| {
            lanes::add_scaled(image, penalties[j], &direction[j]);
            from_fn(|l| image[l] * direction[j][l])
        });
        let step = ratio(energy, curvature);
        update(&mut solution, |j, solution| {
            *solution = from_fn(|l| solution[l] + step[l] * direction[j][l]);
            [0.0; L]
        });
        let next_energy = update(&mut residual, |j, residual| {
            *residual = from_fn(|l| residual[l] - step[l] * image[j][l]);
            from_fn(|l| residual[l].powi(2) * inverse_diagonal[j])
        });
        (momentum, energy) = (ratio(next_energy, energy), next_energy);
    }
    Ok(Array2::from_shape_vec((solution.len(), L), solution.into_flattened()).expect("rows of L lanes"))
}

/// Changes each row of `vector` on all cores, and sums what `change` returns.
fn update<const L: usize>(
    vector: &mut [[f32; L]],
    change: impl Fn(usize, &mut [f32; L]) -> [f32; L] + Sync,
) -> [f32; L] {
    let add = |mut sum: [f32; L], term: [f32; L]| {
        lanes::add_scaled(&mut sum, 1.0, &term);
        sum
    };
    let rows = PIECE / L;
    let sums: Vec<_> = (vector.par_chunks_mut(rows).enumerate())
        .map(|(index, piece)| (index * rows..).zip(piece).map(|(j, row)| change(j, row)).fold([0.0; L], add))
        .collect();
    sums.into_iter().fold([0.0; L], add)
}
