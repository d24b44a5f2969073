//! The methods for a batch that comes with labelled documents of other domains: `mda` (Chen, Xu, Weinberger and Sha,
//! 2012) and `mda-tr` (Clinchant, Csurka and Chidlovskii, 2016).
//!
//! A denoiser fitted on both domains writes each one's words into the other's documents. A logistic regression
//! learns from the denoised source, and labels the denoised target.

mod expansion;
mod inputs;
mod logistic;
mod minimise;
mod size;
mod stack;
mod tuning;

use std::sync::Arc;

use ndarray::{Array2, Axis, s};

pub(super) use self::expansion::Expansion;
use self::inputs::Training;
use self::logistic::Classifier;
pub(super) use self::size::estimated_memory;
use self::stack::Stack;
use super::fitted::Fitted;
use super::model::{Ensemble, Layers, Member};
use super::sample::Sample;
use super::word_weights::WordWeights;
use super::{Batch, Error, Method};
use crate::features::Tokenizer;
use crate::progress::{Canceled, Progress, phase};

/// Whether the job learns from source documents.
pub(super) fn applies_to(batch: &Batch) -> bool {
    batch.source.is_some() && batch.method != Method::Tpa
}

/// `span` is the share of the whole job that this has.
pub(super) fn fit(
    batch: &Batch,
    sample: &Sample,
    tokenizer: Tokenizer,
    span: f32,
    progress: &dyn Progress,
) -> Result<(Fitted, Expansion), Error> {
    let source = batch.source.as_ref().expect("these methods are refused without source documents");
    let regularised = batch.method != Method::Mda;
    let training =
        phase(progress, "weighing terms", 0.03 * span, || Training::gather(batch, source, tokenizer, progress))?;
    let stack = stack::fit(&training, &batch.options, regularised, span, progress)?;
    phase(progress, "labelling", 0.85 * span, || {
        let expansion = Expansion::of(&stack.layers[0], &training, regularised, progress)?;
        let linear = linearise(&stack, progress)?;
        let Training { vocabulary, weighting, fitted, classes, .. } = training;
        let weights = over_all_classes(linear.slice_move(s![..vocabulary.len(), ..]), &classes, batch.classes.len());
        let Stack { layers, classifier: Classifier { weights: of_outputs, bias }, steps, .. } = stack;
        let (words, has_vectors) = (WordWeights { vocabulary, weighting, weights }, fitted.dense.ncols() > 0);
        let mut scorer = Arc::new(Layers { words, has_vectors, layers, weights: of_outputs, bias, classes });
        let alone = |scorer: Arc<Layers>| Ensemble::new(vec![Member { weight: 1.0, scorer }], batch.classes.len());
        let logits = alone(scorer.clone()).logits(sample, progress)?;
        let warnings = warnings(batch, &scorer.classes, logits.informed.iter().filter(|&&informed| !informed).count());
        // Only now, since the matrix that this gives up labels a whole batch faster.
        Arc::get_mut(&mut scorer).expect("its only ensemble is gone").layers[0].plain.shrink(&fitted);
        let ensemble = alone(scorer);
        Ok((Fitted { predictions: ensemble.decide(logits, sample), ensemble, steps, warnings }, expansion))
    })
}

/// `blank` documents have none of the terms.
fn warnings(batch: &Batch, seen: &[u32], blank: usize) -> Vec<String> {
    let mut warnings = Vec::new();
    let unseen: Vec<_> = (0..).zip(&batch.classes).filter(|(class, _)| !seen.contains(class)).collect();
    if let Some((_, first)) = unseen.first() {
        let count = unseen.len();
        warnings.push(format!(
            "Classes that the source documents cannot teach, as none has them: {count}, such as {first:?}."
        ));
    }
    if blank > 0 && batch.documents.black_boxes.is_empty() {
        warnings.push(format!("Documents with no term in use, whose labels are only a guess: {blank}."));
    }
    warnings
}

/// The gradient of the class scores with respect to the first layer's inputs, each `tanh` at its mean slope.
fn linearise(stack: &Stack, progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
    let weights = &stack.classifier.weights;
    let width = weights.nrows() / stack.layers.len();
    let parts = weights.axis_chunks_iter(Axis(0), width).zip(stack.mean_slopes.axis_chunks_iter(Axis(0), width));
    let mut gradient = Array2::zeros((width, weights.ncols()));
    for (layer, (weights, slopes)) in stack.layers.iter().zip(parts).rev() {
        gradient = layer.pull_back(((gradient + weights) * slopes.insert_axis(Axis(1))).view(), progress)?;
    }
    Ok(gradient)
}

/// Moves each column to its class's place; the other classes get zeros.
fn over_all_classes(columns: Array2<f32>, classes: &[u32], count: usize) -> Array2<f32> {
    let mut all = Array2::zeros((columns.nrows(), count));
    for (mut all, row) in all.rows_mut().into_iter().zip(columns.rows()) {
        classes.iter().zip(row).for_each(|(&class, &value)| all[class as usize] = value);
    }
    all
}
