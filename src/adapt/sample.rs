//! The documents as a method sees them: read, and in an order that depends only on what they are.
//!
//! Sorting by a hash of the content makes every sum, and so every label, the same however the batch was ordered. It
//! also puts copies side by side, and makes any run of rows a fair sample of the batch.

use std::ops::Range;

use ndarray::{Array2, ArrayRef2, CowArray, Ix2};
use rayon::prelude::*;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::softmax::best_class;
use super::{BlackBox, Documents};
use crate::features::{Corpus, are_alike};
use crate::progress::{Canceled, Progress};

/// Every list has an entry for each row.
pub(super) struct Sample {
    pub(super) corpus: Corpus,
    pub(super) black_boxes: Vec<BlackBox>,
    /// Empty without a black box; the first class where it has no answer.
    pub(super) original_labels: Vec<u32>,
    pub(super) answered: Vec<bool>,
    pub(super) known_labels: Vec<Option<u32>>,
    /// Equal for copies of one content. Among copies, those with a known label come first.
    pub(super) fingerprints: Vec<u64>,
    /// Where the document stood in the batch as sent.
    pub(super) positions: Vec<usize>,
}

impl Sample {
    /// `corpus` holds the content of `documents`, in their order.
    pub(super) fn new(documents: &Documents, corpus: Corpus, progress: &dyn Progress) -> Result<Self, Canceled> {
        let original_labels = &documents.original_labels;
        let tie_break = |position: usize| {
            let scores = documents.black_boxes.iter().fold(0, |hash, black_box| {
                let row = black_box.probabilities.row(position).to_slice().expect("standard layout");
                xxh3_64_with_seed(bytemuck::cast_slice(row), hash)
            });
            // Copies may differ in their vectors, or in punctuation and so in what an encoder makes of them.
            let vector = corpus.vectors().map(|vectors| xxh3_64(bytemuck::cast_slice(&vectors.row(position).to_vec())));
            let text = documents.content.texts().map(|texts| texts.get(position));
            (
                documents.known_labels[position].unwrap_or(u32::MAX),
                scores,
                original_labels[position],
                documents
                    .black_boxes
                    .iter()
                    .find_map(|black_box| Some(black_box.confidences.as_ref()?[position].to_bits())),
                text,
                vector,
                position,
            )
        };
        let mut order: Vec<(u64, usize)> = identities(&corpus, progress)?.into_iter().zip(0..).collect();
        order.par_sort_unstable_by_key(|&(fingerprint, _)| fingerprint);
        for copies in order.chunk_by_mut(|a, b| a.0 == b.0).filter(|copies| copies.len() > 1) {
            copies.sort_by_cached_key(|&(_, position)| tie_break(position));
        }
        progress.checkpoint()?;
        let (fingerprints, positions): (Vec<_>, Vec<_>) = order.into_iter().unzip();
        let judged = if documents.black_boxes.is_empty() { &[][..] } else { &positions };
        Ok(Self {
            corpus: corpus.select(&positions),
            black_boxes: documents.black_boxes.iter().map(|black_box| black_box.select(&positions)).collect(),
            original_labels: judged.iter().map(|&position| original_labels[position].unwrap_or(0)).collect(),
            answered: positions.iter().map(|&position| original_labels[position].is_some()).collect(),
            known_labels: positions.iter().map(|&position| documents.known_labels[position]).collect(),
            fingerprints,
            positions,
        })
    }

    pub(super) fn len(&self) -> usize {
        self.positions.len()
    }

    /// The rows of each distinct content.
    pub(super) fn groups_of_copies(&self) -> impl Iterator<Item = Range<usize>> {
        self.fingerprints.chunk_by(u64::eq).scan(0, |end, copies| {
            *end += copies.len();
            Some(*end - copies.len()..*end)
        })
    }

    /// The first row of each distinct content.
    pub(super) fn distinct_rows(&self) -> Vec<usize> {
        self.groups_of_copies().map(|copies| copies.start).collect()
    }

