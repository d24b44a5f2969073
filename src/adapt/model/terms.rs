//! Term weights: a document's row of terms times a matrix. A regression and naive Bayes both come to this.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::word_weights::WordWeights;
use crate::denoise::SparseRows;
use crate::features::Weighting;
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "terms";

const WEIGHTINGS: [(&str, Weighting); 5] = [
    ("raw", Weighting::Raw),
    ("tf_idf", Weighting::TfIdf),
    ("sublinear_tf_idf", Weighting::SublinearTfIdf),
    ("idf", Weighting::Idf),
    ("presence", Weighting::Presence),
];

/// Each document's terms. One that has any is `informed`.
pub(super) fn rows(
    words: &WordWeights,
    piece: &Piece,
    informed: &mut [bool],
    progress: &dyn Progress,
) -> Result<SparseRows, Canceled> {
    let rows = words.vocabulary.rows(&piece.corpus, words.weighting, progress)?;
    informed.iter_mut().zip(rows.rows()).for_each(|(informed, row)| *informed |= !row.is_empty());
    Ok(rows)
}

impl Scorer for WordWeights {
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        rows(self, piece, informed, progress)?.dot(self.weights.view(), progress)
    }

    fn word_weights(&self) -> Option<&WordWeights> {
        Some(self)
    }
}

impl Stored for WordWeights {
    fn to_record(&self) -> Record {
        let (weighting, _) = WEIGHTINGS.iter().find(|named| named.1 == self.weighting).expect("each has a name");
        Record::default()
            .with("kind", KIND)
            .with_part("vocabulary", &self.vocabulary)
            .with("weighting", weighting)
            .with_array("weights", &self.weights)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        let name: String = record.value("weighting")?;
        let (_, weighting) = *WEIGHTINGS.iter().find(|named| named.0 == name).ok_or(Unreadable("weighting".into()))?;
        Ok(Self { vocabulary: record.part("vocabulary")?, weighting, weights: record.array("weights")? })
    }
}
