use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::s;
use ndarray_linalg::Inverse;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64;

use super::*;
use crate::denoise::{Denoiser, SparseRows};
use crate::progress::Unwatched;

const DROPOUT: Dropout = Dropout { noise: 0.8, ridge: 0.05 };
const ALPHA: f64 = 2.0;
/// Documents, sparse columns and dense columns: both forms, with one band and with more.
const SHAPES: [(usize, usize, usize); 6] =
    [(60, 20, 0), (15, 40, 3), (50, 0, 9), (8, 0, 30), (330, 270, 4), (257, 300, 0)];

fn random_rows((len, sparse_columns, dense_columns): (usize, usize, usize)) -> Arc<Rows> {
    let mut chance = Pcg64::seed_from_u64(len as u64);
    let mut sparse = SparseRows::new(sparse_columns);
    for _ in 0..len {
        let entry = |column| chance.random_bool(4.0 / sparse_columns as f64).then(|| (column, chance.random()));
        sparse.push_row((0..sparse_columns as u32).filter_map(entry));
    }
    Arc::new(Rows { sparse, dense: Array2::from_shape_simple_fn((len, dense_columns), || chance.random()) })
}

fn written(rows: &Rows) -> Array2<f64> {
    let mut matrix = Array2::zeros((rows.len(), rows.width()));
    rows.add_to(matrix.view_mut());
    matrix.mapv(f64::from)
}

fn map_of(layer: &Layer) -> Array2<f64> {
    layer.pull_back(Array2::eye(layer.correction.bias.len()).view(), &Unwatched).unwrap().mapv(f64::from)
}

fn assert_close(found: &Array2<f64>, expected: &Array2<f64>) {
    let gap = ((found - expected).pow2().sum() / expected.pow2().sum()).sqrt();
    assert!(gap < 1e-3, "a relative gap of {gap} in {:?}", found.dim());
}

/// `Q` and `P` as the papers define them.
fn expectations(x: &Array2<f64>) -> (Array2<f64>, Array2<f64>) {
    let (scatter, q) = (x.t().dot(x), DROPOUT.kept());
    (&scatter * q * q + Array2::from_diag(&(&scatter.diag() * q * (1.0 - q) + DROPOUT.ridge)), scatter * q)
}

/// `D` for rows dealt in turn to each source domain and the target.
fn sides(len: usize, domains: usize) -> Array2<f32> {
    Array2::from_shape_fn((len, domains), |(row, domain)| if row % (domains + 1) == domain { -1.0 } else { 1.0 })
}

fn regularised(rows: &Arc<Rows>, sides: &Array2<f32>, aims: &Array2<f32>, lambda: f64) -> Layer {
    let plain = Reconstruction::factorise(rows, DROPOUT, &Unwatched).unwrap();
    let term = DomainTerm::new(&plain, rows, [sides.view(), aims.view()], ALPHA, &Unwatched).unwrap();
    Layer { plain, correction: term.correction(lambda).unwrap() }
}

/// The loss is `E‖X - X̃W‖² + λ E‖R - X̃Wc‖² + ridge (‖W‖² + λ ‖Wc‖²)`, and half its gradient is
/// `(QW - P) + λ (QWc - q XᵀR) cᵀ`.
#[test]
fn the_closed_form_zeroes_the_gradient_of_its_loss() {
    for (index, shape) in SHAPES.into_iter().enumerate() {
        let (rows, lambda) = (random_rows(shape), 3.0);
        let sides = sides(rows.len(), 1 + index % 3);
        let (x, identity) = (written(&rows), Array2::<f64>::eye(rows.width()));
        let (q_matrix, p_matrix) = expectations(&x);
        let c = (x.t().dot(&x) + identity * ALPHA).inv().unwrap().dot(&x.t().dot(&sides.mapv(f64::from)));
        for aims in [Array2::ones(sides.dim()), -&sides, (&sides + 1.0) / 2.0] {
            let qw = q_matrix.dot(&map_of(&regularised(&rows, &sides, &aims, lambda)));
            let pull = (qw.dot(&c) - x.t().dot(&aims.mapv(f64::from)) * DROPOUT.kept()).dot(&c.t()) * lambda;
            assert!(pull.pow2().sum() > 1e-4 * p_matrix.pow2().sum(), "the domain term must matter");
            assert_close(&(qw + pull), &p_matrix);
        }
    }
}

