//! The methods for a batch that comes with labelled documents of other domains: `mda` (Chen, Xu, Weinberger and Sha,
//! 2012) and `mda-tr` (Clinchant, Csurka and Chidlovskii, 2016).
//!
//! A denoiser fitted on both domains writes each one's words into the other's documents. A logistic regression
//! learns from the denoised source, and labels the denoised target.

pub(super) mod black_box;
mod expansion;
mod logistic;
mod material;
mod minimise;
mod size;
mod stack;
mod tuning;

use ndarray::{Array2, Axis, s};
use serde::{Deserialize, Serialize};

pub(super) use self::expansion::Expansion;
pub use self::expansion::TermMass;
use self::logistic::Classifier;
use self::material::{Material, rows_of};
pub(super) use self::size::estimated_memory;
use self::stack::Stack;
use super::sample::Sample;
use super::softmax::softmax_rows;
use super::verdicts::{Fitted, Verdicts};
use super::word_weights::WordWeights;
use super::{Batch, Error, Method};
use crate::denoise::{Layer, Rows, add_product};
use crate::features::Tokenizer;
use crate::progress::{Canceled, Progress, phase};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Mda {
    /// The whole model, made linear around the mean labelled document. It explains labels, but does not decide them.
    pub(super) words: WordWeights,
    pub(super) expansion: Expansion,
    has_vectors: bool,
    layers: Vec<Layer>,
    classifier: Classifier,
    /// The batch's class for each of the classifier's.
    classes: Vec<u32>,
}

/// Whether the job learns from source documents.
pub(super) fn applies_to(batch: &Batch) -> bool {
    batch.source.is_some() && batch.method != Method::Tpa
}

/// `span` is the share of the whole job that this has.
fn fit(
    batch: &Batch,
    sample: &Sample,
    tokenizer: Tokenizer,
    span: f32,
    progress: &dyn Progress,
) -> Result<Fitted<Mda>, Error> {
    let source = batch.source.as_ref().expect("these methods are refused without source documents");
    let regularised = batch.method != Method::Mda;
    let material =
        phase(progress, "weighing terms", 0.03 * span, || Material::gather(batch, source, tokenizer, progress))?;
    let stack = stack::fit(&material, &batch.options, regularised, span, progress)?;
    phase(progress, "labelling", 0.85 * span, || {
        let expansion = Expansion::of(&stack.layers[0], &material, regularised, progress)?;
        let linear = linearise(&stack, progress)?;
        let Material { vocabulary, weighting, fitted, classes, .. } = material;
        let weights = over_all_classes(linear.slice_move(s![..vocabulary.len(), ..]), &classes, batch.classes.len());
        let Stack { layers, classifier, steps, .. } = stack;
        let words = WordWeights { vocabulary, weighting, weights };
        let mut mda = Mda { words, expansion, has_vectors: fitted.dense.ncols() > 0, layers, classifier, classes };
        let (verdicts, blank) = mda.label(sample, progress)?;
        mda.layers[0].plain.shrink(&fitted);
        let warnings = mda.warnings(batch, blank);
        Ok(Fitted { verdicts, learned: mda, steps, warnings })
    })
}

impl Mda {
    pub(super) fn predict(&self, sample: &Sample, progress: &dyn Progress) -> Result<Verdicts, Canceled> {
        self.label(sample, progress).map(|(verdicts, _)| verdicts)
    }

    /// Also counts the documents that have none of the terms. They keep the black box's label, if they have one.
    fn label(&self, sample: &Sample, progress: &dyn Progress) -> Result<(Verdicts, usize), Canceled> {
        let WordWeights { vocabulary, weighting, weights } = &self.words;
        let width = self.classifier.weights.nrows() / self.layers.len();
        let (mut scores, mut blank) = (Array2::zeros((sample.len(), self.classes.len())), Vec::new());
        let (documents, piece_rows) = (Vec::from_iter(0..sample.len()), size::piece_rows(width));
        for (piece, mut scores) in documents.chunks(piece_rows).zip(scores.axis_chunks_iter_mut(Axis(0), piece_rows)) {
            let mut rows = rows_of(&sample.corpus.select(piece), vocabulary, *weighting, self.has_vectors, progress)?;
            let termless = piece.iter().zip(rows.sparse.rows()).filter(|(_, row)| row.is_empty() && !self.has_vectors);
            blank.extend(termless.map(|(&document, _)| document));
            scores.assign(&self.classifier.bias);
            for (layer, weights) in self.layers.iter().zip(self.classifier.weights.axis_chunks_iter(Axis(0), width)) {
                rows = Rows::from_dense(layer.apply(&rows, progress)?);
                add_product(scores.view_mut(), rows.dense.view(), weights, progress)?;
            }
        }
        // Features too large for single precision say nothing.
        for mut row in scores.rows_mut().into_iter().filter(|row| row.iter().any(|score| score.is_nan())) {
            row.fill(0.0);
        }
        softmax_rows(&mut scores, 1.0);
        let mut verdicts = Verdicts::most_probable(over_all_classes(scores, &self.classes, weights.ncols()), sample);
        if !sample.black_boxes.is_empty() {
            verdicts.restore(blank.iter().copied(), sample);
        }
        Ok((verdicts, blank.len()))
    }

    fn warnings(&self, batch: &Batch, blank: usize) -> Vec<String> {
        let mut warnings = Vec::new();
        let untaught: Vec<_> = (0..).zip(&batch.classes).filter(|(class, _)| !self.classes.contains(class)).collect();
        if let Some((_, first)) = untaught.first() {
            let count = untaught.len();
            warnings.push(format!(
                "Classes that the source documents cannot teach, as none has them: {count}, such as {first:?}."
            ));
        }
        if blank > 0 && batch.documents.black_boxes.is_empty() {
            warnings.push(format!("Documents with no term in use, whose labels are only a guess: {blank}."));
        }
        warnings
    }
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
