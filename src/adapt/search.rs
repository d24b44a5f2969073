//! The rows of a job's results that meet some conditions, counted by class.

use std::sync::Arc;

use serde::Deserialize;
use utoipa::ToSchema;

use super::Results;

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    #[default]
    Sent,
    /// The least confident first.
    Confidence,
}

/// A row must meet each condition that is set.
#[derive(Default)]
pub struct Filter {
    pub changed: Option<bool>,
    pub confirmed: Option<bool>,
    pub label: Option<u32>,
    pub original_label: Option<u32>,
    /// Another revision, in which the row has another label.
    pub unlike: Option<Arc<Results>>,
    /// For each row, whether it is wanted.
    pub among: Option<Vec<bool>>,
}

pub struct Matches {
    pub rows: Vec<usize>,
    /// For each class, the rows that a filter on that label would give.
    pub class_counts: Vec<u64>,
}

impl Filter {
    pub fn keeps(&self, results: &Results, row: usize) -> bool {
        self.label.is_none_or(|label| label == results.labels[row]) && self.keeps_but_for_label(results, row)
    }

    fn keeps_but_for_label(&self, results: &Results, row: usize) -> bool {
        // Answers add and remove classes, so only a name means the same in two revisions.
        let is_unlike = |other: &Results| {
            other.classes[other.labels[row] as usize] != results.classes[results.labels[row] as usize]
        };
        self.changed.is_none_or(|changed| changed == results.changed(row))
            && self.confirmed.is_none_or(|confirmed| confirmed == results.confirmed[row])
            && self.original_label.is_none_or(|label| Some(label) == results.original_label(row))
            && self.among.as_ref().is_none_or(|wanted| wanted[row])
            && self.unlike.as_deref().is_none_or(is_unlike)
    }

    pub fn search(&self, results: &Results, order: Order) -> Matches {
        let mut rows: Vec<_> = (0..results.len()).filter(|&row| self.keeps_but_for_label(results, row)).collect();
        let mut class_counts = vec![0; results.classes.len()];
        rows.iter().for_each(|&row| class_counts[results.labels[row] as usize] += 1);
        rows.retain(|&row| self.label.is_none_or(|label| label == results.labels[row]));
        if order == Order::Confidence {
            // Non-negative floats sort as their bits do.
            rows.sort_by_cached_key(|&row| results.confidence(row).to_bits());
        }
        Matches { rows, class_counts }
    }
}
