//! How often `tpa`'s labels are right, estimated without true labels.
//!
//! The reconstructions cannot tell: they contain the black box's score, so they agree with it whether or not it is
//! right. The estimate is the mean of two figures that err in different ways: what the black box claims, and how
//! often the other documents' words and vectors alone name the same class.

use ndarray::{Array1, Array2, Axis, s};

use super::inputs::Training;
use crate::adapt::BlackBox;
use crate::adapt::sample::{Sample, class_counts};
use crate::adapt::softmax::{best_class, highest};
use crate::denoise::{Dropout, LinearMap, SparseRows, product};
use crate::progress::{Canceled, Progress};

/// A share is known to about a point from this many documents. The sample's order makes the first a fair sample.
const DOCUMENTS_TESTED: usize = 2000;
/// A black box that claims more than this on average gives bare labels in effect.
const CERTAIN: f32 = 0.999;

/// For the first training rows, the class that the content names once the row's own score is taken out of the fit.
///
/// The fit has `D V = Uᵀ r`, with `r` its residuals, so a row adds `r · Σ x_j² / D_j` to its own content's scores.
pub(super) fn left_out_labels(
    training: &Training,
    map: &LinearMap,
    (penalties, dropout): (&Array1<f32>, Dropout),
    progress: &dyn Progress,
) -> Result<Vec<u32>, Canceled> {
    let (count, kept) = (training.rows.len().min(DOCUMENTS_TESTED), dropout.kept() as f32);
    let mut terms = SparseRows::new(training.terms.width());
    for row in training.terms.rows().take(count) {
        terms.push_row(row.iter().map(|entry| (entry.column, entry.value)));
    }
    let (points, scores) = training.dense.slice(s![..count, ..]).split_at(Axis(1), training.points().ncols());
    let (of_terms, of_dense) = map.weights.view().split_at(Axis(0), terms.width());
    let (of_points, of_scores) = of_dense.split_at(Axis(0), points.ncols());
    let mut content = terms.dot(of_terms, progress)?;
    if points.ncols() > 0 {
        content += &product(points, of_points);
    }
    let fit = (product(scores, of_scores) + &content) * kept + &map.bias;
    let residuals: Array2<f32> = &training.targets.slice(s![..count, ..]) - fit;
    for (row, mut content) in content.outer_iter_mut().enumerate() {
        let entries = terms.row(row).iter().map(|entry| (entry.column as usize, entry.value));
        let inputs = entries.chain((terms.width()..).zip(points.row(row).into_iter().copied()));
        let leverage: f32 = inputs.map(|(column, value)| value * value / penalties[column]).sum();
        content.scaled_add(-leverage / kept, &residuals.row(row));
    }
    content -= &content.mean_axis(Axis(0)).expect("there are documents");
    Ok(content.as_slice().expect("standard layout").chunks_exact(content.ncols()).map(best_class).collect())
}

/// `labels` are the adapted labels of the sample's `rows`, and `left_out` their [`left_out_labels`].
pub(super) fn expected_accuracy(sample: &Sample, rows: &[usize], labels: &[u32], left_out: &[u32]) -> f32 {
    let (classes, count) = (sample.black_boxes[0].probabilities.ncols(), rows.len() as f32);
    let agreement = labels.iter().zip(left_out).filter(|(a, b)| a == b).count() as f32 / count;
    let claim = |black_box: &BlackBox| {
        black_box.probabilities.as_slice().expect("standard layout").chunks_exact(classes).map(highest).sum::<f32>()
            / count
    };
    let claim = sample.scores(rows).iter().map(claim).filter(|&claim| claim < CERTAIN).reduce(f32::max);
    // Bare labels claim nothing, and are taken to be as skilled as the content. Two independent classifiers agree
    // beyond chance (Cohen's kappa) by the product of their skills, so each has its root.
    let if_equally_skilled = || {
        let [first, second] = [labels, left_out].map(|labels| class_counts(labels, classes));
        let by_chance = first.iter().zip(second).map(|(a, b)| (a * b) as f32).sum::<f32>() / (count * count);
        let (kappa, guessing) = (((agreement - by_chance) / (1.0 - by_chance)).max(0.0), (classes as f32).recip());
        guessing + (1.0 - guessing) * kappa.sqrt()
    };
    agreement.midpoint(claim.unwrap_or_else(if_equally_skilled))
}
