//! How much memory a job will need, so that it can wait its turn instead of being killed.

use super::{Batch, Method, mda};

/// Ids, labels, fingerprints and orderings.
const BYTES_PER_DOCUMENT: usize = 160;
const BASE_BYTES: usize = 8 << 20;

/// Bytes at the peak of [`super::run`], the batch included.
pub fn estimated_memory(batch: &Batch) -> u64 {
    let documents = &batch.documents;
    let others = batch.source.iter().map(|source| &source.content).chain(&batch.unlabeled);
    let content = documents.content.bytes() + others.map(|content| content.bytes()).sum::<usize>();
    let score_matrix = 4 * documents.len() * batch.classes.len();
    let (content_copies, score_copies) = match batch.method {
        Method::Tpa if batch.options.ngrams != Some(2) => (3, 3),
        _ => (5, 6),
    };
    let scores = score_matrix * (score_copies + 3 * documents.black_boxes.len());
    (BASE_BYTES + content * content_copies + scores + documents.len() * BYTES_PER_DOCUMENT) as u64
        + mda::estimated_memory(batch)
}

/// What vectors of this width add to [`estimated_memory`], when an encoder makes them.
pub fn memory_for_vectors(batch: &Batch, width: usize) -> u64 {
    const COPIES: usize = 4;
    (COPIES * 4 * width * batch.documents.len()) as u64
}
