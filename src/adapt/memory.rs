//! How much memory a job will need, so that it can wait its turn instead of being killed.
//!
//! Each figure counts the copies of something that are alive at once. `benches/memory.py` holds their sum to what a
//! worker really takes.

use super::{Batch, Method, auto, mda, tpa};
use crate::features::{Census, MOST_DIMENSIONS, TermRules};

/// Threads' stacks, and the allocator's pages that are partly used.
const BASE_BYTES: usize = 5 << 20;
/// Ids, labels, fingerprints and orderings.
const BYTES_PER_DOCUMENT: usize = 160;
/// Its number, in blocks that are not full.
const BYTES_PER_OCCURRENCE: usize = 6;
/// Its spelling and its place in each thread's tables.
const BYTES_PER_DISTINCT_WORD: usize = 80;
/// Its tally, in a table that has just doubled.
const BYTES_PER_DISTINCT_PAIR: usize = 32;
const BYTES_PER_ENTRY: usize = 10;
/// Its spelling, its statistics, and the iterative solver's vectors.
const BYTES_PER_TERM: usize = 300;
const NUMBER: usize = size_of::<f32>();

/// Bytes at the peak of [`super::run`], the batch included. For a job with many terms and classes, it reads every text.
pub fn estimated_memory(batch: &Batch) -> u64 {
    let documents = &batch.documents;
    let contents = batch.contents();
    let census = Census::of(&contents);
    let scores = NUMBER * documents.len() * batch.classes.len() * documents.black_boxes.len();
    let table = batch.table.as_ref().map_or(0, |table| table.bytes());
    let stored = contents.iter().map(|content| content.bytes()).sum::<usize>() + scores + table;
    let read = stored
        + scores
        + documents.len() * BYTES_PER_DOCUMENT
        + census.words.occurrences * BYTES_PER_OCCURRENCE
        + census.words.distinct * BYTES_PER_DISTINCT_WORD;

    let fit = Fit::of(batch);
    let pairs = if fit.rules.pairs { census.pairs } else { Default::default() };
    let learned = |count: usize| (count as f64 * fit.rows as f64 / documents.len() as f64) as usize;
    let counting = learned(pairs.distinct) * BYTES_PER_DISTINCT_PAIR;
    let rows = learned(census.words.entries + pairs.entries / 2) * BYTES_PER_ENTRY;
    let rest = BASE_BYTES + read + counting.max(rows + fit.bytes);

    let capped = |terms: usize| fit.rules.max_features.map_or(terms, |most| terms.min(most as usize));
    let mut terms = capped(census.most_terms(fit.rules.pairs, fit.rules.min_df));
    if terms * fit.bytes_per_term > rest / 2 {
        terms = capped(census.count_terms(fit.rules.pairs, fit.rules.min_df));
    }
    let solving = BASE_BYTES + read + counting.max(rows + fit.bytes + terms * fit.bytes_per_term);
    // A worker first holds the batch's file beside the batch.
    (solving as u64 + mda::estimated_memory(batch)).max(2 * stored as u64)
}

/// What a method takes beyond the documents and their rows of terms.
struct Fit<'a> {
    rules: TermRules<'a>,
    /// The documents that it learns from.
    rows: usize,
    bytes: usize,
    bytes_per_term: usize,
}

impl<'a> Fit<'a> {
    fn of(batch: &'a Batch) -> Self {
        let (documents, classes) = (&batch.documents, batch.classes.len());
        let (count, shape) = (documents.len(), documents.content.shape());
        let (scores, width) = (NUMBER * count * classes, shape.vector_length.unwrap_or(0));
        let rules = |default| batch.options.term_rules(shape.texts, default);
        match batch.method {
            Method::Tpa => {
                let dense = width.min(MOST_DIMENSIONS) + classes * documents.black_boxes.len();
                let side_by_side = if dense > classes { 2 * NUMBER * count * dense } else { 0 };
                let bytes = side_by_side.max(2 * scores) + NUMBER * (2 * count * width + 4 * dense * dense);
                let bytes_per_term = BYTES_PER_TERM + NUMBER * (2 * dense + 2 * classes);
                Self { rules: rules(tpa::TERMS), rows: count, bytes, bytes_per_term }
            }
            Method::Auto => {
                let rows = count.min(auto::MOST_TRAINING_ROWS);
                let default = TermRules {
                    pairs: true,
                    min_df: 2,
                    max_features: Some(auto::most_terms(classes) as u32),
                    ..tpa::TERMS
                };
                let vectors = shape.vector_length.map_or(0, |width| memory_for_vectors(batch, width) as usize);
                let bytes = 2 * scores + 7 * NUMBER * rows * classes + vectors;
                Self { rules: rules(default), rows, bytes, bytes_per_term: BYTES_PER_TERM + 7 * NUMBER * classes }
            }
            // `mda` counts its own dense algebra.
            Method::Mda | Method::MdaTr => {
                let rules = rules(TermRules { pairs: true, ..tpa::TERMS });
                Self { rules, rows: count, bytes: 3 * scores + 2 * NUMBER * count * width, bytes_per_term: 0 }
            }
        }
    }
}

/// What vectors of this width add to [`estimated_memory`], when an encoder makes them.
pub fn memory_for_vectors(batch: &Batch, width: usize) -> u64 {
    const COPIES: usize = 2;
    const BYTES_FOR_NEIGHBOURS: usize = 1000;
    const MATRICES: usize = 5;
    let (rows, order) = (batch.documents.len().min(auto::MOST_TRAINING_ROWS), width.min(MOST_DIMENSIONS));
    let working = rows * BYTES_FOR_NEIGHBOURS + MATRICES * NUMBER * (rows * batch.classes.len() + order * order);
    (COPIES * NUMBER * width * (batch.documents.len() + rows) + working) as u64
}
