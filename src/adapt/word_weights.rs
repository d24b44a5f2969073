//! Weights of words toward classes: the part of a model that a person can read.

use std::collections::BTreeMap;

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::features::{Corpus, Vocabulary, Weighting};
use crate::progress::Unwatched;

/// How many words a list in a report or an explanation holds at most.
pub(super) const WORDS_SHOWN: usize = 15;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct WeightedWord {
    /// A word, a pair of words, or the name of a given feature.
    pub word: String,
    /// Comparable within one list.
    pub weight: f32,
}

/// A document's row of terms, times `weights`, is added to its classes' scores.
#[derive(Debug, Clone)]
pub(super) struct WordWeights {
    pub(super) vocabulary: Vocabulary,
    pub(super) weighting: Weighting,
    /// Terms by classes.
    pub(super) weights: Array2<f32>,
}

/// Word weights, and the weight that they have in a model.
pub(super) type WeightedTerms<'a> = (f32, &'a WordWeights);

impl WordWeights {
    /// For each class, the columns with the highest weights times `factor`, as `(that product, column)`.
    fn extremes(&self, factor: f32) -> Vec<Vec<(f32, usize)>> {
        let mut lists = vec![Vec::new(); self.weights.ncols()];
        let mut bars = vec![0.0; lists.len()];
        let weights = self.weights.as_standard_layout();
        for (column, row) in weights.as_slice().expect("standard layout").chunks_exact(bars.len()).enumerate() {
            // Few rows have a weight above its bar, and this test vectorises.
            if !row.iter().zip(&bars).fold(false, |found, (weight, &bar)| found | (factor * weight > bar)) {
                continue;
            }
            for ((list, bar), weight) in lists.iter_mut().zip(&mut bars).zip(row.iter().map(|weight| factor * weight)) {
                if weight > *bar {
                    list.insert(list.partition_point(|&(other, _)| other >= weight), (weight, column));
                    list.truncate(WORDS_SHOWN);
                    *bar = list.get(WORDS_SHOWN - 1).map_or(0.0, |last| last.0);
                }
            }
        }
        lists
    }
}

/// For each class, the words that pull most toward it and those that push most away.
pub(super) fn strongest_words(views: &[WeightedTerms], classes: usize) -> Vec<[Vec<WeightedWord>; 2]> {
    let of_each_class = |sign: f32| {
        let extremes: Vec<_> = views.iter().map(|(weight, view)| view.extremes(sign * weight)).collect();
        Vec::from_iter((0..classes).map(|class| {
            strongest(views.iter().zip(&extremes).flat_map(|((_, view), lists)| {
                let list = lists.get(class).into_iter().flatten();
                list.map(move |&(strength, column)| (view.vocabulary.term(column), sign * strength))
            }))
        }))
    };
    let (up, down) = rayon::join(|| of_each_class(1.0), || of_each_class(-1.0));
    up.into_iter().zip(down).map(Into::into).collect()
}

/// The words of the corpus's first document, the weightiest first: positive for `label`, negative for `rival`.
pub(super) fn deciding_words(views: &[WeightedTerms], corpus: &Corpus, label: u32, rival: u32) -> Vec<WeightedWord> {
    by_weight(views.iter().flat_map(|(weight, view)| {
        let rows = view.vocabulary.rows(corpus, view.weighting, &Unwatched).expect("nobody can cancel this");
        // A class that only answers have is past the method's columns.
        let toward = |column: usize, class: u32| view.weights.get((column, class as usize)).unwrap_or(&0.0);
        let pull = |column: usize| weight * (toward(column, label) - toward(column, rival));
        (rows.row(0).iter())
            .map(|entry| (view.vocabulary.term(entry.column as usize), entry.value * pull(entry.column as usize)))
            .collect::<Vec<_>>()
    }))
}

/// Adds up the weights of each word, and keeps the largest in size.
pub(super) fn strongest(weights: impl Iterator<Item = (String, f32)>) -> Vec<WeightedWord> {
    by_weight(weights).into_iter().take(WORDS_SHOWN).collect()
}

fn by_weight(weights: impl Iterator<Item = (String, f32)>) -> Vec<WeightedWord> {
    let mut sums = BTreeMap::new();
    weights.for_each(|(word, weight)| *sums.entry(word).or_insert(0.0) += weight);
    let telling = sums.into_iter().filter(|&(_, weight)| weight != 0.0);
    let mut words: Vec<_> = telling.map(|(word, weight)| WeightedWord { word, weight }).collect();
    words.sort_by(|a, b| b.weight.abs().total_cmp(&a.weight.abs()));
    words
}
