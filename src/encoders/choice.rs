//! Which encoder a batch gets: the one that it names, or the default for its language if that is installed.

use serde::{Deserialize, Serialize};

use super::language::is_english;
use crate::adapt::{Batch, Method};
use crate::settings::{self, NO_ENCODER};

/// It is made when a job is submitted and stored with it, so that every worker gives the same result.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Choice {
    pub encoder: Option<String>,
    /// Why there is none, where one would have helped.
    pub warning: Option<String>,
}

impl Choice {
    /// What the request itself says, if it says anything.
    pub fn requested(batch: &Batch) -> Option<Self> {
        let name = batch.options.encoder.as_ref()?;
        Some(Self { encoder: (name != NO_ENCODER).then(|| name.clone()), warning: None })
    }

    pub fn words_alone(because: &str) -> Self {
        Self { encoder: None, warning: Some(format!("The texts were judged by their words alone, because {because}.")) }
    }
}

pub(super) struct Defaults {
    english: String,
    other_languages: String,
}

impl Defaults {
    pub(super) fn new(settings: &settings::Encoders) -> Self {
        Self { english: settings.default.clone(), other_languages: settings.for_other_languages.clone() }
    }

    /// Whether the batch leaves the choice open, and could use an encoder.
    pub(super) fn apply_to(&self, batch: &Batch) -> bool {
        let content = &batch.documents.content;
        self.english != NO_ENCODER
            && batch.options.encoder.is_none()
            && batch.method == Method::Auto
            && content.texts().is_some()
            && content.vectors.is_none()
    }

    pub(super) fn choose(&self, batch: &Batch, is_installed: impl FnOnce(&str) -> bool) -> Choice {
        let Some(texts) = batch.documents.content.texts().filter(|_| self.apply_to(batch)) else {
            return Choice::requested(batch).unwrap_or_default();
        };
        let (name, because) = match is_english(texts.iter()) {
            true => (&self.english, ""),
            false => (&self.other_languages, "they are not in English and "),
        };
        if name == NO_ENCODER {
            Choice::default()
        } else if is_installed(name) {
            Choice { encoder: Some(name.clone()), warning: None }
        } else {
            Choice::words_alone(&format!(
                "{because}the encoder `{name}` is not installed. To use their meaning too, run `relabel encoders \
                 install {name}` wherever jobs run; the option `encoder: none` does without"
            ))
        }
    }
}
