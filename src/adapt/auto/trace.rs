//! Logs what the rule is fitted on, for `benches/rule`: every term of the combiner's sum, before it is weighed.
//!
//! The events hold numbers only, and take long lines. They are written if the log filter has `relabel_rule=trace`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use ndarray::Array2;
use serde_json::json;

use super::black_boxes::Opinion;
use super::first_round::FirstRound;
use super::self_training::Clusters;
use super::statistics::Statistics;
use super::training::Training;
use crate::adapt::sample::Sample;

/// The training row of each document as sent, and the classes that have no column.
pub(super) fn rows(training: &Training, sample: &Sample) {
    tracing::trace!(target: "relabel_rule", rows = %json!({
        "positions": sample.positions,
        "training_rows": training.of_each_row,
        "unlearned": training.classes.unlearned(),
    }));
}

pub(super) fn terms(statistics: &Statistics, opinion: &Opinion, first: &FirstRound, clusters: &Clusters) {
    let packed = |scores: &Array2<f32>| {
        BASE64_STANDARD.encode(bytemuck::cast_slice(scores.as_slice().expect("standard layout")))
    };
    tracing::trace!(target: "relabel_rule", terms = %json!({
        "statistics": statistics,
        "black_box": packed(&opinion.logits),
        "first_round": packed(&(first.blend.scores() - &first.blend.bias)),
        "log_shares": first.blend.bias.to_vec(),
        "clusters": packed(&clusters.blend.scores()),
    }));
}
