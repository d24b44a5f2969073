//! A job from start to end: read the words, fit the method, enforce the rules, write the report.

use super::model::Learned;
use super::rules::Rules;
use super::sample::{Sample, select_rows};
use super::verdicts::{Attempt, Fitted, Verdicts};
use super::{
    Batch, Embeddings, Error, Expected, Method, Model, Options, Outcome, Report, Step, Summary, auto, mda, report, tpa,
};
use crate::features::{Corpus, Tokenizer};
use crate::progress::{Progress, phase};

pub fn run(batch: &Batch, progress: &dyn Progress) -> Result<Outcome, Error> {
    run_with(batch, None, progress)
}

/// A batch that names an encoder needs that encoder's `embeddings`.
pub fn run_with(batch: &Batch, embeddings: Option<Embeddings>, progress: &dyn Progress) -> Result<Outcome, Error> {
    let documents = &batch.documents;
    let (tokenizer, mut sample) = phase(progress, "reading words", 0.0, || {
        let tokenizer = Tokenizer::suited_to(&[&documents.content]);
        let corpus = Corpus::read(&[&documents.content], tokenizer, progress)?;
        Sample::new(documents, corpus, progress).map(|sample| (tokenizer, sample))
    })?;
    // They join after the copies have been found, which are copies whatever an encoder makes of their punctuation.
    let encoder = embeddings.map(|Embeddings { encoder, vectors }| {
        sample.corpus.set_vectors(select_rows(&vectors, &sample.positions));
        encoder
    });
    let correct = |sample: &Sample, progress: &dyn Progress| {
        if batch.method == Method::Tpa {
            let fit = || tpa::fit(sample, &batch.options, progress);
            correct_black_box(sample, &batch.options, fit, |tpa| Learned::Tpa(tpa.into()))
        } else {
            let fit = || auto::fit(sample, &batch.classes, &batch.options, progress);
            correct_black_box(sample, &batch.options, fit, |auto| Learned::Auto(auto.into()))
        }
    };
    let Fitted { mut verdicts, learned, mut steps, warnings } = if mda::applies_to(batch) {
        mda::black_box::fit(batch, &mut sample, tokenizer, progress, correct)?
    } else {
        correct(&sample, progress)?
    };
    progress.checkpoint()?;
    phase(progress, "reporting", 0.95, || {
        let rules = Rules::new(&batch.options, &batch.classes);
        steps.extend(rules.enforce(&mut verdicts, &sample));
        let (results, expected) =
            (verdicts.into_results(&sample.positions, documents, &batch.classes), expected(batch));
        drop(sample);
        let expansion = learned.expansion().cloned().unwrap_or_default();
        Ok(Outcome {
            report: Report {
                classes: report::class_reports(&results, &learned.word_weights()),
                transitions: report::transitions(&results),
                steps,
                review: report::review(&results, &documents.known_labels),
                expanded_words: expansion.grown,
                expansion_mass: expansion.sampled,
                non_answers: batch.interpretation.non_answers.clone(),
            },
            summary: Summary::of(&results, batch),
            results,
            model: Model { expected, tokenizer, encoder, rules, learned },
            warnings: [batch.warnings.clone(), warnings].concat(),
        })
    })
}

/// Fits a method, or leaves the black box's labels as they are if the batch gives no evidence.
fn correct_black_box<T>(
    sample: &Sample,
    options: &Options,
    fit: impl FnOnce() -> Result<Attempt<T>, Error>,
    wrap: impl FnOnce(T) -> Learned,
) -> Result<Fitted<Learned>, Error> {
    let attempt = sample.lack_of_evidence().map_or_else(fit, |reason| Ok(Attempt::Declined(reason.to_owned())))?;
    Ok(match attempt {
        Attempt::Fitted(Fitted { verdicts, learned, steps, warnings }) => {
            Fitted { verdicts, learned: wrap(learned), steps, warnings }
        }
        Attempt::Declined(reason) => {
            let but = if sample.known_labels.iter().any(Option::is_some) { " where none was confirmed" } else { "" };
            let and = if options.class_priors.is_some() { " and `class_priors` was not applied" } else { "" };
            let warning = format!("The black box's labels were kept{but}{and}, because {reason}.");
            Fitted {
                verdicts: Verdicts::original(sample),
                learned: Learned::Nothing,
                steps: vec![Step::declined("denoise", &warning)],
                warnings: vec![warning],
            }
        }
    })
}

fn expected(batch: &Batch) -> Expected {
    Expected {
        classes: batch.classes.clone(),
        score_kind: batch.score_kind,
        shape: batch.documents.content.shape(),
        black_boxes: batch.documents.black_boxes.iter().map(|black_box| black_box.name.clone()).collect(),
        scales: batch.interpretation.scales.clone(),
        numbered_labels: batch.interpretation.numbered_labels,
    }
}
