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
        Attempt::Fitted(fitted) => *fitted,
        Attempt::Declined(reason) => {
            let but = if sample.known_labels.iter().any(Option::is_some) { " where none was confirmed" } else { "" };
            let and = if batch.options.class_priors.is_some() { " and `class_priors` was not applied" } else { "" };
            let warning = format!("The black box's labels were kept{but}{and}, because {reason}.");
            Fitted {
                predictions: Predictions::original(sample),
                ensemble: Ensemble::new(Vec::new(), batch.classes.len()),
                steps: vec![Step::declined("denoise", &warning)],
                warnings: vec![warning],
            }
        }
    })
}
