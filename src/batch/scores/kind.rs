//! What kind of numbers a black box gave, judged from all of its rows.
//!
//! A few rows out of line never change the verdict: they are then refused by name, where a change of kind would
//! misread every other row in silence.

use super::{Row, ScoreColumn, Shape};
use crate::adapt::ScoreKind;

/// A probability may be this far above 1 (fastText adds 1e-5 to each), and its logarithm this far above 0.
pub(super) const OVERSHOOT: f32 = 1e-3;
/// Lone numbers are probabilities with mistakes among them if no more than this share are out of range.
const STRAY_SHARE: f64 = 0.02;
/// Where no sum can show that numbers are percentages, one must be higher than logits get.
const HIGHEST_LOGIT: f32 = 25.0;

/// How to read one black box's values.
#[derive(Debug, Clone, Copy)]
pub(in crate::batch) struct Scale {
    pub kind: ScoreKind,
    /// What certainty is: 1, or 100 for percentages.
    pub(super) whole: f32,
    pub(super) beside: Beside,
    /// Nothing ruled out another kind.
    is_guess: bool,
}

/// What a lone value is when it comes beside a predicted label.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Beside {
    Confidence,
    /// The score of this class of two, whichever label it is beside.
    ScoreOf(u32),
}

/// How far from a whole the sum of `count` scores may be if each was rounded to two decimals.
pub(super) fn rounding(count: usize) -> f32 {
    0.015 + (0.005 * count as f32).min(0.25)
}

impl Scale {
    /// `None` if the column has no values. `class_of` gives the class that a name means.
    pub fn of(
        column: &ScoreColumn,
        stated: Option<ScoreKind>,
        class_count: usize,
        class_of: impl Fn(u32) -> Option<u32>,
    ) -> Option<Self> {
        let rows = column.rows().filter(|row| !row.values.is_empty());
        let (lowest, highest) = range(&column.values);
        let survey = Survey { count: rows.clone().count(), rows, class_count, lowest, highest };
        if survey.count == 0 {
            return None;
        }
        let kind = match stated {
            Some(kind) => kind,
            None if column.is_polarity => ScoreKind::Polarity,
            None if column.is_confidences() => ScoreKind::Probability,
            None => survey.kind(),
        };
        let is_percent = match kind {
            ScoreKind::Probability => survey.is_percent(),
            ScoreKind::Independent => survey.share(|row| range(row.values).1 > 1.0 + OVERSHOOT) > 0.5,
            _ => false,
        };
        let whole = if is_percent { 100.0 } else { 1.0 };
        let beside = match kind {
            ScoreKind::Polarity => Beside::ScoreOf(1),
            ScoreKind::Logit if lowest < 0.0 => Beside::ScoreOf(1),
            ScoreKind::Probability if class_count == 2 => survey.probability_beside(whole, class_of),
            _ => Beside::Confidence,
        };
        Some(Self { kind, whole, beside, is_guess: stated.is_none() && kind == ScoreKind::Logit && lowest >= 0.0 })
    }

    /// Whether a lone value speaks for the second class whatever label it is beside.
    pub fn is_signed(&self) -> bool {
        self.beside == Beside::ScoreOf(1) && self.kind != ScoreKind::Probability
    }

    pub fn warning(&self, field: &str, classes: &[String]) -> Option<String> {
        match self.beside {
            _ if self.is_guess => Some(format!(
                "`{field}` are neither probabilities nor percentages, so they were read as logits; if they are \
                 something else, set the option `score_kind`."
            )),
            Beside::ScoreOf(class) if self.kind == ScoreKind::Probability => Some(format!(
                "`{field}` was read as the probability of {}, and not as the predicted label's confidence, because \
                 it is below one half beside every other label.",
                crate::batch::error::quoted(&classes[class as usize])
            )),
            _ => None,
        }
    }
}

struct Survey<R> {
    rows: R,
    count: usize,
    class_count: usize,
    lowest: f32,
    highest: f32,
}

impl<'a, R: Iterator<Item = Row<'a>> + Clone> Survey<R> {
    fn share(&self, holds: impl Fn(Row) -> bool) -> f64 {
        self.rows.clone().filter(|&row| holds(row)).count() as f64 / self.count as f64
    }

    fn kind(&self) -> ScoreKind {
        if (self.lowest >= 0.0 && self.highest <= 1.0 + OVERSHOOT) || self.is_percent() {
            return ScoreKind::Probability;
        }
        let could_be_logarithms = self.highest <= OVERSHOOT;
        if self.rows.clone().all(|row| matches!(row.shape, Shape::Lone | Shape::LoneOfFirst | Shape::Beside)) {
            let mut labels = self.rows.clone().flat_map(|row| row.names);
            let labels_differ = labels.next().is_some_and(|first| labels.any(|label| label != first));
            return match self.share(|row| !(0.0..=1.0 + OVERSHOOT).contains(&row.values[0])) {
                _ if could_be_logarithms && labels_differ => ScoreKind::LogProbability,
                strays if strays <= STRAY_SHARE => ScoreKind::Probability,
                _ if self.lowest >= -1.0 && self.highest <= 1.0 => ScoreKind::Polarity,
                _ => ScoreKind::Logit,
            };
        }
        let mass_fits =
            |row: Row| row.values.iter().map(|value| value.exp()).sum::<f32>() <= 1.0 + rounding(row.values.len());
        if could_be_logarithms && self.rows.clone().all(mass_fits) {
            ScoreKind::LogProbability
        } else if self.share(|row| self.is_distribution(row, 1.0)) >= 0.5 {
            ScoreKind::Probability
        } else {
            ScoreKind::Logit
        }
    }

    fn is_complete(&self, row: Row) -> bool {
        row.values.len() >= self.class_count.max(2)
    }

    fn is_distribution(&self, row: Row, whole: f32) -> bool {
        let excess = row.values.iter().sum::<f32>() / whole - 1.0;
        let slack = rounding(row.values.len());
        range(row.values).0 >= 0.0 && excess <= slack && (excess >= -slack || !self.is_complete(row))
    }

    fn is_percent(&self) -> bool {
        let is_percent = |row: Row| range(row.values).1 > 1.0 + OVERSHOOT && self.is_distribution(row, 100.0);
        let sums_tell = || self.rows.clone().any(|row| self.is_complete(row));
        self.highest > 1.0 + OVERSHOOT
            && (sums_tell() || (self.highest > HIGHEST_LOGIT && self.lowest >= 0.0))
            && self.share(is_percent) > 0.5
    }

    /// A label of two is never predicted with less than half the probability, so a value that is low beside one
    /// label and high beside the other is the other's probability.
    fn probability_beside(&self, whole: f32, class_of: impl Fn(u32) -> Option<u32>) -> Beside {
        let mut ranges = [(f32::INFINITY, f32::NEG_INFINITY); 2];
        for row in self.rows.clone().filter(|row| row.shape == Shape::Beside) {
            if let Some(class) = class_of(row.names[0]) {
                let (lowest, highest) = &mut ranges[class as usize];
                (*lowest, *highest) = (lowest.min(row.values[0]), highest.max(row.values[0]));
            }
        }
        let is_other =
            |class: &usize| ranges[1 - class].0 < whole / 2.0 && ranges[1 - class].1 <= ranges[*class].0.min(whole);
        (0..2).find(is_other).map_or(Beside::Confidence, |class| Beside::ScoreOf(class as u32))
    }
}

fn range(values: &[f32]) -> (f32, f32) {
    values.iter().fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &value| (low.min(value), high.max(value)))
}
