//! Transductive prediction adaptation (Clinchant, Csurka and Chidlovskii, 2016, Algorithm 1).
//!
//! The black box's scores join each document's terms as further features, `U = [X, scores]`. The denoiser learns to
//! rebuild the scores from a corrupted row, and what it makes of the whole row is the adapted score.

mod confidence;
mod inputs;
mod shrinkage;

use ndarray::{Array2, ArrayView2, Axis};

pub(super) use self::inputs::TERMS;
use self::inputs::Training;
use super::fitted::{Attempt, Fitted};
use super::model::{Ensemble, Logits, Member, ProbabilityMap, VectorMap};
use super::predictions::Predictions;
use super::sample::{Sample, class_counts, select_rows};
use super::softmax::best_class;
use super::temperature::scale_for_accuracy;
use super::word_weights::WordWeights;
use super::{Error, Options, Step};
use crate::denoise::{Denoiser, Dropout, LinearMap};
use crate::features::VectorSpace;
use crate::progress::{Canceled, Progress, phase};

const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.05 };
/// Close enough to the exact solution that about one label in ten thousand differs.
const TOLERANCE: f32 = 2e-4;

pub(super) fn fit(sample: &Sample, options: &Options, progress: &dyn Progress) -> Result<Attempt, Error> {
    let training = phase(progress, "weighing terms", 0.4, || Training::gather(sample, options, progress))?;
    if training.space.is_none() && training.terms.non_zeros() <= training.vocabulary.len() {
        return Ok(Attempt::Declined("too few documents share a word".to_owned()));
    }
    let (map, left_out) = phase(progress, "denoising", 0.6, || {
        let dropout = options.dropout(DROPOUT);
        let denoiser = Denoiser::new(training.design(), dropout, progress)?;
        let mut map = denoiser.reconstruct(training.targets.view(), TOLERANCE, progress)?;
        let left_out = confidence::left_out_labels(&training, &map, (denoiser.penalties(), dropout), progress)?;
        if training.space.is_some() {
            shrinkage::shrink_vectors(&mut map, &training, progress)?;
        }
        Ok::<_, Error>((map, left_out))
    })?;
    let vectors = if training.space.is_some() { "the vectors and " } else { "" };
    let (terms, documents) = (training.vocabulary.len(), training.rows.len());
    let reason = format!("Rebuilt the scores from {vectors}{terms} terms of {documents} distinct documents.");

    let tested = training.rows[..left_out.len()].to_vec();
    let (mut ensemble, logits) = phase(progress, "labelling", 0.9, || apply(map, training, sample, progress))?;
    let of_tested = select_rows(&logits.values, &tested);
    let labels = of_tested.as_slice().expect("standard layout").chunks_exact(of_tested.ncols()).map(best_class);
    let accuracy = confidence::expected_accuracy(sample, &tested, &Vec::from_iter(labels), &left_out);
    ensemble.scale = scale_for_accuracy(of_tested.view(), accuracy);
    let predictions = ensemble.decide(logits, sample);
    let warnings = warn_of_collapse(&sample.original_labels, &predictions).into_iter().collect();
    Ok(Attempt::Fitted(Box::new(Fitted {
        predictions,
        ensemble,
        steps: vec![Step::taken("denoise", reason)],
        warnings,
    })))
}

/// The map as an ensemble, and its logits for the whole sample.
fn apply(
    map: LinearMap,
    mut training: Training,
    sample: &Sample,
    progress: &dyn Progress,
) -> Result<(Ensemble, Logits), Canceled> {
    // The scorers make their own, a piece at a time.
    [training.dense, training.targets] = [(); 2].map(|()| Array2::default((0, 0)).into());
    let (of_terms, of_dense) = map.weights.view().split_at(Axis(0), training.vocabulary.len());
    let abstains = sample.corpus.has_texts() || training.space.is_some();
    let members = dense_members(training.space.take(), of_dense);
    let mut ensemble =
        Ensemble { bias: map.bias, abstains, ..Ensemble::new(members, sample.black_boxes[0].probabilities.ncols()) };
    let mut logits = ensemble.logits(sample, progress)?;

    // `to_owned` fails on a part without rows, which vectors without text give.
    let weights = if of_terms.is_empty() { Array2::zeros(of_terms.dim()) } else { of_terms.to_owned() };
    // The terms are counted already, so they are added here, as their scorer would add them.
    let scores = training.terms.dot(weights.view(), progress)?;
    for (row, (mut values, informed)) in logits.values.outer_iter_mut().zip(&mut logits.informed).enumerate() {
        let place = training.place_of(row);
        values += &scores.row(place);
        *informed |= !training.terms.row(place).is_empty();
    }
    let Training { vocabulary, weighting, .. } = training;
    ensemble.members.push(Member::new(1.0, WordWeights { vocabulary, weighting, weights }));
    Ok((ensemble, logits))
}

/// `dense_weights` are those of the vector, if any, and then of each black box's scores.
fn dense_members(space: Option<VectorSpace>, dense_weights: ArrayView2<f32>) -> Vec<Member> {
    let (of_vector, of_scores) = dense_weights.split_at(Axis(0), space.as_ref().map_or(0, VectorSpace::width));
    let mut members =
        Vec::from_iter(space.map(|space| Member::new(1.0, VectorMap { space, weights: of_vector.to_owned() })));
    for (black_box, weights) in of_scores.axis_chunks_iter(Axis(0), of_scores.ncols()).enumerate() {
        members.push(Member::new(1.0, ProbabilityMap { black_box, weights: weights.to_owned() }));
    }
    members
}

/// A penalty that leaves the weights near zero lets the bias alone decide.
fn warn_of_collapse(original_labels: &[u32], predictions: &Predictions) -> Option<String> {
    let outside_largest_class = |labels: &[u32]| {
        labels.len() - class_counts(labels, predictions.probabilities.ncols()).into_iter().max().unwrap_or(0)
    };
    (4 * outside_largest_class(&predictions.labels) < outside_largest_class(original_labels)).then(|| {
        "`tpa` moved most documents of the other classes into one class. Lower `ridge` or `noise`, or use `auto`."
            .into()
    })
}
