//! Which words the denoiser writes into documents. A word's expansion mass is the sum of its column of `W`.

use super::inputs::Training;
use crate::adapt::TermMass;
use crate::adapt::word_weights::{WORDS_SHOWN, WeightedWord};
use crate::denoise::Layer;
use crate::progress::{Canceled, Progress};

/// The report samples about this many terms, at ranks that grow geometrically.
const SAMPLED_TERMS: i32 = 300;

#[derive(Debug, Clone, Default)]
pub(in crate::adapt) struct Expansion {
    pub(in crate::adapt) grown: Vec<WeightedWord>,
    pub(in crate::adapt) sampled: Vec<TermMass>,
}

impl Expansion {
    pub(super) fn of(
        layer: &Layer,
        training: &Training,
        regularised: bool,
        progress: &dyn Progress,
    ) -> Result<Self, Canceled> {
        let ([plain, added], vocabulary) = (layer.expansion_mass(progress)?, &training.vocabulary);
        let mut grown: Vec<usize> = (0..vocabulary.len()).filter(|&term| regularised && added[term] > 0.0).collect();
        grown.sort_by(|&a, &b| added[b].total_cmp(&added[a]));
        let grown = grown.into_iter().take(WORDS_SHOWN);

        let frequencies = training.fitted.sparse.column_counts();
        let mut by_frequency: Vec<usize> = (0..vocabulary.len()).collect();
        by_frequency.sort_by_key(|&term| std::cmp::Reverse(frequencies[term]));
        let growth = (vocabulary.len() as f64).powf(f64::from(SAMPLED_TERMS).recip());
        let ranks = (0..=SAMPLED_TERMS).map(|step| growth.powi(step).round().max(1.0) as usize - 1);
        let mut sampled: Vec<usize> = ranks.filter_map(|rank| by_frequency.get(rank).copied()).collect();
        sampled.dedup();
        let mass = |term| TermMass {
            word: vocabulary.term(term),
            documents: frequencies[term],
            mass: plain[term] + added[term],
        };
        Ok(Self {
            grown: grown.map(|term| WeightedWord { word: vocabulary.term(term), weight: added[term] }).collect(),
            sampled: sampled.into_iter().map(mass).collect(),
        })
    }
}
