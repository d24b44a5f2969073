use ndarray::{Array2, Axis, concatenate, s};
use ndarray_linalg::Inverse;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;
use crate::denoise::{Design, Dropout, SparseRows};
use crate::progress::Unwatched;

const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.05 };
const ITERATIVE: Solver = Solver::Iterative { tolerance: 1e-6 };

fn random_dense(rows: usize, columns: usize, density: f64, seed: u64) -> Array2<f32> {
    let mut chance = Pcg64::seed_from_u64(seed);
    Array2::from_shape_simple_fn((rows, columns), || if chance.random_bool(density) { chance.random() } else { 0.0 })
}

fn to_sparse(matrix: &Array2<f32>) -> SparseRows {
    let mut sparse = SparseRows::new(matrix.ncols());
    for row in matrix.rows() {
        sparse.push_row((0..).zip(row.iter().copied()).filter(|&(_, value)| value != 0.0));
    }
    sparse
}

fn relative_gap(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
    ((a - b).pow2().sum() / b.pow2().sum()).sqrt()
}

#[test]
fn both_solvers_agree_on_tall_wide_and_mixed_designs() {
    for (rows, sparse_columns, dense_columns, outputs) in
        [(700, 40, 0, 1), (30, 200, 3, 3), (600, 90, 5, 7), (300, 0, 12, 20), (90, 60, 2, 77)]
    {
        let sparse = to_sparse(&random_dense(rows, sparse_columns, 0.1, 1));
        let (dense, targets) = (random_dense(rows, dense_columns, 1.0, 2), random_dense(rows, outputs, 1.0, 3));
        let denoiser = Denoiser::new(Design { sparse: &sparse, dense: dense.view() }, DROPOUT, &Unwatched).unwrap();
        let [direct, iterative] = [Solver::Cholesky, ITERATIVE]
            .map(|solver| denoiser.regress_by(solver, targets.view(), &Unwatched).unwrap());
        assert!(relative_gap(&iterative.weights, &direct.weights) < 1e-3, "{rows} x {sparse_columns}");
        assert!((iterative.bias - direct.bias).iter().all(|gap| gap.abs() < 1e-4));
    }
}

#[test]
fn both_solvers_match_a_regression_on_features_really_dropped_at_random() {
    const COPIES: usize = 4000;
    let dropout = Dropout { noise: 0.6, ridge: 0.5 };
    let (words, scores) = (random_dense(40, 6, 0.5, 4), random_dense(40, 2, 1.0, 5));
    let clean = concatenate![Axis(1), words, scores, Array2::ones((40, 1))].mapv(f64::from);
    let mut chance = Pcg64::seed_from_u64(6);
    let (mut scatter, mut cross) = (Array2::<f64>::zeros((9, 9)), Array2::<f64>::zeros((9, 2)));
    for _ in 0..COPIES {
        let mut corrupted = clean.clone();
        corrupted.slice_mut(s![.., ..8]).mapv_inplace(|x| if chance.random_bool(dropout.noise) { 0.0 } else { x });
        scatter += &(corrupted.t().dot(&corrupted) / COPIES as f64);
        cross += &(corrupted.t().dot(&clean.slice(s![.., 6..8])) / COPIES as f64);
    }
    scatter.diag_mut().slice_mut(s![..8]).mapv_inplace(|value| value + dropout.ridge);
    let simulated = scatter.inv().unwrap().dot(&cross).mapv(|weight| weight as f32);

    let sparse = to_sparse(&words);
    let denoiser = Denoiser::new(Design { sparse: &sparse, dense: scores.view() }, dropout, &Unwatched).unwrap();
    for solver in [Solver::Cholesky, ITERATIVE] {
        let map = denoiser.regress_by(solver, scores.view(), &Unwatched).unwrap();
        let solved = concatenate![Axis(0), map.weights / dropout.kept() as f32, map.bias.insert_axis(Axis(0))];
        assert!(relative_gap(&solved, &simulated) < 0.02, "{solved} against {simulated}");
    }
}

#[test]
fn the_thread_count_changes_no_bit() {
    let (sparse, dense) = (to_sparse(&random_dense(3000, 100, 0.3, 7)), random_dense(3000, 3, 1.0, 8));
    let solve = |threads, solver| {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let denoiser = Denoiser::new(Design { sparse: &sparse, dense: dense.view() }, DROPOUT, &Unwatched);
            denoiser.unwrap().regress_by(solver, dense.view(), &Unwatched).unwrap()
        })
    };
    for solver in [Solver::Cholesky, ITERATIVE] {
        assert_eq!(solve(1, solver), solve(5, solver));
    }
}

#[test]
fn dense_designs_go_to_cholesky_and_text_to_conjugate_gradients() {
    let prefers_cholesky = |sparse: &SparseRows| {
        let denoiser = Denoiser::new(Design::sparse(sparse), DROPOUT, &Unwatched).unwrap();
        cholesky::cost(denoiser.design, 2) < conjugate_gradient::cost(&denoiser, 2)
    };
    assert!(prefers_cholesky(&to_sparse(&random_dense(500, 50, 1.0, 9))));
    assert!(!prefers_cholesky(&to_sparse(&random_dense(500, 1000, 0.02, 9))));
}

#[test]
fn features_that_overflow_are_an_error() {
    let (sparse, targets) = (to_sparse(&(random_dense(50, 80, 0.2, 10) * 1e30)), random_dense(50, 2, 1.0, 11));
    let denoiser = Denoiser::new(Design::sparse(&sparse), DROPOUT, &Unwatched).unwrap();
    for solver in [Solver::Cholesky, ITERATIVE] {
        assert_eq!(denoiser.regress_by(solver, targets.view(), &Unwatched), Err(SolveError::IllConditioned));
    }
}