#[test]
fn a_lambda_of_zero_is_mda_without_a_bias() {
    for rows in SHAPES.map(random_rows) {
        let (sides, x) = (sides(rows.len(), 1), written(&rows));
        let (q_matrix, p_matrix) = expectations(&x);
        let (layer, expected) = (regularised(&rows, &sides, &-&sides, 0.0), q_matrix.inv().unwrap().dot(&p_matrix));
        assert_close(&map_of(&layer), &expected);
        assert_close(&layer.apply(&rows, &Unwatched).unwrap().mapv(f64::from), &x.dot(&expected).mapv(f64::tanh));
    }
}

#[test]
fn with_a_bias_it_is_the_denoiser_that_tpa_uses() {
    for rows in SHAPES.map(random_rows) {
        let plain = Reconstruction::factorise(&rows, DROPOUT, &Unwatched).unwrap();
        let layer = Layer { correction: Correction::bias(&plain, &rows, &Unwatched).unwrap(), plain };
        let denoiser = Denoiser::new(rows.design(), DROPOUT, &Unwatched).unwrap();
        let map = denoiser.reconstruct(written(&rows).mapv(|value| value as f32).view(), 1e-6, &Unwatched).unwrap();
        let expected = map.apply(rows.design(), &Unwatched).unwrap().mapv(|value| f64::from(value).tanh());
        assert_close(&layer.apply(&rows, &Unwatched).unwrap().mapv(f64::from), &expected);
    }
}

#[test]
fn the_expansion_mass_is_the_sum_of_a_column_of_the_map() {
    for rows in SHAPES[..4].iter().copied().map(random_rows) {
        let sides = sides(rows.len(), 2);
        let layer = regularised(&rows, &sides, &Array2::ones(sides.dim()), 1.0);
        let [plain, added] = layer.expansion_mass(&Unwatched).unwrap();
        let mass = (plain + added).mapv(f64::from).insert_axis(Axis(0));
        assert_close(&mass, &map_of(&layer).sum_axis(Axis(0)).insert_axis(Axis(0)));
    }
}

#[test]
fn a_shrunken_layer_keeps_no_matrix_and_maps_alike() {
    for rows in SHAPES[4..].iter().copied().map(random_rows) {
        let sides = sides(rows.len(), 1);
        let mut layer = regularised(&rows, &sides, &Array2::ones(sides.dim()), 1.0);
        let expected = layer.apply(&rows, &Unwatched).unwrap();
        layer.plain.shrink(&rows);
        assert!(matches!(layer.plain.form, crate::denoise::Form::Iterative { .. }));
        let found = layer.apply(&rows, &Unwatched).unwrap();
        assert_close(&found.mapv(f64::from), &expected.mapv(f64::from));
    }
}

#[test]
fn a_cancel_stops_the_inverse_between_blocks() {
    struct CancelAfter(AtomicUsize);
    impl Progress for CancelAfter {
        fn step(&self, _name: &'static str, _fraction: f32) {}

        fn is_canceled(&self) -> bool {
            self.0.fetch_add(1, Ordering::Relaxed) >= 3
        }
    }
    let stopped = crate::denoise::symmetric::invert(Array2::eye(600), &CancelAfter(AtomicUsize::new(0)));
    assert_eq!(stopped, Err(SolveError::Canceled(Canceled)));
}

#[test]
fn features_too_large_for_single_precision_are_refused() {
    let mut rows = Rows::clone(&random_rows((20, 0, 5)));
    rows.dense.slice_mut(s![.., 2]).fill(1e30);
    let refusal = Reconstruction::factorise(&Arc::new(rows), DROPOUT, &Unwatched).unwrap_err();
    assert_eq!(refusal, SolveError::IllConditioned);
}

#[test]
fn the_activation_is_tanh_to_five_digits() {
    let inputs: Vec<f32> = (-2000..=2000).map(|step| step as f32 / 100.0).collect();
    let mut outputs = inputs.clone();
    squash(&mut outputs, 1.0, &vec![0.0; inputs.len()]);
    assert!(inputs.iter().zip(outputs).all(|(input, output)| (input.tanh() - output).abs() < 1e-5));
}
