//! The kinds of scorer, by their stored names.

use std::sync::Arc;

use super::record::{Record, Stored, Unreadable};
use super::scorer::Scorer;
use super::{
    label_lead, layers, log_probabilities, mixture, neighbours, original_label, probability_map, terms, vector_map,
};
use crate::adapt::word_weights::WordWeights;

pub(super) fn read(record: &Record) -> Result<Arc<dyn Scorer>, Unreadable> {
    Ok(match record.value::<String>("kind")?.as_str() {
        label_lead::KIND => Arc::new(label_lead::LabelLead::from_record(record)?),
        layers::KIND => Arc::new(layers::Layers::from_record(record)?),
        log_probabilities::KIND => Arc::new(log_probabilities::LogProbabilities::from_record(record)?),
        mixture::KIND => Arc::new(mixture::Mixture::from_record(record)?),
        neighbours::KIND => Arc::new(neighbours::Neighbours::from_record(record)?),
        original_label::KIND => Arc::new(original_label::OriginalLabel::from_record(record)?),
        probability_map::KIND => Arc::new(probability_map::ProbabilityMap::from_record(record)?),
        terms::KIND => Arc::new(WordWeights::from_record(record)?),
        vector_map::KIND => Arc::new(vector_map::VectorMap::from_record(record)?),
        _ => return Err(Unreadable("kind".into())),
    })
}
