//! A way of looking at the documents, such as by their words: what it says of each teacher, and of later documents.

use ndarray::{Array1, Array2};
use serde::{Deserialize, Serialize};

use super::scores::{add_to_rows, column_means, inverse, spread};
use super::topics::TopicReader;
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
        self.evidence *= factor;
        self.offset *= factor;
        self.readers.iter_mut().for_each(|reader| reader.scale(factor));
        self
    }

    /// The two together, with an equal say.
    pub(super) fn merged(self, other: Self) -> Self {
        let (mut both, other) = (self.standardised(), other.standardised());
        both.evidence += &other.evidence;
        both.offset += &other.offset;
        both.informed.iter_mut().zip(other.informed).for_each(|(informed, too)| *informed |= too);
        both.readers.extend(other.readers);
        both
    }
}

/// The part of a view that is stored with the model.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Reader {
    Words(WordWeights),
    Topics(TopicReader),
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
        match self {
            Self::Words(words) => rows(words)?.dot(words.weights.view(), progress),
            Self::Topics(topics) => topics.read(&rows(&topics.words)?, progress),
        }
    }

    /// Multiplies whatever it reads from now on.
    pub(super) fn scale(&mut self, factor: f32) {
        match self {
            Self::Words(words) => words.weights *= factor,
            Self::Topics(topics) => topics.scale(factor),
        }
    }

    pub(super) fn word_weights(&self) -> Option<&WordWeights> {
        match self {
            Self::Words(words) => Some(words),
            Self::Topics(topics) => Some(&topics.words),
        }
    }
}
