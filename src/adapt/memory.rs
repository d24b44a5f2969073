//! How much memory a job will need, so that it can wait its turn instead of being killed.

use super::{Batch, Method, auto, mda};
use crate::features::MOST_DIMENSIONS;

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
        Method::Auto => (5, 2),
        _ => (5, 6),
    };
    let scores = score_matrix * (score_copies + 3 * documents.black_boxes.len());
    let mut lessons = if batch.method == Method::Tpa { 0 } else { auto_working_memory(batch, content) };
    lessons += documents.content.shape().vector_length.map_or(0, |width| vector_working_memory(batch, width));
    (BASE_BYTES + content * content_copies + scores + lessons + documents.len() * BYTES_PER_DOCUMENT) as u64
        + mda::estimated_memory(batch)
}

/// `auto` keeps several matrices with a row for each teacher, and several with a row for each term.
fn auto_working_memory(batch: &Batch, content_bytes: usize) -> usize {
    const MATRICES: usize = 7;
    /// Less text than this for each term that two documents share is rare.
    const BYTES_PER_TERM: usize = 20;
    let terms = auto::most_terms(batch.classes.len()).min(content_bytes / BYTES_PER_TERM);
    MATRICES * 4 * batch.classes.len() * (batch.documents.len().min(auto::MOST_TEACHERS) + terms)
}

/// What vectors of this width add to [`estimated_memory`], when an encoder makes them.
pub fn memory_for_vectors(batch: &Batch, width: usize) -> u64 {
    const COPIES: usize = 2;
    let teachers = batch.documents.len().min(auto::MOST_TEACHERS);
    (COPIES * 4 * width * (batch.documents.len() + teachers) + vector_working_memory(batch, width)) as u64
}

/// Each teacher's neighbours and further scores, and a few matrices of dimensions by dimensions.
fn vector_working_memory(batch: &Batch, width: usize) -> usize {
    const BYTES_FOR_NEIGHBOURS: usize = 1000;
    const MATRICES: usize = 5;
    let (teachers, width) = (batch.documents.len().min(auto::MOST_TEACHERS), width.min(MOST_DIMENSIONS));
    teachers * BYTES_FOR_NEIGHBOURS + MATRICES * 4 * (teachers * batch.classes.len() + width * width)
}
