//! What kind of numbers a black box gave, judged from all of its rows.
//!
//! A few rows out of line never change the verdict: they are then refused by name, where a change of kind would
//! misread every other row in silence.

use super::column::ScoreColumn;
use super::output::{Origin, Row, Shape};
use crate::adapt::{LoneScore, ScoreKind, ScoreScale};
use crate::batch::classes::Meanings;
use crate::batch::error::quoted;
use crate::batch::notes::Notes;

/// A probability may be this far above 1 (fastText adds 1e-5 to each), and its logarithm this far above 0.
pub(super) const OVERSHOOT: f32 = 1e-3;
/// A rule that no more than this share of the rows break is taken to hold.
const STRAY_SHARE: f64 = 0.02;
/// Where no sum can show that numbers are percentages, one must be higher than logits get.
const HIGHEST_LOGIT: f32 = 25.0;
/// With fewer rows than this, a pattern may be chance.
const ROWS_TO_JUDGE: usize = 10;
/// Signs that agree with the labels in a share of the rows between these have nothing to do with them.
const CHANCE_AGREEMENT: std::ops::Range<f64> = 0.2..0.8;

/// How far from a whole the sum of `count` scores may be if each was rounded to two decimals.
pub(super) fn rounding(count: usize) -> f32 {
    0.015 + (0.005 * count as f32).min(0.25)
}

/// `None` if the column has no values.
pub(in crate::batch) fn infer_scale(
    column: &ScoreColumn,
    stated: Option<ScoreKind>,
    meanings: &Meanings,
    notes: &mut Notes,
) -> Option<ScoreScale> {
    // Among probabilities, -1 marks a failure.
    let has_marks = column.values.iter().all(|&value| value >= 0.0 || value == -1.0)
        && column.values.iter().filter(|value| value.fract() != 0.0).nth(ROWS_TO_JUDGE).is_some();
    let is_silent = move |row: Row| row.values.is_empty() || (has_marks && row.values == [-1.0]);
    let is_answer = |row: Row| row.shape != Shape::Beside || !meanings.answer(row.names[0]).is_empty();
    let rows = column.rows().filter(move |&row| !is_silent(row) && is_answer(row));
    let (lowest, highest) = range(rows.clone().flat_map(|row| row.values));
    let survey = Survey { count: rows.clone().count(), rows, lowest, highest, column, meanings };
    (survey.count > 0).then(|| survey.scale(stated, notes))
}

struct Survey<'a, R> {
    rows: R,
    count: usize,
    lowest: f32,
    highest: f32,
    column: &'a ScoreColumn,
    meanings: &'a Meanings<'a>,
}

