//! Naive Bayes with several components for a class: term weights for each, summed as probabilities within the class.

use ndarray::{Array1, Array2};

use super::record::{Record, Stored, Unreadable};
use super::scorer::{Piece, Scorer};
use super::terms;
use crate::adapt::softmax::highest;
use crate::adapt::vector_math::{exp, fold_lanes, ln};
use crate::adapt::word_weights::WordWeights;
use crate::progress::{Canceled, Progress};

pub(super) const KIND: &str = "mixture";

#[derive(Debug, Clone)]
pub(super) struct Mixture {
    /// Its weights are the mean of each class's components, and are only shown.
    words: WordWeights,
    /// Terms by components.
    components: Array2<f32>,
    log_shares: Array1<f32>,
    /// The class of each component, in rising order.
    owners: Vec<u32>,
}

impl Scorer for Mixture {
    fn score(&self, piece: &Piece, informed: &mut [bool], progress: &dyn Progress) -> Result<Array2<f32>, Canceled> {
        let rows = terms::rows(&self.words, piece, informed, progress)?;
        let components = rows.dot(self.components.view(), progress)? + &self.log_shares;
        let mut scores = Array2::zeros((rows.len(), self.words.weights.ncols()));
        for ((scores, components), terms) in scores.rows_mut().into_iter().zip(components.rows()).zip(rows.rows()) {
            if !terms.is_empty() {
                let components = components.to_slice().expect("standard layout");
                sum_components(components, &self.owners, scores.into_slice().expect("standard layout"));
            }
        }
        Ok(scores)
    }

    fn word_weights(&self) -> Option<&WordWeights> {
        Some(&self.words)
    }
}

/// Each class's log-odds from its components', with a mean of 0.
fn sum_components(components: &[f32], owners: &[u32], classes: &mut [f32]) {
    let mut rest = components;
    for (score, run) in classes.iter_mut().zip(owners.chunk_by(u32::eq)) {
        let own = rest.split_off(..run.len()).expect("a score for each component");
        *score = match own {
            &[only] => only,
            _ => highest(own) + ln(own.iter().map(|score| exp(score - highest(own))).sum()),
        };
    }
    let mean = fold_lanes(classes, 0.0, |a, b| a + b) / classes.len() as f32;
    classes.iter_mut().for_each(|score| *score -= mean);
}

impl Stored for Mixture {
    fn to_record(&self) -> Record {
        Record::default()
            .with("kind", KIND)
            .with_part("words", &self.words)
            .with_array("components", &self.components)
            .with_array("log_shares", &self.log_shares)
            .with_list("owners", &self.owners)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            words: record.part("words")?,
            components: record.array("components")?,
            log_shares: record.array("log_shares")?,
            owners: record.list("owners")?,
        })
    }
}
