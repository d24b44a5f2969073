//! The part of a model that answers make. It follows the method, and may add classes to it.

use ndarray::{Array2, Axis};

use super::copies::{Confirmed, Identity};
use super::features::{Features, Inputs, PIECE_ROWS, Scales, Weights};
use super::link::Link;
use crate::adapt::word_weights::{WeightedTerms, WordWeights};
use crate::adapt::{Documents, Results};
use crate::features::Corpus;
use crate::progress::{Canceled, Progress};

/// Where two classes are close, a change of score moves their log-odds about this many times as far.
const LOG_ODDS_PER_SCORE: f32 = 4.0;

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Corrections {
    /// The batch's, then those that only answers have.
    pub classes: Vec<String>,
    pub words: WordWeights,
    pub scales: Scales,
    pub weights: Weights,
    pub link: Link,
    pub by_vector: bool,
    pub confirmed: Confirmed,
}

impl Corrections {
    /// Corrects the method's `results` for later `documents`, of which `corpus` is the content.
    pub(in crate::adapt) fn apply(
        &self,
        results: &mut Results,
        documents: &Documents,
        corpus: Corpus,
        progress: &dyn Progress,
    ) -> Result<(), Canceled> {
        let identities = Identity::of_each(&documents.content, &corpus, self.by_vector, progress)?;
        let (corpus, vectors) =
            (corpus.without_vectors(), self.scales.pack(documents.content.vectors.as_ref(), results.len()));
        let (black_boxes, prior) = (&documents.black_boxes, &results.probabilities);
        let inputs = Inputs { corpus: &corpus, vectors: vectors.view(), black_boxes, prior };
        let features = |rows: &[usize]| Features::new(&self.words.vocabulary, &self.scales, inputs, rows, progress);
        let probabilities = self.probabilities(results.len(), features, |_, _| (), progress)?;
        results.believe(self.classes.clone(), probabilities);
        results.confirm(identities.into_iter().map(|identity| self.confirmed.label(identity)));
        Ok(())
    }

    /// For a job's documents and later ones alike. `adjust` may change the scores of a run of rows.
    pub(super) fn probabilities(
        &self,
        documents: usize,
        features: impl Fn(&[usize]) -> Result<Features, Canceled>,
        adjust: impl Fn(&[usize], &mut Array2<f32>),
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let (mut probabilities, rows) = (Array2::zeros((documents, self.classes.len())), Vec::from_iter(0..documents));
        for (mut piece, rows) in probabilities.axis_chunks_iter_mut(Axis(0), PIECE_ROWS).zip(rows.chunks(PIECE_ROWS)) {
            let features = features(rows)?;
            let mut scores = features.scores(self.words.weights.view(), &self.weights, progress)?;
            adjust(rows, &mut scores);
            piece.assign(&self.link.probabilities(scores, features.prior.view()));
        }
        Ok(probabilities)
    }

    pub(in crate::adapt) fn word_weights(&self) -> WeightedTerms<'_> {
        (LOG_ODDS_PER_SCORE * self.link.share, &self.words)
    }
}
