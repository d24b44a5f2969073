//! Whether a job helped, from a person's answers on a few documents, which are not kept.
//!
//! An unchanged document is as right or wrong as it was, so the batch's gain is the share of documents that changed,
//! times the gain among them. Only the changed ones need sampling. A label that a person gave is no gain of the job's.

use serde::Serialize;
use utoipa::ToSchema;

use super::sample::Strata;
use super::tally::{Finding, Tally};
use crate::adapt::{Answer, Results};

/// The change in the whole batch's accuracy. A gain of 0.05 is five points.
#[derive(Debug, Clone, PartialEq, Serialize, ToSchema)]
pub struct Estimate {
    pub gain: f64,
    /// The lower end of a 95% interval.
    pub low: f64,
    /// Its upper end.
    pub high: f64,
    /// Answers that agree with the new label.
    pub fixed: u64,
    /// Answers that agree with the original label.
    pub broken: u64,
    /// Answers that agree with neither.
    pub neither: u64,
    /// How many documents of the batch have a new label that no person has confirmed.
    pub changed: u64,
}

/// Up to `size` changed rows, in an order that `seed` decides. A larger sample begins with the smaller one.
pub fn sample(results: &Results, size: usize, seed: u64) -> Vec<usize> {
    Strata::new(results, seed).changed.into_iter().take(size).collect()
}

/// The gain that `answers` show, if they are on a random sample of the changed documents. No label means that neither
/// is right. The error is the position of an answer on a document that did not change.
pub fn estimate(results: &Results, answers: &[Answer]) -> Result<Estimate, usize> {
    let is_open = |row: usize| !results.confirmed[row];
    if let Some(position) = answers.iter().position(|answer| is_open(answer.row) && !results.changed(answer.row)) {
        return Err(position);
    }
    let finding = |answer: &Answer| Finding {
        was_right: answer.label.is_some() && answer.label == results.original_label(answer.row),
        is_right: answer.label == Some(results.labels[answer.row]),
    };
    let findings: Vec<_> = answers.iter().filter(|answer| is_open(answer.row)).map(finding).collect();
    let changed = (0..results.len()).filter(|&row| is_open(row) && results.changed(row)).count();
    let mut tally = Tally::default();
    findings.iter().for_each(|&finding| tally.add(changed as f64 / findings.len() as f64, Some(finding)));
    let fixed = findings.iter().filter(|finding| finding.is_right).count() as u64;
    let broken = findings.iter().filter(|finding| finding.was_right).count() as u64;

    // In documents. The unanswered can at most all be fixed, or all be broken.
    let (net, unanswered) = (fixed as f64 - broken as f64, (changed - findings.len()) as f64);
    let of_batch = |gain_among_changed: f64| {
        (gain_among_changed * changed as f64).clamp(net - unanswered, net + unanswered) / results.len() as f64
    };
    let (low, high) = tally.gain_bounds();
    Ok(Estimate {
        gain: of_batch(net / findings.len().max(1) as f64),
        low: of_batch(low),
        high: of_batch(high),
        fixed,
        broken,
        neither: findings.len() as u64 - fixed - broken,
        changed: changed as u64,
    })
}
