//! Cross-validation on the labelled documents.
//!
//! They come from another domain, so their best setting is not the target's: it leans on the source's own words. Of
//! the penalties that they cannot tell apart, the stronger leans on those less.

use ndarray::{Array2, Axis};

use super::logistic::{Classifier, Examples, Models};
use crate::progress::{Canceled, Progress};

pub(super) const FOLDS: usize = 5;
/// With fewer documents to hold out, the choice would be noise.
const FEWEST_HELD_OUT: usize = 20;
/// `C` times the spread of the features, in half decades: from barely fitting to barely penalised.
const INVERSE_PENALTIES: [f32; 10] = [0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0, 3000.0];
const UNTUNED_INVERSE_PENALTY: f32 = 10.0;
/// A held-out loss is then right to a small part of its standard error.
const FOLD_TOLERANCE: f32 = 2e-2;
const FINAL_TOLERANCE: f32 = 2e-3;

/// The fold of each document, if it is ever held out.
pub(super) struct Folds(Vec<Option<usize>>);

/// How well one setting did on the held-out documents.
#[derive(Clone)]
pub(super) struct Trial {
    pub(super) inverse_penalty: f32,
    pub(super) accuracy: f64,
    pub(super) loss: f64,
    standard_error: f64,
    weights: Array2<f32>,
}

impl Folds {
    /// Deals each class out in turn. Copies, which stand side by side, share a fold; a class with one distinct
    /// document is never held out. `None` if that leaves too few.
    pub(super) fn deal(labels: &[u32], fingerprints: &[u64], classes: usize) -> Option<Self> {
        let (mut dealt, mut last) = (vec![0; classes], vec![None; classes]);
        let turns: Vec<usize> = (labels.iter().map(|&label| label as usize).zip(fingerprints))
            .map(|(class, &fingerprint)| {
                dealt[class] += usize::from(last[class].replace(fingerprint) != Some(fingerprint));
                dealt[class] + class
            })
            .collect();
        let fold = |(turn, &label): (usize, &u32)| (dealt[label as usize] > 1).then_some(turn % FOLDS);
        let held_out: usize = dealt.iter().filter(|&&count| count > 1).sum();
        (held_out >= FEWEST_HELD_OUT).then(|| Self(turns.into_iter().zip(labels).map(fold).collect()))
    }

    /// Loosens the penalty until the held-out loss rises, and takes the strongest that is as good as the best.
    pub(super) fn choose_penalty(&self, examples: &Examples, progress: &dyn Progress) -> Result<Trial, Canceled> {
        let mut trials: Vec<Trial> = Vec::new();
        for inverse_penalty in INVERSE_PENALTIES {
            let start = trials.last().map_or_else(|| examples.blank(FOLDS), |last| last.weights.clone());
            let trial = self.trial(examples, start, inverse_penalty / examples.spread, progress)?;
            if trials.last().is_some_and(|last| trial.loss >= last.loss) {
                break;
            }
            trials.drain(..trials.len().saturating_sub(1));
            trials.push(trial);
        }
        let best = trials.pop().expect("the first trial is always kept");
        Ok(trials.pop().filter(|stronger| stronger.is_as_good_as(&best)).unwrap_or(best))
    }

    /// The setting of `earlier`, on other features of the same documents.
    pub(super) fn repeat(
        &self,
        earlier: &Trial,
        examples: &Examples,
        progress: &dyn Progress,
    ) -> Result<Trial, Canceled> {
        self.trial(examples, earlier.weights.clone(), earlier.inverse_penalty, progress)
    }

    fn trial(
        &self,
        examples: &Examples,
        start: Array2<f32>,
        inverse_penalty: f32,
        progress: &dyn Progress,
    ) -> Result<Trial, Canceled> {
        let models = Models { count: FOLDS, hidden_from: &self.0 };
        let weights = examples.fit(start, models, inverse_penalty, FOLD_TOLERANCE, progress)?;
        let judged = examples.held_out(weights.view(), models, progress)?;
        let mean = |of: &dyn Fn(&(f64, bool)) -> f64| judged.iter().map(of).sum::<f64>() / judged.len() as f64;
        let loss = mean(&|document| document.0);
        let standard_error = (mean(&|document| (document.0 - loss).powi(2)) / judged.len() as f64).sqrt();
        Ok(Trial { inverse_penalty, accuracy: mean(&|document| f64::from(document.1)), loss, standard_error, weights })
    }
}

impl Trial {
    /// The one-standard-error rule.
    pub(super) fn is_as_good_as(&self, other: &Self) -> bool {
        self.loss <= other.loss + other.standard_error
    }
}

/// Trains on every labelled document, with the setting of `trial` if there is one.
pub(super) fn train(
    examples: &Examples,
    documents: usize,
    trial: Option<&Trial>,
    progress: &dyn Progress,
) -> Result<Classifier, Canceled> {
    let mut start = examples.blank(1);
    for fold in trial.iter().flat_map(|trial| trial.weights.axis_chunks_iter(Axis(0), trial.weights.nrows() / FOLDS)) {
        start.scaled_add(1.0 / FOLDS as f32, &fold);
    }
    let inverse_penalty = trial.map_or(UNTUNED_INVERSE_PENALTY / examples.spread, |trial| trial.inverse_penalty);
    let everything = Models { count: 1, hidden_from: &vec![None; documents] };
    Ok(examples.classifier(examples.fit(start, everything, inverse_penalty, FINAL_TOLERANCE, progress)?.view()))
}
