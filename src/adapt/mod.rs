//! From a [`Batch`] to an [`Outcome`]: the methods, and what is done before and after each of them.

mod answers;
pub mod audit;
mod auto;
mod batch;
mod correct;
mod document_id;
mod explanation;
mod fitted;
mod interpretation;
mod marks;
mod mda;
mod memory;
mod model;
mod moves;
mod options;
mod own_table;
mod predictions;
mod report;
mod results;
mod revision;
mod rules;
mod run;
mod sample;
mod search;
mod softmax;
mod source;
mod stream;
mod subset;
mod temperature;
mod tpa;
mod vector_math;
mod word_weights;

pub use answers::{Answer, Answers, Evidence, Purpose, Question};
pub use audit::gain_interval;
pub use batch::{Batch, BlackBox, Documents, Embeddings, EncoderStamp, SourceDocuments};
pub use document_id::DocumentId;
pub use explanation::Explanation;
pub use interpretation::{Interpretation, LoneScore, NonAnswer, ScoreScale};
pub use memory::{estimated_memory, memory_for_vectors};
pub use model::{Expected, Model, Record, Stored, Unreadable};
pub use moves::{Move, moved_rows};
pub use options::{FeatureWeighting, FitOn, Method, Options, Regularizer, ScoreKind, StopWords};
pub use own_table::OwnTable;
pub use report::{ClassReport, Report, ReviewEntry, Step, TermMass, Transition};
pub use results::{Results, Summary};
pub use revision::Revision;
pub use run::{Outcome, run, run_with};
pub use search::{Filter, Matches, Order};
pub use stream::{DOMAIN_SAMPLE, Earlier, Joined, Stream, is_another_domain};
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
