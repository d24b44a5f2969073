//! Kept vectors, each with a row of scores. A document gets the weighted mean of the rows of its nearest.

use ndarray::{Array1, Array2};

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::vector_math::ln;
use crate::features::{VectorSpace, nearest_among};
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "neighbours";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct Neighbours {
    pub(in crate::adapt) space: VectorSpace,
    /// Already placed in `space`.
    pub(in crate::adapt) points: Array2<f32>,
    /// Points by classes.
    pub(in crate::adapt) scores: Array2<f32>,
    /// The weight of the nearest, of the next, and so on for as many as count. There is at least one.
    pub(in crate::adapt) rank_weights: Vec<f32>,
    /// Stands for the mean where a document is like no point, as one without a vector is.
    pub(in crate::adapt) fallback: Array1<f32>,
    /// If the rows are probabilities: the score is `ln(floor + mean)`.
    pub(in crate::adapt) floor: Option<f32>,
}

impl Scorer for Neighbours {
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let queries = self.space.place(piece.vectors().view());
        let found = nearest_among(queries.view(), self.points.view(), self.rank_weights.len(), progress)?;
        let mut means = Array2::zeros((found.len(), self.scores.ncols()));
        for ((mut mean, mut nearest), informed) in means.rows_mut().into_iter().zip(found).zip(informed) {
            nearest.retain(|neighbour| neighbour.similarity > 0.0);
            *informed |= !nearest.is_empty();
            if nearest.is_empty() {
                mean.assign(&self.fallback);
            }
            let total: f32 = self.rank_weights[..nearest.len()].iter().sum();
            for (neighbour, weight) in nearest.iter().zip(&self.rank_weights) {
                mean.scaled_add(weight / total, &self.scores.row(neighbour.row as usize));
            }
        }
        if let Some(floor) = self.floor {
            means.mapv_inplace(|mean| ln(floor + mean.max(0.0)));
        }
        Ok(means)
    }
}

impl Stored for Neighbours {
    fn to_record(&self) -> Record {
        Record::default()
            .with("kind", KIND)
            .with_part("space", &self.space)
            .with_array("points", &self.points)
            .with_array("scores", &self.scores)
            .with_list("rank_weights", &self.rank_weights)
            .with_array("fallback", &self.fallback)
            .with("floor", self.floor)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            space: record.part("space")?,
            points: record.array("points")?,
            scores: record.array("scores")?,
            rank_weights: record.list("rank_weights")?,
            fallback: record.array("fallback")?,
            floor: record.value("floor")?,
        })
    }
}
