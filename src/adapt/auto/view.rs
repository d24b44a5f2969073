//! A way of looking at the documents, such as by their words: what it says of each teacher, and of later documents.

use ndarray::{Array1, Array2};

use super::scores::{add_to_rows, column_means, inverse, spread};
use crate::adapt::model::{Member, Mixture, Neighbours, VectorMap};
use crate::adapt::word_weights::WordWeights;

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
pub(super) enum Reader {
    Words(WordWeights),
    Topics(Mixture, f32),
    Directions(VectorMap),
    Neighbours(Neighbours, f32),
}

impl Reader {
    /// Multiplies whatever it reads from now on.
    pub(super) fn scale(&mut self, factor: f32) {
        match self {
            Self::Words(WordWeights { weights, .. }) | Self::Directions(VectorMap { weights, .. }) => {
                *weights *= factor
            }
            Self::Topics(_, weight) | Self::Neighbours(_, weight) => *weight *= factor,
        }
    }

    pub(super) fn into_member(self) -> Member {
        match self {
            Self::Words(words) => Member::new(1.0, words),
            Self::Topics(topics, weight) => Member::new(weight, topics),
            Self::Directions(directions) => Member::new(1.0, directions),
            Self::Neighbours(neighbours, weight) => Member::new(weight, neighbours),
        }
    }
}
