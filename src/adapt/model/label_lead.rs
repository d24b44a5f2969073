//! A black box's bare label: `1 + by_rank · (2 · rank - 1)` for its class, and 0 for the others.
//!
//! `rank` is the place of its confidence among those that the job saw for that class, from 0 to 1, and a half if it
//! has none. That takes a confidence for no more than an order.

use ndarray::Array2;

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use crate::adapt::softmax::best_class;
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "label_lead";

#[derive(Debug, Clone)]
pub(in crate::adapt) struct LabelLead {
    /// Its place among the black boxes.
    pub(in crate::adapt) black_box: usize,
    pub(in crate::adapt) by_rank: f32,
    /// Evenly spaced quantiles of each class's confidences. A class may have none.
    pub(in crate::adapt) quantiles: Vec<Vec<f32>>,
}

impl LabelLead {
    pub(in crate::adapt) fn rank(&self, class: u32, confidence: f32) -> f32 {
        let known = self.quantiles.get(class as usize).filter(|known| !known.is_empty() && !confidence.is_nan());
        known.map_or(0.5, |known| {
            let below = known.partition_point(|&other| other < confidence);
            (below + known.partition_point(|&other| other <= confidence)) as f32 / (2 * known.len()) as f32
        })
    }
}

impl Scorer for LabelLead {
    fn score(&self, piece: &Piece, _: &mut [bool], _: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let mut said = piece.sample.black_boxes[self.black_box].select(piece.rows);
        for (mut scores, &confidence) in
            said.probabilities.rows_mut().into_iter().zip(said.confidences.iter().flatten())
        {
            let rank = self.rank(best_class(scores.as_slice().expect("standard layout")), confidence);
            scores *= 1.0 + self.by_rank * (2.0 * rank - 1.0);
        }
        Ok(said.probabilities)
    }
}

impl Stored for LabelLead {
    fn to_record(&self) -> Record {
        Record::default()
            .with("kind", KIND)
            .with("black_box", self.black_box)
            .with("by_rank", self.by_rank)
            .with("quantiles", &self.quantiles)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            black_box: record.value("black_box")?,
            by_rank: record.value("by_rank")?,
            quantiles: record.value("quantiles")?,
        })
    }
}
