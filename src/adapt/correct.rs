//! Corrects the black boxes with `auto` or `tpa`, or leaves their labels as they are if the batch gives no evidence.

use super::fitted::{Attempt, Fitted};
use super::model::Ensemble;
use super::predictions::Predictions;
use super::sample::Sample;
use super::{Batch, Error, Method, Step, auto, tpa};
use crate::progress::Progress;

/// The ensemble has no members if the labels were left.
pub(super) fn correct(batch: &Batch, sample: &Sample, progress: &dyn Progress) -> Result<Fitted, Error> {
    let attempt = match sample.lack_of_evidence() {
        Some(reason) => Attempt::Declined(reason.to_owned()),
        None if batch.method == Method::Tpa => tpa::fit(sample, &batch.options, progress)?,
        None => auto::fit(sample, &batch.classes, &batch.options, progress)?,
    };
    Ok(match attempt {
        Attempt::Fitted(mut fitted) => {
            if fitted.predictions.labels == sample.original_labels {
                let reason = "the other documents contradict none of them strongly enough";
                fitted.warnings.push(format!("The black box's labels were kept, because {reason}. {}", advice(sample)));
            }
            *fitted
        }
        Attempt::Declined(reason) => {
            let but = if sample.known_labels.iter().any(Option::is_some) { " where none was confirmed" } else { "" };
            let and = if batch.options.class_priors.is_some() { " and `class_priors` was not applied" } else { "" };
            let warning = format!("The black box's labels were kept{but}{and}, because {reason}. {}", advice(sample));
            Fitted {
                predictions: Predictions::original(sample),
                ensemble: Ensemble::new(Vec::new(), batch.classes.len()),
                steps: vec![Step::declined("denoise", &warning)],
                warnings: vec![warning],
            }
        }
    })
}

/// What would help a batch that was left as it is.
fn advice(sample: &Sample) -> &'static str {
    /// Documents of each class, below which few words recur.
    const FEW: usize = 50;
    if sample.len() < FEW * sample.black_boxes[0].probabilities.ncols() {
        "More documents would help, in one batch or through an adapter, and so would answers to the job's questions."
    } else {
        "Answers to the job's questions would help, and would measure the accuracy."
    }
}
