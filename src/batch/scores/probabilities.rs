//! A black box's rows → a probability for every class.

use ndarray::Array2;

use super::column::ScoreColumn;
use super::output::{Row, Shape};
use super::scale::{OVERSHOOT, rounding};
use crate::adapt::{BlackBox, LoneScore, ScoreKind, ScoreScale};
use crate::batch::Error;
use crate::batch::classes::{Meanings, loose_key};
use crate::batch::error::quoted;

/// Language-model APIs give this log-probability to a token that is not among the likeliest.
const NOT_AMONG_THEM: f32 = -9999.0;
/// A class that a top-k row leaves out gets at most this share of the lowest score that it lists.
const BELOW_LISTED: f64 = 0.9999;
/// Marks a class that the row has not scored.
const UNLISTED: f64 = f64::NAN;

pub(in crate::batch) struct Converted {
    pub black_box: BlackBox,
    /// The class that it prefers for each document; `None` where it has no answer.
    pub labels: Vec<Option<u32>>,
    /// Each document that has words in place of an answer, and the number of those words.
    pub non_answers: Vec<(usize, u32)>,
}

/// `refuse` hears of each row that cannot be read, and decides whether to go on.
pub(in crate::batch) fn convert(
    column: &ScoreColumn,
    scale: Option<ScoreScale>,
    meanings: &Meanings,
    mut refuse: impl FnMut(usize, String) -> Result<(), Error>,
) -> Result<Converted, Error> {
    let class_count = meanings.class_count();
    let scale = scale.unwrap_or(ScoreScale { kind: ScoreKind::Probability, whole: 1.0, lone: LoneScore::Unrelated });
    let labels_only = matches!(scale.lone, LoneScore::Confidence | LoneScore::Unrelated);
    let mut conversion = Conversion { scale, field: &column.field(), meanings, row: vec![0.0; class_count] };
    let (mut table, mut confidences) = (vec![0.0; column.len() * class_count], Vec::new());
    let (mut labels, mut non_answers) = (Vec::with_capacity(column.len()), Vec::new());
    for (index, (row, out)) in column.rows().zip(table.chunks_exact_mut(class_count)).enumerate() {
        let answer = conversion.answer(row).or_else(|fault| refuse(index, fault).map(|()| Answer::None))?;
        let (label, confidence) = match answer {
            Answer::None => {
                out.fill(1.0 / class_count as f32);
                let is_worded = matches!(row.shape, Shape::Labels | Shape::Beside | Shape::Tokens);
                non_answers.extend(is_worded.then(|| (index, row.names[0])));
                (None, f32::NAN)
            }
            Answer::Labels(classes, confidence) => {
                classes.iter().for_each(|&class| out[class as usize] = 1.0 / classes.len() as f32);
                (Some(classes[0]), confidence)
            }
            Answer::Scores => {
                let best = (0..class_count)
                    .rev()
                    .max_by(|&a, &b| conversion.row[a].total_cmp(&conversion.row[b]))
                    .unwrap_or(0);
                if labels_only {
                    out[best] = 1.0;
                } else {
                    out.iter_mut().zip(&conversion.row).for_each(|(out, &probability)| *out = probability as f32);
                }
                (Some(best as u32), conversion.row[best] as f32)
            }
        };
        labels.push(label);
        confidences.extend((scale.lone == LoneScore::Confidence).then_some(confidence));
    }
    let probabilities = Array2::from_shape_vec((column.len(), class_count), table).expect("a row for each document");
    let confidences = (scale.lone == LoneScore::Confidence).then_some(confidences);
    Ok(Converted {
        black_box: BlackBox { name: column.name.clone(), probabilities, labels_only, confidences },
        labels,
        non_answers,
    })
}

enum Answer<'a> {
    None,
    /// At least one class, and a confidence or NaN.
    Labels(std::borrow::Cow<'a, [u32]>, f32),
    /// They are in [`Conversion::row`].
    Scores,
}

struct Conversion<'a> {
    scale: ScoreScale,
    field: &'a str,
    meanings: &'a Meanings<'a>,
    row: Vec<f64>,
}

