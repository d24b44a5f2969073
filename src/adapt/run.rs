//! A job from start to end: read the words, fit the method, enforce the rules, write the report, and learn
//! from the known labels.

use std::sync::Arc;

use super::correct::correct;
use super::fitted::Fitted;
use super::rules::Rules;
use super::sample::{Sample, select_rows};
use super::source::{self, Solution};
use super::{
    Answers, Batch, Embeddings, Error, Evidence, Expected, Model, Report, Results, Revision, Summary, mda, report,
};
use crate::features::{Corpus, Tokenizer};
use crate::progress::{Progress, phase};

/// What a job produces.
pub struct Outcome {
    pub results: Results,
    pub report: Report,
    pub model: Model,
    /// Those that the job was given.
    pub embeddings: Option<Embeddings>,
    pub summary: Summary,
    /// The batch's own warnings, then the method's.
    pub warnings: Vec<String>,
}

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
    let encoder = embeddings.as_ref().map(|Embeddings { encoder, vectors }| {
        sample.corpus.set_vectors(select_rows(vectors, &sample.positions));
        encoder.clone()
    });
    let Solution { fitted, source_classifier, expansion } = if mda::applies_to(batch) {
        source::fit(batch, &mut sample, tokenizer, progress)?
    } else {
        correct(batch, &sample, progress)?.into()
    };
    let Fitted { predictions, ensemble, mut steps, warnings } = fitted;
    progress.checkpoint()?;
    let outcome = phase(progress, "reporting", 0.95, || {
        let rules = Rules::new(&batch.options, &batch.classes);
        let mut results = predictions.into_results(&sample.positions, documents, &batch.classes);
        steps.extend(rules.enforce(&mut results));
        drop(sample);
        let model = Model {
            expected: Expected::of(batch),
            tokenizer,
            encoder,
            source_classifier,
            ensemble,
            corrections: None,
            rules,
        };
        Outcome {
            report: Report {
                classes: report::class_reports(&results, &model.word_weights()),
                transitions: report::transitions(&results),
                steps,
                review: report::review(&results),
                expanded_words: expansion.grown,
                expansion_mass: expansion.sampled,
                non_answers: batch.interpretation.non_answers.clone(),
            },
            summary: Summary::of(&results, batch, model.encoder()),
            results,
            model,
            embeddings,
            warnings: [batch.warnings.clone(), warnings].concat(),
        }
    });
    let known = Answers::known(batch);
    if known.given.is_empty() {
        return Ok(outcome);
    }
    phase(progress, "learning from known labels", 0.96, || {
        let (first, vectors) = (Arc::new(outcome.results), outcome.embeddings.as_ref().map(|all| &all.vectors));
        let evidence = Evidence::new(batch, vectors, first.clone(), progress)?;
        let Revision { results, report, model, summary } =
            evidence.revise((&outcome.model, &outcome.report, &outcome.summary), &known, progress)?;
        drop(evidence);
        let results = Results { prior: Some(Arc::unwrap_or_clone(first).probabilities), ..results };
        Ok(Outcome { results, report, model, summary, ..outcome })
    })
}
