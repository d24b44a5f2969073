//! Temperature scaling: the one factor on a model's logits that makes its mean confidence what is expected of it.

use ndarray::{ArrayView2, s};

use super::softmax::{highest, softmax_rows};

/// No labels are taken to be surer than this.
const HIGHEST_ACCURACY: f32 = 0.995;
/// Nor to be closer to chance than this share of the way from it to certainty, so that the classes keep their order.
const LEAST_SKILL: f32 = 0.1;
/// The natural logarithms of the smallest and largest scale that are tried, in units of the logits' spread.
const SEARCHED: (f32, f32) = (-3.0, 6.0);
const BISECTIONS: usize = 10;
/// One factor needs no more logits than the first number, or rows than the second, whichever is more.
const ENOUGH: (usize, usize) = (20_000, 400);

/// The scale at which the best class of `softmax(scale · logits)` has a mean probability of `accuracy`.
pub(super) fn scale_for_accuracy(logits: ArrayView2<f32>, accuracy: f32) -> f32 {
    let stride = (logits.nrows() / (ENOUGH.0 / logits.ncols()).max(ENOUGH.1)).max(1);
    let logits = logits.slice(s![..;stride, ..]);
    let chance = (logits.ncols() as f32).recip();
    let accuracy = accuracy.max(chance + LEAST_SKILL * (1.0 - chance)).min(HIGHEST_ACCURACY);
    let variance = logits.rows().into_iter().map(|row| row.var(0.0)).sum::<f32>() / logits.nrows() as f32;
    if !variance.is_normal() {
        return 1.0;
    }
    let (scale, (mut low, mut high)) = (|exponent: f32| exponent.exp() / variance.sqrt(), SEARCHED);
    for _ in 0..BISECTIONS {
        let middle = low.midpoint(high);
        *(if mean_confidence(logits, scale(middle)) < accuracy { &mut low } else { &mut high }) = middle;
    }
    scale(low.midpoint(high))
}

/// The mean probability of each row's best class.
pub(super) fn mean_confidence(logits: ArrayView2<f32>, scale: f32) -> f32 {
    let mut probabilities = logits.as_standard_layout().into_owned();
    softmax_rows(&mut probabilities, scale);
    let rows = probabilities.as_slice().expect("standard layout").chunks_exact(logits.ncols());
    rows.map(highest).sum::<f32>() / logits.nrows() as f32
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn the_scale_gives_the_confidence_asked_for_in_any_units() {
        for (classes, unit, accuracy) in [(2, 1.0, 0.7), (5, 1e-3, 0.9), (80, 300.0, 0.4)] {
            let logits =
                Array2::from_shape_fn((200, classes), |(row, class)| unit * ((row * class + row) as f32).sin());
            let scale = scale_for_accuracy(logits.view(), accuracy);
            assert!((mean_confidence(logits.view(), scale) - accuracy).abs() < 0.01, "{classes} classes");
        }
    }
}
