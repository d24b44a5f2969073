//! The business rules, which come last and yield only to a confirmed label.

use super::{Options, Results, Step};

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
    pub(super) fn enforce(&self, results: &mut Results) -> Vec<Step> {
        let (mut protected, mut unsure) = (0, 0);
        for row in 0..results.len() {
            let is_open = !results.confirmed[row] && results.changed(row);
            let Some(original) = results.original_label(row).filter(|_| is_open) else { continue };
            if self.protected[original as usize] {
                (results.labels[row], protected) = (original, protected + 1);
            } else if self.min_change_confidence.is_some_and(|least| f64::from(results.confidence(row)) < least) {
                (results.labels[row], unsure) = (original, unsure + 1);
            }
        }
        let steps = [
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
