//! 1 for a document's original label, and 0 for the other classes. With a small weight it settles ties.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "original_label";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct OriginalLabel;

impl Scorer for OriginalLabel {
    fn score(&self, piece: &Piece, _: &mut [bool], _: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let Piece { sample, rows, .. } = piece;
        let mut scores = Array2::zeros((rows.len(), sample.black_boxes[0].probabilities.ncols()));
        for (place, &row) in rows.iter().enumerate() {
            scores[[place, sample.original_labels[row] as usize]] = 1.0;
        }
        Ok(scores)
    }
}

impl Stored for OriginalLabel {
    fn to_record(&self) -> Record {
        Record::default().with("kind", KIND)
    }

    fn from_record(_: &Record) -> Result<Self, Unreadable> {
        Ok(Self)
    }
}
