//! The documents that went from one class to another, and the words in them that pulled that way.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use super::word_weights::strongest;
use super::{Model, Results, WeightedWord};
use crate::features::Content;

/// At most this many of a move's documents are read, evenly spread over it, and as many of those that stayed.
const DOCUMENTS_READ: usize = 100;

/// The documents that went from one class to another.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Move {
    pub from: String,
    pub to: String,
    pub count: u64,
    /// The words in those documents that pulled most toward `to`, each discounted by how common it is in the documents
    /// that stayed. They come from up to 100 that no person confirmed.
    pub words: Vec<WeightedWord>,
}

/// A move whose documents are still to be read.
pub struct MovedRows {
    from: u32,
    to: u32,
    count: usize,
    /// The rows to read: some that moved, then some that stayed in `from`.
    pub sample: Vec<usize>,
    moved_in_sample: usize,
}

/// The `limit` most common moves, the most common first.
pub fn moved_rows(results: &Results, limit: usize) -> Vec<MovedRows> {
    let (mut moves, mut stayed) = (BTreeMap::<_, Vec<usize>>::new(), vec![Vec::new(); results.classes.len()]);
    for (row, (&original, &to)) in results.original_labels.iter().zip(&results.labels).enumerate() {
        if let Some(from) = original.filter(|&from| from != to) {
            moves.entry((from, to)).or_default().push(row);
        } else if original.is_some() {
            stayed[to as usize].push(row);
        }
    }
    let mut moves = Vec::from_iter(moves);
    moves.sort_by_key(|(_, rows)| Reverse(rows.len()));
    let sampled = |((from, to), mut rows): ((u32, u32), Vec<usize>)| {
        let count = rows.len();
        rows.retain(|&row| !results.confirmed[row]);
        let (moved, stayed) = (evenly_spread(&rows), evenly_spread(&stayed[from as usize]));
        MovedRows { from, to, count, moved_in_sample: moved.len(), sample: [moved, stayed].concat() }
    };
    moves.into_iter().take(limit).map(sampled).collect()
}

fn evenly_spread(rows: &[usize]) -> Vec<usize> {
    rows.iter().copied().step_by(rows.len().div_ceil(DOCUMENTS_READ).max(1)).collect()
}

/// What the documents read show of one word.
#[derive(Default)]
struct Tally {
    /// Its summed weight in those that moved.
    pull: f32,
    moved: f32,
    documents: f32,
}

impl MovedRows {
    /// `documents` has the content of each row of the sample.
    pub fn explain(&self, model: &Model, classes: &[String], documents: &[Content]) -> Move {
        let mut tallies = BTreeMap::<_, Tally>::new();
        for (position, document) in documents.iter().enumerate() {
            let moved = f32::from(position < self.moved_in_sample);
            for WeightedWord { word, weight } in model.explain(document, self.to, self.from) {
                let tally = tallies.entry(word).or_default();
                tally.pull += moved * weight;
                tally.moved += moved;
                tally.documents += 1.0;
            }
        }
        // Without the discount, a slight pull of "the" in every document would come first.
        let pulling = tallies.into_iter().filter(|(_, tally)| tally.pull > 0.0);
        let words = strongest(pulling.map(|(word, tally)| (word, tally.pull * tally.moved / tally.documents)));
        let [from, to] = [self.from, self.to].map(|class| classes[class as usize].clone());
        Move { from, to, count: self.count as u64, words }
    }
}