impl<'a> Conversion<'a> {
    fn answer(&mut self, row: Row) -> Result<Answer<'a>, String> {
        let is_failure = row.values == [-1.0] && self.scale.kind == ScoreKind::Probability;
        match row.shape {
            Shape::Nothing => Ok(Answer::None),
            Shape::Labels => Ok(self.labels(row.names, f32::NAN)),
            Shape::Beside if is_failure || self.scale.lone == LoneScore::Unrelated => {
                Ok(self.labels(row.names, f32::NAN))
            }
            Shape::Beside => self.beside(row),
            Shape::Lone | Shape::LoneOfFirst if is_failure => Ok(Answer::None),
            Shape::Lone => self.pair(1, row.values[0]),
            Shape::LoneOfFirst => self.pair(0, row.values[0]),
            Shape::Positional if row.values.len() == self.row.len() => {
                self.row.iter_mut().zip(row.values).for_each(|(out, &value)| *out = value.into());
                self.rescale()
            }
            Shape::Positional => {
                let (field, scores, classes) = (self.field, row.values.len(), self.row.len());
                Err(format!("`{field}` has length {scores}, but there are {classes} `classes`; give each a score"))
            }
            Shape::Named => self.named(row),
            Shape::Tokens => self.tokens(row),
        }
    }

    fn labels(&self, names: &[u32], confidence: f32) -> Answer<'a> {
        let mut classes = std::borrow::Cow::Borrowed(self.meanings.answer(names[0]));
        for class in names[1..].iter().flat_map(|&name| self.meanings.answer(name)) {
            if !classes.contains(class) {
                classes.to_mut().push(*class);
            }
        }
        if classes.is_empty() { Answer::None } else { Answer::Labels(classes, confidence) }
    }

    fn beside(&mut self, row: Row) -> Result<Answer<'a>, String> {
        let (value, name) = (row.values[0], self.meanings.names.get(row.names[0]));
        let classes = match (self.scale.lone, self.labels(row.names, f32::NAN)) {
            (LoneScore::OfClass(class), Answer::Labels(..)) => return self.pair(class, value),
            (_, Answer::Labels(classes, _)) => classes,
            _ => return Ok(Answer::None),
        };
        if self.scale.lone == LoneScore::OfLabel {
            if loose_key(name) == "label_0" && self.meanings.classes.find(name).is_none() {
                return Err(format!(
                    "`{}` always names LABEL_0, as a model with one output does, and that output may be either \
                     class's; list `classes` as the other class's name and LABEL_0, or send the number alone",
                    self.field
                ));
            }
            return self.pair(classes[0], value);
        }
        let confidence = self.lone_probability(value)?;
        // A vendor's fallback comes with 0, or with the threshold that nothing reached.
        let is_fallback =
            confidence == 0.0 || name.as_bytes().windows(8).any(|word| word.eq_ignore_ascii_case(b"fallback"));
        if self.scale.lone == LoneScore::Confidence || is_fallback {
            return Ok(Answer::Labels(classes, if is_fallback { f32::NAN } else { confidence as f32 }));
        }
        self.row.fill(UNLISTED);
        let each = confidence / classes.len() as f64;
        classes.iter().for_each(|&class| self.row[class as usize] = each);
        Ok(self.complete(1.0 - confidence, each))
    }

    /// One value, which is `class`'s.
    fn pair(&mut self, class: u32, value: f32) -> Result<Answer<'a>, String> {
        if self.row.len() != 2 {
            return Err(format!(
                "`{}` is one number, which takes exactly two `classes`, and there are {}; give a score for each class",
                self.field,
                self.row.len()
            ));
        }
        let probability = self.lone_probability(value)?;
        (self.row[class as usize], self.row[1 - class as usize]) = (probability, 1.0 - probability);
        Ok(Answer::Scores)
    }

    fn lone_probability(&self, value: f32) -> Result<f64, String> {
        let odds = self.probability(value.into(), 0.0)?;
        Ok(if self.scale.kind == ScoreKind::Logit { 1.0 / (1.0 + 1.0 / odds) } else { odds })
    }

    fn named(&mut self, row: Row) -> Result<Answer<'a>, String> {
        self.row.fill(UNLISTED);
        for (&name, &value) in row.names.iter().zip(row.values) {
            let fault = match self.meanings.class(self.field, name) {
                Ok(class) if std::mem::replace(&mut self.row[class as usize], value.into()).is_nan() => continue,
                Ok(class) => {
                    let class = quoted(&self.meanings.classes.names()[class as usize]);
                    format!("`{}` scores the class {class} twice; keep one", self.field)
                }
                Err(fault) => fault,
            };
            // Log-probabilities for other words than the classes are a language model's.
            return if self.scale.kind == ScoreKind::LogProbability { self.tokens(row) } else { Err(fault) };
        }
        self.rescale()
    }

    /// Each class gets the sum of its spellings and its beginnings, at the token where the answer names it.
    fn tokens(&mut self, Row { mut names, mut values, .. }: Row) -> Result<Answer<'a>, String> {
        if values[0].is_nan() {
            let answer = self.meanings.answer(names[0]);
            let is_telling = |&entry: &usize| {
                values[entry].is_nan()
                    && self.meanings.token(names[entry]).is_some_and(|class| answer.is_empty() || answer[0] == class)
            };
            // An answer that names no class may have been cut off after its first token.
            let entries = if answer.is_empty() && values.iter().filter(|value| value.is_nan()).count() > 2 {
                0
            } else {
                names.len()
            };
            let written = (1..entries).find(is_telling).or((entries > 0 && answer.is_empty()).then_some(1));
            let Some(written) = written else { return Ok(self.labels(&names[..1], f32::NAN)) };
            let count = values[written + 1..].iter().take_while(|value| !value.is_nan()).count();
            (names, values) = (&names[written + 1..][..count], &values[written + 1..][..count]);
        }
        self.row.fill(UNLISTED);
        let (mut left, mut lowest) = (1.0, 1.0_f64);
        for (&name, &value) in names.iter().zip(values).filter(|&(_, &value)| value != NOT_AMONG_THEM) {
            let probability = self.probability(value.into(), 0.0)?;
            (left, lowest) = (left - probability, lowest.min(probability));
            if let Some(class) = self.meanings.token(name) {
                let sum = &mut self.row[class as usize];
                *sum = sum.max(0.0) + probability;
            }
        }
        Ok(self.complete(left, lowest))
    }

    /// For a logarithm, the ratio to that of `reference`.
    #[inline]
    fn probability(&self, value: f64, reference: f64) -> Result<f64, String> {
        let (probability, what) = match self.scale.kind {
            ScoreKind::Logit => return Ok((value - reference).exp()),
            ScoreKind::LogProbability if value <= f64::from(OVERSHOOT) => {
                return Ok((value - reference).exp().min(1.0));
            }
            ScoreKind::LogProbability => (f64::NAN, "a log-probability"),
            ScoreKind::Polarity => ((1.0 + value) / 2.0, "a polarity from -1 to 1"),
            ScoreKind::Probability | ScoreKind::Independent => (value / f64::from(self.scale.whole), "a probability"),
        };
        if (0.0..=1.0 + f64::from(OVERSHOOT)).contains(&probability) {
            return Ok(probability.min(1.0));
        }
        Err(format!(
            "`{}` has {}, which is not {what}; correct it, or set the option `score_kind` (probability, \
             log_probability, logit, polarity or independent)",
            self.field, value as f32
        ))
    }

    /// Turns the listed values into probabilities.
    fn rescale(&mut self) -> Result<Answer<'a>, String> {
        let kind = self.scale.kind;
        let is_logarithm = matches!(kind, ScoreKind::Logit | ScoreKind::LogProbability);
        // Summed log-likelihoods lie far below what an exponential can hold.
        let highest = if is_logarithm { self.row.iter().copied().fold(f64::MIN, f64::max) } else { 0.0 };
        let (mut listed, mut sum, mut lowest) = (0, 0.0, 1.0_f64);
        for class in 0..self.row.len() {
            let value = self.row[class];
            if value.is_nan() || (kind == ScoreKind::LogProbability && value == f64::from(NOT_AMONG_THEM)) {
                self.row[class] = UNLISTED;
                continue;
            }
            let probability = self.probability(value, highest)?;
            (self.row[class], listed, sum, lowest) =
                (probability, listed + 1, sum + probability, lowest.min(probability));
        }
        let unlisted = self.row.len() - listed;
        let (is_complete, slack) = (unlisted == 0 && listed > 1, f64::from(rounding(listed)));
        let left = match kind {
            ScoreKind::Polarity => return Err(format!("`{}` must be one number to be a polarity", self.field)),
            ScoreKind::Probability if sum > 1.0 + slack || (is_complete && sum < 1.0 - slack) => {
                return Err(format!(
                    "`{}` do not sum to 1, so they look like independent scores, as from a multi-label model; correct \
                     them, or set the option `score_kind: independent` to pick one label all the same",
                    self.field
                ));
            }
            _ if is_logarithm && highest < -1e29 => return Ok(Answer::None),
            ScoreKind::Logit => lowest * unlisted as f64 / (unlisted + 1) as f64,
            _ => (-highest).exp() - sum,
        };
        Ok(self.complete(left, lowest))
    }

    /// Shares what is `left` among the unlisted classes, each below the `lowest` listed, and makes the row sum to 1.
    fn complete(&mut self, left: f64, lowest: f64) -> Answer<'a> {
        let unlisted = self.row.iter().filter(|value| value.is_nan()).count();
        let sum: f64 = self.row.iter().filter(|value| !value.is_nan()).sum();
        if sum <= 0.0 {
            return Answer::None;
        }
        let share = (left / unlisted.max(1) as f64).clamp(0.0, lowest * BELOW_LISTED);
        let total = sum + share * unlisted as f64;
        self.row.iter_mut().for_each(|value| *value = if value.is_nan() { share } else { *value } / total);
        Answer::Scores
    }
}
