//! Why one document has its label.

use serde::Serialize;
use utoipa::ToSchema;

use super::marks::{Mark, marks};
use super::word_weights::WORDS_SHOWN;
use super::{Model, Results, WeightedWord};
use crate::features::Content;

/// Why a document has its label.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Explanation {
    /// Null for a document that came as `features` or a `vector` alone.
    #[schema(required)]
    pub text: Option<String>,
    /// The class that the label won against: the original label if it changed, or else the runner-up.
    pub rival: String,
    /// The words that weighed most: for the label if positive, for the rival if negative.
    pub words: Vec<WeightedWord>,
    /// The stretches of `text` that weighed most, in order. Where terms overlap, their weights are added up.
    pub marks: Vec<Mark>,
    /// Whether the words weigh as much as the label's lead over the rival. If not, the label would stand without them.
    pub words_decided: bool,
}

impl Explanation {
    /// `document` is the content of that `row` alone.
    pub fn of(model: &Model, results: &Results, row: usize, document: &Content) -> Self {
        let (text, rival) = (document.texts().map(|texts| texts.get(0)), results.rival(row));
        let mut words = model.explain(document, results.labels[row], rival);
        let marks = marks(text.unwrap_or_default(), model.tokenizer, &words);
        let pull = model.ensemble.scale * words.iter().map(|word| word.weight).sum::<f32>();
        let lead = (results.confidence(row) / results.probabilities[[row, rival as usize]]).ln();
        words.truncate(WORDS_SHOWN);
        let rival = results.classes[rival as usize].clone();
        Self { text: text.map(str::to_owned), rival, words, marks, words_decided: pull > 0.0 && pull >= lead }
    }
}
