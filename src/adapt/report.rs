//! What a job did, for a person to read.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::sample::class_counts;
use super::word_weights::{WeightedTerms, WeightedWord, strongest_words};
use super::{DocumentId, NonAnswer, Results};

/// The review list holds this share of the batch, within these bounds.
const REVIEW_SHARE: f64 = 0.05;
const REVIEW_LENGTHS: (usize, usize) = (5, 200);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Report {
    pub classes: Vec<ClassReport>,
    /// The moves between classes, the most common first.
    pub transitions: Vec<Transition>,
    pub steps: Vec<Step>,
    /// The documents whose labels are most likely wrong, the most doubtful first.
    pub review: Vec<ReviewEntry>,
    /// `mda-tr`: the words whose expansion mass grew most over plain `mda`, which are the target domain's own.
    pub expanded_words: Vec<WeightedWord>,
    /// `mda`, `mda-tr`: the expansion mass of a sample of the terms, from the most widespread to the rarest.
    #[serde(default)]
    pub expansion_mass: Vec<TermMass>,
    /// A few of the things that the classifier gave in place of a class.
    #[serde(default)]
    pub non_answers: Vec<NonAnswer>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ClassReport {
    pub class: String,
    /// Documents that the black box put in the class; null without a black box.
    pub before: Option<u64>,
    pub after: u64,
    /// The words that move a document toward the class, the strongest first.
    pub words_up: Vec<WeightedWord>,
    /// The words that move a document away from it.
    pub words_down: Vec<WeightedWord>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Transition {
    pub from: String,
    pub to: String,
    pub count: u64,
}

/// How much the denoiser writes one term into documents.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TermMass {
    pub word: String,
    /// How many of the denoiser's documents have it.
    pub documents: u32,
    /// The total weight with which all terms are mapped to it.
    pub mass: f32,
}

/// A step of the method, and why it was taken or declined.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Step {
    pub name: String,
    pub taken: bool,
    pub reason: String,
}

impl Step {
    pub fn taken(name: &str, reason: impl Into<String>) -> Self {
        Self { name: name.to_owned(), taken: true, reason: reason.into() }
    }

    pub fn declined(name: &str, reason: impl Into<String>) -> Self {
        Self { taken: false, ..Self::taken(name, reason) }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReviewEntry {
    /// The document's id, a string or a number.
    #[schema(value_type = Value)]
    pub id: DocumentId,
    pub label: String,
    pub original_label: Option<String>,
    pub confidence: f32,
}

pub(super) fn class_reports(results: &Results, views: &[WeightedTerms]) -> Vec<ClassReport> {
    let count = |labels: &[u32]| class_counts(labels, results.classes.len());
    let answered: Vec<_> = results.original_labels.iter().flatten().copied().collect();
    let (before, after) = (results.has_original_labels().then(|| count(&answered)), count(&results.labels));
    let words = strongest_words(views, results.classes.len());
    (results.classes.iter().zip(words).enumerate())
        .map(|(index, (class, [words_up, words_down]))| ClassReport {
            class: class.clone(),
            before: before.as_ref().map(|counts| counts[index] as u64),
            after: after[index] as u64,
            words_up,
            words_down,
        })
        .collect()
}

pub(super) fn transitions(results: &Results) -> Vec<Transition> {
    let mut counts = BTreeMap::new();
    let pairs = results.original_labels.iter().zip(&results.labels).filter_map(|(&from, &to)| Some((from?, to)));
    for (from, to) in pairs.filter(|(from, to)| from != to) {
        *counts.entry((from, to)).or_insert(0) += 1;
    }
    let name = |class: u32| results.classes[class as usize].clone();
    let mut moves: Vec<_> =
        counts.into_iter().map(|((from, to), count)| Transition { from: name(from), to: name(to), count }).collect();
    moves.sort_by_key(|transition| std::cmp::Reverse(transition.count));
    moves
}

/// The least confident documents, leaving out those that a person has confirmed.
pub(super) fn review(results: &Results) -> Vec<ReviewEntry> {
    let length = ((results.len() as f64 * REVIEW_SHARE) as usize).clamp(REVIEW_LENGTHS.0, REVIEW_LENGTHS.1);
    let unconfirmed = (0..results.len()).filter(|&row| !results.confirmed[row]);
    // Non-negative floats sort as their bits do.
    let mut rows: Vec<_> = unconfirmed.map(|row| (results.confidence(row).to_bits(), row)).collect();
    if rows.len() > length {
        rows.select_nth_unstable(length);
        rows.truncate(length);
    }
    rows.sort_unstable();
    let name = |class: u32| results.classes[class as usize].clone();
    rows.into_iter()
        .map(|(_, row)| ReviewEntry {
            id: DocumentId::new(results.ids.get(row)),
            label: name(results.labels[row]),
            original_label: results.original_label(row).map(name),
            confidence: results.confidence(row),
        })
        .collect()
}
