//! Evidence in units of log-odds: a logistic regression with one slope for each part and a bias for each class.

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::Solve;

use super::scores::{Standardised, add_to_rows, column_means, mean_product, rows};
use crate::adapt::softmax::softmax_rows;

/// Standard errors by which a view must predict the black box, or it has no say.
const SIGNIFICANCE: f32 = 2.0;
const NEWTON_STEPS: usize = 6;
/// Undamped steps overshoot where there are many classes.
const LONGEST_STEP: f32 = 0.5;

/// The slopes, never negative, and the class biases at which `softmax(Σ slope · part + bias)` best predicts `targets`.
pub(super) fn calibrate<const PARTS: usize>(
    parts: [ArrayView2<f32>; PARTS],
    targets: ArrayView2<f32>,
) -> ([f32; PARTS], Array1<f32>) {
    let log_shares = |probabilities: ArrayView2<f32>| column_means(probabilities).mapv(|share| (share + 1e-9).ln());
    let (wanted, count, classes) = (log_shares(targets), targets.nrows() as f32, targets.ncols() as f32);
    let observed = parts.map(|part| classes * mean_product(part, targets));
    let products = parts.map(|first| parts.map(|second| &first * &second));
    let (mut slopes, mut bias) = ([0.0_f32; PARTS], wanted.clone());
    let predict = |slopes, bias: &Array1<f32>| {
        let mut probabilities = affine(parts, slopes, bias);
        softmax_rows(&mut probabilities, 1.0);
        probabilities
    };
    for _ in 0..NEWTON_STEPS {
        let predicted = predict(slopes, &bias);
        let mean = |(p, e): (&[f32], &[f32])| ndarray::aview1(p).dot(&ndarray::aview1(e));
        let means = parts.map(|part| Array1::from_iter(rows(predicted.view()).zip(rows(part)).map(mean)));
        let gradient = |part: usize| observed[part] - means[part].sum() / count;
        // A slope that is held at 0 takes no part in the step.
        let free: Vec<usize> = (0..PARTS).filter(|&part| slopes[part] > 0.0 || gradient(part) > 0.0).collect();
        if free.is_empty() {
            break;
        }
        let curvature = Array2::from_shape_fn((free.len(), free.len()), |(i, j)| {
            let (i, j) = (free[i], free[j]);
            let value =
                classes * mean_product(predicted.view(), products[i][j].view()) - means[i].dot(&means[j]) / count;
            if i == j { value.max(0.0) + 1e-5 } else { value }
        });
        let Ok(step) = curvature.solve_into(free.iter().map(|&part| gradient(part)).collect::<Array1<f32>>()) else {
            break;
        };
        let damping = (step.mapv(f32::abs).sum() / LONGEST_STEP).max(1.0);
        free.iter().zip(step).for_each(|(&part, step)| slopes[part] = (slopes[part] + step / damping).max(0.0));
        bias += &(&wanted - log_shares(predict(slopes, &bias).view()));
    }
    (slopes, bias)
}

/// Whether `evidence` predicts `targets` better than it would by chance.
pub(super) fn is_significant(evidence: ArrayView2<f32>, targets: ArrayView2<f32>) -> bool {
    let [evidence_pattern, target_pattern] = [evidence.view(), targets.view()].map(|m| Standardised::new(m.to_owned()));
    evidence_pattern.correlation(&target_pattern) * ((evidence.len() - evidence.nrows()) as f32).sqrt() >= SIGNIFICANCE
}

/// `Σ slope · part + bias`
pub(super) fn affine<const PARTS: usize>(
    parts: [ArrayView2<f32>; PARTS],
    slopes: [f32; PARTS],
    bias: &Array1<f32>,
) -> Array2<f32> {
    let mut scores = &parts[0] * slopes[0];
    parts.iter().zip(slopes).skip(1).for_each(|(part, slope)| scores.scaled_add(slope, part));
    add_to_rows(&mut scores, bias);
    scores
}
