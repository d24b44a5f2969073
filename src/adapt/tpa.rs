//! Transductive prediction adaptation (Clinchant, Csurka and Chidlovskii, 2016, Algorithm 1).
//!
//! The black box's scores join each document's terms as further features, `U = [X, scores]`. The denoiser learns to
//! rebuild the scores from a corrupted row, and what it makes of the whole row is the adapted score.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, CowArray, Ix2, concatenate, s};

use super::fitted::{Attempt, Fitted};
use super::model::{Ensemble, Member, ProbabilityMap, VectorMap};
use super::predictions::Predictions;
use super::sample::{Sample, class_counts, select_rows};
use super::softmax::softmax;
use super::word_weights::WordWeights;
use super::{Error, Options, Step};
use crate::denoise::{Denoiser, Design, Dropout, cross_product};
use crate::features::{StopList, TermRules, VectorSpace, Vocabulary, Weighting};
use crate::progress::{Canceled, Progress, phase};

const DROPOUT: Dropout = Dropout { noise: 0.9, ridge: 0.05 };
const TERMS: TermRules =
    TermRules { pairs: false, min_df: 3, max_features: Some(10_000), stop_words: StopList::Automatic, only: None };
/// Close enough to the exact solution that about one label in ten thousand differs.
const TOLERANCE: f32 = 2e-4;
/// One slope needs no more scores than this to be fitted.
const SCORES_FOR_SLOPE: usize = 20_000;

pub(super) fn fit(sample: &Sample, options: &Options, progress: &dyn Progress) -> Result<Attempt, Error> {
    let has_texts = sample.corpus.has_texts();
    // Copies of a text must not vouch for one another; given features are used as given.
    let teachers = if has_texts { sample.distinct_rows() } else { (0..sample.len()).collect() };
    let weighting = options.term_weighting(has_texts, Weighting::TfIdf);
    let (vocabulary, rows) = phase(progress, "weighing terms", 0.4, || {
        let corpus = sample.corpus.select(&teachers);
        let names_pairs = options.vocabulary.iter().flatten().any(|term| term.trim().contains(' '));
        let rules = options.term_rules(has_texts, TermRules { pairs: names_pairs, ..TERMS });
        let vocabulary = Vocabulary::fit(&corpus, rules, progress)?;
        vocabulary.rows(&corpus, weighting, progress).map(|rows| (vocabulary, rows))
    })?;
    if sample.corpus.vectors().is_none() && rows.non_zeros() <= vocabulary.len() {
        return Ok(Attempt::Declined("too few documents share a word".to_owned()));
    }

    let space = sample.corpus.vectors().map(|vectors| VectorSpace::fit(vectors.view()));
    let dense = dense_features(sample, space.as_ref());
    let taught = if teachers.len() < sample.len() {
        select_rows(&dense, &teachers).into()
    } else {
        CowArray::from(dense.view())
    };
    let targets = mean_scores(taught.view(), sample);
    let mut map = phase(progress, "denoising", 0.6, || {
        let design = Design { sparse: &rows, dense: taught.view() };
        Denoiser::new(design, options.dropout(DROPOUT), progress)?.reconstruct(targets.view(), TOLERANCE, progress)
    })?;

    if let Some(space) = &space {
        // The denoiser magnifies whatever the vectors seem to say, so they keep only the part that is not noise. They
        // are centred, and so would pull the classes toward equal shares if the mean were not added back with them.
        let signal = share_of_signal(taught.slice(s![.., ..space.width()]), targets.view(), progress)?;
        map.weights.slice_mut(s![vocabulary.len()..vocabulary.len() + space.width(), ..]).mapv_inplace(|w| w * signal);
        map.bias.scaled_add(signal, &targets.mean_axis(Axis(0)).expect("there are documents"));
    }

    let (word_weights, dense_weights) = map.weights.view().split_at(Axis(0), vocabulary.len());
    // `to_owned` fails on a part without rows, which vectors without text give.
    let word_weights = if vocabulary.is_empty() { Array2::zeros(word_weights.dim()) } else { word_weights.to_owned() };
    let vectors = if space.is_some() { "the vectors and " } else { "" };
    let reason = format!(
        "Rebuilt the scores from {vectors}{} terms of {} distinct documents.",
        vocabulary.len(),
        teachers.len()
    );
    drop(targets);
    drop(taught);
    let (predictions, ensemble) = phase(progress, "labelling", 0.9, || {
        let mut ensemble = Ensemble {
            abstains: has_texts || space.is_some(),
            members: dense_members(space, dense_weights),
            bias: map.bias.clone(),
            scale: 1.0,
        };
        let mut logits = ensemble.logits(sample, &Vec::from_iter(0..sample.len()), progress)?;
        // The terms are added here as their scorer would add them, since they are counted already.
        let of_words = rows.dot(word_weights.view(), progress)?;
        for (row, (mut values, informed)) in logits.values.outer_iter_mut().zip(&mut logits.informed).enumerate() {
            let teacher = if teachers.len() < sample.len() {
                teachers.partition_point(|&teacher| teacher <= row) - 1
            } else {
                row
            };
            values += &of_words.row(teacher);
            *informed |= !rows.row(teacher).is_empty();
        }
        ensemble.members.push(Member::new(1.0, WordWeights { vocabulary, weighting, weights: word_weights }));
        ensemble.scale = fit_slope(logits.values.view(), mean_scores(dense.view(), sample).view());
        Ok::<_, Canceled>((ensemble.decide(logits, sample), ensemble))
    })?;
    let steps = vec![Step::taken("denoise", reason)];
    let warnings = warn_of_collapse(&sample.original_labels, &predictions).into_iter().collect();
    Ok(Attempt::Fitted(Fitted { predictions, ensemble, steps, warnings }))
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

/// The vector and then each black box's scores, in which a confirmed label stands as a certainty.
fn dense_features<'a>(sample: &'a Sample, space: Option<&VectorSpace>) -> CowArray<'a, f32, Ix2> {
    let points = space.zip(sample.corpus.vectors()).map(|(space, vectors)| space.place(vectors.view()));
    let scores = sample.black_boxes.iter().map(|black_box| &black_box.probabilities);
    let parts: Vec<_> = points.iter().chain(scores).map(|part| part.view()).collect();
    let mut dense = match parts.len() {
        1 => CowArray::from(sample.black_boxes[0].probabilities.view()),
        _ => concatenate(Axis(1), &parts).expect("a row for each document").as_standard_layout().into_owned().into(),
    };
    let (first, classes) = score_columns(dense.ncols(), sample);
    for (row, known) in sample.known_labels.iter().enumerate().filter_map(|(row, known)| Some((row, (*known)?))) {
        for (column, score) in dense.slice_mut(s![row, first..]).indexed_iter_mut() {
            *score = f32::from(column % classes == known as usize);
        }
    }
    dense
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

