//! One black box's word: `ln((1 - doubt) · probability + doubt / classes)`.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::softmax::highest;
use crate::adapt::vector_math::ln;
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "log_probabilities";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct LogProbabilities {
    /// Its place among the black boxes.
    pub(in crate::adapt) black_box: usize,
    /// Above 0: the probability that is spread over all classes, so that none is ruled out.
    pub(in crate::adapt) doubt: f32,
    /// The original label ties with the best class. A vendor with thresholds of its own may name another than its best.
    pub(in crate::adapt) raises_original: bool,
}

impl Scorer for LogProbabilities {
    fn score(&self, piece: &Piece, _: &mut [bool], _: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut scores = piece.probabilities(self.black_box);
        let floor = self.doubt / scores.ncols() as f32;
        scores.mapv_inplace(|probability| ln((1.0 - self.doubt) * probability + floor));
        if self.raises_original {
            for (scores, &row) in scores.rows_mut().into_iter().zip(piece.rows) {
                let scores = scores.into_slice().expect("standard layout");
                scores[piece.sample.original_labels[row] as usize] = highest(scores);
            }
        }
        Ok(scores)
    }
}

impl Stored for LogProbabilities {
    fn to_record(&self) -> Record {
        Record::default()
            .with("kind", KIND)
            .with("black_box", self.black_box)
            .with("doubt", self.doubt)
            .with("raises_original", self.raises_original)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            black_box: record.value("black_box")?,
            doubt: record.value("doubt")?,
            raises_original: record.value("raises_original")?,
        })
    }
}
