//! Every change to a job's answers, as its row keeps it. Any revision can be learned again from this.
//!
//! A document is its position in the batch, so no id or text is here. A class is its position among the batch's
//! classes followed by `new_classes`.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use crate::adapt::{Answer, Answers};
use crate::jobs::view::{from_json, to_json};
use crate::jobs::{Error, Result};

const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
pub(in crate::jobs) struct History {
    version: u32,
    /// Every class that an answer has ever added.
    new_classes: Vec<String>,
    /// One for each revision after 0.
    changes: Vec<Change>,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    /// Each answer's document and class, and whether it was asked for.
    Given(Vec<(usize, Option<u32>, bool)>),
    Withdrawn(usize),
}

impl Default for History {
    fn default() -> Self {
        Self { version: VERSION, new_classes: Vec::new(), changes: Vec::new() }
    }
}

/// The history of a job that begins with `answers`, whose classes begin with the batch's `own`.
pub(in crate::jobs) fn first_history(answers: &Answers, own: usize) -> String {
    let mut history = History::default();
    history.give(answers, own);
    history.write()
}

impl History {
    pub fn read(text: &str) -> Result<Self> {
        let history: Self = from_json(text)?;
        if history.version > VERSION {
            return Err(Error::internal("a newer release of relabel stored this job's answers"));
        }
        Ok(history)
    }

    pub fn write(&self) -> String {
        to_json(self)
    }

    pub fn revision(&self) -> u64 {
        self.changes.len() as u64
    }

    /// Answers given and taken back, in all.
    pub fn entries(&self) -> usize {
        self.changes.iter().map(|change| change.entries().len()).sum()
    }

    /// Adds a revision. The classes of `answers` begin with the batch's `own`.
    pub fn give(&mut self, answers: &Answers, own: usize) {
        let mut class = |label: u32| {
            if (label as usize) < own {
                return label;
            }
            let name = &answers.classes[label as usize];
            if !self.new_classes.contains(name) {
                self.new_classes.push(name.clone());
            }
            (own + self.new_classes.iter().take_while(|other| *other != name).count()) as u32
        };
        let given =
            answers.given.iter().map(|answer| (answer.row, answer.label.map(&mut class), answer.asked)).collect();
        self.changes.push(Change::Given(given));
    }

    /// Adds a revision.
    pub fn withdraw(&mut self, row: usize) {
        self.changes.push(Change::Withdrawn(row));
    }

    /// The answers that stand at `revision`, given those that came with the batch.
    pub fn at(&self, revision: u64, known: &Answers) -> Answers {
        let entries = || self.changes.iter().take(revision as usize).flat_map(Change::entries).enumerate();
        let last: HashMap<_, _> = entries().map(|(index, (row, _))| (row, index)).collect();
        let kept = known.given.iter().filter(|answer| !last.contains_key(&answer.row)).copied();
        let later = entries().filter(|(index, (row, _))| last[row] == *index);
        let later = later.filter_map(|(_, (_, answer))| answer);
        let classes = [known.classes.as_slice(), &self.new_classes].concat();
        let mut answers = Answers { classes, given: kept.chain(later).collect() };
        answers.drop_unused_classes(known.classes.len());
        answers
    }

    /// How many answers stand, and how many of those have not changed after the revision that is `learned`.
    pub fn counts(&self, learned: u64, known: &Answers) -> (u64, u64) {
        let later = self.changes.iter().skip(learned as usize).flat_map(Change::entries);
        let (unlearned, given) = (HashSet::from_iter(later.map(|(row, _)| row)), self.at(self.revision(), known).given);
        (given.len() as u64, given.iter().filter(|answer| !unlearned.contains(&answer.row)).count() as u64)
    }

    /// With each document at its new row, and without those that have none. Every revision keeps its number.
    pub fn renumbered(self, new_row: impl Fn(usize) -> Option<usize>) -> Self {
        let renumber = |change| match change {
            Change::Given(given) => Change::Given(
                given.into_iter().filter_map(|(row, label, asked)| Some((new_row(row)?, label, asked))).collect(),
            ),
            Change::Withdrawn(row) => new_row(row).map_or(Change::Given(Vec::new()), Change::Withdrawn),
        };
        Self { changes: self.changes.into_iter().map(renumber).collect(), ..self }
    }
}

impl Change {
    /// Each row, with its answer unless that was taken back.
    fn entries(&self) -> Vec<(usize, Option<Answer>)> {
        match self {
            Self::Given(given) => {
                given.iter().map(|&(row, label, asked)| (row, Some(Answer { row, label, asked }))).collect()
            }
            Self::Withdrawn(row) => vec![(*row, None)],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answers(classes: &[&str], given: &[(usize, Option<u32>)]) -> Answers {
        let given = given.iter().map(|&(row, label)| Answer { row, label, asked: row == 6 }).collect();
        Answers { classes: classes.iter().map(|&class| class.to_owned()).collect(), given }
    }

    #[test]
    fn the_stored_form_gives_the_answers_of_every_revision() {
        let known = answers(&["a", "b"], &[(0, Some(0)), (1, Some(1))]);
        let mut history = History::default();
        history.give(&answers(&["a", "b", "x"], &[(0, Some(2)), (5, None)]), 2);
        history.give(&answers(&["a", "b", "x", "y"], &[(6, Some(3))]), 2);
        history.withdraw(0);
        let text = r#"{"version":1,"new_classes":["x","y"],"changes":[{"given":[[0,2,false],[5,null,false]]},{"given":[[6,3,true]]},{"withdrawn":0}]}"#;
        assert_eq!(history.write(), text);

        let history = History::read(text).unwrap();
        assert_eq!(history.at(0, &known), known);
        assert_eq!(history.at(1, &known), answers(&["a", "b", "x"], &[(1, Some(1)), (0, Some(2)), (5, None)]));
        assert_eq!(history.at(3, &known), answers(&["a", "b", "y"], &[(1, Some(1)), (5, None), (6, Some(2))]));
    }
}
