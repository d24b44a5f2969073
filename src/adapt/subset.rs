//! Some of a job's documents, with their share of its results and report, and no trace of the others.

use foldhash::HashSet;

use super::sample::select_rows;
use super::{Batch, Documents, Embeddings, Error, Report, Results, Summary, report};
use crate::features::{Content, Corpus, StopList, TermRules, Tokenizer, Vocabulary};
use crate::progress::Progress;

fn pick<T: Copy>(all: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| all[row]).collect()
}

impl Documents {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            ids: rows.iter().map(|&row| self.ids.get(row)).collect(),
            content: Content::gather(&[(&self.content, rows)]),
            black_boxes: self.black_boxes.iter().map(|black_box| black_box.select(rows)).collect(),
            original_labels: pick(&self.original_labels, rows),
            known_labels: pick(&self.known_labels, rows),
        }
    }
}

impl Batch {
    /// Leaves the user's own table as it is.
    pub fn keep_documents(&mut self, rows: &[usize]) {
        self.documents = self.documents.select(rows);
        let ids = &self.documents.ids;
        self.interpretation.non_answers.retain(|example| ids.iter().any(|id| id == example.id.json()));
    }

    /// Everything that it has words from.
    pub fn contents(&self) -> Vec<&Content> {
        let others = self.source.iter().map(|source| &source.content).chain(&self.unlabeled);
        [&self.documents.content].into_iter().chain(others).collect()
    }
}

impl Embeddings {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self { encoder: self.encoder.clone(), vectors: select_rows(&self.vectors, rows) }
    }
}

impl Results {
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            classes: self.classes.clone(),
            ids: rows.iter().map(|&row| self.ids.get(row)).collect(),
            labels: pick(&self.labels, rows),
            original_labels: pick(&self.original_labels, rows),
            probabilities: select_rows(&self.probabilities, rows),
            confirmed: pick(&self.confirmed, rows),
            prior: self.prior.as_ref().map(|prior| select_rows(prior, rows)),
        }
    }
}

impl Summary {
    /// Of `batch`, which has some of the documents, and its `results`.
    pub fn of_subset(&self, batch: &Batch, results: &Results) -> Self {
        Self { unanswered: batch.documents.unanswered() as u64, ..self.clone() }.counting(results)
    }
}

impl Report {
    /// Of `batch`, which has some of the documents, and its `results`. It shows only words that the batch has.
    pub fn of_subset(&self, batch: &Batch, results: &Results, progress: &dyn Progress) -> Result<Self, Error> {
        let mut report = Self {
            classes: report::class_reports(results, &[]),
            transitions: report::transitions(results),
            review: report::review(results),
            non_answers: batch.interpretation.non_answers.clone(),
            ..self.clone()
        };
        let lists = self.classes.iter().flat_map(|class| [&class.words_up, &class.words_down]);
        let weighted = lists.chain([&self.expanded_words]).flatten().map(|weighted| &weighted.word);
        let shown = weighted.chain(self.expansion_mass.iter().map(|term| &term.word)).cloned();
        let present = terms_in(batch, &Vec::from_iter(shown), progress)?;
        for (class, whole) in report.classes.iter_mut().zip(&self.classes) {
            [class.words_up, class.words_down] = [&whole.words_up, &whole.words_down]
                .map(|words| words.iter().filter(|weighted| present.contains(&weighted.word)).cloned().collect());
        }
        report.expanded_words.retain(|weighted| present.contains(&weighted.word));
        report.expansion_mass.retain(|term| present.contains(&term.word));
        Ok(report)
    }
}

/// Those of `terms` whose every word the batch has.
fn terms_in(batch: &Batch, terms: &[String], progress: &dyn Progress) -> Result<HashSet<String>, Error> {
    let contents = batch.contents();
    let corpus = Corpus::read(&contents, Tokenizer::suited_to(&contents[..1]), progress)?;
    let rules = TermRules { pairs: false, min_df: 1, max_features: None, stop_words: StopList::None, only: None };
    let vocabulary = Vocabulary::fit(&corpus, rules, progress)?;
    let words: HashSet<&str> = vocabulary.words().iter().collect();
    let is_present = |term: &&String| words.contains(term.as_str()) || term.split(' ').all(|word| words.contains(word));
    Ok(terms.iter().filter(is_present).cloned().collect())
}
