//! What a job learned, applied to documents that arrive later.
//!
//! A model is stored field by field. A change to any type inside it is a new version of the stored format.

use serde::{Deserialize, Serialize};

use super::auto::Auto;
use super::mda::{Expansion, Mda, black_box};
use super::rules::Rules;
use super::sample::Sample;
use super::tpa::Tpa;
use super::verdicts::Verdicts;
use super::word_weights::{WordWeights, deciding_words};
use super::{Documents, EncoderStamp, Error, Results, ScoreKind, ScoreScale, WeightedWord};
use crate::features::{Content, ContentShape, Corpus, Tokenizer};
use crate::progress::Unwatched;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Model {
    pub(super) expected: Expected,
    pub(super) tokenizer: Tokenizer,
    pub(super) encoder: Option<EncoderStamp>,
    pub(super) rules: Rules,
    pub(super) learned: Learned,
}

/// What later documents must have in common with the job's.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Expected {
    pub classes: Vec<String>,
    pub score_kind: Option<ScoreKind>,
    pub shape: ContentShape,
    /// Their names, as in [`Documents::black_boxes`].
    pub black_boxes: Vec<String>,
    /// As in [`super::Interpretation::scales`].
    #[serde(skip)]
    pub scales: Vec<Option<ScoreScale>>,
    #[serde(skip)]
    pub numbered_labels: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) enum Learned {
    /// The batch gave no evidence, so the black box's word stands.
    Nothing,
    Tpa(Box<Tpa>),
    Auto(Box<Auto>),
    /// A classifier trained on source documents, and what `auto` learned from its scores.
    Source {
        mda: Box<Mda>,
        then: Option<Box<Learned>>,
    },
}

impl Learned {
    pub(super) fn word_weights(&self) -> Vec<&WordWeights> {
        match self {
            Self::Nothing => Vec::new(),
            Self::Tpa(tpa) => vec![&tpa.words],
            Self::Auto(auto) => auto.word_weights(),
            Self::Source { mda, then } => {
                then.iter().flat_map(|then| then.word_weights()).chain([&mda.words]).collect()
            }
        }
    }

    pub(super) fn expansion(&self) -> Option<&Expansion> {
        if let Self::Source { mda, .. } = self { Some(&mda.expansion) } else { None }
    }

    fn predict(&self, sample: &mut Sample) -> Result<Verdicts, Error> {
        Ok(match self {
            Self::Nothing => Verdicts::original(sample),
            Self::Tpa(tpa) => tpa.predict(sample, &Unwatched)?,
            Self::Auto(auto) => auto.predict(sample, &Unwatched)?,
            Self::Source { mda, then: None } => mda.predict(sample, &Unwatched)?,
            Self::Source { mda, then: Some(then) } => {
                black_box::beside(&mda.predict(sample, &Unwatched)?, sample, |sample| then.predict(sample))?
            }
        })
    }
}

impl Model {
    pub fn expects(&self) -> &Expected {
        &self.expected
    }

    /// The encoder whose vectors [`Self::predict`] needs beside each text.
    pub fn encoder(&self) -> Option<&EncoderStamp> {
        self.encoder.as_ref()
    }

    /// Labels documents that match [`Self::expects`], each regardless of the others.
    pub fn predict(&self, documents: &Documents) -> Result<Results, Error> {
        let corpus = Corpus::read(&[&documents.content], self.tokenizer, &Unwatched)?;
        let mut sample = Sample::new(documents, corpus, &Unwatched)?;
        let mut verdicts = self.learned.predict(&mut sample)?;
        self.rules.enforce(&mut verdicts, &sample);
        Ok(verdicts.into_results(&sample.positions, documents, &self.expected.classes))
    }

    /// The words of one document that matter most: positive for `label`, negative for `rival`.
    pub fn explain(&self, document: &Content, label: u32, rival: u32) -> Vec<WeightedWord> {
        if document.terms.is_none() {
            return Vec::new();
        }
        let corpus = Corpus::read(&[document], self.tokenizer, &Unwatched).expect("nobody can cancel this");
        deciding_words(&self.learned.word_weights(), &corpus, label, rival)
    }
}
