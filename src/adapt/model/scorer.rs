//! What every kind of scorer does.

use std::fmt::Debug;

use ndarray::Array2;

use super::record::Stored;
use crate::adapt::sample::Sample;
use crate::adapt::word_weights::WordWeights;
use crate::features::Corpus;
use crate::progress::{Canceled, Progress};

/// Gives a document a score for each class, from that document alone. Its record names its `kind`.
pub(in crate::adapt) trait Scorer: Stored + Debug + Send + Sync {
    /// Documents by classes. Sets `informed` for those of which it knows anything beyond the black box's word.
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled>;

    /// What a person is shown of it, in the report and in an explanation.
    fn word_weights(&self) -> Option<&WordWeights> {
        None
    }
}

/// The documents that are scored together: some `rows` of a sample.
pub(in crate::adapt) struct Piece<'a> {
    pub(in crate::adapt) sample: &'a Sample,
    pub(in crate::adapt) rows: &'a [usize],
    /// Of those rows alone.
    pub(in crate::adapt) corpus: Corpus,
}

impl Piece<'_> {
    pub(super) fn vectors(&self) -> &Array2<f32> {
        self.corpus.vectors().expect("later documents have the shape of the job's")
    }

    /// One black box's, with any confidence taken as its label's probability.
    pub(super) fn probabilities(&self, black_box: usize) -> Array2<f32> {
        self.sample.black_boxes[black_box].select(self.rows).into_scores().probabilities
    }
}
