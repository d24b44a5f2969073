//! A way of looking at the documents, such as by their words: what it says of each teacher, and of later documents.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::scores::{add_to_rows, column_means, inverse, spread};
use super::topics::TopicReader;
use super::vectors::{DirectionReader, NeighbourReader};
use crate::adapt::word_weights::WordWeights;
use crate::features::Corpus;
use crate::progress::{Canceled, Progress};

pub(super) struct View {
    /// What the other teachers say of each teacher's class. Its own score must play no part. All rows have one sum.
    pub(super) evidence: Array2<f32>,
    /// Whether the view sees anything in each teacher.
    pub(super) informed: Vec<bool>,
    /// For a later document, what these read plus `offset` is its `evidence`.
    pub(super) readers: Vec<Reader>,
    pub(super) offset: Array1<f32>,
}

impl View {
    /// Gives the evidence column means of 0 and a spread of 1.
    pub(super) fn standardised(mut self) -> Self {
        let shift = -column_means(self.evidence.view());
        add_to_rows(&mut self.evidence, &shift);
        self.offset += &shift;
        let factor = inverse(spread(self.evidence.view()));
        self.scaled(factor)
    }

    pub(super) fn scaled(mut self, factor: f32) -> Self {
        if factor == 0.0 {
            self.readers.clear();
        }
        self.evidence *= factor;
        self.offset *= factor;
        self.readers.iter_mut().for_each(|reader| reader.scale(factor));
        self
    }

    /// The two together, with an equal say.
    pub(super) fn merged(self, other: Self) -> Self {
        self.standardised().joined(other.standardised())
    }

    /// The sum of the two.
    pub(super) fn joined(mut self, other: Self) -> Self {
        self.evidence += &other.evidence;
        self.offset += &other.offset;
        self.informed.iter_mut().zip(other.informed).for_each(|(informed, too)| *informed |= too);
        self.readers.extend(other.readers);
        self
    }
}

/// The part of a view that is stored with the model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Reader {
    Words(WordWeights),
    Topics(TopicReader),
    Directions(DirectionReader),
    Neighbours(NeighbourReader),
}

impl Reader {
    /// Scores for each document of `corpus`. Sets `informed` for those in which it sees anything.
    pub(super) fn read(
        &self,
        corpus: &Corpus,
        informed: &mut [bool],
        progress: &dyn Progress,
    ) -> Result<Array2<f32>, Canceled> {
        let mut rows = |words: &WordWeights| {
            let rows = words.vocabulary.rows(corpus, words.weighting, progress)?;
            informed.iter_mut().zip(rows.rows()).for_each(|(informed, row)| *informed |= !row.is_empty());
            Ok(rows)
        };
        let vectors = || corpus.vectors().expect("later documents have the shape of the job's");
        match self {
            Self::Words(words) => rows(words)?.dot(words.weights.view(), progress),
            Self::Topics(topics) => topics.read(&rows(&topics.words)?, progress),
            Self::Directions(directions) => directions.read(vectors(), informed, progress),
            Self::Neighbours(neighbours) => neighbours.read(vectors(), informed, progress),
        }
    }

    /// Multiplies whatever it reads from now on.
    pub(super) fn scale(&mut self, factor: f32) {
        match self {
            Self::Words(words) => words.weights *= factor,
            Self::Topics(topics) => topics.scale(factor),
            Self::Directions(directions) => directions.scale(factor),
            Self::Neighbours(neighbours) => neighbours.scale(factor),
        }
    }

    pub(super) fn word_weights(&self) -> Option<&WordWeights> {
        match self {
            Self::Words(words) => Some(words),
            Self::Topics(topics) => Some(&topics.words),
            Self::Directions(_) | Self::Neighbours(_) => None,
        }
    }
}
