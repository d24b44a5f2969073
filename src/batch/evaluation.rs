//! Results beside true labels: how much the adaptation helped.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Error;
use super::classes::{Classes, is_missing_mark, loose_key};
use super::error::quoted_list;
use crate::adapt::{Batch, Results, gain_interval};
use crate::features::Strings;

/// Shares are from 0 to 1. Whatever compares with the black box is null without one.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Evaluation {
    pub documents: usize,
    /// Documents with a true label, less those with a `known_label`, which the method was told.
    pub evaluated: usize,
    pub accuracy: BeforeAndAfter,
    /// The mean of the F1 of the classes that occur among the true labels.
    pub macro_f1: BeforeAndAfter,
    /// Wrong before, and right after.
    pub fixed: Option<usize>,
    /// Right before, and wrong after.
    pub broken: Option<usize>,
    pub gain: Option<Gain>,
    pub classes: Vec<ClassEvaluation>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct BeforeAndAfter {
    pub before: Option<f64>,
    pub after: f64,
}

/// The change in accuracy, and its 95% interval.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Gain {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct ClassEvaluation {
    pub class: String,
    /// Evaluated documents that truly belong to it.
    pub support: usize,
    pub precision: BeforeAndAfter,
    pub recall: BeforeAndAfter,
    pub f1: BeforeAndAfter,
}

/// The true labels of the documents that can be judged.
pub struct Truth {
    /// The batch's classes, then those that only the true labels have.
    classes: Vec<String>,
    /// Rows, each with its class.
    labels: Vec<(usize, usize)>,
    warnings: Vec<String>,
}

impl Truth {
    /// `labels` is [`super::Submission::truth`].
    pub fn new(labels: &Strings, batch: &Batch) -> Result<Self, Error> {
        let known = Classes::new(batch.classes.clone());
        let (mut truth, mut strangers, mut told) =
            (Self { classes: batch.classes.clone(), labels: Vec::new(), warnings: Vec::new() }, BTreeMap::new(), 0);
        for (row, label) in labels.iter().enumerate().filter(|(_, label)| !label.is_empty()) {
            let class = match known.find(label) {
                _ if batch.documents.known_labels[row].is_some() => {
                    told += 1;
                    continue;
                }
                Some(class) => class as usize,
                None if is_missing_mark(label) => continue,
                None => *strangers.entry(loose_key(label)).or_insert_with(|| {
                    truth.classes.push(label.trim().to_owned());
                    truth.classes.len() - 1
                }),
            };
            truth.labels.push((row, class));
        }
        let (classes, strangers) = truth.classes.split_at(batch.classes.len());
        if truth.labels.is_empty() {
            return Err(Error::invalid_request(
                "no document has a true label there, apart from any with a `known_label`; check `--truth`",
            ));
        }
        if truth.labels.iter().all(|&(_, class)| class >= classes.len()) {
            return Err(Error::invalid_request(format!(
                "none of the true labels ({}) is one of the classes ({}); spell them alike",
                quoted_list(strangers),
                quoted_list(classes)
            )));
        }
        if !strangers.is_empty() {
            let strangers = quoted_list(strangers);
            truth.warnings.push(format!("The classifier has no class for {strangers}; such documents count as wrong."));
        }
        if told > 0 {
            truth.warnings.push(format!("The documents with a `known_label` ({told}) are not counted."));
        }
        Ok(truth)
    }

    pub fn evaluate(self, results: &Results) -> Evaluation {
        let labels: Vec<_> = results.labels.iter().copied().map(Some).collect();
        let original = results.has_original_labels().then_some(&results.original_labels[..]);
        let (before, after) = (original.map(|labels| self.tally(labels)), self.tally(&labels));
        let both = |measure: &dyn Fn(&[Tally]) -> f64| BeforeAndAfter {
            before: before.as_deref().map(measure),
            after: measure(&after),
        };
        let count = self.labels.len();
        let moves = |from: &[Option<u32>], to: &[Option<u32>]| {
            self.labels
                .iter()
                .filter(|&&(row, class)| from[row] != Some(class as u32) && to[row] == Some(class as u32))
                .count()
        };
        let fixed = original.map(|original| moves(original, &labels));
        let broken = original.map(|original| moves(&labels, original));
        let macro_f1 = |tallies: &[Tally]| {
            let present = tallies.iter().filter(|tally| tally.support > 0);
            present.clone().map(Tally::f1).sum::<f64>() / present.count() as f64
        };
        let class = |(index, class): (usize, &String)| ClassEvaluation {
            class: class.clone(),
            support: after[index].support,
            precision: both(&|tallies| share(tallies[index].right, tallies[index].given)),
            recall: both(&|tallies| share(tallies[index].right, tallies[index].support)),
            f1: both(&|tallies| tallies[index].f1()),
        };
        Evaluation {
            documents: results.len(),
            evaluated: count,
            accuracy: both(&|tallies| share(tallies.iter().map(|tally| tally.right).sum(), count)),
            macro_f1: both(&macro_f1),
            fixed,
            broken,
            gain: fixed.zip(broken).map(|(fixed, broken)| Gain::of(fixed, broken, count)),
            classes: self.classes.iter().enumerate().map(class).collect(),
            warnings: self.warnings,
        }
    }

    fn tally(&self, given: &[Option<u32>]) -> Vec<Tally> {
        let mut tallies = vec![Tally::default(); self.classes.len()];
        for &(row, class) in &self.labels {
            tallies[class].support += 1;
            let Some(given) = given[row] else { continue };
            tallies[class].right += usize::from(given as usize == class);
            tallies[given as usize].given += 1;
        }
        tallies
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    support: usize,
    given: usize,
    right: usize,
}

impl Tally {
    fn f1(&self) -> f64 {
        share(2 * self.right, self.support + self.given)
    }
}

fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

impl Gain {
    fn of(fixed: usize, broken: usize, count: usize) -> Self {
        let (low, high) = gain_interval(fixed as u64, broken as u64, count as u64);
        Self { estimate: share(fixed, count) - share(broken, count), low, high }
    }
}
