//! A job's outcome with a person's answers in it, and the audit of that.

use super::answers::Learner;
use super::audit::{self, Audit, Judged, Strata};
use super::{Answers, Error, Evidence, Model, Question, Report, Results, Step, Summary, report};
use crate::progress::Progress;

const STEP: &str = "answers";

pub struct Revision {
    pub results: Results,
    pub report: Report,
    pub model: Model,
    pub summary: Summary,
}

impl Evidence {
    /// `answers` are all that stand, those that came with the batch included. The rest is revision 0's.
    pub fn revise(
        &self,
        (model, report, summary): (&Model, &Report, &Summary),
        answers: &Answers,
        progress: &dyn Progress,
    ) -> Result<Revision, Error> {
        let mut results = Results { prior: None, ..Results::clone(&self.first) };
        let learned = Learner::new(self, answers, progress).map(Learner::learn).transpose()?;
        let (corrections, probabilities) = learned.unzip();
        if let Some(probabilities) = probabilities.or_else(|| self.first.prior.clone()) {
            results.believe(answers.classes.clone(), probabilities);
        }
        let model = Model { corrections: corrections.map(Into::into), ..model.clone() };
        let mut steps = report.steps.clone();
        results.confirm(self.answer_of_each(answers).into_iter().map(Option::flatten));
        if model.corrections.is_some() || self.first.prior.is_some() {
            let later = step(answers, &results).into_iter().chain(model.rules.enforce(&mut results));
            let later: Vec<_> = later.collect();
            steps.retain(|step| step.name != STEP && later.iter().all(|again| again.name != step.name));
            steps.extend(later);
        }
        let report = Report {
            classes: report::class_reports(&results, &model.word_weights()),
            transitions: report::transitions(&results),
            review: report::review(&results),
            steps,
            ..report.clone()
        };
        Ok(Revision { summary: summary.clone().counting(&results), results, report, model })
    }

    /// The next unanswered documents of the random sample that `seed` draws from `first`, the job's revision 0, whose
    /// documents may be only the first of the evidence's. The classes are in their usual order.
    pub fn audit_questions(&self, first: &Results, answers: &Answers, size: usize, seed: u64) -> Vec<Question> {
        let (strata, answered) = (Strata::new(first, seed), self.answer_of_each(answers));
        let question = |row| Question { row, choices: (0..answers.classes.len() as u32).collect() };
        strata.order().filter(|&row| answered[row].is_none()).take(size).map(question).collect()
    }

    /// `model` and `results` are what [`Self::revise`] made of `answers`, and `first` is as above.
    pub fn audit(
        &self,
        first: &Results,
        (model, results): (&Model, &Results),
        answers: &Answers,
        (seed, precision): (u64, f64),
        progress: &dyn Progress,
    ) -> Result<Audit, Error> {
        let judged = |results: &Results, row: usize, answer| Judged {
            original_label: results.original_label(row),
            label: results.labels[row],
            confidence: results.confidence(row),
            answer,
        };
        let answered = self.answer_of_each(answers).into_iter().enumerate();
        let mut documents: Vec<_> = answered.map(|(row, answer)| judged(results, row, answer)).collect();
        if let Some((learner, corrections)) = Learner::new(self, answers, progress).zip(model.corrections.as_ref()) {
            let (rows, probabilities) = learner.cross_validate(corrections)?;
            let mut blind = results.select(&rows);
            blind.believe(answers.classes.clone(), probabilities);
            model.rules.enforce(&mut blind);
            for (position, &row) in rows.iter().enumerate() {
                documents[row] = judged(&blind, position, documents[row].answer);
            }
        }
        Ok(audit::audit(&Strata::new(first, seed), &documents[..first.len()], precision))
    }
}

fn step(answers: &Answers, results: &Results) -> Option<Step> {
    let labelled = answers.given.iter().filter(|answer| answer.label.is_some()).count();
    let confirmed = results.confirmed.iter().filter(|&&confirmed| confirmed).count();
    let reason =
        format!("Answers learned from: {labelled}. Documents that they confirm, copies included: {confirmed}.");
    (labelled > 0).then(|| Step::taken(STEP, reason))
}
