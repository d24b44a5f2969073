//! From a [`Batch`] to an [`Outcome`]: the methods, and what is done before and after each of them.

mod auto;
mod batch;
mod correct;
mod document_id;
mod fitted;
mod gain_interval;
mod interpretation;
mod mda;
mod memory;
mod model;
mod options;
mod predictions;
mod report;
mod results;
mod rules;
mod run;
mod sample;
mod softmax;
mod source;
pub mod spot_check;
mod temperature;
mod tpa;
mod vector_math;
mod word_weights;

pub use batch::{Batch, BlackBox, Documents, Embeddings, EncoderStamp, SourceDocuments};
pub use document_id::DocumentId;
pub use gain_interval::gain_interval;
pub use interpretation::{Interpretation, LoneScore, NonAnswer, ScoreScale};
pub use memory::{estimated_memory, memory_for_vectors};
pub use model::{Expected, Model, Record, Stored, Unreadable};
pub use options::{FeatureWeighting, FitOn, Method, Options, Regularizer, ScoreKind, StopWords};
pub use report::{ClassReport, Report, ReviewEntry, Step, TermMass, Transition};
pub use results::{Results, Summary};
pub use run::{Outcome, run, run_with};
pub use word_weights::WeightedWord;

use crate::denoise::SolveError;
use crate::progress::Canceled;

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("canceled")]
    Canceled,
    /// The batch is valid but the method cannot finish it; the message says what to change.
    #[error("{0}")]
    Unsolvable(String),
}

impl From<Canceled> for Error {
    fn from(_: Canceled) -> Self {
        Self::Canceled
    }
}

impl From<SolveError> for Error {
    fn from(error: SolveError) -> Self {
        match error {
            SolveError::Canceled(_) => Self::Canceled,
            SolveError::IllConditioned => Self::Unsolvable(error.to_string()),
        }
    }
}
