//! Evidence in units of log-odds: a logistic regression with one slope for each part and a bias for each class.

use ndarray::{Array1, Array2, ArrayView2};
use ndarray_linalg::Solve;

use super::scores::{add_to_rows, log_shares, mean_product, rows};
use crate::adapt::softmax::softmax_rows;

const NEWTON_STEPS: usize = 6;
/// Undamped steps overshoot where there are many classes.
const LONGEST_STEP: f32 = 0.5;

/// The slopes, never negative, and the class biases at which `softmax(Σ slope · part + bias)` best predicts `targets`.
pub(super) fn calibrate(parts: &[ArrayView2<f32>], targets: ArrayView2<f32>) -> (Vec<f32>, Array1<f32>) {
    let (wanted, count, classes) = (log_shares(targets), targets.nrows() as f32, targets.ncols() as f32);
    let observed = Vec::from_iter(parts.iter().map(|part| classes * mean_product(part.view(), targets)));
    let products = Array2::from_shape_fn((parts.len(), parts.len()), |(i, j)| &parts[i] * &parts[j]);
    let (mut slopes, mut bias) = (vec![0.0_f32; parts.len()], wanted.clone());
    let predict = |slopes: &[f32], bias: &Array1<f32>| {
        let mut probabilities = affine(parts, slopes, bias);
        softmax_rows(&mut probabilities, 1.0);
        probabilities
    };
    for _ in 0..NEWTON_STEPS {
        let predicted = predict(&slopes, &bias);
        let mean = |(p, e): (&[f32], &[f32])| ndarray::aview1(p).dot(&ndarray::aview1(e));
        let means =
            Vec::from_iter(parts.iter().map(|part: &ArrayView2<f32>| {
                Array1::from_iter(rows(predicted.view()).zip(rows(part.view())).map(mean))
            }));
        let gradient = |part: usize| observed[part] - means[part].sum() / count;
        // A slope that is held at 0 takes no part in the step.
        let free: Vec<usize> = (0..parts.len()).filter(|&part| slopes[part] > 0.0 || gradient(part) > 0.0).collect();
        if free.is_empty() {
            break;
        }
        let curvature = Array2::from_shape_fn((free.len(), free.len()), |(i, j)| {
            let (i, j) = (free[i], free[j]);
            let value =
                classes * mean_product(predicted.view(), products[[i, j]].view()) - means[i].dot(&means[j]) / count;
            if i == j { value.max(0.0) + 1e-5 } else { value }
        });
        let Ok(step) = curvature.solve_into(free.iter().map(|&part| gradient(part)).collect::<Array1<f32>>()) else {
            break;
        };
        let damping = (step.mapv(f32::abs).sum() / LONGEST_STEP).max(1.0);
        free.iter().zip(step).for_each(|(&part, step)| slopes[part] = (slopes[part] + step / damping).max(0.0));
        bias += &(&wanted - log_shares(predict(&slopes, &bias).view()));
    }
    (slopes, bias)
}

/// `Σ slope · part + bias`
pub(super) fn affine(parts: &[ArrayView2<f32>], slopes: &[f32], bias: &Array1<f32>) -> Array2<f32> {
    let mut scores = &parts[0] * slopes[0];
    parts.iter().zip(slopes).skip(1).for_each(|(part, &slope)| scores.scaled_add(slope, part));
    add_to_rows(&mut scores, bias);
    scores
}
