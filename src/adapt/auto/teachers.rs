//! The documents that the method learns from, and what the black box says of them.

use ndarray::{Array2, ArrayView2, s};

use super::scores::{Standardised, best_classes, one_hot, rows_mut};
use crate::adapt::sample::{Sample, class_counts};
use crate::adapt::softmax::softmax_rows;
use crate::features::{Corpus, are_alike};

/// More teachers add no accuracy. The other documents are labelled as later arrivals are, which bounds the memory.
pub(in crate::adapt) const MOST_TEACHERS: usize = 50_000;
/// A batch-wide statistic is measured on about this many scores, and on ten documents a class or more.
const PROBE_SCORES: usize = 40_000;

/// One row of the sample for each distinct content, so that copies never vouch for one another.
pub(super) struct Teachers {
    /// In the sample's order, which is that of a hash: any run of them is a fair sample.
    pub(super) rows: Vec<usize>,
    pub(super) corpus: Corpus,
}

impl Teachers {
    pub(super) fn choose(sample: &Sample) -> Self {
        let distinct = sample.distinct_rows();
        let (first, rest) = distinct.split_at(distinct.len().min(MOST_TEACHERS));
        let confirmed = rest.iter().filter(|&&row| sample.known_labels[row].is_some()).take(MOST_TEACHERS);
        let rows: Vec<usize> = first.iter().chain(confirmed).copied().collect();
        Self { corpus: sample.corpus.select(&rows), rows }
    }

    /// For each row of the sample, the teacher that has its content.
    pub(super) fn of_each_row(&self, sample: &Sample) -> Vec<Option<u32>> {
        let mut teachers = vec![None; sample.len()];
        for (teacher, &row) in (0..).zip(&self.rows) {
            let copies = sample.fingerprints[row..].iter().take_while(|&&copy| copy == sample.fingerprints[row]);
            // A copy of the text with another vector is judged by its own.
            let alike = |&copy: &usize| {
                copy == row || sample.corpus.vectors().is_none_or(|all| are_alike(all.row(row), all.row(copy)))
            };
            (row..row + copies.count()).filter(alike).for_each(|copy| teachers[copy] = Some(teacher));
        }
        teachers
    }
}

/// Every list and matrix has a row for each teacher.
pub(super) struct Lesson {
    /// The black box's log-probabilities, each row with a mean of 0.
    pub(super) logits: Array2<f32>,
    /// What the views learn: the black box's probabilities, or a confirmed label as a certainty.
    pub(super) targets: Array2<f32>,
    /// The black box's.
    pub(super) labels: Vec<u32>,
    /// Of `labels`, for each class.
    pub(super) counts: Vec<usize>,
    pub(super) known: Vec<Option<u32>>,
    /// The black box gave labels without scores.
    pub(super) bare: bool,
    /// `labels` on the probe, as a matrix.
    pub(super) label_pattern: Standardised,
}

impl Lesson {
    pub(super) fn new(logits: Array2<f32>, known: Vec<Option<u32>>, bare: bool) -> Self {
        let (labels, classes) = (best_classes(logits.view()), logits.ncols());
        let mut targets = logits.clone();
        softmax_rows(&mut targets, 1.0);
        for (row, known) in rows_mut(&mut targets).zip(&known).filter_map(|(row, known)| Some((row, (*known)?))) {
            row.fill(0.0);
            row[known as usize] = 1.0;
        }
        let label_pattern = Standardised::new(one_hot(&labels[..probe(&logits).nrows()], classes));
        Self { counts: class_counts(&labels, classes), logits, targets, labels, known, bare, label_pattern }
    }

    pub(super) fn len(&self) -> usize {
        self.labels.len()
    }

    pub(super) fn classes(&self) -> usize {
        self.counts.len()
    }

    /// How many examples a class has on average, leaving out the largest class and the empty ones.
    pub(super) fn examples(&self) -> f32 {
        let others = self.counts.iter().filter(|&&count| count > 0).count() - 1;
        (self.len() - self.counts.iter().max().unwrap_or(&0)) as f32 / others.max(1) as f32
    }
}

/// The leading rows, on which batch-wide statistics are measured.
pub(super) fn probe(matrix: &Array2<f32>) -> ArrayView2<'_, f32> {
    let (len, classes) = matrix.dim();
    matrix.slice(s![..len.min((PROBE_SCORES / classes).max(10 * classes)), ..])
}
