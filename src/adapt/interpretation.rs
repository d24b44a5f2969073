//! What the reader made of the classifier's output where the request did not say.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{DocumentId, ScoreKind};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Interpretation {
    /// For each black box; `None` if it gave no numbers. Empty if the job is older than this record.
    pub scales: Vec<Option<ScoreScale>>,
    /// The labels are numbers, which stand for the classes in their order.
    pub numbered_labels: bool,
    /// A sentence for each guess, which names the parameter that overrides it. None quotes a document.
    pub guesses: Vec<String>,
    pub non_answers: Vec<NonAnswer>,
}

/// How one black box's numbers are read. Later documents are read the same way.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct ScoreScale {
    pub kind: ScoreKind,
    /// What certainty is: 1, or 100 for percentages.
    pub whole: f32,
    pub lone: LoneScore,
}

/// What one number is when it comes with one label.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LoneScore {
    /// How sure the classifier is of that label. It gives nothing fuller.
    Confidence,
    /// That label's probability, as in the classifier's fuller rows.
    Probability,
    /// The score of this class of two, whichever label it comes with.
    OfClass(u32),
    /// The score of that label against the other class: the label never varies, and is no verdict.
    OfLabel,
    /// Nothing to do with the classifier.
    Unrelated,
}

/// Something that the classifier gave in place of a class.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NonAnswer {
    /// The first document that has it.
    #[schema(value_type = Value)]
    pub id: DocumentId,
    /// Its first words, which may quote the document.
    pub answer: String,
}
