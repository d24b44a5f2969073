//! `auto` with source documents: `mda-tr` joins the black boxes, or stands in for one, and is corrected like them.

use foldhash::HashSet;

use super::correct::correct;
use super::fitted::Fitted;
use super::mda::{self, Expansion};
use super::model::Ensemble;
use super::sample::Sample;
use super::{Batch, Error, Method, Step};
use crate::features::Tokenizer;
use crate::progress::Progress;

/// The shares of an `auto` job that `mda-tr` takes, and that each correction takes.
const SPAN: f32 = 0.8;
const CORRECTION_SPAN: f32 = 0.07;
/// The corrected labels grew out of the black box's, so an equally good classifier contradicts more of them.
const MOST_RELATIVE_DISSENT: f64 = 1.5;

pub(super) struct Solution {
    pub(super) fitted: Fitted,
    /// As in [`super::Model`].
    pub(super) source_classifier: Option<Ensemble>,
    pub(super) expansion: Expansion,
}

impl From<Fitted> for Solution {
    fn from(fitted: Fitted) -> Self {
        Self { fitted, source_classifier: None, expansion: Expansion::default() }
    }
}

/// Runs the batch's method on its source.
pub(super) fn fit(
    batch: &Batch,
    sample: &mut Sample,
    tokenizer: Tokenizer,
    progress: &dyn Progress,
) -> Result<Solution, Error> {
    if batch.method != Method::Auto {
        return mda::fit(batch, sample, tokenizer, 1.0, progress).map(alone);
    }
    let correct = |sample: &Sample, start: f32| correct(batch, sample, &Part { whole: progress, start });
    if sample.black_boxes.is_empty() {
        let first = mda::fit(batch, sample, tokenizer, SPAN, progress)?;
        let second = first.0.predictions.beside_black_boxes(sample, |sample| correct(sample, SPAN))?;
        return Ok(if second.ensemble.members.is_empty() { alone(first) } else { chained(first, second) });
    }

    let source_labels: HashSet<_> = batch.source.iter().flat_map(|source| &source.labels).collect();
    // Its certainty that no document has such a class would outvote the black box.
    let first = match sample.original_labels.iter().filter(|label| !source_labels.contains(label)).min() {
        Some(&class) => {
            Err(Error::Unsolvable(format!("none of them has the class {:?}", batch.classes[class as usize])))
        }
        None => mda::fit(batch, sample, tokenizer, SPAN, progress),
    };
    progress.checkpoint()?;
    let mut without = correct(sample, SPAN)?;
    let reason = match first {
        Ok(first) => {
            match weakness(&first.0.predictions.labels, &sample.original_labels, &without.predictions.labels) {
                Some(reason) => reason,
                None => match first
                    .0
                    .predictions
                    .beside_black_boxes(sample, |sample| correct(sample, SPAN + CORRECTION_SPAN))?
                {
                    second if second.ensemble.members.is_empty() => {
                        "the batch cannot show which of the two to trust".to_owned()
                    }
                    second => return Ok(chained(first, second)),
                },
            }
        }
        Err(Error::Unsolvable(reason)) => reason,
        Err(error) => return Err(error),
    };
    let warning = format!("The source documents were not used, because {reason}.");
    without.steps.insert(0, Step::declined("mda", &warning));
    without.warnings.insert(0, warning);
    Ok(without.into())
}

/// Why the source's classifier would only drag the black box down, if it would.
///
/// `auto` weighs black boxes by how well the words bear them out, which flatters a classifier made of words. Here
/// each is held against the `corrected` labels of the black box alone, which stay close to one that is already good.
fn weakness(own: &[u32], original: &[u32], corrected: &[u32]) -> Option<String> {
    let [own, original] = [own, original].map(|labels| {
        100.0 * labels.iter().zip(corrected).filter(|(a, b)| a != b).count() as f64 / labels.len() as f64
    });
    (own > MOST_RELATIVE_DISSENT * original).then(|| {
        format!(
            "a classifier trained on them does not seem better than the black box: it contradicts {own:.1}% of the \
             adapted labels, and the black box {original:.1}%"
        )
    })
}

fn alone((fitted, expansion): (Fitted, Expansion)) -> Solution {
    Solution { fitted, source_classifier: None, expansion }
}

fn chained((first, expansion): (Fitted, Expansion), second: Fitted) -> Solution {
    let (steps, warnings) = ([first.steps, second.steps].concat(), [first.warnings, second.warnings].concat());
    Solution { fitted: Fitted { steps, warnings, ..second }, source_classifier: Some(first.ensemble), expansion }
}

/// The progress of a correction, which counts as if it were the whole job.
struct Part<'a> {
    whole: &'a dyn Progress,
    start: f32,
}

impl Progress for Part<'_> {
    fn step(&self, name: &'static str, fraction: f32) {
        self.whole.step(name, self.start + CORRECTION_SPAN * fraction);
    }

    fn is_canceled(&self) -> bool {
        self.whole.is_canceled()
    }
}
