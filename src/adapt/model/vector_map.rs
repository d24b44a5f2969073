//! A linear map of a document's vector, once that is centred and scaled as the job's were.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::denoise::add_product;
use crate::features::{VectorSpace, is_missing};
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "vector_map";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct VectorMap {
    pub(in crate::adapt) space: VectorSpace,
    /// Dimensions by classes.
    pub(in crate::adapt) weights: Array2<f32>,
}

impl Scorer for VectorMap {
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let vectors = piece.vectors();
        informed.iter_mut().zip(vectors.rows()).for_each(|(informed, vector)| *informed |= !is_missing(vector));
        let mut scores = Array2::zeros((vectors.nrows(), self.weights.ncols()));
        add_product(scores.view_mut(), self.space.place(vectors.view()).view(), self.weights.view(), progress)?;
        Ok(scores)
    }
}

impl Stored for VectorMap {
    fn to_record(&self) -> Record {
        Record::default().with("kind", KIND).with_part("space", &self.space).with_array("weights", &self.weights)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self { space: record.part("space")?, weights: record.array("weights")? })
    }
}