impl<'a, R: Iterator<Item = Row<'a>> + Clone> Survey<'a, R> {
    fn scale(&self, stated: Option<ScoreKind>, notes: &mut Notes) -> ScoreScale {
        let (field, origin) = (self.column.field(), self.column.origin);
        let is_beside = self.column.has_only(&[Shape::Labels, Shape::Beside]);
        let is_confidence = is_beside && origin == Origin::Confidence;
        let kind = stated.or(self.column.kind).unwrap_or_else(|| match self.kind() {
            ScoreKind::Logit | ScoreKind::Polarity if is_confidence => ScoreKind::Probability,
            kind => kind,
        });
        let above_one = || self.share(|row| range(row.values).1 > 1.0 + OVERSHOOT);
        let is_rating =
            || self.count >= ROWS_TO_JUDGE && self.lowest >= 0.0 && self.highest <= 10.0 && above_one() > 0.5;
        let whole = match kind {
            ScoreKind::Probability if self.is_percent() => 100.0,
            ScoreKind::Probability if is_confidence && is_rating() => {
                if self.highest <= 5.0 {
                    5.0
                } else {
                    10.0
                }
            }
            ScoreKind::Independent if above_one() > 0.5 => 100.0,
            _ => 1.0,
        };
        let lone = match self.lone(kind, whole) {
            lone if is_beside && stated.is_none() && self.is_unrelated(ScoreScale { kind, whole, lone }) => {
                notes.warn(format!(
                    "`{field}` was left out, because it cannot be the classifier's confidence in its label."
                ));
                return ScoreScale { kind: ScoreKind::Probability, whole: 1.0, lone: LoneScore::Unrelated };
            }
            LoneScore::Confidence if !is_beside => LoneScore::Probability,
            lone => lone,
        };
        if whole != 1.0 {
            notes.guess(format!("`{field}` was read on a scale from 0 to {whole}."));
        }
        if stated.is_none() && kind == ScoreKind::Logit && self.lowest >= 0.0 {
            notes.warn(format!(
                "`{field}` are neither probabilities nor percentages, so they were read as logits; if they are \
                 something else, set the option `score_kind`."
            ));
        }
        match lone {
            LoneScore::OfClass(class) if is_beside && kind == ScoreKind::Probability => notes.warn(format!(
                "`{field}` was read as the probability of {}, and not as the predicted label's confidence, because \
                 it is below one half beside every other label.",
                quoted(&self.meanings.classes.names()[class as usize])
            )),
            LoneScore::OfLabel => notes.guess(format!(
                "`{field}` always names the same class, so it was read as that class's score against the other."
            )),
            _ => {}
        }
        ScoreScale { kind, whole, lone }
    }

    fn share(&self, holds: impl Fn(Row) -> bool) -> f64 {
        self.rows.clone().filter(|&row| holds(row)).count() as f64 / self.count as f64
    }

    /// The class of each label that has a value beside it, and that value.
    fn beside(&self) -> impl Iterator<Item = (u32, f32)> + Clone {
        let rows = self.rows.clone().filter(|row| row.shape == Shape::Beside);
        rows.map(|row| (self.meanings.answer(row.names[0])[0], row.values[0]))
    }

    fn labels_differ(&self) -> bool {
        let mut labels = self.beside().map(|(class, _)| class);
        labels.next().is_some_and(|first| labels.any(|label| label != first))
    }

    fn kind(&self) -> ScoreKind {
        if (self.lowest >= 0.0 && self.highest <= 1.0 + OVERSHOOT) || self.is_percent() {
            return ScoreKind::Probability;
        }
        let could_be_logarithms = self.highest <= OVERSHOOT;
        if self.rows.clone().all(|row| matches!(row.shape, Shape::Lone | Shape::LoneOfFirst | Shape::Beside)) {
            return match self.share(|row| !(0.0..=1.0 + OVERSHOOT).contains(&row.values[0])) {
                _ if could_be_logarithms
                    && (self.labels_differ() || self.column.origin == Origin::Entry && self.beside().count() > 0) =>
                {
                    ScoreKind::LogProbability
                }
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
        row.values.len() >= self.meanings.class_count().max(2)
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

    fn lone(&self, kind: ScoreKind, whole: f32) -> LoneScore {
        let (origin, has_two_classes) = (self.column.origin, self.meanings.class_count() == 2);
        let is_signed = kind == ScoreKind::Polarity || (kind == ScoreKind::Logit && self.lowest < 0.0);
        match kind {
            _ if self.beside().next().is_none() && self.column.has_only(&[Shape::Lone, Shape::Labels]) => {
                LoneScore::OfClass(1)
            }
            _ if self.beside().next().is_none() && kind != ScoreKind::Polarity => LoneScore::Confidence,
            _ if is_signed && origin == Origin::Entry && has_two_classes && !self.labels_differ() => LoneScore::OfLabel,
            _ if is_signed && (origin != Origin::Entry || kind == ScoreKind::Polarity) => LoneScore::OfClass(1),
            ScoreKind::Probability | ScoreKind::Independent if has_two_classes => self.lone_probability(whole / 2.0),
            _ => LoneScore::Confidence,
        }
    }

    /// A label of two is never predicted with less than half the probability, so a lower value is no confidence.
    fn lone_probability(&self, half: f32) -> LoneScore {
        let (origin, count) = (self.column.origin, self.beside().count());
        let ranges = [0, 1].map(|class| {
            let values = self.beside().filter(|&(label, _)| label == class).map(|(_, value)| value);
            values.fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)))
        });
        let is_score = matches!(origin, Origin::Scores | Origin::Unproven);
        if !self.labels_differ() && self.column.has_only(&[Shape::Beside]) {
            let label = usize::from(ranges[0].0.is_infinite());
            return match ranges[label] {
                (lowest, _) if lowest >= half => LoneScore::Confidence,
                (_, highest) if highest >= half || origin == Origin::Entry => LoneScore::OfLabel,
                _ if is_score => LoneScore::OfClass(1 - label as u32),
                _ => LoneScore::Confidence,
            };
        }
        let is_its_probability = |&class: &u32| {
            let ((lowest, _), (other_lowest, other_highest)) = (ranges[class as usize], ranges[1 - class as usize]);
            let strays =
                self.beside().filter(|&(label, value)| value != half && (value > half) != (label == class)).count();
            // The classifier's threshold need not be one half.
            let are_apart = other_highest <= lowest && (is_score || count >= ROWS_TO_JUDGE);
            let other_lows = self.beside().filter(|&(label, value)| label != class && value < half).count();
            other_lowest < half && (are_apart || (strays as f64 <= STRAY_SHARE * count as f64 && other_lows > strays))
        };
        (0..2).find(is_its_probability).map_or(LoneScore::Confidence, LoneScore::OfClass)
    }

    /// Whether the one number beside each label cannot be the classifier's, and is better left out than refused.
    fn is_unrelated(&self, ScoreScale { kind, whole, lone }: ScoreScale) -> bool {
        let class_count = self.meanings.class_count();
        let outside = |least: f32| self.share(|row| !(least..=1.0 + OVERSHOOT).contains(&(row.values[0] / whole)));
        let least = 1.0 / class_count as f32 - rounding(1);
        match (self.column.origin, kind, lone) {
            (Origin::Confidence, ScoreKind::Probability, _) => self.count >= ROWS_TO_JUDGE && outside(0.0) > 0.25,
            (Origin::Unproven, ScoreKind::Probability, LoneScore::Confidence) => {
                class_count > 1 && outside(least) > 3.0 * STRAY_SHARE
            }
            (Origin::Unproven, ScoreKind::Logit | ScoreKind::Polarity, LoneScore::OfClass(_)) => {
                let agreeing = self.beside().filter(|&(label, value)| (value > 0.0) == (label == 1)).count();
                class_count != 2 || CHANCE_AGREEMENT.contains(&(agreeing as f64 / self.count as f64))
            }
            (Origin::Unproven, ScoreKind::Logit, _) => true,
            _ => false,
        }
    }
}

/// NaN is passed over.
fn range<'a>(values: impl IntoIterator<Item = &'a f32>) -> (f32, f32) {
    values.into_iter().fold((f32::INFINITY, f32::NEG_INFINITY), |(low, high), &value| (low.min(value), high.max(value)))
}
