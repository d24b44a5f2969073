//! What a job learned, applied to documents that arrive later.
//!
//! A model is an [`Ensemble`]: a weighted sum of plain scorers. Each kind of scorer has a file here, which says how it
//! scores a document and how it is stored, and a line in `kinds`.

mod corrections;
mod ensemble;
mod expected;
mod kinds;
mod label_lead;
mod layers;
mod log_probabilities;
mod mixture;
mod neighbours;
mod original_label;
mod parts;
mod probability_map;
mod record;
mod scorer;
mod terms;
mod vector_map;

use std::sync::Arc;

pub(super) use self::ensemble::{Ensemble, Logits, Member, RULED_OUT};
pub use self::expected::Expected;
pub(super) use self::label_lead::LabelLead;
pub(super) use self::layers::{Layers, inputs_of_layers, rows_at_a_time};
pub(super) use self::log_probabilities::LogProbabilities;
pub(super) use self::neighbours::Neighbours;
pub(super) use self::original_label::OriginalLabel;
pub(super) use self::probability_map::ProbabilityMap;
pub use self::record::{Record, Stored, Unreadable};
pub(super) use self::vector_map::VectorMap;
use super::answers::Corrections;
use super::rules::Rules;
use super::sample::Sample;
use super::word_weights::{WeightedTerms, deciding_words};
use super::{Documents, EncoderStamp, Error, Results, WeightedWord};
use crate::features::{Content, Corpus, Tokenizer};
use crate::progress::Unwatched;

#[derive(Debug, Clone)]
pub struct Model {
    pub(super) expected: Expected,
    pub(super) tokenizer: Tokenizer,
    pub(super) encoder: Option<EncoderStamp>,
    /// A classifier trained on source documents, which `ensemble` takes for the last of the black boxes.
    pub(super) source_classifier: Option<Ensemble>,
    pub(super) ensemble: Ensemble,
    /// What answers have taught, if any has.
    pub(super) corrections: Option<Arc<Corrections>>,
    pub(super) rules: Rules,
}

impl Model {
    pub fn expects(&self) -> &Expected {
        &self.expected
    }

    /// The encoder whose vectors [`Self::predict`] needs beside each text.
    pub fn encoder(&self) -> Option<&EncoderStamp> {
        self.encoder.as_ref()
    }

    /// Whether the documents came with vectors, or were given them by an encoder.
    pub fn uses_vectors(&self) -> bool {
        self.encoder.is_some() || self.expected.shape.vector_length.is_some()
    }

    /// Labels documents that match [`Self::expects`], each regardless of the others.
    pub fn predict(&self, documents: &Documents) -> Result<Results, Error> {
        let corpus = Corpus::read(&[&documents.content], self.tokenizer, &Unwatched)?;
        let mut sample = Sample::new(documents, corpus.clone(), &Unwatched)?;
        let predict = |sample: &Sample| self.ensemble.predict(sample, &Unwatched);
        let predictions = match &self.source_classifier {
            Some(classifier) => classifier.predict(&sample, &Unwatched)?.beside_black_boxes(&mut sample, predict)?,
            None => predict(&sample)?,
        };
        let mut results = predictions.into_results(&sample.positions, documents, &self.expected.classes);
        if let Some(corrections) = &self.corrections {
            corrections.apply(&mut results, documents, corpus, &Unwatched)?;
        }
        results.confirm(documents.known_labels.iter().copied());
        self.rules.enforce(&mut results);
        Ok(results)
    }

    /// All that sets a revision's model apart from revision 0's.
    pub fn corrections_record(&self) -> Record {
        Record::default().with_parts("corrections", self.corrections.as_deref())
    }

    pub fn with_corrections(&self, record: &Record) -> Result<Self, Unreadable> {
        Ok(Self { corrections: record.parts("corrections")?.pop().map(Arc::new), ..self.clone() })
    }

    /// The words of one document, the weightiest first: positive for `label`, negative for `rival`.
    pub fn explain(&self, document: &Content, label: u32, rival: u32) -> Vec<WeightedWord> {
        if document.terms.is_none() {
            return Vec::new();
        }
        let corpus = Corpus::read(&[document], self.tokenizer, &Unwatched).expect("nobody can cancel this");
        deciding_words(&self.word_weights(), &corpus, label, rival)
    }

    pub(super) fn word_weights(&self) -> Vec<WeightedTerms<'_>> {
        let members = [&self.ensemble].into_iter().chain(&self.source_classifier).flat_map(|sum| &sum.members);
        let of_members = members.filter_map(|member| Some((member.weight, member.scorer.word_weights()?)));
        of_members.chain(self.corrections.as_deref().map(Corrections::word_weights)).collect()
    }
}

impl Stored for Model {
    fn to_record(&self) -> Record {
        self.corrections_record()
            .with_part("expected", &self.expected)
            .with("run_length", self.tokenizer.run_length)
            .with_parts("encoder", &self.encoder)
            .with_parts("source_classifier", &self.source_classifier)
            .with_part("ensemble", &self.ensemble)
            .with_part("rules", &self.rules)
    }

    fn from_record(record: &Record) -> Result<Self, Unreadable> {
        Ok(Self {
            expected: record.part("expected")?,
            tokenizer: Tokenizer { run_length: record.value("run_length")? },
            encoder: record.parts("encoder")?.pop(),
            source_classifier: record.parts("source_classifier")?.pop(),
            ensemble: record.part("ensemble")?,
            corrections: record.parts("corrections")?.pop().map(Arc::new),
            rules: record.part("rules")?,
        })
    }
}
