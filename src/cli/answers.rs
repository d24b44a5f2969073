//! What `relabel adapt` does with a person: it writes questions, learns from answers, and prints the audit.

use std::path::PathBuf;
use std::sync::Arc;

use super::Failure;
use super::input::read_answers;
use super::progress_bar::ProgressBar;
use crate::adapt::audit::{Audit, Interval};
use crate::adapt::{Answers, Batch, Evidence, Outcome, Question, Revision};
use crate::batch::Limits;
use crate::progress::Progress;

/// The same files draw the same random sample in every run.
const SEED: u64 = 0;

#[derive(clap::Args)]
#[command(next_help_heading = "Answers")]
pub struct AnswerFlags {
    /// Instead of the results, write the N documents that would teach most, as a table with an empty column `answer`
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=2000))]
    pub questions: Option<u16>,

    /// A table with the columns `id` and `answer`, to learn from; `?` is "cannot tell". Repeat it for more rounds
    #[arg(long = "answers", value_name = "FILE")]
    pub files: Vec<PathBuf>,

    /// A class that only the answers have; repeat it for more
    #[arg(long = "new-class", value_name = "NAME", requires = "files")]
    new_classes: Vec<String>,

    /// With --questions, ask a random sample. Without, print the accuracy that the answers on that sample show
    #[arg(long)]
    audit: bool,

    /// For --audit: the share of the labels above its threshold that must be right
    #[arg(long, value_name = "SHARE", default_value_t = 0.95, requires = "audit", value_parser = share)]
    precision: f64,
}

fn share(argument: &str) -> Result<f64, &'static str> {
    argument.parse().ok().filter(|&share| share > 0.0 && share < 1.0).ok_or("expected a number between 0 and 1")
}

/// What follows from the answers, beside better results.
#[derive(Default)]
pub struct Findings {
    pub questions: Option<Vec<Question>>,
    /// For standard error.
    pub audit: Option<String>,
}

impl AnswerFlags {
    /// The batch's known labels, then each file's answers. `None` if no flag needs them.
    pub fn read(&self, batch: &Batch, limits: &Limits, bar: &ProgressBar) -> Result<Option<Answers>, Failure> {
        if self.questions.is_none() && self.files.is_empty() && !self.audit {
            return Ok(None);
        }
        let mut answers = Answers::known(batch);
        for path in &self.files {
            answers.extend(read_answers(path, &batch.documents, (&answers.classes, &self.new_classes), limits, bar)?);
        }
        answers.drop_unused_classes(batch.classes.len());
        Ok(Some(answers))
    }

    pub fn learn(
        &self,
        (batch, first): (&Batch, Outcome),
        answers: &Answers,
        bar: &ProgressBar,
    ) -> Result<(Outcome, Findings), Failure> {
        bar.step("learning from the answers", 0.97);
        let vectors = first.embeddings.as_ref().map(|embeddings| &embeddings.vectors);
        let unrevised = Arc::new(first.results);
        let evidence = Evidence::new(batch, vectors, unrevised.clone(), bar).map_err(Failure::runtime)?;
        let Revision { results, report, model, summary } =
            evidence.revise((&first.model, &first.report, &first.summary), answers, bar).map_err(Failure::runtime)?;
        let mut findings = Findings::default();
        match (self.questions.map(usize::from), self.audit) {
            (Some(size), true) => findings.questions = Some(evidence.audit_questions(&unrevised, answers, size, SEED)),
            (Some(size), false) => {
                findings.questions = Some(evidence.questions(answers, &results, size, bar).map_err(Failure::runtime)?)
            }
            (None, true) => {
                let audit = evidence.audit(&unrevised, (&model, &results), answers, (SEED, self.precision), bar);
                findings.audit = Some(describe(&audit.map_err(Failure::runtime)?, self.precision));
            }
            (None, false) => {}
        }
        Ok((Outcome { results, report, model, summary, ..first }, findings))
    }
}

fn describe(audit: &Audit, precision: f64) -> String {
    if audit.accuracy_after.value.is_none() {
        return "No answer is on the random sample. Write it with --questions 100 --audit, and answer it in order."
            .into();
    }
    let line = |(name, interval): (&str, Option<Interval>)| {
        let Interval { value, low, high } = interval?;
        let [value, low, high] = [value?, low, high].map(|share| 100.0 * share);
        Some(format!("  {name:15} {value:5.1}%  ({low:.1} to {high:.1})\n"))
    };
    let intervals = [
        ("accuracy before", audit.accuracy_before),
        ("accuracy after", Some(audit.accuracy_after)),
        ("gain", audit.gain),
    ];
    let threshold = match audit.threshold {
        Some(own) => format!(
            "Unconfirmed labels with a confidence of {} or more reach a precision of {precision}: {:.1}% of them.",
            own.confidence,
            100.0 * own.share
        ),
        None => format!("No threshold: {}.", audit.reason.as_deref().unwrap_or_default()),
    };
    let lines: String = intervals.into_iter().filter_map(line).collect();
    format!("From {} answers on the random sample, with 95% intervals:\n{lines}{threshold}", audit.answered)
}
