//! What a person has said of a batch's documents.

use foldhash::HashSet;

use crate::adapt::{Batch, Documents};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Answer {
    /// The document's position in the batch as sent.
    pub row: usize,
    /// `None` is "cannot tell".
    pub label: Option<u32>,
    /// We chose the document. One that a person chose may have been chosen because its label was wrong.
    pub asked: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Answers {
    /// The batch's classes, then those that only answers have.
    pub classes: Vec<String>,
    /// The oldest first, and at most one for a document.
    pub given: Vec<Answer>,
}

impl Answers {
    /// Those that came with the batch, as `known_label`. None is older than another, so they go by class.
    pub fn known(batch: &Batch) -> Self {
        let known = batch.documents.known_labels.iter().enumerate().filter(|(_, label)| label.is_some());
        let mut given: Vec<_> = known.map(|(row, &label)| Answer { row, label, asked: false }).collect();
        given.sort_by_key(|answer| answer.label);
        Self { classes: batch.classes.clone(), given }
    }

    /// Adds `later` answers, whose classes begin with these. Each replaces any earlier one on its document.
    pub fn extend(&mut self, later: Self) {
        let replaced: HashSet<_> = later.given.iter().map(|answer| answer.row).collect();
        self.given.retain(|answer| !replaced.contains(&answer.row));
        self.given.extend(later.given);
        self.classes = later.classes;
    }

    /// Makes these the documents' known labels, of which there are `own` classes. False if those do not say all: they
    /// have no "cannot tell" and no new class, and where most are corrections, they would be taken for a list of mistakes.
    pub fn set_known_labels(&self, documents: &mut Documents, own: usize) -> bool {
        let known = |answer: &Answer| answer.label.filter(|&class| (class as usize) < own);
        documents.known_labels.fill(None);
        self.given.iter().for_each(|answer| documents.known_labels[answer.row] = known(answer));
        let corrections = self.given.iter().filter(|answer| answer.label != documents.original_labels[answer.row]);
        let needs_origin = 2 * corrections.count() > self.given.len() && self.given.iter().any(|answer| answer.asked);
        !needs_origin && self.given.iter().all(|answer| known(answer).is_some())
    }

    /// Drops each class past the batch's `own` that no answer has.
    pub fn drop_unused_classes(&mut self, own: usize) {
        let used: HashSet<_> = self.given.iter().filter_map(|answer| answer.label).collect();
        let kept: Vec<u32> =
            (0..self.classes.len() as u32).filter(|class| (*class as usize) < own || used.contains(class)).collect();
        for label in self.given.iter_mut().filter_map(|answer| answer.label.as_mut()) {
            *label = kept.partition_point(|class| class < label) as u32;
        }
        self.classes = kept.iter().map(|&class| std::mem::take(&mut self.classes[class as usize])).collect();
    }
}