    /// The black boxes' word on these rows, with any confidence taken as its label's probability.
    pub(super) fn scores(&self, rows: &[usize]) -> Vec<BlackBox> {
        self.black_boxes.iter().map(|black_box| black_box.select(rows).into_scores()).collect()
    }

    /// Why the documents cannot correct one another whatever their words are, if that is so.
    pub(super) fn lack_of_evidence(&self) -> Option<&'static str> {
        let mut labels = self.original_labels.iter().chain(self.known_labels.iter().flatten());
        if self.len() == 1 {
            Some("there is only one document")
        } else if self.fingerprints.first() == self.fingerprints.last() {
            Some("all the documents are alike")
        } else if labels.next().is_some_and(|first| labels.all(|label| label == first)) && !self.has_a_varied_source() {
            Some("the black box gave every document the same class")
        } else {
            None
        }
    }

    /// One loud black box can fix the class of the mean, while another still tells documents apart.
    fn has_a_varied_source(&self) -> bool {
        let varies = |black_box: &BlackBox| {
            let cells = black_box.probabilities.as_slice().expect("standard layout");
            let mut labels = cells.chunks_exact(black_box.probabilities.ncols()).map(best_class);
            labels.next().is_some_and(|first| labels.any(|label| label != first))
        };
        self.black_boxes.len() > 1 && self.black_boxes.iter().any(varies)
    }
}

impl BlackBox {
    /// The mean of the probabilities of one or more.
    pub fn mean(black_boxes: &[Self]) -> CowArray<'_, f32, Ix2> {
        let mut mean = CowArray::from(black_boxes[0].probabilities.view());
        if black_boxes.len() > 1 {
            black_boxes[1..].iter().for_each(|black_box| mean += &black_box.probabilities);
            mean /= black_boxes.len() as f32;
        }
        mean
    }

    /// Its word on these rows, in this order.
    pub(super) fn select(&self, rows: &[usize]) -> Self {
        Self {
            name: self.name.clone(),
            probabilities: select_rows(&self.probabilities, rows),
            labels_only: self.labels_only,
            confidences: self.confidences.as_ref().map(|all| rows.iter().map(|&row| all[row]).collect()),
        }
    }
}

/// What makes documents copies. Two with one text must not vouch for each other just because their vectors differ, so
/// the text decides, unless it is mostly the vectors that tell documents apart, as with pictures under a few captions.
pub(super) fn identities(corpus: &Corpus, progress: &dyn Progress) -> Result<Vec<u64>, Canceled> {
    let contents = corpus.fingerprints(progress)?;
    let Some(vectors) = corpus.vectors().filter(|_| corpus.has_texts()) else { return Ok(contents) };
    let texts = corpus.fingerprints_of_terms(progress)?;
    let mut rows: Vec<usize> = (0..corpus.len()).collect();
    rows.par_sort_unstable_by_key(|&row| (texts[row], contents[row]));
    rows.dedup_by_key(|row| contents[*row]);
    let (mut distinct_texts, mut other_vectors) = (0, 0);
    for same in rows.chunk_by(|&a, &b| texts[a] == texts[b]) {
        distinct_texts += 1;
        other_vectors += same[1..].iter().filter(|&&row| !are_alike(vectors.row(same[0]), vectors.row(row))).count();
    }
    Ok(if other_vectors <= distinct_texts { texts } else { contents })
}

pub(super) fn class_counts(labels: &[u32], classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    labels.iter().for_each(|&label| counts[label as usize] += 1);
    counts
}

/// These rows of a matrix in standard layout, in this order.
pub(super) fn select_rows(matrix: &ArrayRef2<f32>, rows: &[usize]) -> Array2<f32> {
    let (width, numbers) = (matrix.ncols(), matrix.as_slice().expect("standard layout"));
    let mut selected = vec![0.0; rows.len() * width];
    let pairs = selected.par_chunks_exact_mut(width.max(1)).zip(rows).with_min_len(4096);
    pairs.for_each(|(selected, &row)| selected.copy_from_slice(&numbers[row * width..][..width]));
    Array2::from_shape_vec((rows.len(), width), selected).expect("one row for each index")
}
