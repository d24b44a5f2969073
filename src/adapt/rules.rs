//! What the user's word overrides after any method: confirmed labels and the business rules.

use super::predictions::Predictions;
use super::sample::Sample;
use super::{Options, Step};

#[derive(Debug, Clone)]
pub(super) struct Rules {
    pub(super) min_change_confidence: Option<f64>,
    /// For each class.
    pub(super) protected: Vec<bool>,
}

impl Rules {
    pub(super) fn new(options: &Options, classes: &[String]) -> Self {
        let protected = options.protected_classes.as_deref().unwrap_or_default();
        Self {
            min_change_confidence: options.min_change_confidence,
            protected: classes.iter().map(|class| protected.contains(class)).collect(),
        }
    }

    /// Returns a step for each rule that is in force.
    pub(super) fn enforce(&self, predictions: &mut Predictions, sample: &Sample) -> Vec<Step> {
        let (mut confirmed, mut protected, mut unsure) = (0, 0, 0);
        for (row, label) in predictions.labels.iter_mut().enumerate() {
            if let Some(known) = sample.known_labels[row] {
                *label = known;
                predictions.probabilities.row_mut(row).fill(0.0);
                predictions.probabilities[[row, known as usize]] = 1.0;
                confirmed += 1;
            } else if let Some(&original) =
                sample.original_labels.get(row).filter(|&original| sample.answered[row] && original != label)
            {
                let confidence = f64::from(predictions.probabilities[[row, *label as usize]]);
                if self.protected[original as usize] {
                    (*label, protected) = (original, protected + 1);
                } else if self.min_change_confidence.is_some_and(|least| confidence < least) {
                    (*label, unsure) = (original, unsure + 1);
                }
            }
        }
        let steps = [
            (confirmed > 0, "known_label", format!("Confirmed labels kept: {confirmed}.")),
            (self.protected.contains(&true), "protected_classes", format!("Moves out of them undone: {protected}.")),
            (
                self.min_change_confidence.is_some(),
                "min_change_confidence",
                format!("Changes below it undone: {unsure}."),
            ),
        ];
        steps.into_iter().filter(|step| step.0).map(|(_, name, reason)| Step::taken(name, reason)).collect()
    }
}
