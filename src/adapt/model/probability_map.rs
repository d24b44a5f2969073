//! A linear map of one black box's probabilities.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::denoise::add_product;
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "probability_map";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct ProbabilityMap {
    /// Its place among the black boxes.
    pub(in crate::adapt) black_box: usize,
    /// Classes by classes.
    pub(in crate::adapt) weights: Array2<f32>,
}

impl Scorer for ProbabilityMap {
    fn score(&self, piece: &Piece, _: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let probabilities = piece.probabilities(self.black_box);
        let mut scores = Array2::zeros(probabilities.raw_dim());
        add_product(scores.view_mut(), probabilities.view(), self.weights.view(), progress)?;
        Ok(scores)
    }
}

impl Stored for ProbabilityMap {
    fn to_record(&self) -> Record {
        Record::default().with("kind", KIND).with("black_box", self.black_box).with_array("weights", &self.weights)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self { black_box: record.value("black_box")?, weights: record.array("weights")? })
    }
}
