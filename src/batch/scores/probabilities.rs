//! A black box's rows → a probability for every class.

use ndarray::Array2;

use super::kind::{Beside, OVERSHOOT, Scale, rounding};
use super::{Row, ScoreColumn, Shape};
use crate::adapt::ScoreKind;
use crate::batch::Error;
use crate::batch::classes::Meanings;
use crate::batch::error::quoted;

/// Language-model APIs give this log-probability to a token that is not among the likeliest.
const NOT_AMONG_THEM: f32 = -9999.0;
/// A class that a top-k row leaves out gets at most this share of the lowest score that it lists.
const BELOW_LISTED: f32 = 0.9999;
/// Marks a class that the row has not scored.
const UNLISTED: f32 = f32::NAN;

impl ScoreColumn {
    /// `refuse` hears of each row that cannot be read, and decides whether to go on.
    pub fn probabilities(
        &self,
        scale: Option<Scale>,
        meanings: &Meanings,
        mut refuse: impl FnMut(usize, String) -> Result<(), Error>,
    ) -> Result<Array2<f32>, Error> {
        let (field, class_count) = (self.field(), meanings.classes.names().len());
        let mut table = vec![0.0; self.shapes.len() * class_count];
        for (index, (row, out)) in self.rows().zip(table.chunks_exact_mut(class_count)).enumerate() {
            let filled = match scale.filter(|_| row.shape != Shape::Label) {
                Some(scale) => Conversion { scale, field: &field, meanings }.fill(row, out),
                None => meanings.class(&field, row.names[0]).map(|class| out[class as usize] = 1.0),
            };
            filled.or_else(|fault| refuse(index, fault))?;
        }
        Ok(Array2::from_shape_vec((self.shapes.len(), class_count), table).expect("a row for each document"))
    }
}

struct Conversion<'a> {
    scale: Scale,
    field: &'a str,
    meanings: &'a Meanings<'a>,
}

impl Conversion<'_> {
    fn fill(&self, row: Row, out: &mut [f32]) -> Result<(), String> {
        let field = self.field;
        match (row.shape, self.scale.beside) {
            (Shape::Lone, _) => return self.fill_pair(1, row.values[0], out),
            (Shape::LoneOfFirst, _) => return self.fill_pair(0, row.values[0], out),
            (Shape::Beside, Beside::ScoreOf(class)) => return self.fill_pair(class, row.values[0], out),
            (Shape::Beside, Beside::Confidence) if self.scale.kind == ScoreKind::Logit && out.len() == 2 => {
                return self.fill_pair(self.meanings.class(field, row.names[0])?, row.values[0], out);
            }
            (Shape::Positional, _) if row.values.len() == out.len() => out.copy_from_slice(row.values),
            (Shape::Positional, _) => {
                let (scores, classes) = (row.values.len(), out.len());
                return Err(format!(
                    "`{field}` has length {scores}, but there are {classes} `classes`; give each a score"
                ));
            }
            _ => {
                out.fill(UNLISTED);
                for (&name, &value) in row.names.iter().zip(row.values) {
                    let class = self.meanings.class(field, name)? as usize;
                    if !std::mem::replace(&mut out[class], value).is_nan() {
                        let class = quoted(&self.meanings.classes.names()[class]);
                        return Err(format!("`{field}` scores the class {class} twice; keep one"));
                    }
                }
            }
        }
        self.rescale(out)
    }

    /// One value, which is `class`'s.
    fn fill_pair(&self, class: u32, value: f32, out: &mut [f32]) -> Result<(), String> {
        if out.len() != 2 {
            return Err(format!(
                "`{}` is one number, which takes exactly two `classes`, and there are {}; give a score for each class",
                self.field,
                out.len()
            ));
        }
        let probability = self.probability(value, 0.0)?;
        let probability = match self.scale.kind {
            ScoreKind::Logit => 1.0 / (1.0 + 1.0 / probability),
            _ => probability,
        };
        (out[class as usize], out[1 - class as usize]) = (probability, 1.0 - probability);
        Ok(())
    }

    /// For a logit, the odds against `reference`.
    #[inline]
    fn probability(&self, value: f32, reference: f32) -> Result<f32, String> {
        let (probability, what) = match self.scale.kind {
            ScoreKind::Logit => return Ok((value - reference).exp()),
            ScoreKind::LogProbability => (value.exp(), "a log-probability"),
            ScoreKind::Polarity => ((1.0 + value) / 2.0, "a polarity from -1 to 1"),
            ScoreKind::Probability | ScoreKind::Independent => (value / self.scale.whole, "a probability"),
        };
        if (0.0..=1.0 + OVERSHOOT).contains(&probability) {
            return Ok(probability.min(1.0));
        }
        Err(format!(
            "`{}` has {value}, which is not {what}; correct it, or set the option `score_kind` (probability, \
             log_probability, logit, polarity or independent)",
            self.field
        ))
    }

    /// Turns the listed values into probabilities, gives the unlisted classes what is left, and makes them sum to 1.
    fn rescale(&self, row: &mut [f32]) -> Result<(), String> {
        let kind = self.scale.kind;
        let highest = if kind == ScoreKind::Logit { row.iter().copied().fold(f32::MIN, f32::max) } else { 0.0 };
        let (mut listed, mut sum, mut lowest) = (0, 0.0, 1.0_f32);
        for value in row.iter_mut().filter(|value| !value.is_nan()) {
            if kind == ScoreKind::LogProbability && *value <= NOT_AMONG_THEM {
                *value = UNLISTED;
                continue;
            }
            *value = self.probability(*value, highest)?;
            (listed, sum, lowest) = (listed + 1, sum + f64::from(*value), lowest.min(*value));
        }
        let unlisted = row.len() - listed;
        let is_complete = unlisted == 0 && listed > 1;
        let (excess, slack) = (sum as f32 - 1.0, rounding(listed));
        let share = match kind {
            ScoreKind::Polarity => return Err(format!("`{}` must be one number to be a polarity", self.field)),
            ScoreKind::Probability if excess > slack || (is_complete && excess < -slack) => {
                return Err(format!(
                    "`{}` do not sum to 1, so they look like independent scores, as from a multi-label model; correct \
                     them, or set the option `score_kind: independent` to pick one label all the same",
                    self.field
                ));
            }
            ScoreKind::Logit => lowest / (unlisted + 1) as f32,
            _ => (-excess / unlisted.max(1) as f32).clamp(0.0, lowest * BELOW_LISTED),
        };
        let total = sum + f64::from(share) * unlisted as f64;
        if total > 0.0 {
            let scaled = |value: f32| (f64::from(value) / total) as f32;
            let share = scaled(share);
            row.iter_mut().for_each(|value| *value = if value.is_nan() { share } else { scaled(*value) });
        } else {
            row.fill(1.0 / row.len() as f32);
        }
        Ok(())
    }
}
