//! The classes that have documents enough to learn from. A stray or empty one is left alone, and sways nothing.

use ndarray::{Array1, Array2, ArrayView2, Axis, aview1};

use super::constants::SMALLEST_CLASS;
use crate::adapt::sample::class_counts;

/// Inside `auto`, scores have a column for each learned class only.
pub(super) struct Classes {
    /// In rising order.
    learned: Vec<usize>,
    all: usize,
}

impl Classes {
    pub(super) fn new(labels: &[u32], all: usize) -> Self {
        let counts = class_counts(labels, all);
        let least = (SMALLEST_CLASS * usual_size(&counts)).max(2.0);
        Self { learned: (0..all).filter(|&class| counts[class] as f32 >= least).collect(), all }
    }

    pub(super) fn len(&self) -> usize {
        self.learned.len()
    }

    pub(super) fn column_of(&self, class: u32) -> Option<usize> {
        self.learned.binary_search(&(class as usize)).ok()
    }

    pub(super) fn unlearned(&self) -> Vec<u32> {
        (0..self.all as u32).filter(|&class| self.column_of(class).is_none()).collect()
    }

    /// The columns of the learned classes.
    pub(super) fn narrow(&self, scores: ArrayView2<f32>) -> Array2<f32> {
        if self.len() == self.all {
            return scores.to_owned();
        }
        Array2::from_shape_fn((scores.nrows(), self.len()), |(row, column)| scores[[row, self.learned[column]]])
    }

    /// A column for every class, with zeros for the unlearned.
    pub(super) fn widen(&self, scores: Array2<f32>) -> Array2<f32> {
        if self.len() == self.all {
            return scores;
        }
        let mut wide = Array2::zeros((scores.nrows(), self.all));
        for (column, &class) in scores.columns().into_iter().zip(&self.learned) {
            wide.column_mut(class).assign(&column);
        }
        wide
    }

    pub(super) fn widen_row(&self, scores: &[f32]) -> Array1<f32> {
        self.widen(aview1(scores).insert_axis(Axis(0)).to_owned()).remove_axis(Axis(0))
    }
}

/// The size of the class of an average document that is not in the largest one.
pub(super) fn usual_size(counts: &[usize]) -> f32 {
    let largest = counts.iter().copied().max().unwrap_or(0);
    let (sum, squares) = (counts.iter().sum::<usize>(), counts.iter().map(|count| count * count).sum::<usize>());
    (squares - largest * largest) as f32 / (sum - largest).max(1) as f32
}