/// Where the scores start among `width` dense features, and how many each black box has.
fn score_columns(width: usize, sample: &Sample) -> (usize, usize) {
    let classes = sample.black_boxes[0].probabilities.ncols();
    (width - classes * sample.black_boxes.len(), classes)
}

/// The map is linear, so rebuilding the black boxes' mean is the paper's averaging of their reconstructions.
fn mean_scores<'a>(dense: ArrayView2<'a, f32>, sample: &Sample) -> CowArray<'a, f32, Ix2> {
    let (first, classes) = score_columns(dense.ncols(), sample);
    let mut mean = CowArray::from(dense.slice_move(s![.., first..first + classes]));
    if sample.black_boxes.len() > 1 {
        dense.slice(s![.., first + classes..]).axis_chunks_iter(Axis(1), classes).for_each(|more| mean += &more);
        mean /= sample.black_boxes.len() as f32;
    }
    mean
}

/// The slope at which `softmax(slope · scores)` best predicts `targets`, by Newton's method from below.
fn fit_slope(scores: ArrayView2<f32>, targets: ArrayView2<f32>) -> f32 {
    // Keeps the slope finite where the scores agree with bare labels throughout.
    const SMOOTHING: f32 = 0.01;
    let classes = scores.ncols();
    let stride = (scores.len() / SCORES_FOR_SLOPE.max(100 * classes)).max(1);
    let [scores, targets] = [scores.view(), targets.view()].map(|matrix| matrix.slice(s![..;stride, ..]).to_owned());
    let observed = (&scores * &(targets * (1.0 - SMOOTHING) + SMOOTHING / classes as f32)).sum_axis(Axis(1));
    let (mut slope, mut probabilities) = (0.0_f32, vec![0.0; classes]);
    for _ in 0..30 {
        let (mut gradient, mut curvature) = (0.0, f32::MIN_POSITIVE);
        for (row, observed) in scores.rows().into_iter().zip(&observed) {
            probabilities.iter_mut().zip(row).for_each(|(probability, &score)| *probability = score);
            softmax(&mut probabilities, slope);
            let mean: f32 = probabilities.iter().zip(row).map(|(p, score)| p * score).sum();
            gradient += observed - mean;
            curvature += probabilities.iter().zip(row).map(|(p, score)| p * (score - mean).powi(2)).sum::<f32>();
        }
        // With many classes the curvature near zero is far below that at the answer, so a full step overshoots.
        let step = (gradient / curvature).clamp(-slope / 2.0, slope / 2.0 + 2.0);
        slope += step;
        if step.abs() <= 0.01 * slope {
            break;
        }
    }
    // Any positive slope keeps the order of the classes.
    slope.max(0.1)
}
