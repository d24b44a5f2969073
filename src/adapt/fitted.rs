//! What a method makes of the batch that it is fitted on.

use super::Step;
use super::model::Ensemble;
use super::predictions::Predictions;

pub(super) struct Fitted {
    pub(super) predictions: Predictions,
    /// Labels later documents.
    pub(super) ensemble: Ensemble,
    pub(super) steps: Vec<Step>,
    pub(super) warnings: Vec<String>,
}

/// A method that corrects a black box may find nothing to go on.
pub(super) enum Attempt {
    Fitted(Box<Fitted>),
    /// The batch gives no evidence, for this reason: a clause such as "no word is shared".
    Declined(String),
}
