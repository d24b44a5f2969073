//! A job's labels, and their summary.

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::softmax::best_class_or;
use super::{Batch, EncoderStamp, ScoreKind};
use crate::features::Strings;

/// A row for each document, in the order sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Results {
    pub classes: Vec<String>,
    /// As in [`super::Documents::ids`].
    pub ids: Strings,
    pub labels: Vec<u32>,
    /// As in [`super::Documents::original_labels`].
    pub original_labels: Vec<Option<u32>>,
    /// Documents by classes, in standard layout; rows sum to 1. Where a business rule holds a label in place,
    /// the row still shows what the method believes.
    pub probabilities: Array2<f32>,
    /// A person gave the label, to this document or a copy of it.
    pub confirmed: Vec<bool>,
    /// In a revision 0 that known labels have corrected, the probabilities before they did.
    pub prior: Option<Array2<f32>>,
}

impl Results {
    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub fn original_label(&self, row: usize) -> Option<u32> {
        self.original_labels[row]
    }

    /// False if the documents came without a black box.
    pub fn has_original_labels(&self) -> bool {
        self.original_labels.iter().any(Option::is_some)
    }

    pub fn changed(&self, row: usize) -> bool {
        self.original_label(row).is_some_and(|original| original != self.labels[row])
    }

    pub fn confidence(&self, row: usize) -> f32 {
        self.probabilities[[row, self.labels[row] as usize]]
    }

    /// Of a revision 0: the method's probabilities, before any answer.
    pub(super) fn prior(&self) -> &Array2<f32> {
        self.prior.as_ref().unwrap_or(&self.probabilities)
    }

    /// Gives each row its most probable class. A tie goes to the original label.
    pub(super) fn believe(&mut self, classes: Vec<String>, probabilities: Array2<f32>) {
        let rows = probabilities.as_slice().expect("standard layout").chunks_exact(classes.len());
        self.labels = rows.zip(&self.original_labels).map(|(row, &original)| best_class_or(row, original)).collect();
        (self.classes, self.probabilities) = (classes, probabilities);
        self.confirmed.fill(false);
    }

    /// `labels` has an entry for each row.
    pub(super) fn confirm(&mut self, labels: impl IntoIterator<Item = Option<u32>>) {
        for (row, label) in labels.into_iter().enumerate().filter_map(|(row, label)| Some((row, label?))) {
            (self.labels[row], self.confirmed[row]) = (label, true);
            self.probabilities.row_mut(row).fill(0.0);
            self.probabilities[[row, label as usize]] = 1.0;
        }
    }

    /// The class that the label won against: the original label if it changed, or else the runner-up.
    pub fn rival(&self, row: usize) -> u32 {
        let label = self.labels[row];
        let others = (0..).zip(self.probabilities.row(row)).filter(|&(class, _)| class != label);
        let runner_up = || others.max_by(|a, b| a.1.total_cmp(b.1)).map_or(label, |(class, _)| class);
        self.original_label(row).filter(|&original| original != label).unwrap_or_else(runner_up)
    }
}

/// A finished job in a few numbers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Summary {
    /// How many documents have a new label.
    pub changed: u64,
    /// `changed`, as a share of the batch.
    pub changed_share: f64,
    pub mean_confidence: f64,
    /// How the scores were read, whether stated or inferred.
    pub score_kind: Option<ScoreKind>,
    /// How many documents the classifier gave no answer for. Their `original_label` is null.
    #[serde(default)]
    pub unanswered: u64,
    /// What was guessed in reading the batch, and the parameter that overrides each guess.
    #[serde(default)]
    pub guesses: Vec<String>,
    /// The sentence encoder that read the texts. Null if there was none.
    #[serde(default)]
    pub encoder: Option<String>,
}

impl Summary {
    pub(super) fn of(results: &Results, batch: &Batch, encoder: Option<&EncoderStamp>) -> Self {
        let read = Self {
            changed: 0,
            changed_share: 0.0,
            mean_confidence: 0.0,
            score_kind: batch.score_kind,
            unanswered: batch.documents.unanswered() as u64,
            guesses: batch.interpretation.guesses.clone(),
            encoder: encoder.map(|stamp| stamp.name.clone()),
        };
        read.counting(results)
    }

    pub(super) fn counting(self, results: &Results) -> Self {
        let rows = 0..results.len();
        let changed = rows.clone().filter(|&row| results.changed(row)).count();
        let confidence: f64 = rows.map(|row| f64::from(results.confidence(row))).sum();
        let share = |sum: f64| (sum / results.len() as f64 * 1e6).round() / 1e6;
        Self {
            changed: changed as u64,
            changed_share: share(changed as f64),
            mean_confidence: share(confidence),
            ..self
        }
    }
}
