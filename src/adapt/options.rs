//! The methods, and the options that a request may set. An option left out takes its method's default.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::denoise::Dropout;
use crate::features::{StopList, TermRules, Weighting};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    /// Weighs the batch's evidence against the black box's, and declines what it cannot support.
    #[default]
    Auto,
    /// Transductive prediction adaptation, as published.
    Tpa,
    /// A classifier trained on denoised `source_documents`.
    Mda,
    /// `mda`, with the denoiser pulled toward the target domain.
    MdaTr,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Tpa => "tpa",
            Self::Mda => "mda",
            Self::MdaTr => "mda-tr",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// The probability that the denoiser drops a feature.
    #[schema(exclusive_minimum = 0, exclusive_maximum = 1)]
    pub noise: Option<f64>,
    /// The denoiser's ridge penalty.
    #[schema(minimum = 0)]
    pub ridge: Option<f64>,
    /// 1 for single words, 2 for pairs of neighbouring words as well.
    #[schema(minimum = 1, maximum = 2)]
    pub ngrams: Option<u8>,
    /// A term is used if at least this many documents have it.
    #[schema(minimum = 1)]
    pub min_df: Option<u32>,
    /// At most this many terms are used, the most widespread first.
    #[schema(minimum = 1)]
    pub max_features: Option<u32>,
    pub stop_words: Option<StopWords>,
    pub weighting: Option<FeatureWeighting>,
    pub score_kind: Option<ScoreKind>,
    /// The original label stands unless the new one has at least this confidence.
    #[schema(minimum = 0, maximum = 1)]
    pub min_change_confidence: Option<f64>,
    /// No document is moved out of these classes.
    pub protected_classes: Option<Vec<String>>,
    /// `auto`: the share of each class in the batch, where it is known.
    pub class_priors: Option<BTreeMap<String, f64>>,
    /// `auto`: the configured sentence encoder that turns each text into a vector.
    pub encoder: Option<String>,
    /// `tpa`: use only these terms, such as those that the black box was trained on.
    pub vocabulary: Option<Vec<String>>,
    /// `mda`, `mda-tr`: how many denoisers are stacked.
    #[schema(minimum = 1, maximum = 5)]
    pub layers: Option<u8>,
    pub fit_on: Option<FitOn>,
    pub regularizer: Option<Regularizer>,
    /// `mda-tr`: the ridge penalty of the domain classifier; cross-validated if left out.
    #[schema(exclusive_minimum = 0)]
    pub alpha: Option<f64>,
    /// `mda-tr`: the weight of the domain term; cross-validated if left out.
    #[schema(minimum = 0)]
    pub lambda: Option<f64>,
}

impl Options {
    pub(super) fn dropout(&self, default: Dropout) -> Dropout {
        Dropout { noise: self.noise.unwrap_or(default.noise), ridge: self.ridge.unwrap_or(default.ridge) }
    }

    /// The terms to use: a method's `default` for texts and every one of given features, unless an option is set.
    pub(super) fn term_rules<'a>(&'a self, has_texts: bool, default: TermRules<'a>) -> TermRules<'a> {
        let as_given =
            TermRules { pairs: false, min_df: 1, max_features: None, stop_words: StopList::None, only: None };
        let default = if has_texts { default } else { as_given };
        TermRules {
            pairs: self.ngrams.map_or(default.pairs, |ngrams| ngrams == 2),
            min_df: self.min_df.unwrap_or(default.min_df),
            max_features: self.max_features.or(default.max_features),
            stop_words: match &self.stop_words {
                None => default.stop_words,
                Some(StopWords::Automatic(true)) => StopList::Automatic,
                Some(StopWords::Automatic(false)) => StopList::None,
                Some(StopWords::Language(code)) => StopList::Language(code),
                Some(StopWords::List(words)) => StopList::Words(words),
            },
            only: self.vocabulary.as_deref(),
        }
    }

    /// A method's `tfidf` for texts; for given features, only on request.
    pub(super) fn term_weighting(&self, has_texts: bool, tfidf: Weighting) -> Weighting {
        if has_texts || self.weighting == Some(FeatureWeighting::Tfidf) { tfidf } else { Weighting::Raw }
    }
}

/// Words to leave out: `true` to find them from the batch, `false` for none, a language such as `"de"`, or a list.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(untagged, expecting = "true, false, a language such as \"de\", or a list of words")]
pub enum StopWords {
    Automatic(bool),
    Language(String),
    List(Vec<String>),
}

/// What is done to the weights of given `features`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FeatureWeighting {
    None,
    Tfidf,
}

/// What the numbers in `scores` are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ScoreKind {
    Probability,
    LogProbability,
    Logit,
    Polarity,
    Independent,
}

/// `mda`, `mda-tr`: which target documents the denoiser is fitted on, beside the source's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FitOn {
    /// `documents` and `unlabeled_documents`.
    All,
    /// `unlabeled_documents` alone.
    Unlabeled,
}

/// `mda-tr`: where the domain term pulls the reconstructions.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Regularizer {
    Target,
    Invariant,
    PenalizeSource,
}
