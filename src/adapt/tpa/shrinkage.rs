//! The denoiser magnifies whatever the vectors seem to say, so their weights are shrunk to the part that is not noise.

use ndarray::{ArrayView1, ArrayView2, Axis, s};

use super::inputs::Training;
use crate::denoise::{LinearMap, cross_product};
use crate::progress::{Canceled, Progress};

pub(super) fn shrink_vectors(
    map: &mut LinearMap,
    training: &Training,
    progress: &dyn Progress,
) -> Result<(), Canceled> {
    let (points, first) = (training.points(), training.terms.width());
    let signal = share_of_signal(points, training.targets.view(), progress)?;
    map.weights.slice_mut(s![first..first + points.ncols(), ..]).mapv_inplace(|weight| weight * signal);
    // They are centred, and so would pull the classes toward equal shares if the mean were not added back with them.
    map.bias.scaled_add(signal, &training.targets.mean_axis(Axis(0)).expect("there are documents"));
    Ok(())
}

/// How much of `‖XᵀY‖²` comes from pairs of documents that agree, rather than from each document with itself, which
/// is all that there is if `points` and `targets` are unrelated.
fn share_of_signal(
    points: ArrayView2<f32>,
    targets: ArrayView2<f32>,
    progress: &dyn Progress,
) -> Result<f32, Canceled> {
    let means = targets.mean_axis(Axis(0)).expect("there are documents");
    let whole = cross_product(points.view(), targets.view(), means.view(), progress)?.mapv(|sum| sum * sum).sum();
    let own = |(point, target): (ArrayView1<f32>, ArrayView1<f32>)| {
        f64::from(
            point.dot(&point) * target.iter().zip(&means).map(|(score, mean)| (score - mean).powi(2)).sum::<f32>(),
        )
    };
    let noise: f64 = points.rows().into_iter().zip(targets.rows()).map(own).sum();
    Ok((1.0 - noise as f32 / whole).max(0.0))
}
